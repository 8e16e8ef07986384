"""Memories and episodes as they are stored."""

from __future__ import annotations

from typing import ClassVar, Literal

from pydantic import Field

from pensyve.models.anchor import Anchor
from pensyve.models.base import Model
from pensyve.models.caller import Keys
from pensyve.models.fields import Confidence, Content, Host, Id, MemoryType, Name, Outcome, Review, Source, Time


class Statement(Model):
    """What a memory says and where it came from: the part that its writer supplies."""

    prose: ClassVar[tuple[str, ...]] = ("content", "entity", "source_entity", "content_type", "trigger")

    content: Content
    entity: Name
    memory_type: MemoryType = "semantic"
    confidence: Confidence = 0.8
    source: Source = "agent"
    source_entity: Name | None = None
    content_type: Name | None = None
    episode_id: Id | None = None
    trigger: Name | None = None
    anchors: list[Anchor] = Field(default=[], max_length=64)
    sources: list[Id] = []
    """The memories that it was derived from."""
    signature: Name | None = None
    """For a fix, the hash of the error that it ended."""
    loaded_by: Host | Literal["both"] | None = None
    """The host that reads the imported file by itself, and so is not given this memory again."""

    @property
    def wordings(self) -> list[str]:
        """What a tombstone is matched against. A message has its speaker in front, which must not get it past one."""
        return list(dict.fromkeys([self.content, self.content.removeprefix(f"{self.source_entity}: ")]))


class Record(Statement, Keys):
    """A whole stored memory."""

    id: Id
    author: Name | None = None

    event_time: Time
    """When it became true."""
    recorded_at: Time
    """When the store came to believe it."""
    valid_until: Time | None = None
    superseded_at: Time | None = None
    superseded_by: Id | None = None
    replaces: Id | None = None
    """The memory that it corrects, or is offered in place of."""

    review: Review | None = None
    pinned: bool = False
    forgotten_at: Time | None = None
    snapshot_id: Id | None = None
    forget_reason: Content | None = None

    salience: float
    strength: float
    confirmed_at: Time
    archived_at: Time | None = None
    successes: int = 0
    failures: int = 0
    dismissals: int = 0
    """Times that feedback called it not relevant."""

    @property
    def withdrawn(self) -> bool:
        """Forgotten or rejected: no read serves it, at any time."""
        return self.forgotten_at is not None or self.review == "rejected"

    @property
    def live(self) -> bool:
        return not self.withdrawn and self.superseded_by is None


class Episode(Keys):
    """One stretch of work. Its memories take its keys."""

    prose = ("participants",)

    id: Id
    participants: list[Name] = []
    started_at: Time
    active_at: Time
    ended_at: Time | None = None
    outcome: Outcome | None = None
    session: Name | None = None
    """For an episode that opened by itself, the conversation that it belongs to."""
