"""What a conversation did, as capture records it and as a briefing or `pensyve log` tells it."""

from typing import Annotated, Literal

from pydantic import Field

from pensyve.models.base import Model, Request
from pensyve.models.fields import Id, Limit, Outcome, Time
from pensyve.models.memory import Memory

MOST_FILES = 40
LONGEST_ENDING = 20

TestResult = Literal["passed", "failed", "unknown"]
# This is long enough for any path or branch once it is redacted, since a stored episode must always load.
_Label = Annotated[str, Field(max_length=16_000, pattern=r"^[^\x00]+$")]


class Work(Model):
    """What a conversation did, or one stretch of it. None means that the stretch says nothing of that."""

    prose = ("branch", "files")

    branch: _Label | None = None
    files: list[_Label] = Field([], max_length=MOST_FILES)
    """The files that were edited, the latest last."""
    tests: TestResult | None = None
    """How the last test command ended."""
    untested: bool | None = None
    """Whether code changed after that command."""
    reverted: bool | None = None
    """Whether the last change took a commit back."""

    def then(self, later: "Work") -> "Work":
        files = [*(path for path in self.files if path not in later.files), *later.files]
        return self.but(**later.model_dump(exclude_none=True) | {"files": files[-MOST_FILES:]})


class Turn(Memory):
    speaker: str | None = None
    """`user` or `assistant`, in a host's conversation."""


class Handover(Work):
    """One conversation or other episode, for whoever takes the work up."""

    episode_id: Id
    project: str | None = None
    """Given by a read across all projects."""
    started_at: Time
    active_at: Time
    outcome: Outcome | None = None
    turns: list[Turn]
    """In order: what was asked first, perhaps some answers that give reasons, and how it ended."""


class WorkLog(Model):
    conversations: list[Handover]
    """The latest first."""
    more: bool = False


class RecentWork(Request[WorkLog]):
    """It needs no model."""

    needs = "read"

    since: Time | None = None
    limit: Limit = 10
