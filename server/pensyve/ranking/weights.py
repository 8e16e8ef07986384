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
        "base": -10.11,
        "likeness": 15.72,
        "margin": 16.31,
        "entity": 2.89,
        "change": 0.43,
        "abandons": 3.64,
        "restates": 5.57,
        "numbers": 0.29,
        "length": -0.54,
    },
    "words": {
        "base": -0.58,
        "likeness": -15.6,
        "margin": 17.26,
        "entity": 4.9,
        "change": 0.06,
        "abandons": 2.87,
        "restates": 13.91,
        "numbers": 0.62,
        "length": -0.88,
    },
}
BARS: dict[str, float] = {
    "first": 0.26,
    "further": 0.44,
    "words": 0.44,
}
