"""Running requests for a command, in the project of the working directory."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import anyio
import typer

from pensyve.client import Client, at_terminal, connect
from pensyve.config import Settings
from pensyve.errors import InvalidInput
from pensyve.files import printable
from pensyve.memory import LocalMemory
from pensyve.models.base import R, Request

T = TypeVar("T")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AllProjects = Annotated[bool, typer.Option("--all-projects", help="Look in every project, not only this one.")]


def run(job: Callable[[Client], Awaitable[T]], *, all_projects: bool = False, model: bool = False) -> T:
    """With `model`, the embedding model is first downloaded if it is missing and the network allows."""

    async def connected() -> T:
        source = "user" if at_terminal() else "agent"
        async with connect(Settings.load(), Path.cwd(), source=source, all_projects=all_projects) as client:
            if model:
                await client.warm_up(progress=True)
            return await job(client)

    return anyio.run(connected)


def ask(kind: type[Request[R]], *, all_projects: bool = False, model: bool = False, **arguments: Any) -> R:
    """One request from a command's arguments; those that were not given are left out."""
    given = {name: printable(value) if isinstance(value, str) else value for name, value in arguments.items()}
    request = kind.parse({name: value for name, value in given.items() if value is not None})
    return run(lambda client: client.call(request), all_projects=all_projects, model=model)


def either(name: str, argument: str | None, option: str | None) -> str | None:
    """A value that may be given with its flag or without."""
    if argument is not None and option is not None:
        raise InvalidInput(f"{name} is given twice; leave out the argument or --{name}")
    return option if argument is None else argument


def json_option(flag: str, text: str | None, example: str = '{"team": "billing"}') -> object:
    try:
        return json.loads(printable(text)) if text else None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{flag} is not JSON ({error}); give an object, such as {example}") from None


def local_memory(client: Client, command: str) -> LocalMemory:
    """For the commands that work on the store's own files."""
    if not client.backend.local:
        raise InvalidInput(f"PENSYVE_URL names a gateway; run `pensyve {command}` on its machine, with its settings")
    return client.backend.local
