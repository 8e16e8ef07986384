"""Which memories are worth putting before the model unasked. A wrong one costs trust on every prompt."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from pensyve.ranking.scoring import Mode
from pensyve.ranking.vectors import Floats
from pensyve.text.terms import terms

_MOST_EXCHANGES = 3
# Where and when an error happened differ from one time to the next.
_PLACE_OR_NUMBER = re.compile(r"(?<!\S)\S*(?:[/\\]|\.\w+:\d)\S*|\b\d[\w.:-]*")
_FEWEST_TERMS = 3


def lessons(scores: Floats, by_model: np.ndarray, bars: Mapping[str, float], *, ongoing: bool) -> list[int]:
    """Positions, best first. The bar is higher in mid-conversation, and higher still for further lessons."""
    admitted: list[int] = []
    first = "ongoing" if ongoing else "first"
    for at in np.argsort(-scores, kind="stable").tolist():
        if scores[at] >= max(bars["further" if admitted else first], 0 if by_model[at] else bars["words"]):
            admitted.append(at)
    return admitted


def exchanges(scores: Floats, mode: Mode, bars: Mapping[str, float], *, at_file: bool = False) -> list[int]:
    """Positions, best first."""
    best: list[int] = np.argsort(-scores, kind="stable")[: 1 if at_file else _MOST_EXCHANGES].tolist()
    bar = bars["exchange by words" if mode == "words" else "exchange"]
    if not best or scores[best[0]] < bar:
        return []
    # Once the subject is known to have come up before, which of its exchanges helps is the harder question.
    return [at for at in best if scores[at] >= min(bar, bars["further exchange"])]


def holds_error(prompt: str, lines: Sequence[str]) -> bool:
    """Whether the prompt has every word of one of an error's lines."""
    said = set(terms(prompt)) if lines else set()
    wanted = (set(terms(_PLACE_OR_NUMBER.sub(" ", line))) for line in lines)
    return any(len(words) >= _FEWEST_TERMS and words <= said for words in wanted)
