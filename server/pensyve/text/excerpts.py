"""The part of a long text that is worth showing: where it speaks of the subject, and gives a cause or a decision."""

import math
import re
from collections import Counter

from pensyve.text.patterns import regex
from pensyve.text.splitting import passages, sentences
from pensyve.text.terms import ROUTINE_TERMS, query_terms

_EXPLAINS = regex(
    r"\b(?:because|(?:root )?cause[ds]?|due to|the (?:issue|problem|bug|fix|reason|catch) (?:is|was)|turn(?:s|ed) out"
    r"|so that|instead of|rather than|decided?|decision|chose|on purpose|intentional\w*|by design|otherwise"
    r"|must|never|always|requires?|(?:only|doesn't|does not|won't) works?|no longer|now \w+s)\b",
    re.IGNORECASE,
)
# Rules, fences and a table's border say nothing once the text is on one line.
_LAYOUT = regex(r"(?m)^(?:[ \t]*+(?:```|~~~).*|[-=_*|: \t]{3,}+)$|^#{1,6} |\*\*")
_HEADING = regex(r"(?m)^#{1,6} (.*\w)$")
# How a piece of work ended, and the list of what it touched, are in git and teach little.
_STATUS = regex(
    r"^\W*(?:all )?(?:done|commit(?:ted| succe)|pushed|here(?:'s| is) (?:a |the |what )?(?:summary|I |was |changed))"
    r"|\b(?:tests?|checks?|lint|typecheck|build)(?: \w+)? (?:pass(?:e[sd]|ing)?|clean|green|succeed(?:s|ed))\b",
    re.IGNORECASE,
)
_LISTED_CHANGE = regex(
    r"^[-*\d.) ]*+(?:`[^` ]*[./][^` ]*`|(?:added|updated|changed|created|removed|renamed|modified|new files?)\b)",
    re.IGNORECASE,
)
_CAUSE, _OPENING, _QUESTION, _REPORT, _LISTED = 0.6, 0.4, -1.0, -0.3, 0.4
_WHOLE_SENTENCE, _SHORT_ORDER = 90, 60
_LONGEST_SUBJECT = 2000


def explains(text: str) -> bool:
    """Whether the wording gives a cause, a decision or a constraint. English only."""
    return bool(_EXPLAINS.search(text))


def only_reports(asked: str, answer: str) -> bool:
    """Whether an exchange is a short order, such as "commit this", and word that it was carried out."""
    return len(asked) < _SHORT_ORDER and bool(_STATUS.search(answer[:_WHOLE_SENTENCE]))


def plain(text: str) -> str:
    """The text on one line, without Markdown's layout."""
    return " ".join(_LAYOUT.sub("", _HEADING.sub(r"\1:", text)).split())


def excerpt(text: str, room: int, about: str = "") -> str:
    """Neighbouring sentences of at most `room` characters. They are never picked apart, which could turn a meaning."""
    width = room - 2
    units = [piece.strip() for each in sentences(_LAYOUT.sub("", text)) for piece in passages(each, width)]
    units = units or [text[:width]]
    worth = _worth(units, about) if about else [0.0] * len(units)
    best, end, size, total = (-1e9, 0, 0), 0, -1, 0.0
    for start, unit in enumerate(units):
        while end < len(units) and size + 1 + len(units[end]) <= width:
            size, total, end = size + 1 + len(units[end]), total + worth[end], end + 1
        # Of two stretches that hold the same, the one that opens with it reads better.
        if total + worth[start] / 10 > best[0] + 1e-6:
            best = (total + worth[start] / 10, start, end)
        size, total = size - 1 - len(unit), total - worth[start]
    _, start, end = best
    return "…" * (start > 0) + " ".join(units[start:end]) + "…" * (end < len(units))


def _worth(units: list[str], about: str) -> list[float]:
    """A word that runs through the whole text says little of where to look."""
    wanted = set(query_terms(about[:_LONGEST_SUBJECT])) - ROUTINE_TERMS
    held = [wanted.intersection(query_terms(unit)) for unit in units]
    spread = Counter(term for terms in held for term in terms)
    nearness = [sum(1 / spread[term] ** 0.5 for term in terms) ** 0.7 for terms in held]
    # A long subject shares words with every sentence, which must not drown a cause.
    nearest = max(*nearness, 1)

    def worth(unit: str, near: float) -> float:
        if explains(unit):
            return near + _CAUSE * (2 if near else 1)
        if _STATUS.search(unit):
            return _REPORT
        # Many short lines fit where one sentence does, and say less.
        return near * (_LISTED if _LISTED_CHANGE.match(unit) else 1) * math.sqrt(min(len(unit) / _WHOLE_SENTENCE, 1))

    return [
        worth(unit, near / nearest) + _OPENING * (at == 0) + _QUESTION * unit.endswith("?")
        for at, (unit, near) in enumerate(zip(units, nearness, strict=True))
    ]
