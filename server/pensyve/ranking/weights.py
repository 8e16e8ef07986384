"""Written by `python -m benchmarks.fit --write`. docs/recall.md says what each weight means."""

RANKING: dict[str, dict[str, float]] = {
    "model": {
        "words": 13.14,
        "gist": 14.68,
        "focus": 5.92,
        "evidence": 0.26,
        "phrase": 0.73,
        "names": 1.77,
        "entity": 8.45,
        "rule": 0.86,
        "neighbours": 7.04,
        "answer": 6.51,
        "episode": 5.1,
        "substance": 1.4,
        "speaker": 2.25,
        "date": 4.76,
        "when": 2.11,
    },
    "words": {
        "terms": 8.21,
        "evidence": 2.05,
        "phrase": 1.3,
        "names": 0.0,
        "rule": 0.85,
        "neighbours": 4.46,
        "answer": 3.94,
        "episode": 2.59,
        "substance": 0.33,
        "speaker": 2.59,
        "date": 4.94,
        "when": 1.73,
    },
}
CALIBRATION: dict[str, dict[str, float]] = {
    "model": {
        "base": -5.7,
        "match": 0.97,
        "rivals": -0.59,
        "behind": -0.32,
        "long": -2.66,
        "brevity": -4.71,
        "chore": -2.4,
    },
    "words": {
        "base": -0.54,
        "match": 1.13,
        "rivals": -0.92,
        "behind": 0.02,
        "long": -1.11,
        "brevity": -2.22,
        "chore": -1.79,
    },
}
CONFLICT: dict[str, dict[str, float]] = {
    "model": {
        "base": -9.6,
        "likeness": 9.65,
        "margin": 22.43,
        "entity": 2.88,
        "abandons": 5.07,
        "restates": 5.14,
        "same_start": 0.89,
        "old_event": -2.78,
    },
    "words": {
        "base": -8.47,
        "margin": 2.81,
        "entity": 4.92,
        "abandons": 4.05,
        "restates": 13.27,
        "same_start": 0.69,
        "old_event": -4.29,
    },
}
BARS: dict[str, float] = {
    "first": 0.26,
    "further": 0.44,
    "words": 0.44,
}
