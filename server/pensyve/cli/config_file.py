"""Editing `config.toml`, keeping the user's comments and layout."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from pensyve.config import GatewaySettings, config_text, read_config, setting_name
from pensyve.errors import InvalidInput
from pensyve.files import printable, write_private
from pensyve.models.base import describe
from pensyve.models.identity import same_project
from pensyve.workspace.project import Workspace

NAMES = [name for name in GatewaySettings.model_fields if name != "projects"]
PER_PROJECT = ("capture", "inject")


def known(name: str) -> str:
    if setting_name(name) not in NAMES:
        raise InvalidInput(f"there is no setting {name!r}; the settings are {', '.join(NAMES)}")
    return setting_name(name)


def change(home: Path, name: str, value: str | None, workspace: Workspace | None) -> None:
    """Set a value, or with None remove it; for one project if a workspace is given."""
    if name == "path":
        raise InvalidInput("config.toml is inside the Pensyve home, so it cannot move it; set PENSYVE_PATH")
    if workspace and name not in PER_PROJECT:
        raise InvalidInput(f"only {' and '.join(PER_PROJECT)} can be set for one project; leave out --project")
    read_config(home)  # Refuses a file that is not TOML, rather than writing over it.
    document = tomlkit.parse(config_text(home))
    table: Any = _project_table(document, workspace) if workspace else document
    for spelling in [key for key in table if setting_name(key) == name and (key != name or value is None)]:
        del table[spelling]
    if value is not None:
        table[name] = _typed(home, name, printable(value))
    write_private((home / "config.toml").resolve(), tomlkit.dumps(document), durable=True)


def _project_table(document: Any, workspace: Workspace) -> Any:
    projects = document.setdefault("projects", tomlkit.table(is_super_table=True))
    marks = workspace.checkout.marks
    key = next((key for key, table in projects.items() if same_project(marks, table.get("marks", []))), None)
    table = projects.setdefault(key or printable(workspace.root), tomlkit.table())
    table["marks"] = list(dict.fromkeys([*table.get("marks", []), *marks]))
    return table


def _typed(home: Path, name: str, value: str) -> object:
    try:
        parsed = getattr(GatewaySettings.model_validate({"path": home, name: value}), name)
    except ValidationError as error:
        raise InvalidInput(f"bad setting: {describe(error.errors())}") from None
    return parsed if isinstance(parsed, bool | int) else value
