"""Projects as a store knows them, and the requests that list, merge and split them."""

from dataclasses import dataclass
from functools import cached_property

from pydantic import Field

from pensyve.models.base import Model, Request
from pensyve.models.fields import Id, Name
from pensyve.models.identity import is_hosted


class ProjectMark(Model):
    """One mark of a project. The fields from `root` to `chosen` are a folder's, as it was last seen."""

    mark: str
    project: str
    root: str | None = None
    remote: str | None = None
    """Empty for a folder without one, and None for one that was never opened or was last seen by release 1.0.0."""
    earlier_remotes: list[str] = []
    split_from: str | None = None
    chosen: bool = False
    """The user split it off, so nothing but the user moves it again."""
    joined_from: list[str] = []
    """The projects that it belonged to before each merge, oldest first."""


@dataclass(frozen=True)
class KnownProject:
    id: str
    rows: dict[str, ProjectMark]

    @cached_property
    def folders(self) -> list[ProjectMark]:
        return [row for row in self.rows.values() if row.mark.startswith("folder:")]

    @cached_property
    def marks(self) -> frozenset[str]:
        """A mark has one owner, so a first commit that projects share is known to the others by their folders."""
        return frozenset([*self.rows, *(mark for row in self.folders for mark in (row.root, row.remote) if mark)])

    @cached_property
    def remotes(self) -> list[str]:
        return sorted(filter(is_hosted, self.marks))

    @property
    def set_apart(self) -> bool:
        return any(row.chosen for row in self.rows.values())

    @cached_property
    def split_from(self) -> list[str]:
        return sorted({row.split_from for row in self.folders if row.split_from} - {self.id})

    @cached_property
    def joined(self) -> list[str]:
        return sorted({former for row in self.rows.values() for former in row.joined_from})


def merged_mark(project: str) -> str:
    """The mark that a project leaves in the one that it is merged into."""
    return f"project:{project}"


class Project(Model):
    id: str
    current: bool
    memories: int
    """Those that the caller can see."""
    marks: list[str]
    joined: list[str]
    """The projects that were merged into it."""
    split_from: list[str]
    set_apart: bool
    """Whether a user split it off."""
    also_sees: list[str] = []
    """For the current project, the others whose memories this folder sees."""


class Projects(Model):
    projects: list[Project]


class ProjectsChanged(Projects):
    source: str
    target: str


class ListProjects(Request[Projects]):
    needs = "read"


class MergeProjects(Request[ProjectsChanged]):
    needs = "admin"
    slow = True

    project: Name
    into: Name | None = None
    """By default, the caller's project."""


class SplitProject(Request[ProjectsChanged]):
    """Undo the merge of a project. Without one, give the caller's folder a project of its own."""

    needs = "admin"
    slow = True

    project: Name | None = None
    entities: list[Name] = Field(default=[], max_length=100)
    memory_ids: list[Id] = Field(default=[], max_length=1000)
    """With `entities`, what goes too although the store does not know that it was written there."""
