"""Requests that store what a conversation taught, and that find it again at a shell command."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from pensyve.models.anchor import LONGEST_PATH, MOST_ANCHORS
from pensyve.models.base import Model, Request
from pensyve.models.fields import Content, Id, Name, Time
from pensyve.models.reads import Recalled
from pensyve.models.work import Work
from pensyve.models.writes import Ingested

CURE = "It passed after this: "
"""Divides a fix's text into the failure and what changed."""


def error_lines(fix: str) -> list[str]:
    """The lines of the error that a fix's text quotes."""
    return fix.partition(CURE)[0].partition(" failed with: ")[2].strip().split(" | ")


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
    trigger: Name | None = None
    files: list[Annotated[str, Field(min_length=1, max_length=LONGEST_PATH)]] = Field([], max_length=MOST_ANCHORS)
    """For an answer, the files that its turn edited, from the project's root."""


class Capture(Request[Ingested]):
    """Store a conversation's notes as the caller's own. A text that the project has already is not added again."""

    prose = ("notes", "work")

    conversation: Name
    notes: list[Note] = Field(max_length=500)
    work: Work | None = None
    """What the same stretch of the conversation did."""
    source: Literal["captured", "imported"] = "captured"
    embed: bool = True
    """False leaves the vectors pending, for when the host is waiting."""
    dry_run: bool = False


class FindFixes(Request[Recalled]):
    """What ended this error before, newest first."""

    needs = "read"

    signature: Name


class Triggers(Model):
    by_id: dict[str, str]


class ListTriggers(Request[Triggers]):
    """The trigger of each live memory that has one."""

    needs = "read"


class Fetch(Request[Recalled]):
    """Those of these memories that are live."""

    needs = "read"

    ids: list[Id] = Field(max_length=100)
