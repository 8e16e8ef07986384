"""From signals to a score: a linear ranker, then a calibration that turns its output into a probability."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pensyve.ranking import cues
from pensyve.ranking.candidates import CandidatePool
from pensyve.ranking.matching import Match, Signals, weighted_mean
from pensyve.ranking.query import Query
from pensyve.ranking.vectors import ASKS, QUESTION, Floats
from pensyve.ranking.weights import CALIBRATION, RANKING
from pensyve.text.words import ROLES

Mode = Literal["model", "words"]
"""`words` judges a pair of which the model has not read both sides."""

# No labels measure these two, so they are set by hand, and mildly: a tenth of a typical match is about 1.5.
_PRIORS = {"activation": 0.6, "turn": -1.5}
_USUAL_ACTIVATION = 0.7

# The log-odds from which a lesson may well be the answer.
_FAIR_CHANCE = -3.0

_RIVALS = 12
_ALSO_RAN = 30
_MANY_LESSONS = 300
# Every store is treated as holding one more rival this good, so that a tiny store's best is not taken to stand out.
_CHANCE = {"model": 8.0, "words": 4.0}

_DAY = 86_400
# Things are told after they happen, so a period's pull fades more slowly after it than before.
_FADES_AFTER, _FADES_BEFORE = 7 * _DAY, 2 * _DAY
_LATER_NAME = 0.5


@dataclass(frozen=True)
class Scored:
    """Arrays over the candidates."""

    logits: Floats
    by_model: np.ndarray
    signals: dict[Mode, Signals]

    @property
    def scores(self) -> Floats:
        return probability(self.logits)

    def explain(self, at: int) -> dict[str, object]:
        """What each signal added to a candidate's relevance, and what turned that into its score."""
        mode: Mode = "model" if self.by_model[at] else "words"

        def shares(weights: Mapping[str, float]) -> dict[str, float]:
            found = self.signals[mode]
            added = {
                name: round(weight * float(found[name][at]), 2) for name, weight in weights.items() if name in found
            }
            return {name: share for name, share in added.items() if share}

        return {"judged_by": mode, "relevance": shares(RANKING[mode] | _PRIORS), "log_odds": shares(CALIBRATION[mode])}


def score(query: Query, pool: CandidatePool, *, around: bool) -> Scored:
    """Each candidate is judged by the part that suits it best. `around` lets episodes, speakers and dates count."""
    matches = [Match(part, query.rarity, pool.passages, pool.cues) for part in query.parts]
    read = np.array([match.read for match in matches])
    logits: dict[Mode, Floats] = {}
    found: dict[Mode, Signals] = {}
    judges: tuple[tuple[Mode, np.ndarray], ...] = (("model", read), ("words", ~read))
    for mode, judged in judges:
        if judged.any():
            each = [signals(query, match, pool, mode, around=around) for match in matches]
            # The words of every candidate can be matched, so all of them are rivals of one that is judged so.
            usable = judged if mode == "model" else judged | ~judged.any(axis=0)
            found[mode] = standing(query, pool, each, usable, mode, RANKING[mode])
            logits[mode] = np.where(judged.any(axis=0), weighed(CALIBRATION[mode], found[mode]), np.float32(-np.inf))
    best = np.maximum.reduce(list(logits.values()))
    return Scored(_questions_behind(pool, best), best == logits.get("model", np.inf), found)


def signals(query: Query, match: Match, pool: CandidatePool, mode: Mode, *, around: bool) -> Signals:
    """Everything that the ranker may weigh, for one part."""
    weights, nearest = (match.word_weights, match.nearest) if mode == "model" else (match.term_weights, match.held)
    found = match.signals | {
        "activation": np.array([candidate.activation for candidate in pool.candidates]) - _USUAL_ACTIVATION,
        "turn": pool.turns,
    }
    return found | _context(query, match, pool, weights, nearest) if around else found


