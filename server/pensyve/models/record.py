"""Memories and episodes as they are stored."""

from typing import Any, ClassVar, Literal

from pydantic import Field, computed_field, model_validator

from pensyve.models.anchor import Anchor
from pensyve.models.base import Model
from pensyve.models.caller import Keys
from pensyve.models.fields import Confidence, Content, HostName, Id, MemoryType, Name, Outcome, Review, Source, Time
from pensyve.models.metadata import RedactedMetadata
from pensyve.models.work import LONGEST_ENDING, Work

# What `loaded_by: "both"` means in an export, a queued write or a plugin of release 1.0.0.
_BOTH = ("claude", "codex")


class Statement(Model):
    """What a memory says and where it came from: the part that its writer supplies."""

    prose: ClassVar[tuple[str, ...]] = (
        "content",
        "entity",
        "source_entity",
        "content_type",
        "trigger",
        "when",
        "metadata",
    )

    content: Content
    entity: Name
    memory_type: MemoryType = "semantic"
    confidence: Confidence = 0.8
    source: Source = "agent"
    source_entity: Name | None = None
    content_type: Name | None = None
    episode_id: Id | None = None
    trigger: Name | None = None
    when: list[Name] = []
    """The tasks, symptoms or questions that should bring it up. They are searched, and never injected."""
    metadata: RedactedMetadata = {}
    anchors: list[Anchor] = Field(default=[], max_length=64)
    sources: list[Id] = []
    """The memories that it was derived from."""
    signature: Name | None = None
    """For a fix, the hash of the error that it ended."""
    loaded_by_hosts: list[HostName] = []
    """The hosts that read the imported file by themselves, and so are not given this memory again."""

    @model_validator(mode="before")
    @classmethod
    def _from_loaded_by(cls, data: Any) -> Any:
        if isinstance(data, dict) and (given := data.get("loaded_by")) and "loaded_by_hosts" not in data:
            return data | {"loaded_by_hosts": list(_BOTH) if given == "both" else [given]}
        return data

    @computed_field  # type: ignore[prop-decorator]
    @property
    def loaded_by(self) -> str | None:
        """The same in the terms of release 1.0.0, whose plugins refuse any other value."""
        known = [host for host in _BOTH if host in self.loaded_by_hosts]
        return "both" if len(known) > 1 else next(iter(known), None)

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
    restated_at: Time | None = None
    """When someone last stated it again."""
    valid_until: Time | None = None
    superseded_at: Time | None = None
    superseded_by: Id | None = None
    replaces: Id | None = None
    """The memory that it corrects, or is offered in place of."""

    review: Review | None = None
    unreviewed: Literal["pin", "forget"] | None = None
    """What was done to it by someone who may not approve it, and waits for someone who may."""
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
    """One stretch of work. Its memories take its keys, beside any other that their writer has."""

    prose = ("participants", "work")

    id: Id
    participants: list[Name] = []
    started_at: Time
    active_at: Time
    ended_at: Time | None = None
    outcome: Outcome | None = None
    session: Name | None = None
    """For an episode that opened by itself, the conversation that it belongs to."""
    work: Work | None = None
    """For a host's conversation, what its transcript showed."""
    ending: list[Id] = Field([], max_length=LONGEST_ENDING)
    """Its last prompt and the answers since. A text that was said before is an earlier conversation's memory."""
