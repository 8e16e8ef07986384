"""Who may do what to an approved memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from pensyve.errors import NotAllowed
from pensyve.models.caller import Caller
from pensyve.models.fields import ID_PREFIX, Review
from pensyve.models.record import Record, Statement
from pensyve.models.writes import Draft

Action = Literal["make", "correct", "pin or unpin", "replace", "reject"]

_MAY: dict[Action, Callable[[Caller], bool]] = {
    # Anyone else's attempt is stored, and waits for review.
    "make": lambda caller: caller.approves,
    "correct": lambda caller: caller.approves,
    # Anyone else's attempt is refused.
    "pin or unpin": lambda caller: caller.approves,
    "replace": lambda caller: caller.approves,
    "reject": lambda caller: caller.role == "admin",
}


def require(caller: Caller, action: Action, memory: Record) -> None:
    if memory.review == "approved" and not _MAY[action](caller):
        raise NotAllowed(
            f"memory {memory.id[:ID_PREFIX]} is approved, so only someone who may approve can {action} it;"
            " use `pensyve review` in a terminal, or the web page"
        )


def review_of_rule(caller: Caller, draft: Statement | None = None) -> Review:
    """The standing of a memory that this caller pins or gives a trigger, by itself or in a write."""
    return "approved" if _may(caller, "make", draft) else "pending"


def must_wait(caller: Caller, draft: Draft, old: Record) -> bool:
    """Whether the old memory stays live until the draft is approved."""
    return draft.pending or (old.review == "approved" and not _may(caller, "correct", draft))


def _may(caller: Caller, action: Action, draft: Statement | None) -> bool:
    """What a person imports or captures is not that person's own word."""
    return _MAY[action](caller) and (draft is None or draft.source == "user")
