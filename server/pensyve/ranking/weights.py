"""Written by `python -m benchmarks.fit --write`. docs/recall.md says what each weight means."""

RANKING: dict[str, dict[str, float]] = {
    "model": {
        "words": 14.82,
        "gist": 2.53,
        "when": 9.13,
        "focus": 3.9,
        "names": 1.76,
        "neighbours": 11.34,
        "answer": 6.58,
        "substance": 1.11,
        "speaker": 2.36,
        "date": 4.77,
    },
    "words": {
        "terms": 8.52,
        "evidence": 2.07,
        "phrase": 0.75,
        "neighbours": 6.5,
        "answer": 4.27,
        "substance": 0.28,
        "speaker": 2.62,
        "date": 5.11,
    },
}
CALIBRATION: dict[str, dict[str, float]] = {
    "model": {
        "base": -5.81,
        "match": 0.96,
        "rivals": -0.59,
        "long": -1.31,
        "brevity": -4.42,
        "chore": -1.83,
        "ongoing": -1.62,
        "behind": -0.12,
        "crowd": -0.07,
        "pointed": 3.39,
    },
    "words": {
        "base": -0.07,
        "match": 1.04,
        "rivals": -0.89,
        "long": -0.6,
        "brevity": -4.05,
        "chore": -1.42,
        "ongoing": -0.42,
    },
}
EXCHANGE_RANKING: dict[str, dict[str, float]] = {
    "model": {
        "terms": 4.19,
        "gist": 13.28,
    },
    "words": {
        "terms": 5.37,
    },
}
EXCHANGE_CALIBRATION: dict[str, dict[str, float]] = {
    "model": {
        "base": -4.74,
        "match": 0.99,
        "names": 1.26,
        "ongoing": -1.95,
        "company": 0.98,
        "rivals": -0.56,
    },
    "words": {
        "base": -2.31,
        "match": 1.11,
        "names": 0.56,
        "ongoing": -1.78,
        "company": 0.95,
        "rivals": -0.37,
    },
}
BARS: dict[str, float] = {
    "ongoing": 0.5,
    "further": 0.6,
    "words": 0.37,
    "further exchange": 0.3,
    "first": 0.28,
    "exchange": 0.47,
    "exchange by words": 0.54,
}
