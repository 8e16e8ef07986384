"""One module for each command. Its `command` is a function, or a `typer.Typer` if it has subcommands."""
