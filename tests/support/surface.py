"""What users and their programs can call."""

import inspect

import typer

from pensyve.cli import app


def command_flags(group=None, prefix=""):
    """Each command's long flags, by its words."""
    group, found = group or typer.main.get_command(app), {}
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if hasattr(command, "list_commands"):
            found |= command_flags(command, f"{name} ")
        else:
            spellings = [flag for param in command.params for flag in (*param.opts, *param.secondary_opts)]
            found[prefix + name] = sorted(flag for flag in spellings if flag.startswith("--"))
    return found


def public_methods(cls):
    return {name: method for name, method in inspect.getmembers(cls, callable) if not name.startswith("_")}
