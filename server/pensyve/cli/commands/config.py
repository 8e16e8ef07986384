"""The `config` command. It edits `config.toml`, keeping the user's comments and layout."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Any

import tomlkit
from pydantic import SecretStr, ValidationError
from typer import Argument, Option

from pensyve.cli.output import print_json, print_table, say, warn
from pensyve.cli.running import AsJson
from pensyve.config import GatewaySettings, config_text, find_home, read_config, setting_name
from pensyve.errors import InvalidInput
from pensyve.files import printable, write_private
from pensyve.models.base import describe
from pensyve.models.identity import same_project
from pensyve.workspace.project import Workspace, workspace_at

NAMES = [name for name in GatewaySettings.model_fields if name != "projects"]
PER_PROJECT = ("capture", "inject")


def config(
    words: Annotated[
        list[str] | None, Argument(metavar="[get NAME | set NAME VALUE | unset NAME]", show_default=False)
    ] = None,
    project: Annotated[bool, Option("--project", help="For this project only: capture and inject.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the settings, or change one in config.toml."""
    match words or []:
        case []:
            _show(NAMES, as_json)
        case ["get", name]:
            _show([known(name)], as_json)
        case ["set", name, value]:
            _change(name, value, project, as_json)
        case ["unset", name]:
            _change(name, None, project, as_json)
        case _:
            raise InvalidInput("use `config`, `config get NAME`, `config set NAME VALUE` or `config unset NAME`")


def _change(name: str, value: str | None, project: bool, as_json: bool) -> None:
    name = known(setting_name(name))
    change(find_home(), name, value, workspace_at(Path.cwd()) if project else None)
    variable = "PORT" if name == "port" else f"PENSYVE_{name.upper()}"
    if os.environ.get(variable):
        warn(f"{variable} is set in the environment, which comes before the file")
    if as_json:
        _show([name], as_json)
    else:
        when = "" if name in PER_PROJECT else " Running servers take it up when they next start."
        say(f"Saved in {find_home() / 'config.toml'}.{when}")


def _show(names: list[str], as_json: bool) -> None:
    workspace = workspace_at(Path.cwd())
    settings = GatewaySettings.load().for_project(workspace.root, workspace.checkout.marks)
    values: dict[str, object] = {}
    for name in names:
        value = getattr(settings, {"capture": "captures", "extractor": "extraction"}.get(name, name))
        values[name] = "(hidden)" if isinstance(value, SecretStr) else str(value) if isinstance(value, Path) else value
    if as_json:
        print_json(values)
    else:
        spelled = {name: ("off", "on")[value] if isinstance(value, bool) else value for name, value in values.items()}
        print_table(["setting", "value"], [(name, "" if value is None else value) for name, value in spelled.items()])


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
