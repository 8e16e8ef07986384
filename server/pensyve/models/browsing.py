"""Requests by which a person looks through the store."""

from typing import Literal

from pydantic import Field

from pensyve.models.anchor import Anchor
from pensyve.models.base import Model, Request
from pensyve.models.fields import Id, Limit, MemoryType, Name, QueryText, Role, Source, Time
from pensyve.models.memory import Memory

State = Literal["live", "pinned", "archived", "corrected", "forgotten", "rejected"]


class Browsed(Model):
    memories: list[Memory]
    more: bool


class Browse(Request[Browsed]):
    """Memories by their event time, newest first."""

    needs = "read"
    prose = ("containing",)

    state: State = "live"
    entity: Name | None = None
    types: list[MemoryType] | None = None
    sources: list[Source] | None = None
    as_of: Time | None = None
    containing: QueryText | None = None
    """Words that the text must hold. Unlike a recall, this reaches memories that are no longer live."""
    offset: int = Field(0, ge=0, le=10**9)
    limit: Limit = 30


class CallerInfo(Model):
    role: Role
    author: str | None = None
    project: str | None = None
    projects: list[str]
    """Those in which the caller can see a memory."""


class GetCallerInfo(Request[CallerInfo]):
    """Who the store takes the caller for, and which projects there are."""

    needs = "read"
    released_as = "Whereabouts"


class Names(Model):
    names: list[str]


class EntityNames(Request[Names]):
    """The first few names in use, in alphabetical order."""

    needs = "read"

    prefix: Name | None = None


class Detail(Model):
    """What a stored memory has beyond its public form."""

    project: str | None = None
    strength: float
    confirmed_at: Time
    now: Time
    """By the store's clock, which is the one that retention goes by."""
    dismissals: int
    source_entity: str | None = None
    anchors: list[Anchor]
    sources: list[Memory]
    neighbours: list[Memory]
    """The memory among those just before and after it in its episode."""
    rivals: list[Memory]
    """Live memories that may disagree with it."""
    undoable: str | None = None
    """The last decision on it, if the caller can undo that."""


class Details(Request[Detail]):
    needs = "read"

    memory_id: Id
