"""Requests that keep the store in order."""

from pensyve.models.base import Done, Model, Request


class Progress(Model):
    done: int
    remaining: int


class FillVectors(Request[Progress]):
    """Embed one batch of the memories that were written without the model."""


class RebuildWords(Request[Progress]):
    """Empty the index and put every row's words back. All vectors are then pending."""

    needs = "admin"
    slow = True


class DailyUpkeep(Request[Done]):
    """Consolidate and drop old logs, unless some process has done so in the last day."""


class IndexHealth(Model):
    memories: int
    pending_vectors: int
    faults: list[str]


class CheckIndex(Request[IndexHealth]):
    """Compare the search index with the rows. It reads all of both."""

    needs = "admin"
    slow = True


class Extracted(Model):
    episodes: int = 0
    memories: int = 0
    calls: int = 0
    capped: bool = False
    """Whether it stopped because the day's calls were used up."""
    problem: str | None = None


class Extract(Request[Extracted]):
    """Have the store's endpoint read the episodes that are over. With none configured, nothing happens."""

    slow = True

    retry: bool = False
    """Also try again, now, the episodes that failed."""
