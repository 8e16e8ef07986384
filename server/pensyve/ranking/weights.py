"""Written by `python -m benchmarks.fit --write`. docs/recall.md says what each weight means."""

RANKING: dict[str, dict[str, float]] = {
    "model": {
        "words": 14.89,
        "gist": 11.97,
        "focus": 5.03,
        "names": 2.1,
        "neighbours": 11.78,
        "answer": 6.56,
        "substance": 1.25,
        "speaker": 2.35,
        "date": 4.93,
    },
    "words": {
        "terms": 8.08,
        "evidence": 2.04,
        "phrase": 1.16,
        "neighbours": 6.23,
        "answer": 4.22,
        "substance": 0.32,
        "speaker": 2.62,
        "date": 4.99,
    },
}
CALIBRATION: dict[str, dict[str, float]] = {
    "model": {
        "base": -5.12,
        "match": 0.94,
        "rivals": -0.65,
        "long": -2.1,
        "brevity": -3.32,
        "chore": -2.13,
        "behind": -0.41,
        "crowd": -0.06,
        "pointed": 4.23,
    },
    "words": {
        "base": 0.74,
        "match": 1.13,
        "rivals": -1.2,
        "long": -0.79,
        "brevity": -1.94,
        "chore": -1.42,
    },
}
CONFLICT: dict[str, dict[str, float]] = {
    "model": {
        "base": -11.51,
        "likeness": 13.78,
        "margin": 17.88,
        "entity": 3.03,
        "abandons": 5.1,
        "restates": 5.62,
        "same_start": 1.02,
        "old_event": -2.93,
    },
    "words": {
        "base": -8.24,
        "margin": 3.96,
        "entity": 5.86,
        "abandons": 4.4,
        "restates": 12.18,
        "same_start": 1.57,
        "old_event": -4.8,
    },
}
BARS: dict[str, float] = {
    "first": 0.27,
    "further": 0.6,
    "words": 0.35,
    "exchange": 0.5,
    "further exchange": 0.3,
    "exchange at file": 0.3,
    "exchange by words": 0.6,
}
EXCHANGE_RANKING: dict[str, dict[str, float]] = {
    "model": {"sq": 2.0, "gist": 8.0},
    "words": {"sq": 3.0},
}
EXCHANGE_CALIBRATION: dict[str, dict[str, float]] = {
    "model": {"base": -6.0, "match": 1.0},
    "words": {"base": -3.5, "match": 1.0},
}