def standing(
    query: Query,
    pool: CandidatePool,
    parts: list[Signals],
    usable: np.ndarray,
    mode: Mode,
    ranking: Mapping[str, float],
) -> Signals:
    """Each candidate's best part's signals, with those for the calibration: above all, how it stands to its rivals."""
    by_part = np.where(usable, [weighed({**ranking, **_PRIORS}, each) for each in parts], 0).astype(np.float64)
    found = parts[0]
    if len(parts) > 1:
        best = by_part.argmax(axis=0), np.arange(by_part.shape[1])
        found = {name: np.array([each[name] for each in parts])[best] for name in found}
    relevance = by_part.max(axis=0)
    rivals, behind = _rivalry(relevance, np.ones_like(pool.turns), _CHANCE[mode])
    if pool.turns.any():
        # However many turns touch on a lesson's subject, they make it no less of an answer.
        among_lessons = _rivalry(relevance, ~pool.turns, _CHANCE[mode])
        rivals, behind = np.where(pool.turns, (rivals, behind), among_lessons)
    counted = pool.turns if pool.turns.all() else ~pool.turns
    same = np.ones_like(relevance)
    first = query.parts[0]
    return found | {
        "base": same,
        "match": relevance,
        "rivals": rivals,
        "behind": behind,
        "crowd": same * _crowding(query.lessons, relevance[counted], _CHANCE[mode]),
        "pointed": same * found["focus"][np.where(counted, relevance, -np.inf).argmax()],
        "long": same * first.fragment,
        "brevity": same * (not first.fragment) / max(len(first.terms), 1),
        "ongoing": same * query.ongoing,
        "chore": same * (not first.fragment and cues.is_chore(query.text)),
    }


def weighed(weights: Mapping[str, float], found: Signals) -> Floats:
    names = [name for name in weights if name in found]
    rows = np.array([found[name] for name in names], dtype=np.float32)
    return np.array([weights[name] for name in names], dtype=np.float32) @ rows


def probability(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), dtype=np.float32)


def _questions_behind(pool: CandidatePool, logits: Floats) -> Floats:
    """A question that the user once asked matches the same question best of all, but holds no answer."""
    lesson = logits[~pool.turns].max(initial=-np.inf)
    typed = pool.turns & [candidate.speaker == "user" for candidate in pool.candidates]
    typed &= [passages[-1].marks & (QUESTION | ASKS) > 0 for passages in pool.passages]
    if lesson < _FAIR_CHANCE or not typed.any():
        return logits
    return np.where(typed, logits - max(logits[typed].max() - lesson + 0.1, 0), logits)


def _crowding(lessons: int, relevance: np.ndarray, chance: float) -> float:
    """High when the store is large and even its also-rans match well, which says that it is full of such text."""
    also_ran = np.sort(relevance)[-_ALSO_RAN:][0]
    return float(np.log1p(lessons / _MANY_LESSONS) * max(also_ran - 0.75 * chance, 0))


def _rivalry(relevance: np.ndarray, counted: np.ndarray, chance: float) -> tuple[np.ndarray, np.ndarray]:
    """A soft maximum of the other good candidates' relevance, and the distance from the best of them."""
    top = np.sort(relevance[counted])[-_RIVALS:]
    if not len(top):
        return np.full_like(relevance, chance), np.zeros_like(relevance)
    others = np.maximum(np.exp(top).sum() - np.exp(np.maximum(relevance, top[0])), 0)
    return np.log(others + np.exp(chance)), np.maximum(top[-1] - relevance, 0)


def _context(query: Query, match: Match, pool: CandidatePool, weights: Floats, nearest: Floats) -> Signals:
    """Signals from around a memory: its episode, who said it and when. They are boosts, never filters.

    `nearest` has a row for each of the query's words, whose `weights` are given, and a column for each candidate.
    """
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


def _speakers(text: str, pool: CandidatePool) -> Floats:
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


def _dates(query: Query, pool: CandidatePool) -> Floats:
    pull = np.zeros(len(pool.candidates), dtype=np.float32)
    for start, end in query.periods:
        times = np.array([candidate.time.timestamp() for candidate in pool.candidates])
        distance = np.maximum((start.timestamp() - times) / _FADES_BEFORE, (times - end.timestamp()) / _FADES_AFTER)
        inside = (times >= start.timestamp()) & (times < end.timestamp())
        pull = np.maximum(pull, np.where(inside, 1, 0.6 * np.exp(-np.abs(distance))), dtype=np.float32)
    return pull
