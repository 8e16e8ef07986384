"""Storing facts, corrections and batches."""

from __future__ import annotations

import re
from typing import TypedDict

from pensyve.errors import InvalidInput
from pensyve.memory import lookup
from pensyve.memory.operation import Operation
from pensyve.memory.operations import episodes
from pensyve.memory.write import repeats, writing
from pensyve.models.anchor import PERSONAL_HAS_NO_FILES, Anchor, from_root, is_glob
from pensyve.models.fields import MemoryType
from pensyve.models.memory import Entity
from pensyve.models.record import Statement
from pensyve.models.writes import (
    AddMessage,
    Correct,
    CreateEntity,
    Draft,
    Ingest,
    Ingested,
    Observe,
    Remember,
    Stored,
    Written,
)
from pensyve.store import entities

_PROCEDURAL = re.compile(r"\s*\[procedural\]\s*", re.IGNORECASE)


class _Typed(TypedDict):
    content: str
    memory_type: MemoryType


async def remember(op: Operation, request: Remember) -> Written:
    if request.files and request.scope == "user":
        raise InvalidInput(PERSONAL_HAS_NO_FILES)
    draft = Draft.model_construct(
        **_typed(request.fact, "semantic"),
        source=op.caller.source,
        **{name: value for name, value in request if name not in ("fact", "files", "anchors")},
        anchors=_anchors(request),
    )
    [prepared] = await writing.prepare(op, [draft])
    return writing.written(op, prepared, await writing.write(op, prepared))


async def observe(op: Operation, request: Observe) -> Written:
    draft = Draft.model_construct(
        **_typed(request.content, "episodic"),
        entity=request.about_entity,
        confidence=1.0,
        source=op.caller.source,
        source_entity=request.source_entity,
        content_type=request.content_type,
        event_time=request.event_time,
        when=request.when,
        metadata=request.metadata,
        anchors=_anchors(request),
    )
    [prepared] = await writing.prepare(op, [draft])
    episode = await episodes.current(op, request.episode_id, request.source_entity)
    prepared.draft = draft.but(episode_id=episode.id)
    # A message keeps a key of its own that the episode lacks, or a personal one would be everyone's.
    keys = op.caller.keys_for(None).but(**{name: key for name, key in episode.scope_keys.items() if key})
    reply = writing.written(op, prepared, await writing.write(op, prepared, keys))
    # A repeated procedure was first stored in another episode, but the caller goes on in this one.
    return reply.but(episode_id=episode.id) if isinstance(reply, Stored) else reply


async def add_message(op: Operation, request: AddMessage) -> Written:
    async with op.read() as session:
        episode = await episodes.find(op, session, request.episode_id)
    speaks = [name for name in episode.participants if name.casefold() == request.role.casefold()]
    message = Observe.model_construct(
        content=f"{request.role}: {request.content}",
        about_entity=[*speaks, *episode.participants, request.role][0],
        source_entity=request.role,
        episode_id=episode.id,
        event_time=request.event_time,
        metadata=request.metadata,
    )
    return await observe(op, message)


async def correct(op: Operation, request: Correct) -> Written:
    if request.content is None and request.confidence is None and request.metadata is None:
        raise InvalidInput("there is nothing to correct; give content, confidence or metadata")
    async with op.read() as session:
        old = await lookup.find(op, session, request.memory_id)
    draft = Draft.model_construct(**{name: getattr(old, name) for name in Statement.model_fields}).but(
        supersedes=old.id,
        source=op.caller.source,
        loaded_by_hosts=[],
        content=request.content or old.content,
        confidence=old.confidence if request.confidence is None else request.confidence,
        anchors=request.anchors,
        metadata=old.metadata if request.metadata is None else request.metadata,
        replaces_metadata=True,
    )
    [prepared] = await writing.prepare(op, [draft])
    return writing.written(op, prepared, await writing.write(op, prepared))


async def ingest(op: Operation, request: Ingest) -> Ingested:
    if any(repeats.is_deliberate(draft) for draft in request.drafts):
        raise InvalidInput("a batch holds only captured, imported or extracted memories; use remember for others")
    prepared = await writing.prepare(op, request.drafts)
    for episode in request.episodes:
        await episodes.adopt(op, episode)
    return Ingested(receipts=[(await writing.write(op, item)).receipt for item in prepared])


async def create_entity(op: Operation, request: CreateEntity) -> Entity:
    owner = op.caller.keys_for(None).user_id
    entity = await entities.declare(await op.begin(), op.visible(), request.name, request.kind, owner)
    op.audit("declare_entity", owner=owner)
    return entity


def _anchors(request: Remember | Observe) -> list[Anchor]:
    """Those that the client made from the working tree. Without one, `files` can still give folders and globs."""
    if request.anchors or not request.files:
        return request.anchors
    for name in request.files:
        if "::" in name or (re.search(r"[^/]\.\w+$", name) and not is_glob(name)):
            raise InvalidInput(
                f"files: {name[:200]!r} needs the project's working tree, which is not here; give a folder or a glob,"
                " or write through the plugin, the CLI or the SDK in the project's folder"
            )
    return [Anchor(path=path) for path in dict.fromkeys(map(from_root, request.files))]


def _typed(text: str, otherwise: MemoryType) -> _Typed:
    """The `[procedural]` prefix is a marker, not part of the text."""
    marker = _PROCEDURAL.match(text)
    if not marker:
        return {"content": text, "memory_type": otherwise}
    if marker.end() == len(text):
        raise InvalidInput("nothing follows [procedural]; give the steps after it")
    return {"content": text[marker.end() :], "memory_type": "procedural"}
