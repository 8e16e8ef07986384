"""Who may see and change what.

A memory with a `user_id` is personal. Only that user sees it, and with it all that it leaves in the store: audit
entries, tombstones, conflicts and decisions. Nothing done to it reaches past that user. `store.filters` says the same
in SQL. Anyone who may write can change a memory that they see, until it is approved; from then on the table decides.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pensyve.errors import NotAllowed
from pensyve.models.caller import LOCAL_USER, Caller, Keys
from pensyve.models.fields import ID_PREFIX, Review
from pensyve.models.record import Record, Statement

if TYPE_CHECKING:
    from pensyve.models.writes import Draft

Action = Literal["make", "correct", "forget", "restore", "approve", "pin or unpin", "replace", "reject", "undo"]


# An approved memory takes the admin role, or the write role if it is the caller's own. Where the table says True, it
# must also be a person's own word, which an agent with their key cannot give.
_IN_PERSON: dict[Action, bool] = {
    # Anyone else's attempt is stored, and waits for review.
    "make": True,
    "correct": True,
    "restore": False,
    # Anyone else's attempt takes effect, and is put up for review.
    "forget": False,
    # Anyone else's attempt is refused.
    "approve": False,
    "pin or unpin": True,
    "replace": True,
    "reject": False,
    "undo": False,
}


def sees(caller: Caller, owner: str | None) -> bool:
    return owner in (None, caller.user_id)


def reaches(caller: Caller, owner: str | None, other: str | None) -> bool:
    """Whether what the caller does with one user's memory may change another's. None stands for the team."""
    if owner is None:
        # A program that names a user acts for that user alone, whatever its key.
        return not caller.private or sees(caller, other)
    # A store's only user has no team to keep apart from.
    return other == owner or (other is None and owner == LOCAL_USER and caller.role == "admin")


def overrides(caller: Caller, new: Keys, old: Keys) -> bool:
    """Whether the new memory would take the old one's place for its owner alone."""
    return new.user_id is not None and not reaches(caller, new.user_id, old.user_id)


def may(caller: Caller, action: Action, memory: Keys, draft: Statement | None = None) -> bool:
    """What a person imports or captures is not that person's own word."""
    is_own = memory.user_id is not None and memory.user_id == caller.user_id
    in_person = caller.source == "user" and (draft is None or draft.source == "user")
    return caller.has("write" if is_own else "admin") and (in_person or not _IN_PERSON[action])


def require(caller: Caller, action: Action, memory: Record) -> None:
    if memory.review == "approved" and not may(caller, action, memory):
        raise NotAllowed(
            f"memory {memory.id[:ID_PREFIX]} is approved, so only someone who may approve can {action} it;"
            " use `pensyve review` in a terminal, or the web page"
        )


def require_approver(caller: Caller, memory: Keys) -> None:
    if not may(caller, "approve", memory):
        raise NotAllowed(
            f"approving for the team needs a key with the admin role, and this key's role is {caller.role};"
            " it can approve its own personal memories"
        )


def review_of_rule(caller: Caller, memory: Keys, draft: Statement | None = None) -> Review:
    """The review state of a memory that this caller pins or gives a trigger, by itself or in a write."""
    return "approved" if may(caller, "make", memory, draft) else "pending"


def review_on_return(caller: Caller, memory: Record) -> Review | None:
    """The review state of a memory that this caller brings back."""
    loses_approval = memory.review == "approved" and not may(caller, "restore", memory)
    return "pending" if loses_approval else memory.review


def must_wait(caller: Caller, draft: Draft, keys: Keys, old: Record) -> bool:
    """Whether the old memory stays live until the draft, which takes these keys, is approved."""
    reach = keys if overrides(caller, keys, old) else old
    return draft.pending or (old.review == "approved" and not may(caller, "correct", reach, draft))
