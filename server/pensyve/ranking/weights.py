"""Written by `python -m benchmarks.fit --write`. docs/recall.md says what each weight means."""

RANKING: dict[str, dict[str, float]] = {
    "model": {
        "words": 14.99,
        "gist": 13.5,
        "focus": 4.44,
        "evidence": 0.17,
        "phrase": 0.6,
        "names": 1.97,
        "entity": 5.94,
        "rule": 0.95,
        "neighbours": 7.4,
        "answer": 6.56,
        "episode": 5.6,
        "substance": 1.12,
        "speaker": 2.28,
        "date": 4.96,
        "when": 2.33,
    },
    "words": {
        "terms": 8.78,
        "evidence": 2.02,
        "phrase": 1.02,
        "rule": 0.98,
        "neighbours": 4.53,
        "answer": 4.04,
        "episode": 2.93,
        "substance": 0.27,
        "speaker": 2.59,
        "date": 4.93,
        "when": 2.07,
    },
}
CALIBRATION: dict[str, dict[str, float]] = {
    "model": {
        "base": -5.15,
        "match": 0.91,
        "rivals": -0.63,
        "long": -2.19,
        "brevity": -3.75,
        "chore": -2.23,
        "behind": -0.38,
        "crowd": -0.05,
        "pointed": 3.75,
    },
    "words": {
        "base": 0.12,
        "match": 1.1,
        "rivals": -1.1,
        "long": -0.71,
        "brevity": -1.85,
        "chore": -1.55,
    },
}
CONFLICT: dict[str, dict[str, float]] = {
    "model": {
        "base": -11.47,
        "likeness": 13.66,
        "margin": 17.71,
        "entity": 3.02,
        "abandons": 5.13,
        "restates": 5.82,
        "same_start": 1.04,
        "old_event": -3.01,
    },
    "words": {
        "base": -8.28,
        "margin": 3.86,
        "entity": 5.86,
        "abandons": 4.41,
        "restates": 12.28,
        "same_start": 1.58,
        "old_event": -4.81,
    },
}
BARS: dict[str, float] = {
    "first": 0.28,
    "further": 0.6,
    "words": 0.37,
}
