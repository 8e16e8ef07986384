"""Extraction in steps, so that the language model can be on the user's machine while the store is on a gateway."""

from pydantic import Field

from pensyve.models.base import Model, Request
from pensyve.models.fields import Confidence, Content, Cues, MemoryType, Name, Outcome, Time, WholeId

MOST_MESSAGES = 200


class Selection(Model):
    """Which of the caller's episodes the extractor is to read, and in parts of what size."""

    context: int = Field(ge=2048)
    """The tokens that the model takes, its answer included."""
    backlog: bool = False
    """Also imported conversations, and those of any age."""
    finished_before: Time | None = None
    """A host's conversation that has been silent since then is over, however recent it is."""
    retry: bool = False
    """Also the episodes that failed and are not due for another try."""


class Estimate(Model):
    conversations: int
    turns: int
    calls: int
    tokens: int
    calls_today: int


class EstimateExtraction(Request[Estimate], Selection):
    needs = "read"


class Stretch(Model):
    """The stretch of an episode that one call reads."""

    episode_id: WholeId
    outcome: Outcome | None = None
    messages: list[WholeId] = Field(min_length=1, max_length=MOST_MESSAGES)
    stored: list[WholeId] = Field(default=[], max_length=MOST_MESSAGES)
    """The memories that the model is shown beside the messages."""


class Assignment(Model):
    """With no part, nothing is left to read, or the day's calls are used up."""

    part: Stretch | None = None
    question: str = ""
    capped: bool = False


class ClaimExtraction(Request[Assignment], Selection):
    """The next part to read. It counts as one of the day's calls."""

    slow = True
    paged = True

    daily_calls: int = Field(ge=0)
    but_not: list[WholeId] = []


class Lesson(Model):
    prose = ("content", "entity", "when", "files")

    content: Content
    memory_type: MemoryType
    entity: Name | None = None
    confidence: Confidence = 0.6
    when: Cues = []
    files: list[Content] = Field(default=[], max_length=20)
    sources: list[WholeId] = []
    replaces: WholeId | None = None


class Finished(Model):
    memories: int


class FinishExtraction(Request[Finished]):
    """Store what the model found in a part, or why it found nothing."""

    prose = ("lessons", "problem")
    slow = True
    paged = True

    part: Stretch
    lessons: list[Lesson] = Field(default=[], max_length=100)
    problem: Content | None = None
    wait_seconds: int = Field(0, ge=0, le=10**6)
