"""The `pensyve` command."""

from typing import TYPE_CHECKING

from pensyve.cli.entry import main

if TYPE_CHECKING:
    from pensyve.cli.program import app

__all__ = ["app", "main"]


def __getattr__(name: str) -> object:
    if name == "app":
        from pensyve.cli.program import app

        return app
    raise AttributeError(f"module 'pensyve.cli' has no attribute {name!r}")
