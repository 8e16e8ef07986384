"""The text of a fix: writing it, and reading it again. Nothing that a command printed can pose as its cure."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from pensyve.text.failures import bypasses, is_miswritten, is_settings, kind_of, without_cure
from pensyve.text.signatures import Error, error_in

CURE = "It passed after this: "
"""Divides a fix's text into the failure and what changed."""

_FIX = re.compile(rf"`(.*?)` failed with: (.*)\n{CURE}(.*)\.")


@dataclass(frozen=True)
class FixText:
    command: str
    errors: Sequence[str]
    steps: Sequence[str]
    """Each begins with `ran`, `ran it as` or `edited`."""

    @classmethod
    def parse(cls, text: str) -> FixText | None:
        """None for a fix that someone has put in their own words."""
        if len(text) > 8_000 or not (found := _FIX.fullmatch(text)):
            return None
        return cls(found[1], found[2].split(" | "), re.split(r"; (?=ran `|ran it as `|edited )", found[3]))

    def __str__(self) -> str:
        errors = " | ".join(without_cure(line).replace(" | ", " ¦ ") for line in self.errors)
        return f"`{without_cure(self.command)}` failed with: {errors}\n{CURE}{'; '.join(self.steps)}."

    @property
    def rewording(self) -> str:
        """The command as it passed, if writing it another way was part of the cure."""
        return next(
            (step.removeprefix("ran it as `")[:-1] for step in self.steps if step.startswith("ran it as `")), ""
        )

    @property
    def commands(self) -> list[str]:
        """The other commands that were run."""
        return [step.removeprefix("ran `")[:-1] for step in self.steps if step.startswith("ran `")]

    @property
    def files(self) -> list[str]:
        return [step.removeprefix("edited ").partition(" (")[0] for step in self.steps if step.startswith("edited ")]

    @property
    def added(self) -> set[str]:
        """The options and variables that the rewording brought."""
        return _settings(self.rewording) - _settings(self.command)

    @property
    def dropped(self) -> set[str]:
        return _settings(self.command) - _settings(self.rewording) if self.rewording else set()

    @property
    def gist(self) -> object:
        """What two cures of one error share if they are the same lesson, whichever files they were tried on."""
        # What matters of a miswritten command is the mistake, not what was written in its place.
        way = set() if is_miswritten("\n".join(self.errors)) else {*self.added, *self.rewording.split()[:1]}
        return {tuple(line.split()[:3]) for line in self.commands}, set(self.files), way


def is_lesson(fix: str) -> bool:
    """False for what only release 1.0.0 and its plugins store: ordinary work on code, a bypass or a forged cure."""
    if not (told := FixText.parse(fix)):
        return True
    forged = any(without_cure(line) != line.rstrip() for line in told.errors)
    if forged or bypasses("\n".join([*told.commands, told.rewording])) - bypasses(told.command):
        return False
    kind = kind_of("\n".join(told.errors))
    if all(map(is_settings, told.files)):
        return kind != "repository" and (not told.files or kind != "code")
    return kind in ("usage", "environment") and bool(told.commands or told.rewording)


def error_lines(fix: str) -> list[str]:
    """The lines of the error that a fix is offered for: none if it is no lesson."""
    return fix.partition(CURE)[0].partition(" failed with: ")[2].strip().split(" | ") if is_lesson(fix) else []


def is_for(stored: str, signature: str, context: str = "") -> bool:
    """Whether the fix with the `stored` signature is for this error.

    Every line that it quotes must have been printed again, so one shared line is not enough, and no other command's
    output comes along with it.
    """
    theirs, lines = set(stored.split()), set(signature.split())
    return bool(theirs & lines) and theirs <= lines.union(context.split())


@lru_cache(maxsize=1_024)
def signature_today(fix: str, stored: str) -> str:
    """Release 1.0.0 hashed some lines in another way. If a fix quotes its whole error, that can be hashed again."""
    told = FixText.parse(fix)
    if not told or len(told.errors) < len(stored.split()):
        return stored
    return (error_in("\n".join(told.errors), "") or Error({})).signature


def same_cure(one: str, other: str) -> bool:
    first, second = FixText.parse(one), FixText.parse(other)
    return first.gist == second.gist if first and second else one == other


def _settings(command: str) -> set[str]:
    words = (word.replace("'", "").replace('"', "") for word in command.split())
    return {word for word in words if re.match(r"--?[A-Za-z]|[A-Z_][A-Z\d_]*=", word)}
