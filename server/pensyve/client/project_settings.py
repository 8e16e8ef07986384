"""The settings of one project. `config.toml` has a table for each folder in which one was set."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from pensyve.config import ProjectSettings, Settings
from pensyve.files import write_private
from pensyve.models.base import Model
from pensyve.models.caller import Checkout
from pensyve.models.identity import same_project, share_remote
from pensyve.models.projects import Project
from pensyve.workspace.project import Workspace, known_workspace, workspace_at

_REGROUPED = "projects.json"


class _Regrouped(Model):
    """What merges and splits have overruled the marks. It is a copy, since settings must hold without the store."""

    projects: list[str] = []
    project_of: dict[str, str] = {}
    """For each folder and remote, in these projects or in any other."""

    @classmethod
    def load(cls, home: Path) -> _Regrouped:
        try:
            return cls.model_validate_json((home / _REGROUPED).read_bytes())
        except (OSError, ValidationError):
            return cls()

    def together(self, checkout: Checkout, table: ProjectSettings) -> bool | None:
        """None if no merge or split bears on the two."""
        ours = self.project_of.get(checkout.folder) or self.project_of.get(checkout.repository or "")
        # A clone's own folder comes after that of its local remote.
        theirs = self.project_of.get(next((mark for mark in reversed(table.marks) if mark.startswith("folder:")), ""))
        return ours == theirs if ours and theirs and (ours in self.projects or theirs in self.projects) else None


def follow_projects(home: Path, projects: Sequence[Project]) -> None:
    """Let settings follow the merges and splits that a listing shows."""
    regrouped = [project.id for project in projects if project.joined or project.set_apart]
    # A remote that two projects share stands for the one that was not set apart, as it does for a new clone.
    ranked = sorted(projects, key=lambda project: not project.set_apart) if regrouped else []
    project_of = {mark: project.id for project in ranked for mark in project.marks if not mark.startswith("root:")}
    if (found := _Regrouped(projects=regrouped, project_of=project_of)) != _Regrouped.load(home):
        write_private(home / _REGROUPED, found.model_dump_json(), durable=True)


def settings_in(settings: Settings, workspace: Workspace) -> Settings:
    """With the tables that apply there. The environment still comes first."""
    changes = {
        name: value
        for key in tables_for(settings, workspace)
        for name, value in settings.projects[key].model_dump(exclude={"marks"}, exclude_none=True).items()
        if not os.environ.get(f"PENSYVE_{name.upper()}")
    }
    return settings.model_copy(update=changes) if changes else settings


def tables_for(settings: Settings, workspace: Workspace) -> list[str]:
    """Their keys, weakest first: those of what the folder is a part of, of the project's other folders, and its own."""
    tables, checkout = settings.projects, workspace.checkout
    if not tables:
        return []
    checkouts, regrouped = [*reversed(checkout.parents), checkout], _Regrouped.load(settings.path)
    shared = [key for each in checkouts for key, table in tables.items() if _is_shared(key, table, each, regrouped)]
    named = [key for key in tables if key == settings.project or Path(key).expanduser() == workspace.root]
    return shared + named + [key for key, table in tables.items() if is_own(key, table, checkout)]


def is_own(key: str, table: ProjectSettings, checkout: Checkout) -> bool:
    """Whether the table was made in this folder, which may have moved since."""
    if checkout.folder not in table.marks or not same_project(checkout.marks, table.marks):
        return False
    # A clone's table names its local remote too, and release 1.0.0 listed every folder that changed a table.
    return (made_in := _made_in(key, table)) is None or made_in.folder == checkout.folder


def _is_shared(key: str, table: ProjectSettings, checkout: Checkout, regrouped: _Regrouped) -> bool:
    if (together := regrouped.together(checkout, table)) is not None:
        return together
    if not (share_remote(checkout.marks, table.marks) or any(mark in table.marks for mark in checkout.marks)):
        return False
    # The table's folder may have gone its own way since, or have followed a remote that was renamed.
    made_in = None if checkout.folder in table.marks else _made_in(key, table)
    return same_project(checkout.marks, made_in.marks if made_in and made_in.roots else table.marks)


def _made_in(key: str, table: ProjectSettings) -> Checkout | None:
    """The table's folder as it is now, if it is still at its path."""
    if not os.path.isdir(key):  # noqa: PTH112
        return None
    checkout = (known_workspace(Path(key)) or workspace_at(Path(key))).checkout
    return checkout if checkout.folder in table.marks else None
