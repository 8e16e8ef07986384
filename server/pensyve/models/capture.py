"""Requests that store what a conversation taught, and that find it again at a shell command."""

from typing import Annotated, Literal

from pydantic import Field

from pensyve.models.anchor import LONGEST_PATH, MOST_ANCHORS
from pensyve.models.base import Model, Request
from pensyve.models.fields import Content, Id, Name, Time
from pensyve.models.memory import Memory, Recalled
from pensyve.models.rules import WithdrawnRule
from pensyve.models.work import Work
from pensyve.models.writes import Ingested


class Note(Model):
    """One thing from a conversation that is worth storing."""

    prose = ("text", "program", "trigger")

    kind: Literal["prompt", "answer", "instruction", "correction", "decision", "fix"]
    text: Content
    at: Time | None = None
    program: Name | None = None
    """For a fix, the program that failed."""
    signature: Name | None = None
    """For a fix, a hash of each line of the error, joined by spaces."""
    repeat: int = Field(1, ge=1, le=10**6)
    """For a fix, how many times its conversation has now fixed that error."""
    trigger: Name | None = None
    files: list[Annotated[str, Field(min_length=1, max_length=LONGEST_PATH)]] = Field([], max_length=MOST_ANCHORS)
    """For an answer, the files that its turn edited, from the project's root."""
    scripted: bool = False
    """For a prompt, that a program gave it."""
    everywhere: bool = False
    """For a statement, that the user meant it for all their projects."""


class Captured(Ingested):
    learned: list[Memory] = []
    """The new rules, which wait for review."""
    withdrawn: list[WithdrawnRule] = []


class Capture(Request[Captured]):
    """Store a conversation's notes as the caller's own. A text that the project has already is not added again."""

    prose = ("notes", "work")
    paged = True

    conversation: Name
    notes: list[Note] = Field(max_length=500)
    work: Work | None = None
    """What the same stretch of the conversation did."""
    source: Literal["captured", "imported"] = "captured"
    embed: bool = True
    """False leaves the vectors pending, for when the host is waiting."""
    dry_run: bool = False


class FindFixes(Request[Recalled]):
    """What ended this error before, the best proven first."""

    needs = "read"
    on_replicas = True

    signature: Name
    context: Name | None = None
    """The hashes of the output's other error lines, which a stored signature may include."""


class Triggers(Model):
    by_id: dict[str, str]
    repeated_fixes: dict[str, str] = {}
    """The text of each fix that has been needed more than once, by id."""


class ListTriggers(Request[Triggers]):
    """The trigger of each live memory that has one."""

    needs = "read"
    on_replicas = True


class Fetch(Request[Recalled]):
    """Those of these memories that are live."""

    needs = "read"
    on_replicas = True

    ids: list[Id] = Field(max_length=100)
