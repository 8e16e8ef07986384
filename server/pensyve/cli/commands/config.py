"""The `config` command. It edits `config.toml`, keeping the user's comments and layout."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import tomlkit
from pydantic import SecretStr, ValidationError
from typer import Argument, Option

from pensyve.cli.output import print_json, print_table, say, warn
from pensyve.cli.running import AsJson
from pensyve.client.project_settings import is_own, settings_in, tables_for
from pensyve.config import GatewaySettings, Settings, config_text, find_home, read_config, setting_name
from pensyve.errors import InvalidInput
from pensyve.files import printable, write_private
from pensyve.models.base import describe
from pensyve.workspace.project import Workspace, workspace_at

NAMES = [name for name in GatewaySettings.model_fields if name != "projects"]
GATEWAY_ONLY = [name for name in NAMES if name not in Settings.model_fields]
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
    name = known(name)
    home, workspace = find_home(gateway=name in GATEWAY_ONLY), workspace_at(Path.cwd()) if project else None
    change(home, name, value, workspace)
    if workspace and value is not None:
        for key in _set_otherwise(home, name, workspace):
            warn(f"{key} keeps its own setting of {name}; change it there")
    variable = "PORT" if name == "port" else f"PENSYVE_{name.upper()}"
    if os.environ.get(variable):
        warn(f"{variable} is set in the environment, which comes before the file")
    if as_json:
        _show([name], as_json)
    else:
        when = "" if name in PER_PROJECT else " Running servers take it up when they next start."
        say(f"Saved in {home / 'config.toml'}.{when}")


def _show(names: list[str], as_json: bool) -> None:
    own, gateway = settings_in(Settings.load(), workspace_at(Path.cwd())), GatewaySettings.load(find_home(gateway=True))
    values: dict[str, object] = {}
    for name in names:
        settings = gateway if name in GATEWAY_ONLY else own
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
    table: Any = _project_table(document, home, workspace, None if value else name) if workspace else document
    for spelling in [key for key in table if setting_name(key) == name and (key != name or value is None)]:
        del table[spelling]
    if value is not None:
        table[name] = _typed(home, name, printable(value))
    write_private((home / "config.toml").resolve(), tomlkit.dumps(document), durable=True)


def _project_table(document: Any, home: Path, workspace: Workspace, unsetting: str | None) -> Any:
    """The folder's own table. Another's is never set from here: the two may prove to be copies of a template."""
    projects, settings = document.setdefault("projects", tomlkit.table(is_super_table=True)), Settings.load(home)
    for key in reversed(_project_keys(settings, workspace)):
        if unsetting and unsetting in projects[key]:
            return projects[key]
    own = (key for key, table in settings.projects.items() if is_own(key, table, workspace.checkout))
    table = projects.setdefault(next(own, printable(workspace.root)), tomlkit.table())
    table["marks"] = workspace.checkout.marks
    return table


def _set_otherwise(home: Path, name: str, workspace: Workspace) -> list[str]:
    """The project's other folders in which this setting has another value."""
    settings = Settings.load(home)
    keys = _project_keys(settings, workspace)
    values = {key: getattr(settings.projects[key], name) for key in keys}
    return [key for key, value in values.items() if value not in (None, values[keys[-1]])]


def _project_keys(settings: Settings, workspace: Workspace) -> list[str]:
    """The tables of the project itself, without those of what it is a part of."""
    return tables_for(settings, replace(workspace, checkout=workspace.checkout.but(parents=[])))


def _typed(home: Path, name: str, value: str) -> object:
    try:
        parsed = getattr(GatewaySettings.model_validate({"path": home, name: value}), name)
    except ValidationError as error:
        raise InvalidInput(f"bad setting: {describe(error.errors())}") from None
    return parsed if isinstance(parsed, bool | int) else value
