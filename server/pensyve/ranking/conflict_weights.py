"""Written by `python -m benchmarks.conflicts --write`. docs/recall.md says what each weight means."""

CONFLICT: dict[str, dict[str, float]] = {
    "model": {
        "base": -14.77,
        "likeness": 13.32,
        "margin": 17.15,
        "entity": 6.57,
        "abandons": 4.27,
        "restates": 5.56,
        "same_start": 1.05,
        "old_event": -2.87,
    },
    "words": {
        "base": -9.9,
        "margin": 5.49,
        "entity": 7.87,
        "abandons": 4.33,
        "restates": 11.47,
        "same_start": 1.8,
        "old_event": -5.31,
    },
}
