"""Requests behind importing other tools' files, sharing through git, and skills."""

from pydantic import Field

from pensyve.models.base import Model, Request
from pensyve.models.export import PAGE_ENTRIES, ExportRestored, MemoryEntry
from pensyve.models.fields import Content, DraftScope, HostName, Name, Time, WholeId
from pensyve.models.memory import Memory
from pensyve.models.record import Statement
from pensyve.models.writes import Draft

KNOWN = "already stored"
ERASED = "erased earlier"
INSTRUCTIONS = "agent-instructions"
"""The `content_type` of what was imported from an agent's instruction file."""
REMOVAL = "shared-removal"
"""The `content_type` of a pending note which says that the memory it `replaces` was removed from the shared files."""


class Candidate(Model):
    """A memory that an import would write."""

    prose = ("draft", "quotes")

    draft: Draft
    quotes: list[Content] = []
    """The passages in it, as their author wrote them. A tombstone for one of them bars it too."""


class Verdict(Model):
    reason: str | None = None
    """Why it would not be stored."""
    id: str | None = None
    """The memory that says the same."""


class ImportPreview(Model):
    verdicts: list[Verdict]
    taken: list[str] = []
    """The drafts' own ids that some memory in the namespace has already."""


class PreviewImport(Request[ImportPreview]):
    """Which of these are stored or barred already. It writes and embeds nothing."""

    needs = "read"
    released_as = "Screen"
    prose = ("candidates",)

    paged = True
    own_project_only = True

    candidates: list[Candidate] = Field(max_length=500)


class Refreshed(Model):
    archived: int


class RefreshDocument(Request[Refreshed]):
    """Archive what came from this file and is no longer in it, and bring back what is in it again."""

    prose = ("name",)
    paged = True

    name: Name
    scope: DraftScope
    current: list[WholeId]
    loaded_by: list[HostName] = []
    loaded: list[WholeId] = []
    """Those of the current memories that these hosts read by themselves."""


class Documents(Model):
    memories: dict[str, list[str]]
    """The ids of each document's memories, by its name."""


class ListDocuments(Request[Documents]):
    """The imported files whose names start so, and that still have memories which are not archived."""

    needs = "read"
    paged = True
    own_project_only = True

    prefix: str = Field(max_length=4096)


class Reviewed(Model):
    memories: list[MemoryEntry]
    after: int | None = None


class ListReviewed(Request[Reviewed]):
    """A page of the project's own memories that are or were under review, in any state; none personal or captured."""

    needs = "read"
    paged = True
    own_project_only = True

    after: int = Field(0, ge=0, le=2**62)


class Procedures(Model):
    memories: list[Memory]


class ListProven(Request[Procedures]):
    """The live procedures that were used in at least two episodes that succeeded."""

    needs = "read"
    own_project_only = True


class ForeignMemory(Statement):
    """From another tool's store. Ids are made from the keys, which are that tool's, so a second import adds nothing."""

    key: Name
    episode_key: Name | None = None
    user_id: Name | None = None
    """`LOCAL_USER` stands for whoever imports it."""
    agent_id: Name | None = None
    run_id: Name | None = None
    event_time: Time | None = None
    valid_until: Time | None = None
    """When the other tool retired it."""
    successor_key: Name | None = None
    is_archived: bool = False


class ImportForeign(Request[ExportRestored]):
    """Add them to the caller's project, with the rights and the checks of restoring an export."""

    prose = ("memories",)
    slow = True
    paged = True

    memories: list[ForeignMemory] = Field(max_length=PAGE_ENTRIES)
    dry_run: bool = False
