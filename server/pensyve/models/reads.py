"""Requests that read. None of them changes a memory."""

from typing import Generic, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from pensyve.models.audit import AuditEntry
from pensyve.models.base import Model, R, Request
from pensyve.models.fields import (
    Confidence,
    Content,
    EndTime,
    HostName,
    Id,
    Limit,
    MemoryType,
    Name,
    QueryText,
    Source,
    Time,
)
from pensyve.models.memory import Contradiction, Entity, Memory, Recalled, Version
from pensyve.models.metadata import Metadata
from pensyve.models.review import ReviewItem
from pensyve.models.tuning import Tuning

_FILTERS = "Only memories whose metadata has each of these values"
_SUPERSEDED = "Also the versions that were corrected"


class Search(Request[R], Generic[R]):
    needs = "read"
    on_replicas = True
    names_code = True
    prose = ("query",)

    query: QueryText
    entity: Name | None = Field(None, description="Only memories about this entity")
    types: list[MemoryType] | None = None
    limit: Limit = 5
    min_confidence: Confidence | None = None
    as_of: Time | None = Field(None, description="What was true then")
    known_at: Time | None = Field(None, description="What the store believed then")
    since: Time | None = None
    until: EndTime | None = None
    files: list[Content] | None = Field(None, max_length=20, description="Only memories tied to these paths")
    sources: list[Source] | None = None
    filters: Metadata = Field({}, description=_FILTERS)
    include_archived: bool = False
    include_superseded: bool = Field(False, description=_SUPERSEDED)
    explain: bool = False
    tuning: Tuning | None = None

    @property
    def lists_newest(self) -> bool:
        return self.query.strip() == "*"


class Recall(Search[Recalled]):
    pass


class Group(Model):
    session_id: str | None
    session_time: Time
    group_score: float
    memories: list[Memory]


class Grouped(Model):
    groups: list[Group]
    notice: str | None = None


class RecallGrouped(Search[Grouped]):
    limit: Limit = 50
    order: Literal["chronological", "relevance"] = "chronological"
    max_groups: int | None = Field(None, ge=0, description="Only the first so many, in that order")


class Relevant(Request[Recalled]):
    """The few memories, often none, that are worth putting before the model with this prompt."""

    needs = "read"
    on_replicas = True
    prose = ("prompt",)

    prompt: QueryText
    limit: Limit = 3
    shown: list[Id] = []
    host: HostName | None = None
    files: list[Content] | None = Field(None, max_length=100)
    """Give what is tied to these paths instead, best first for the prompt."""
    conversation: Name | None = None
    """The open one. The model has what was said in it, so that is left out."""
    compacted_at: Time | None = None
    """What the conversation said before this time is no longer in the model's context."""


class Tied(Model):
    anything: bool
    fingerprinted: list[Memory]
    """The lessons among it whose code can be checked."""


class FindTied(Request[Tied]):
    """What is tied to these files. It is one indexed statement, and needs no model."""

    needs = "read"
    on_replicas = True

    files: list[Content] = Field(min_length=1, max_length=20)


class Inspected(Model):
    promised = ("next_cursor",)

    memories: list[Memory] = []
    next_cursor: str | None = None
    history: list[Version] | None = None
    """By id: the chain of corrections that the memory is in, oldest first."""
    events: list[AuditEntry] | None = None
    contradictions: list[Contradiction] | None = None
    entities: list[Entity] | None = None
    needs_review: list[ReviewItem] | None = None


class Inspect(Request[Inspected]):
    needs = "read"

    entity: Name | None = None
    memory_id: Id | None = None
    memory_type: MemoryType | None = None
    limit: Limit = 20
    cursor: Name | None = Field(None, description="The last page's next_cursor")
    filters: Metadata = Field({}, description=_FILTERS)
    include_superseded: bool = Field(False, description=_SUPERSEDED)
    everything: SkipJsonSchema[bool] = False
    """List memories rather than entities, though nothing narrows them."""
