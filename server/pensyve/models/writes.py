"""Requests that store memories and episodes."""

from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from pensyve.models.anchor import Anchor
from pensyve.models.base import Model, Request
from pensyve.models.fields import Confidence, Content, Cues, DraftScope, Id, Name, Outcome, Scope, Time
from pensyve.models.memory import Entity, Memory
from pensyve.models.metadata import Metadata
from pensyve.models.record import Episode, Statement

_WHEN = "Up to 3 short phrases, as a user would type them: the tasks, symptoms or questions that should bring this up"
_FILES = "Shown when these are opened: path, path::symbol, folder or glob"


class Stored(Memory):
    """The memory that a write made or confirmed."""

    status: Literal["created", "reinforced"]
    conflicts: list[Memory] = []
    redacted: list[str] | None = None
    notice: str | None = None


class Withheld(Model):
    """A write that is not in the store: a tombstone blocks it, or it waits on disk for the gateway."""

    status: Literal["blocked", "queued"]
    reason: str
    redacted: list[str] | None = None


Written = Stored | Withheld


class Remember(Request[Written]):
    names_code = True
    prose = ("entity", "fact", "trigger", "when", "metadata")

    entity: Name = Field(description="Its subject: a component, tool or person")
    fact: Content
    confidence: Confidence = 0.8
    supersedes: Id | None = Field(None, description="Id of the memory that this corrects")
    event_time: Time | None = Field(None, description="When it became true")
    scope: Scope | None = Field(None, description="project (default), or user: personal, in all projects")
    pinned: bool | None = Field(None, description="A standing rule, shown in every conversation")
    files: list[Content] | None = Field(None, max_length=20, description=_FILES)
    trigger: Name | None = Field(None, description="A command at which to show it, such as git push")
    when: Cues = Field([], description=_WHEN)
    metadata: Metadata = {}
    anchors: SkipJsonSchema[list[Anchor]] = []


class Observe(Request[Written]):
    names_code = True
    prose = ("content", "about_entity", "source_entity", "content_type", "when", "metadata")

    content: Content
    about_entity: Name
    source_entity: Name | None = Field(None, description="Who said or did it")
    episode_id: Id | None = None
    content_type: Name | None = Field(None, description="Such as text or code")
    event_time: Time | None = None
    when: Cues = Field([], description=_WHEN)
    files: list[Content] | None = Field(None, max_length=20, description=_FILES)
    metadata: Metadata = {}
    anchors: SkipJsonSchema[list[Anchor]] = []


class Correct(Request[Written]):
    """A new version of a memory; what is not given stays as it was."""

    names_code = True
    prose = ("content", "metadata")

    memory_id: Id
    content: Content | None = None
    confidence: Confidence | None = None
    metadata: Metadata | None = Field(None, description="In place of all that it had")
    anchors: SkipJsonSchema[list[Anchor]] = []


class Draft(Statement):
    """A memory on its way into the store."""

    id: Id | None = None
    """Given when the memory is known elsewhere by this id."""
    event_time: Time | None = None
    scope: DraftScope | None = None
    supersedes: Id | None = None
    pinned: bool | None = None
    replaces_metadata: bool = False
    """Whether a correction drops the old memory's keys that it does not give."""
    pending: bool = False
    """Offer it for review, whoever writes it."""


class Receipt(Model):
    """What became of one draft. `known` is a repeat that is no new evidence, so nothing changed."""

    status: Literal["created", "reinforced", "known", "blocked"]
    id: str | None = None
    reason: str | None = None


class Ingested(Model):
    receipts: list[Receipt]
    redacted: list[str] | None = None


class Ingest(Request[Ingested]):
    """Store what was captured, imported or extracted, in one transaction. Sending it again adds nothing."""

    prose = ("drafts", "episodes")
    slow = True
    paged = True

    drafts: list[Draft] = Field(max_length=500)
    episodes: list[Episode] = []
    """Episodes that the drafts name. They are the caller's own; one that exists is only marked as active."""


class EpisodeStarted(Model):
    episode_id: str
    participants: list[str]
    started_at: Time


class StartEpisode(Request[EpisodeStarted]):
    prose = ("participants",)

    participants: list[Name] = Field(max_length=100)


class EpisodeEnded(Model):
    promised = ("outcome",)

    episode_id: str
    memories_created: int
    outcome: Outcome | None = None
    status: Literal["queued"] | None = None


class EndEpisode(Request[EpisodeEnded]):
    episode_id: Id
    outcome: Outcome | None = None
    used: list[Id] = Field([], max_length=100, description="Ids of the memories that were applied")


class AddMessage(Request[Written]):
    """One turn of an episode, about the participant who speaks or else the first one."""

    prose = ("role", "content", "metadata")

    episode_id: Id
    role: Name
    content: Content
    event_time: Time | None = None
    metadata: Metadata = {}


class CreateEntity(Request[Entity]):
    prose = ("name", "kind")

    name: Name
    kind: Name | None = None
