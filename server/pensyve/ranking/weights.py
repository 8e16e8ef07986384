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
BARS: dict[str, float] = {
    "first": 0.27,
    "further": 0.6,
    "words": 0.35,
    "exchange": 0.42,
    "further exchange": 0.3,
    "exchange at file": 0.1,
    "exchange by words": 0.4,
}
EXCHANGE_RANKING: dict[str, dict[str, float]] = {"model": {"terms": 4.2, "gist": 13.4}, "words": {"terms": 5.38}}
EXCHANGE_CALIBRATION: dict[str, dict[str, float]] = {
    "model": {"base": -7.86, "match": 0.66, "names": 1.21, "ongoing": -1.49},
    "words": {"base": -2.85, "match": 0.85, "names": 0.87, "ongoing": -1.26},
}
