"""Traces a note to the turn that it came from, by the runs of words that they share."""

import re
from itertools import takewhile

from benchmarks.real.projects import Key
from benchmarks.real.transcripts import Turn

HINT = re.compile(r"(?s)<pensyve-hint>.*?</pensyve-hint>")
_LABEL = re.compile(r"^\W*\[[^\]]*\]\s*(?:[\w./-]+:)?")


def runs(text: str, length: int = 4) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(*(words[start:] for start in range(length)), strict=False))


def comes_from(note: str, source: str) -> bool:
    """Half of the note's runs of four words are in the source, or twelve of them that make up a quarter."""
    length = min(4, len(re.findall(r"\w+", note)))
    wanted = runs(note, length)
    shared = len(wanted & runs(source, length))
    return bool(wanted) and (shared >= len(wanted) / 2 or (shared >= 12 and shared >= len(wanted) / 4))


def without_hints(context: str) -> str:
    return HINT.sub("", context).strip()


def notes_in(context: str) -> list[str]:
    """The lines of an injection, without any leading [id, date, source] label. The frame matches no turn."""
    return [_LABEL.sub("", line) for line in context.split("\n")]


class Sources:
    """A project's turns in time order, as the places that a note may have come from."""

    def __init__(self, turns: dict[Key, Turn]) -> None:
        self._texts = {key: _text_of(turn) for key, turn in turns.items()}
        self._runs = {key: runs(text) for key, text in self._texts.items()}

    def credits(self, note: str, helps: list[Key], now: Key) -> bool:
        """The note comes from one of these turns, and no other turn before `now` explains it much better."""
        wanted = runs(note)
        best = max(len(wanted & self._runs[key]) for key in takewhile(lambda key: key != now, self._runs))
        return any(len(wanted & self._runs[key]) >= 0.8 * best and comes_from(note, self._texts[key]) for key in helps)


def _text_of(turn: Turn) -> str:
    """All that a memory could take from a turn. Of tool output, only a failure's counts."""
    commands = [f"{step['run']}\n{step['output'] if step['code'] else ''}" for step in turn["steps"] if "run" in step]
    return "\n".join([turn["prompt"], turn["answer"], *commands])
