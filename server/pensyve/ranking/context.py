"""Signals from around a memory: its episode, who said it and when. Boosts, never filters."""

import re

import numpy as np

from pensyve.ranking.candidates import Pool
from pensyve.ranking.matching import Match, Signals, weighted_mean
from pensyve.ranking.query import Query
from pensyve.ranking.vectors import QUESTION, Floats
from pensyve.ranking.wordlists import ROLES

_DAY = 86_400
# Things are told after they happen, so a period's pull fades more slowly after it than before.
_FADES_AFTER, _FADES_BEFORE = 7 * _DAY, 2 * _DAY
_LATER_NAME = 0.5


def conversation(query: Query, match: Match, pool: Pool, weights: Floats, nearest: Floats) -> Signals:
    """`nearest` has a row for each of the query's words, whose `weights` are given, and a column for each candidate."""
    before, after = pool.before, pool.after
    around = np.maximum.reduce([nearest[:, at] for at in (before, after, before[before], after[after])])
    asked = np.maximum(nearest[:, before] - nearest, 0) * (match.marks[before] & QUESTION > 0)
    return {
        "neighbours": weighted_mean(weights, np.maximum(around - nearest, 0)),
        "answer": weighted_mean(weights, asked),
        "substance": (np.bincount(pool.episodes)[pool.episodes] > 1) * np.minimum(np.log1p(match.lengths) - 3, 1),
        "speaker": _speakers(query.text, pool),
        "date": _dates(query, pool),
    }


def _speakers(text: str, pool: Pool) -> Floats:
    """The first speaker that a query names is usually its subject."""
    text = text.casefold()
    named = {}
    for speaker in {candidate.speaker for candidate in pool.candidates}:
        name = (speaker or "").casefold()
        worth_looking = name and name not in ROLES and name in text
        if worth_looking and (found := re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text)):
            named[speaker] = found.start()
    boosts = {speaker: 1.0 if at == min(named.values()) else _LATER_NAME for speaker, at in named.items()}
    return np.array([boosts.get(candidate.speaker, 0.0) for candidate in pool.candidates], dtype=np.float32)


def _dates(query: Query, pool: Pool) -> Floats:
    pull = np.zeros(len(pool.candidates), dtype=np.float32)
    for start, end in query.periods:
        times = np.array([candidate.time.timestamp() for candidate in pool.candidates])
        distance = np.maximum((start.timestamp() - times) / _FADES_BEFORE, (times - end.timestamp()) / _FADES_AFTER)
        inside = (times >= start.timestamp()) & (times < end.timestamp())
        pull = np.maximum(pull, np.where(inside, 1, 0.6 * np.exp(-np.abs(distance))), dtype=np.float32)
    return pull
