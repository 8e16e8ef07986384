"""Requests that change what is believed, and the record of those changes."""

from typing import Generic, Literal, Self

from pydantic import Field, model_validator

from pensyve.models.anchor import MOST_ANCHORS, Anchor
from pensyve.models.base import Model, R, Request
from pensyve.models.fields import Content, Id, Name, Scope
from pensyve.models.memory import Memory


class Targeted(Request[R], Generic[R]):
    """Aimed at one memory, or at all of one entity's."""

    entity: Name | None = None
    memory_id: Id | None = None

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.entity is None) == (self.memory_id is None):
            raise ValueError("give exactly one of entity and memory_id")
        return self


class Forgotten(Model):
    promised = ("snapshot_id",)

    forgotten_count: int
    snapshot_id: str | None = None
    notice: str | None = None


class Forget(Targeted[Forgotten]):
    prose = ("reason",)

    reason: Content | None = None


class ForgetNamespace(Request[Forgotten]):
    needs = "admin"


class Restored(Model):
    restored_count: int


class Restore(Request[Restored]):
    """Undo a forget by its snapshot's id. By a memory's id, undo whatever forget, reject or decision retired it."""

    slow = True

    id: Id


class Undone(Model):
    action: str
    memories: list[Memory]


class Undo(Request[Undone]):
    """Take back the last decision on a memory."""

    memory_id: Id


class Erased(Model):
    erased_count: int
    backups_not_reached: list[str] = []
    notice: str | None = None


class Erase(Targeted[Erased]):
    needs = "admin"
    slow = True


class EraseNamespace(Request[Erased]):
    needs = "admin"
    slow = True

    name: Name | None = None
    """The namespace that the caller means. If it is not their own, nothing is erased."""


class ErasePreview(Model):
    memories: list[Memory]
    of_other_users: int
    """How many personal memories would go too that the caller cannot see."""


class PreviewErase(Targeted[ErasePreview]):
    """All that an erase would take."""

    needs = "admin"
    slow = True


class Approve(Request[Memory]):
    """What is not given stays as it is, except that a statement from a prompt is pinned."""

    prose = ("trigger",)

    memory_id: Id
    pinned: bool | None = None
    trigger: Name | None = None
    scope: Scope | None = None


class Reject(Request[Memory]):
    memory_id: Id


class Pin(Request[Memory]):
    memory_id: Id
    pinned: bool = True


class Feedback(Request[Memory]):
    memory_id: Id
    relevant: bool
    injection: int | None = Field(None, ge=1, lt=2**62, description="Its number; by default, this memory's latest")


class UndoDismissal(Request[Memory]):
    """Take back "not relevant": by default, the mark on the latest injection that has one."""

    memory_id: Id
    injection: int | None = Field(None, ge=1, lt=2**62)


class Renew(Request[Memory]):
    """Say that a memory still holds. The client then ties it to its code as that is now, by giving `anchors`."""

    memory_id: Id
    anchors: list[Anchor] | None = Field(None, max_length=MOST_ANCHORS)


class Settled(Model):
    live: list[Memory]


class Settle(Request[Settled]):
    """End a conflict: the memory that is kept corrects the other, or both stay."""

    newer: Id
    older: Id
    keep: Literal["newer", "older", "both"]


class Consolidated(Model):
    promoted: int
    decayed: int
    archived: int


class Consolidate(Request[Consolidated]):
    slow = True
