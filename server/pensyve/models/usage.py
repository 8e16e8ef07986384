"""Requests that record and tell how the memory has been used."""

from __future__ import annotations

import datetime

from pydantic import Field

from pensyve.models.base import Done, Model, Request
from pensyve.models.fields import Id, Limit, Name, Time
from pensyve.models.memory import Memory


class LogInjection(Request[Done]):
    """Ids and a size only: never the prompt or the text."""

    event: Name
    characters: int = Field(ge=0, le=1_000_000)
    memory_ids: list[Id] = Field(max_length=200)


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
    memories: list[Memory]
    dismissed: list[str] = []
    """The ids of those that feedback has since called not relevant."""
    withdrawn: int = 0
    """How many more it held that have since been forgotten, rejected or erased."""


class Injections(Model):
    injections: list[Injection]
    """Newest first."""


class RecentInjections(Request[Injections]):
    needs = "read"

    limit: Limit = 20
    before: int | None = Field(None, ge=1, le=2**62, description="Only injections with a lower number")
