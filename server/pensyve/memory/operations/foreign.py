"""Importing another memory tool's rows, as the page of an export that it might have written."""

from __future__ import annotations

import uuid

from pensyve import retention
from pensyve.memory.operation import Operation
from pensyve.memory.operations.restore_export import restore_export
from pensyve.models.caller import LOCAL_USER
from pensyve.models.export import EpisodeEntry, ExportRestored, MemoryEntry, Origin, Page, RestoreExport
from pensyve.models.fields import NO_SUCCESSOR
from pensyve.models.foreign import ForeignMemory, ImportForeign

_SAID = {"content", "entity", "memory_type", "confidence", "source_entity", "content_type", "metadata", "anchors"}
_SCOPE = {"user_id", "agent_id", "run_id"}


async def import_foreign(op: Operation, request: ImportForeign) -> ExportRestored:
    entries = [_entry(op, memory) for memory in request.memories]
    episodes = {
        entry.episode_id: EpisodeEntry(
            id=entry.episode_id,
            started_at=entry.event_time,
            active_at=entry.event_time,
            ended_at=entry.event_time,
            **entry.scope_keys,
        )
        for entry in reversed(entries)
        if entry.episode_id
    }
    page = Page.model_construct(memories=entries, episodes=list(episodes.values()))
    origin = Origin(namespace=op.caller.namespace)
    return await restore_export(op, RestoreExport.model_construct(origin=origin, page=page, dry_run=request.dry_run))


def _entry(op: Operation, memory: ForeignMemory) -> MemoryEntry:
    def id_of(key: str) -> str:
        owner = op.caller.user_id if memory.user_id == LOCAL_USER else None
        return str(uuid.uuid5(uuid.NAMESPACE_URL, repr((op.caller.project, owner, key))))

    salience = retention.salience(memory.content, memory.memory_type, "imported", memory.confidence, None)
    successor = id_of(memory.successor_key) if memory.successor_key else NO_SUCCESSOR if memory.valid_until else None
    return MemoryEntry.model_construct(
        **{name: getattr(memory, name) for name in _SAID | _SCOPE},
        id=id_of(memory.key),
        project=op.caller.project,
        source="imported",
        author=op.caller.author,
        episode_id=memory.episode_key and id_of(memory.episode_key),
        event_time=memory.event_time or op.asked_at,
        recorded_at=op.now,
        valid_until=memory.valid_until,
        superseded_by=successor,
        superseded_at=op.now if successor else None,
        archived_at=op.now if memory.is_archived else None,
        salience=salience,
        strength=retention.initial_strength(salience),
        confirmed_at=op.now,
    )
