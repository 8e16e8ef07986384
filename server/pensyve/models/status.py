"""What the memory holds, in brief: its status, and what a conversation starts with."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field

from pensyve.models.base import Model, Request
from pensyve.models.fields import (
    Content,
    HostName,
    Name,
    Outcome,
)
from pensyve.models.memory import Contradiction, Memory
from pensyve.models.rules import WithdrawnRule
from pensyve.models.work import Handover


class Stats(Model):
    total_memories: int = 0
    semantic: int = 0
    episodic: int = 0
    procedural: int = 0
    observation: int = 0
    entities: int = 0
    pending_vectors: int = 0
    pending_review: int = 0
    archived: int = 0
    injections: int = 0
    injected_characters: int = 0
    extractor_calls: int = 0
    """Today, in UTC."""


class StatusReport(Model):
    promised = ("project",)

    mode: Literal["local", "remote"]
    namespace: str
    project: str | None
    stats: Stats
    health: Literal["ok", "degraded"]
    problems: list[str]

    def with_problems(self, problems: list[str]) -> Self:
        known = list(dict.fromkeys(self.problems + problems))
        return self.but(problems=known, health="degraded" if known else "ok")


class Status(Request[StatusReport]):
    needs = "read"

    entity: Name | None = Field(None, description="Count only this entity's memories")


class Briefing(Model):
    pinned: list[Memory]
    """Approved rules first, then the newest."""
    pinned_total: int
    suspended: list[WithdrawnRule] = []
    contradictions: list[Contradiction] = []
    """The unsettled pairs that a pinned memory is in."""
    handover: Handover | None = None
    other_work: Handover | None = None
    """Later work that is not known to be on the branch."""
    last_episode: list[Memory]
    """The handover's last turns. Plugins of release 1.0.0 read this and the outcome in its place."""
    last_outcome: Outcome | None = None
    pending_review: int
    total: int
    problems: list[str]


class Brief(Request[Briefing]):
    """What a conversation starts with. It needs no model."""

    needs = "read"
    on_replicas = True

    host: HostName | None = None
    handover: Literal["latest", "own", "none"] = "latest"
    """The latest work outside `conversation`, on `branch` if there is one; or that conversation's own."""
    conversation: Name | None = None
    branch: Content | None = None
