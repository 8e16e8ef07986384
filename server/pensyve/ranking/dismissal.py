"""Whether "not relevant", said of a note once, holds for what would bring it up now. This needs no model."""

import math

from pensyve.models.memory import Memory
from pensyve.models.usage import Cause
from pensyve.text.splitting import titled
from pensyve.text.terms import ROUTINE_TERMS, query_terms

_SAME = 0.9
_ALIKE = 0.5


def stops(dismissed: Cause, now: Cause, note: Memory) -> bool:
    if dismissed.kind != now.kind:
        return False
    if now.kind != "file":
        return _alike(f"{dismissed.text} {dismissed.task}", f"{now.text} {now.task}", note)
    # Where no task was known, the file is all that the user had to judge by.
    return dismissed.text == now.text and (not dismissed.task or _alike(dismissed.task, now.task, note))


def _alike(dismissed: str, now: str, note: Memory) -> bool:
    """Any two prompts that bring up one note share its words. So they are told apart by the words that it lacks."""
    before, after = _subject(dismissed), _subject(now)
    if dismissed == now or _overlap(before, after) >= _SAME:
        return True
    noted = set(query_terms(titled(note.entity, note.content)))
    if (after & noted) - before:
        return False  # This prompt has a reason for the note that the other did not have.
    rest = before - noted, after - noted
    return _overlap(before, after) >= _ALIKE and (not any(rest) or _overlap(*rest) >= _ALIKE)


def _subject(text: str) -> set[str]:
    terms = set(query_terms(text))
    return terms - ROUTINE_TERMS or terms


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)
