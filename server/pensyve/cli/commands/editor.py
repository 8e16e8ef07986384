"""What an editor's extension asks. The request is on stdin, so that no user's text passes through a shell."""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import anyio
from pydantic import ValidationError
from typer import Argument

from pensyve.cli import choices
from pensyve.cli.output import cautions, facts, plain, print_json
from pensyve.client import Client, connect
from pensyve.config import Settings
from pensyve.errors import InvalidInput, NotFound
from pensyve.files import local_path, printable
from pensyve.models.base import Model, describe
from pensyve.models.fields import ID_PREFIX, local_day
from pensyve.models.memory import Memory
from pensyve.models.reads import FindTied, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.trust import Undo
from pensyve.models.writes import Remember, Withheld, Written
from pensyve.workspace import anchors

Json = dict[str, Any]

_RESULTS = 20


class Asked(Model):
    """Each action reads the fields that it needs. Lines count from 0."""

    folder: str
    file: str = ""
    source: str = ""
    """The file as the editor has it, which may not be saved."""
    lines: tuple[int, int] = (0, 0)
    text: str = ""
    id: str = ""
    choice: str = ""


def command(action: Annotated[str, Argument(help="lessons, remember, search, review, decide or undo.")]) -> None:
    """Answer the VS Code extension, in JSON. It is not for agents: it speaks for the person at the editor."""
    if action not in _ACTIONS:
        raise InvalidInput(f"there is no action {action!r}; use the extension of this release of Pensyve")
    try:
        asked = Asked.model_validate_json(sys.stdin.buffer.read())
    except ValidationError as error:
        raise InvalidInput(f"stdin must hold the extension's request: {describe(error.errors())}") from None

    async def answer() -> Json:
        async with connect(Settings.load(), local_path(asked.folder), source="user") as client:
            return await _ACTIONS[action](client, asked)

    print_json(anyio.run(answer))


async def _lessons(client: Client, asked: Asked) -> Json:
    try:
        path = anchors.from_project(_root(client), asked.file)
    except InvalidInput:
        # A link may lead out of the project, and the user has only opened it.
        return {"lessons": []}
    lessons = []
    for memory in (await client.call(FindTied(files=[path]))).fingerprinted:
        symbols = [symbol for file, symbol in _places(memory) if file == path]
        lines = {anchors.line_of(path, asked.source, symbol) for symbol in symbols}
        lessons += [_shown(memory) | {"line": line} for line in sorted(lines)]
    return {"lessons": lessons}


async def _remember(client: Client, asked: Asked) -> Json:
    path = anchors.from_project(_root(client), asked.file)
    symbols = anchors.symbols_at(path, asked.source, *asked.lines)
    entity = symbols[0] if len(symbols) == 1 else PurePosixPath(path).name
    files = [f"{path}::{symbol}" for symbol in symbols] or [path]
    request = Remember.parse({"entity": entity, "fact": asked.text, "files": files})
    await client.warm_up()
    return {"said": _said(await client.call(request))}


async def _search(client: Client, asked: Asked) -> Json:
    request = Recall.parse({"query": asked.text, "limit": _RESULTS})
    await client.warm_up()
    found = await client.call(request)
    return {"memories": [_placed(client, memory) for memory in found.memories], "notice": found.notice}


async def _review(client: Client, _: Asked) -> Json:
    items = [
        {
            "id": ":".join(choices.identity(item)),
            "heading": choices.heading(item),
            "memories": [_placed(client, memory) | {"part": label} for label, memory in choices.sides(item)],
            "choices": [_offered(key, choice, item.memory) for key, choice in choices.choices(item).items()],
        }
        for item in (await client.call(ReviewQueue())).items
    ]
    return {"items": items}


async def _decide(client: Client, asked: Asked) -> Json:
    for item in (await client.call(ReviewQueue())).items:
        if ":".join(choices.identity(item)) == asked.id and (choice := choices.choices(item).get(asked.choice)):
            said = (await choice.take(client, item, asked.text)).said
            return {"said": said if isinstance(said, str) else _said(said), "undo": item.memory.id}
    raise NotFound("that no longer waits for review; refresh the list")


async def _undo(client: Client, asked: Asked) -> Json:
    undone = await client.call(Undo.parse({"memory_id": asked.id}))
    return {"said": f"Undone: {undone.action}."}


def _root(client: Client) -> Path:
    assert client.workspace
    return client.workspace.root


def _places(memory: Memory) -> list[tuple[str, str]]:
    return [name.partition("::")[::2] for name in memory.files or []]


def _shown(memory: Memory) -> Json:
    return {
        "entity": plain(memory.entity),
        "text": plain(memory.content),
        "facts": plain(", ".join([*facts(memory), str(local_day(memory.event_time)), memory.id[:ID_PREFIX]])),
        "cautions": cautions(memory),
        "stale": memory.code is not None,
    }


def _placed(client: Client, memory: Memory) -> Json:
    """With the first of its files that is there."""
    for path, symbol in _places(memory):
        if place := anchors.saved_place(_root(client), path, symbol):
            return _shown(memory) | {"place": {"file": printable(place[0]), "line": place[1]}}
    return _shown(memory)


def _offered(key: str, choice: choices.Choice, memory: Memory) -> Json:
    asks = choice.question and {"prompt": choice.question.prompt, "present": choice.question.present(memory) or ""}
    return {"key": key, "label": choice.label, "question": asks}


def _said(reply: Written) -> str:
    if isinstance(reply, Withheld):
        said = [f"{reply.status.capitalize()}: {reply.reason}."]
    else:
        said = [f"Remembered, at {', '.join(reply.files)}." if reply.files else "Remembered."]
        said += ["It may conflict with another memory; the review settles that."] if reply.conflicts else []
        said += [f"Note: {reply.notice}."] if reply.notice else []
    said += [f"Secrets were redacted: {', '.join(reply.redacted)}."] if reply.redacted else []
    return plain(" ".join(said))


_ACTIONS: dict[str, Callable[[Client, Asked], Awaitable[Json]]] = {
    "lessons": _lessons,
    "remember": _remember,
    "search": _search,
    "review": _review,
    "decide": _decide,
    "undo": _undo,
}
