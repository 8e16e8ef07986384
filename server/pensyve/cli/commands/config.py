import os
from pathlib import Path
from typing import Annotated

from pydantic import SecretStr
from typer import Argument, Option

from pensyve.cli import config_file
from pensyve.cli.output import print_json, print_table, say, warn
from pensyve.cli.running import AsJson
from pensyve.config import GatewaySettings, find_home, setting_name
from pensyve.errors import InvalidInput
from pensyve.workspace.project import workspace_at


def command(
    words: Annotated[
        list[str] | None, Argument(metavar="[get NAME | set NAME VALUE | unset NAME]", show_default=False)
    ] = None,
    project: Annotated[bool, Option("--project", help="For this project only: capture and inject.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the settings, or change one in config.toml."""
    match words or []:
        case []:
            _show(config_file.NAMES, as_json)
        case ["get", name]:
            _show([config_file.known(name)], as_json)
        case ["set", name, value]:
            _change(name, value, project, as_json)
        case ["unset", name]:
            _change(name, None, project, as_json)
        case _:
            raise InvalidInput("use `config`, `config get NAME`, `config set NAME VALUE` or `config unset NAME`")


def _change(name: str, value: str | None, project: bool, as_json: bool) -> None:
    name = config_file.known(setting_name(name))
    config_file.change(find_home(), name, value, workspace_at(Path.cwd()) if project else None)
    variable = "PORT" if name == "port" else f"PENSYVE_{name.upper()}"
    if os.environ.get(variable):
        warn(f"{variable} is set in the environment, which comes before the file")
    if as_json:
        _show([name], as_json)
    else:
        when = "" if name in config_file.PER_PROJECT else " Running servers take it up when they next start."
        say(f"Saved in {find_home() / 'config.toml'}.{when}")


def _show(names: list[str], as_json: bool) -> None:
    workspace = workspace_at(Path.cwd())
    settings = GatewaySettings.load().for_project(workspace.root, workspace.checkout.marks)
    values: dict[str, object] = {}
    for name in names:
        value = settings.captures if name == "capture" else getattr(settings, name)
        values[name] = "(hidden)" if isinstance(value, SecretStr) else str(value) if isinstance(value, Path) else value
    if as_json:
        print_json(values)
    else:
        spelled = {name: ("off", "on")[value] if isinstance(value, bool) else value for name, value in values.items()}
        print_table(["setting", "value"], [(name, "" if value is None else value) for name, value in spelled.items()])
