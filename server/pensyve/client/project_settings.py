"""The settings of one project. `config.toml` has a table for each folder in which one was set."""

from __future__ import annotations

import os
from pathlib import Path

from pensyve.config import ProjectSettings, Settings
from pensyve.models.caller import Checkout
from pensyve.models.identity import same_project, share_remote
from pensyve.workspace.project import Workspace, known_workspace, workspace_at


def settings_in(settings: Settings, workspace: Workspace) -> Settings:
    """With the tables that apply there. The environment still comes first."""
    changes = {
        name: value
        for key in tables_for(settings, workspace)
        for name, value in settings.projects[key].model_dump(exclude={"marks", "joined"}, exclude_none=True).items()
        if not os.environ.get(f"PENSYVE_{name.upper()}")
    }
    return settings.model_copy(update=changes) if changes else settings


def tables_for(settings: Settings, workspace: Workspace) -> list[str]:
    """Their keys, weakest first: those of what the folder is a part of, of the project's other folders, and its own."""
    tables, checkout = settings.projects, workspace.checkout
    checkouts = [*reversed(checkout.parents), checkout]
    shared = [key for each in checkouts for key, table in tables.items() if _is_shared(key, table, each)]
    named = [key for key in tables if key == settings.project or Path(key).expanduser() == workspace.root]
    return shared + named + [key for key, table in tables.items() if is_own(key, table, checkout)]


def is_own(key: str, table: ProjectSettings, checkout: Checkout) -> bool:
    """Whether the table was made in this folder, which may have moved since."""
    if checkout.folder not in table.marks or not same_project(checkout.marks, table.marks):
        return False
    # A clone's table names its local remote too, and release 1.0.0 listed every folder that changed a table.
    return (made_in := _made_in(key, table)) is None or made_in.folder == checkout.folder


def _is_shared(key: str, table: ProjectSettings, checkout: Checkout) -> bool:
    if checkout.folder in table.joined or checkout.repository in table.joined:
        return True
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
