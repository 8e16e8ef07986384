"""A memory as users and agents see it."""

from typing import Any, Literal

from pydantic.json_schema import SkipJsonSchema

from pensyve.models.anchor import Anchor
from pensyve.models.base import Model
from pensyve.models.fields import MemoryType, Review, Scope, Source, Time
from pensyve.models.metadata import Labels


class Memory(Model):
    """A memory. The fields that may be None are given only when they apply."""

    id: str
    content: str
    memory_type: MemoryType
    entity: str
    confidence: float
    stability: float
    score: float | None = None
    event_time: Time
    source: Source
    scope: Scope
    project: str | None = None
    """Given by a read across all projects."""
    agent_id: str | None = None
    run_id: str | None = None
    """These two are given by a read across all runs."""
    episode_id: str | None = None
    author: str | None = None
    review: Review | None = None
    pinned: bool | None = None
    trigger: str | None = None
    when: list[str] | None = None
    metadata: Labels | None = None
    files: list[str] | None = None
    code: Literal["changed", "missing"] | None = None
    superseded_by: str | None = None
    replaces: str | None = None
    sources: list[str] | None = None
    successes: int | None = None
    failures: int | None = None
    archived: bool | None = None
    forgotten: bool | None = None
    truncated: bool | None = None
    explain: dict[str, Any] | None = None
    anchors: SkipJsonSchema[list[Anchor] | None] = None
    """Internal: the client compares these with the working tree, sets `code`, and drops them."""
    asked: SkipJsonSchema[str | None] = None
    """Internal: for an earlier answer that a hook is to give, the prompt that it answered."""


class Version(Memory):
    """A memory in a chain of corrections, with both its clocks."""

    recorded_at: Time
    valid_until: Time | None = None
    superseded_at: Time | None = None
    snapshot_id: str | None = None
    forget_reason: str | None = None


class Contradiction(Model):
    """The ids of two live memories that may disagree, and that nobody has settled."""

    newer: str
    older: str


class Recalled(Model):
    memories: list[Memory]
    contradictions: list[Contradiction] = []
    notice: str | None = None


class Entity(Model):
    name: str
    kind: str | None = None
    memories: int = 0
