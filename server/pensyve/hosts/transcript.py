"""A conversation's transcript, in terms common to all hosts."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Prompt:
    """A message in the user's role, which may still hold the host's wrappers."""

    text: str


@dataclass(frozen=True)
class Answer:
    """Something the agent said. It is the final answer if the turn ends with no tool call after it."""

    text: str


@dataclass(frozen=True)
class Run:
    """A finished shell command. `exit_code` is None where the host does not tell."""

    command: str
    output: str
    exit_code: int | None
    call_id: str = ""


@dataclass(frozen=True)
class Edit:
    """A changed file, with the replaced and the new text where the host recorded them."""

    path: str
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Shown:
    """Text that a hook or a memory tool put before the model."""

    text: str


@dataclass(frozen=True)
class Working:
    """The agent called a tool or was cut off, so what it last said was not its answer."""


@dataclass(frozen=True)
class TurnEnd:
    """The agent handed the conversation back to the user."""


@dataclass(frozen=True)
class OnBranch:
    """The git branch that the host saw checked out, from here on."""

    name: str


Step = Prompt | Answer | Run | Edit | Shown | Working | TurnEnd | OnBranch

Position = int
"""A place in a transcript. It is saved between runs and grows along the transcript, in a unit of its own."""

START: Position = 0


@dataclass(frozen=True)
class Cursor:
    """Notes up to `done` are stored; reading from `replay` recovers the open turn and failures."""

    replay: Position = START
    done: Position = START
    edited: tuple[str, ...] = ()
    """The files of the open turn, which may have begun too far back to be read again."""


@dataclass(frozen=True)
class Entry:
    """One record, with the positions from which it and the next are read."""

    start: Position
    end: Position
    steps: list[Step]
    at: datetime | None = None
    problem: str = ""
    """Why the record could not be read."""


@dataclass(frozen=True)
class Header:
    """What a transcript says of its whole conversation."""

    conversation: str = ""
    cwd: str = ""
    subagent: bool = False
    scripted: bool = False
    """A program gave its prompts, and not a person in an open session."""
    at: datetime | None = None


class Transcript(Protocol):
    """One conversation, however its host stores it. The host may be writing to it, or may not have begun."""

    path: Path

    def header(self) -> Header | None:
        """None if there is no conversation here."""

    def entries(self, start: Position) -> Iterator[Entry]: ...

    def end(self) -> Position: ...

    def distance(self, start: Position, end: Position) -> int:
        """About how many bytes lie between."""

    def within(self, start: Position, size: int) -> Position:
        """`start`, or a later position if more than about `size` bytes follow it."""

    def revision(self) -> int:
        """A number that changes as the conversation grows, and is 0 while there is none. It must be cheap."""

    def seal(self, position: Position) -> str:
        """A hash that changes if what lies before the position is replaced."""
