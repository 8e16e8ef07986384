"""What an export holds, and the requests that read and restore it a page at a time."""

from typing import Annotated, Literal

from pydantic import Field

from pensyve.models.base import Model, Request
from pensyve.models.fields import CONTENT_LIMIT, NAME_LIMIT, Name, Removal, Time, WholeId
from pensyve.models.record import Episode, Record

Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{32,64}$")]
Count = Annotated[int, Field(ge=0, lt=2**30)]

PAGE_ENTRIES = 200


class ProjectEntry(Model):
    """A project, and the marks by which a checkout is known to be it."""

    id: Name
    marks: list[Name]


class EntityEntry(Model):
    prose = ("name", "kind")

    name: Name
    kind: Name | None = None
    user_id: Name | None = None


class EpisodeEntry(Episode):
    id: WholeId


class MemoryEntry(Record):
    prose = (*Record.prose, "forget_reason")

    id: WholeId
    # Redaction can lengthen a stored text past the limit, and it must still be restored.
    content: str = Field(max_length=4 * CONTENT_LIMIT, pattern=r"^[^\x00]+$")
    entity: str = Field(max_length=4 * NAME_LIMIT, pattern=r"^[^\x00]+$")
    salience: float = Field(ge=0, le=1)
    strength: float = Field(ge=0, le=1000)
    successes: Count = 0
    failures: Count = 0
    dismissals: Count = 0

    @classmethod
    def of(cls, record: Record) -> "MemoryEntry":
        return cls.model_construct(**{name: getattr(record, name) for name in Record.model_fields})


class ConflictEntry(Model):
    newer: WholeId
    older: WholeId
    kept: WholeId | None = None
    """The personal side, if its owner has chosen it over the shared one."""


class TombstoneEntry(Model):
    memory_id: WholeId
    cause: Removal
    project: Name | None = None
    user_id: Name | None = None
    at: Time
    digest: Hash | None = None
    """Only in a whole namespace's export. Without it, the tombstone is made again from its memory."""


class Origin(Model):
    """The store that an export came from."""

    namespace: Name
    user_id: Name | None = None
    """Who exported it."""
    hash_keys: list[Hash] = Field(default=[], max_length=100)
    """The keys of its tombstones' digests."""


class Page(Model):
    """Some entries. An export gives the kinds in this order, so that nothing comes before what it needs."""

    prose = ("entities", "episodes", "memories")

    projects: list[ProjectEntry] = []
    entities: list[EntityEntry] = []
    episodes: list[EpisodeEntry] = []
    memories: list[MemoryEntry] = []
    conflicts: list[ConflictEntry] = []
    tombstones: list[TombstoneEntry] = []


ExportSection = Literal["projects", "entities", "episodes", "memories", "conflicts", "tombstones"]


class ExportCursor(Model):
    """Where an export goes on."""

    section: ExportSection
    after: list[Name] = Field(default=[], max_length=2)
    last_seq: int = Field(ge=0, le=2**62)
    """The newest memory when the export began. Later ones are left out, and so are the corrections that they made."""


class Exported(Model):
    origin: Origin
    page: Page
    next: ExportCursor | None = None


class Export(Request[Exported]):
    """An admin gets the whole namespace. Any other role gets what it may see, in every project, and no hash."""

    needs = "read"
    paged = True

    bookmark: ExportCursor | None = None


class ExportRestored(Model):
    imported: int = 0
    skipped: dict[str, int] = {}
    """Memories, by reason."""
    unapproved: int = 0
    """Memories that were approved there and are pending here."""
    projects: dict[str, str] = {}
    """For each project of the page, its id here. Later pages must use these."""
    redacted: list[str] | None = None


class RestoreExport(Request[ExportRestored]):
    """Add a page of an export. It removes nothing, and sending it again adds nothing.

    Only an admin's keeps approvals, authors, other users' memories and erased texts' tombstones.
    """

    released_as = "Load"

    prose = ("page",)
    slow = True
    paged = True

    origin: Origin
    page: Page
    dry_run: bool = False
