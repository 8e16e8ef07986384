"""Written by `python -m benchmarks.fit --write`. docs/recall.md says what each weight means."""

RANKING: dict[str, dict[str, float]] = {
    "model": {
        "words": 14.51,
        "gist": 2.29,
        "when": 8.99,
        "focus": 4.14,
        "names": 1.84,
        "neighbours": 11.07,
        "answer": 6.58,
        "substance": 1.13,
        "speaker": 2.35,
        "date": 4.75,
    },
    "words": {
        "terms": 8.54,
        "evidence": 2.05,
        "phrase": 0.77,
        "neighbours": 6.5,
        "answer": 4.27,
        "substance": 0.28,
        "speaker": 2.62,
        "date": 5.0,
    },
}
CALIBRATION: dict[str, dict[str, float]] = {
    "model": {
        "base": -6.1,
        "match": 0.93,
        "rivals": -0.53,
        "long": -1.34,
        "brevity": -4.32,
        "chore": -1.82,
        "cued": 0.32,
        "ongoing": -1.92,
        "behind": -0.19,
        "crowd": -0.07,
        "pointed": 2.79,
    },
    "words": {
        "base": -0.55,
        "match": 1.03,
        "rivals": -0.86,
        "long": -0.62,
        "brevity": -3.79,
        "chore": -1.42,
        "cued": 0.67,
        "ongoing": -0.78,
    },
}
EXCHANGE_RANKING: dict[str, dict[str, float]] = {
    "model": {
        "terms": 4.21,
        "gist": 13.39,
    },
    "words": {
        "terms": 5.39,
    },
}
EXCHANGE_CALIBRATION: dict[str, dict[str, float]] = {
    "model": {
        "base": -4.42,
        "match": 0.85,
        "names": 1.14,
        "ongoing": -1.86,
        "company": 1.15,
        "rivals": -0.39,
    },
    "words": {
        "base": -3.04,
        "match": 0.89,
        "names": 0.9,
        "ongoing": -1.19,
    },
}
BARS: dict[str, float] = {
    "first": 0.27,
    "ongoing": 0.5,
    "further": 0.6,
    "words": 0.35,
    "exchange": 0.42,
    "further exchange": 0.3,
    "exchange at file": 0.25,
    "exchange by words": 0.4,
}
