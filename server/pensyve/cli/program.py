"""The table of subcommands, and how the `pensyve` command reports a failure."""

from __future__ import annotations

import io
import os
import pkgutil
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from pensyve import __version__
from pensyve.config import released_home
from pensyve.problems import summary

# Each is a function, or a `typer.Typer` if it has subcommands. Its module in `commands` is imported only when used.
COMMANDS = {
    "approve": "review:approve",
    "audit": "status:audit",
    "backup": "maintenance:backup",
    "config": "config:config",
    "consolidate": "maintenance:consolidate",
    "dismiss": "injections:dismiss",
    "doctor": "doctor:command",
    "editor": "editor:command",
    "erase": "memories:erase",
    "export": "sharing:export",
    "forget": "memories:forget",
    "hook": "hook:command",
    "import": "import_:command",
    "injections": "injections:injections",
    "inspect": "reading:inspect",
    "keys": "serving:keys",
    "learn": "learn:command",
    "log": "log:command",
    "migrate": "maintenance:migrate",
    "observe": "memories:observe",
    "projects": "projects:projects",
    "recall": "reading:recall",
    "reindex": "maintenance:reindex",
    "reject": "review:reject",
    "remember": "memories:remember",
    "restore": "memories:restore",
    "review": "review:review",
    "serve": "serving:serve",
    "setup": "setup:command",
    "status": "status:status",
    "sync": "sharing:sync_files",
    "ui": "serving:ui",
    "undo": "review:undo",
    "uninstall": "uninstall:command",
}


class _LazyCommands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # Typer looks among these names for what a mistyped one meant.
        self.commands = dict.fromkeys(COMMANDS, self)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = pkgutil.resolve_name(f"pensyve.cli.commands.{COMMANDS[cmd_name]}")
        if isinstance(command, typer.Typer):
            group = typer.main.get_group(command)
            group.name = cmd_name
            return group
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(cmd_name)(command)
        return typer.main.get_command(single)


app = typer.Typer(cls=_LazyCommands, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_show_version)] = False,
) -> None:
    """Memory for coding agents. Start with `pensyve setup`."""
    if home := released_home():
        print(
            f"note: PENSYVE_PATH is relative, so this command uses {home} while the plugin uses"
            f" {Path.home() / os.environ['PENSYVE_PATH']}; give it a full path",
            file=sys.stderr,
        )


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="pensyve", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "pensyve")
        message = " ".join(error.format_message().split())
        if "unexpected extra argument" in message:
            message += "; text with spaces goes in quotes."
        print(f"pensyve: {message} See `{path} --help`.", file=sys.stderr)
        sys.exit(error.exit_code)
    except BrokenPipeError:
        # The reader has gone, as with `| head`; without this Python complains once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        sys.exit(f"pensyve: {' '.join(summary(error).split())}")
