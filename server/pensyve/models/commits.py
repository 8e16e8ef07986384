"""Requests behind learning from a repository's history."""

from pydantic import Field

from pensyve.models.anchor import MOST_ANCHORS, Anchor
from pensyve.models.base import Model, Request
from pensyve.models.fields import Content, Cues, Name, Time
from pensyve.models.writes import Ingested

COMMIT = "commit"
"""The `content_type` of a memory that reports a commit. It tells what happened, so it is in conflict with nothing."""


class CommitLesson(Model):
    prose = ("text", "when")

    key: Name
    """What the commit is known by. Unlike its hash, this stays the same through a rebase or a cherry-pick."""
    text: Content
    at: Time
    when: Cues = []
    anchors: list[Anchor] = Field(default=[], max_length=MOST_ANCHORS)
    undoes: list[Name] = []
    """The keys of the commits that it reverted."""


class NewCommits(Model):
    keys: list[str]


class FindNewCommits(Request[NewCommits]):
    """Which of these commits the project has never stored."""

    needs = "read"
    paged = True

    keys: list[Name] = Field(max_length=500)


class StoreCommits(Request[Ingested]):
    """Store lessons from commits, the oldest first. Their vectors follow later, unless `embed` is given."""

    prose = ("lessons",)
    slow = True
    paged = True

    lessons: list[CommitLesson] = Field(max_length=500)
    embed: bool = False
