"""Failures that nobody was there to see, kept outside the store so that they can be told later, once.

A message here never holds a memory's or a prompt's text: erasure does not reach this file.
"""

from __future__ import annotations

import json
import time
import traceback
from collections.abc import Collection
from pathlib import Path
from typing import TypedDict

from pensyve.errors import PensyveError
from pensyve.state_files import read_state, write_state

DAY = 24 * 3600
_KEPT = 20
_LONGEST = 1000


class Problem(TypedDict):
    at: float
    told_at: float


class Problems:
    """The recent failures of one Pensyve home."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def record(self, message: str) -> None:
        known = self._read()
        # A cause, and a failure that quotes it, are one problem.
        same = next((text for text in known if _same_cause(text, message)), message)
        earlier = known.pop(same, None)
        known[max(same, message, key=len)] = {"at": time.time(), "told_at": earlier["told_at"] if earlier else 0}
        self._write(dict(list(known.items())[-_KEPT:]))

    def recent(self) -> list[str]:
        """What failed in the last day, and whatever the user has not been told."""
        return [text for text, seen in self._read().items() if seen["at"] > time.time() - DAY or not seen["told_at"]]

    def earlier(self, live: Collection[str], among: list[str] | None = None) -> list[str]:
        """Those of these failures, or of the recent ones, that are not among the problems there are now."""
        failures = self.recent() if among is None else among
        return [f"earlier: {text}" for text in failures if not any(_same_cause(text, each) for each in live)]

    def untold(self) -> list[str]:
        """What the user should hear now. A problem that goes on is told again after a day."""
        return [text for text, seen in self._read().items() if seen["at"] > seen["told_at"] + DAY]

    def take_untold(self) -> list[str]:
        if untold := self.untold():
            known = self._read()
            self._write(known | {text: {**known[text], "told_at": time.time()} for text in untold if text in known})
        return untold

    def clear(self) -> None:
        self._write({})

    def _read(self) -> dict[str, Problem]:
        try:
            stored = json.loads(read_state(self._home, "problems.json"))
            # What is dated ahead was written under a wrong clock, and would stay recent or silenced until then.
            return {
                text: {"at": min(float(seen["at"]), time.time()), "told_at": float(seen["told_at"])}
                for text, seen in stored.items()
                if seen["told_at"] < time.time() + DAY
            }
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return {}

    def _write(self, known: dict[str, Problem]) -> None:
        write_state(self._home, "problems.json", json.dumps(known))


def _same_cause(one: str, other: str) -> bool:
    return one == other or one.endswith(f": {other}") or other.endswith(f": {one}")


def summary(error: BaseException) -> str:
    """One line about a failure. An unforeseen error's own message may quote users' text, so it is left out."""
    if isinstance(error, PensyveError):
        return _short(str(error))
    if isinstance(error, OSError) and error.strerror:
        place = f" at {error.filename!r}" if error.filename else ""
        return _short(f"{error.strerror}{place}; check the disk's space and the path's permissions")
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"unexpected {type(error).__name__}{place}; run `pensyve doctor`, and report it if it goes on"


def _short(message: str) -> str:
    """The cause comes first and the remedy last, so an overlong name between them is what goes."""
    half = _LONGEST // 2
    return message if len(message) <= _LONGEST else f"{message[:half]}…{message[-half:]}"
