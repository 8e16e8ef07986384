"""The `pensyve` command."""

from pensyve.cli.program import app, main

__all__ = ["app", "main"]
