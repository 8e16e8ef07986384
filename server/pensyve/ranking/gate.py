"""Which memories are worth putting before the model unasked. A wrong one costs trust on every prompt."""

from collections.abc import Mapping

import numpy as np

from pensyve.ranking import cues
from pensyve.ranking.candidates import CandidatePool
from pensyve.ranking.query import Query
from pensyve.ranking.vectors import Floats

# A raw turn was kept by nobody's choice, and most are ordinary work that only shares a prompt's words.
_TURN = 0.8


def admitted(
    query: Query, pool: CandidatePool, scores: Floats, by_model: np.ndarray, bars: Mapping[str, float]
) -> list[int]:
    """Positions in the pool, best first: lessons that clear the bar, or failing that one very close earlier answer."""
    lessons: list[int] = []
    answers: list[int] = []
    for at in np.argsort(-scores, kind="stable").tolist():
        candidate = pool.candidates[at]
        if scores[at] < min(bars.values()):
            break
        if not candidate.turn:
            bar = max(bars["further" if lessons else "first"], 0 if by_model[at] else bars["words"])
            if scores[at] >= bar:
                lessons.append(at)
        elif scores[at] >= _TURN and candidate.speaker != "user" and not cues.is_chore(query.text):
            answers.append(at)
    return lessons or answers[:1]
