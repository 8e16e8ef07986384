"""A recall's `explain` in words: one sentence, and then the figures."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from pensyve.models.memory import Memory

_FITS = ((0.5, "A good match"), (0.15, "A possible match"), (0.0, "A weak match"))
# What each signal says of a memory when it is in its favour.
_PRAISE = {
    "words": "it has words like yours",
    "gist": "it means much the same",
    "focus": "it stays on the subject",
    "terms": "it has the same words",
    "evidence": "it shares rare words with your search",
    "phrase": "it has your words in the same order",
    "names": "it has the same names",
    "neighbours": "the turns around it match",
    "answer": "it answers such a question",
    "speaker": "the speaker is the one you named",
    "date": "its date is the one you named",
}

# The keys of a recall's `explain` are free to change, so one with no wording here shows by its name.
_WORDING = {
    "arms": "Place in each search",
    "relevance": "What made it relevant",
    "log_odds": "From relevance to score",
    "vector": "By meaning",
    "lexical": "By words",
    "graph": "By shared names",
    "words": "Like words",
    "gist": "Overall meaning",
    "focus": "Stays on the subject",
    "terms": "The same words",
    "evidence": "Rare words in common",
    "phrase": "Words in the same order",
    "names": "Names and identifiers",
    "neighbours": "The turns around it",
    "answer": "Answers such a question",
    "substance": "Says enough",
    "speaker": "Who said it",
    "date": "Its date",
    "activation": "Strength and freshness",
    "dismissed": "Marked not relevant",
    "turn": "A raw turn",
    "base": "Starting point",
    "match": "Relevance",
    "rivals": "Other good matches",
    "behind": "Behind the best",
    "brevity": "A short query",
    "long": "A long query",
    "crowd": "Many near matches",
    "pointed": "A clear best match",
    "chore": "A routine request",
}


def why(memory: Memory) -> str:
    fit = next(words for least, words in _FITS if (memory.score or 0) >= least)
    shares = (memory.explain or {}).get("relevance", {})
    best = sorted((name for name in _PRAISE if shares.get(name, 0) > 0), key=lambda name: -shares[name])[:2]
    return f"{fit}: {', and '.join(_PRAISE[name] for name in best) or 'it is only among the nearest'}."


class Reason(NamedTuple):
    label: str
    value: str
    weight: float | None
    """From -1 to 1, against the largest in its group."""


def reasons(explain: Mapping[str, object] | None) -> dict[str, list[Reason]]:
    """Each mapping in it is a group, and the values outside any are one more."""
    groups = {key: value for key, value in (explain or {}).items() if isinstance(value, Mapping)}
    groups["method"] = {key: value for key, value in (explain or {}).items() if key not in groups}
    return {_worded(key): _rows(group) for key, group in groups.items() if group}


def _rows(group: Mapping[str, object]) -> list[Reason]:
    weights = {key: value for key, value in group.items() if isinstance(value, float)}
    largest = max(map(abs, weights.values()), default=0) or 1
    ordered = sorted(weights.items(), key=lambda weighed: -weighed[1])
    rows = [Reason(_worded(key), f"{value:+.2f}".replace("-", "−"), value / largest) for key, value in ordered]
    return rows + [Reason(_worded(key), _plainly(value), None) for key, value in group.items() if key not in weights]


def _worded(key: str) -> str:
    return _WORDING.get(key, key.replace("_", " ").capitalize())


def _plainly(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
