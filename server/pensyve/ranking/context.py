"""Signals from around a memory: its entity, its episode, who said it and when. Boosts, never filters."""

import re

import numpy as np

from pensyve.ranking import cues
from pensyve.ranking.candidates import Pool
from pensyve.ranking.matching import Match, Signals, weighted_mean
from pensyve.ranking.query import Query
from pensyve.ranking.vectors import QUESTION, RULE, TIME, Floats
from pensyve.ranking.wordlists import ROLES

_DAY = 86_400
# Things are told after they happen, so a period's pull fades more slowly after it than before.
_FADES_AFTER, _FADES_BEFORE = 7 * _DAY, 2 * _DAY
_LATER_NAME = 0.5


def lesson(match: Match, pool: Pool, strength: Floats) -> Signals:
    """What bears on a memory that is shown by itself."""
    task = not match.part.fragment and not cues.asks(match.part.passage.text)
    lessons = ~pool.turns
    usual = strength[lessons].mean() if lessons.any() else 0
    # The candidate itself counts as a usual member, so that its own match is not weighed twice.
    above = (strength - usual) * lessons
    entity = (np.bincount(pool.entities, above)[pool.entities] - above) / np.bincount(pool.entities)[pool.entities]
    return {"entity": entity, "rule": task * (match.marks & RULE > 0)}


def conversation(query: Query, match: Match, pool: Pool, weights: Floats, nearest: Floats, strength: Floats) -> Signals:
    """`nearest` has a row for each of the query's words, whose `weights` are given, and a column for each candidate."""
    before, after = pool.before, pool.after
    around = np.maximum.reduce([nearest[:, at] for at in (before, after, before[before], after[after])])
    asked = np.maximum(nearest[:, before] - nearest, 0) * (match.marks[before] & QUESTION > 0)
    best = np.full(len(strength), -np.inf)
    np.maximum.at(best, pool.episodes, strength)
    return {
        "neighbours": weighted_mean(weights, np.maximum(around - nearest, 0)),
        "answer": weighted_mean(weights, asked),
        "episode": best[pool.episodes] - strength,
        "substance": (np.bincount(pool.episodes)[pool.episodes] > 1) * np.minimum(np.log1p(match.lengths) - 3, 1),
        "speaker": _speakers(query.text, pool),
        "date": _dates(query, pool),
        "when": cues.asks_when(query.text) * (match.marks & TIME > 0),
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
