"""Requests that record and tell how the memory has been used."""

import datetime
from typing import Literal

from pydantic import Field, field_validator

from pensyve.models.base import Done, Model, Request
from pensyve.models.fields import Id, Limit, Name, Time
from pensyve.models.memory import Memory

_LONGEST_CAUSE = 2000


class Cause(Model):
    """What brought notes up."""

    prose = ("text", "task")

    kind: Literal["prompt", "file", "command", "error"]
    text: str
    """The prompt, the file's path in the project, the command, or the error's lines."""
    task: str = ""
    """At a file, the task in hand. With a prompt such as "yes, do it", what it answers."""


class LogInjection(Request[Done]):
    prose = ("cause",)

    event: Name
    characters: int = Field(ge=0, le=1_000_000)
    memory_ids: list[Id] = Field(max_length=200)
    cause: Cause | None = None

    @field_validator("cause")
    @classmethod
    def _is_short(cls, cause: Cause | None) -> Cause | None:
        if cause and len(cause.text + cause.task) > _LONGEST_CAUSE:
            raise ValueError(f"is past the limit of {_LONGEST_CAUSE:,} characters; send only its opening")
        return cause


class Day(Model):
    """One day in UTC. What was erased is not counted."""

    date: datetime.date
    stored: int = 0
    corrected: int = 0
    forgotten: int = 0
    injections: int = 0
    injected_characters: int = 0


class Days(Model):
    days: list[Day]
    """Oldest first and ending today, quiet days too."""


class Activity(Request[Days]):
    needs = "read"

    days: int = Field(30, ge=1, le=366)


class Injection(Model):
    """One reply of a hook."""

    number: int
    at: Time
    event: str
    project: str | None = None
    characters: int
    cause: Cause | None = None
    memories: list[Memory]
    dismissed: list[str] = []
    """The ids of those that were marked as not relevant to it."""
    withdrawn: int = 0
    """How many more it held that have since been forgotten, rejected or erased."""

    def can_stop(self, memory: Memory) -> bool:
        """Whether a mark here would keep the memory away. An approved rule holds its command whatever is said."""
        return self.cause is not None and not (self.cause.kind == "command" and memory.review == "approved")


class Injections(Model):
    injections: list[Injection]
    """Newest first."""


class RecentInjections(Request[Injections]):
    needs = "read"

    limit: Limit = 20
    before: int | None = Field(None, ge=1, le=2**62, description="Only injections with a lower number")
    memory_id: Id | None = Field(None, description="Only injections that held this memory")


class Dismissals(Model):
    causes: dict[str, list[Cause]]
    """By memory id, what the caller marked it as not relevant to."""


class ListDismissals(Request[Dismissals]):
    needs = "read"
    on_replicas = True

    memory_ids: list[Id]
