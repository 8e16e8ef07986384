"""Imports: what one would add, keeping a document's memories in step with it, and other memory tools' rows."""

from __future__ import annotations

import uuid
from collections.abc import Sequence

from pensyve import retention
from pensyve.memory.operation import Operation
from pensyve.memory.operations.restore_export import barred, restore_export
from pensyve.memory.write.changes import change
from pensyve.models.caller import LOCAL_USER
from pensyve.models.export import EpisodeEntry, ExportRestored, MemoryEntry, Origin, Page, RestoreExport
from pensyve.models.fields import NO_SUCCESSOR, normalised
from pensyve.models.transfer import (
    KNOWN,
    Candidate,
    Documents,
    ForeignMemory,
    ImportForeign,
    ImportPreview,
    ListDocuments,
    PreviewImport,
    RefreshDocument,
    Refreshed,
    Verdict,
)
from pensyve.redaction.requests import redacted
from pensyve.store import listings, memories, namespaces
from pensyve.store.protocol import Session

_COPIED = ("content", "entity", "memory_type", "confidence", "source_entity", "content_type", "metadata", "anchors")


async def preview(op: Operation, request: PreviewImport) -> ImportPreview:
    """What an import would add, found without writing."""
    # Stored texts were redacted, and a read is not redacted on its way in.
    candidates = (redacted(request)[0] if op.settings.redact else request).candidates
    async with op.read() as session:
        keys = await namespaces.hash_keys(session)
        taken = await memories.by_id(session, None, [each.draft.id for each in candidates if each.draft.id])
        return ImportPreview(
            verdicts=[await _verdict(op, session, keys, each) for each in candidates], taken=list(taken)
        )


async def _verdict(op: Operation, session: Session, keys: Sequence[str], candidate: Candidate) -> Verdict:
    draft, quotes = candidate.draft, candidate.quotes
    writer = op.caller.keys_for(draft.scope).but(user_id=op.caller.user_id)
    texts = [draft.content, *quotes] if len(quotes) == 1 else [draft.content]
    same = await memories.with_text(session, op.visible(any_state=True), texts)
    # A passage names its own subject. Another tool's "Uses Redis" is a different fact for each entity.
    same = [row for row in same if quotes or normalised(row.entity) == normalised(draft.entity)]
    same = [row for row in same if not row.withdrawn and row.memory_type != "episodic"]
    if same:
        return Verdict(reason=KNOWN, id=max(same, key=lambda row: row.live).id)
    return Verdict(reason=await barred(session, keys, [*draft.wordings, *quotes], writer))


async def list_documents(op: Operation, request: ListDocuments) -> Documents:
    async with op.read() as session:
        return Documents(memories=await listings.documents(session, op.visible(sources=["imported"]), request.prefix))


async def refresh_document(op: Operation, request: RefreshDocument) -> Refreshed:
    """Archiving, not forgetting: the file may be another branch's, and only a person decides what is believed."""
    session = await op.begin()
    keys = op.caller.keys_for(request.scope)
    current, loaded, archived = set(request.current), set(request.loaded), 0
    imported = op.visible(sources=["imported"], include_archived=True)
    for row in await listings.of_document(session, imported, request.name, request.current):
        ours = row.source_entity == request.name and (row.project, row.user_id) == (keys.project, keys.user_id)
        # Another file may say the same, and the hosts that read that one go on reading it.
        readers = sorted({*(request.loaded_by if row.id in loaded else ()), *(() if ours else row.loaded_by_hosts)})
        if row.id in current and row.archived_at:
            row = await change(op, row, "unarchive", archived_at=None)
        elif ours and row.id not in current and not row.archived_at and row.review != "approved" and not row.pinned:
            row = await change(op, row, "archive", archived_at=op.now)
            archived += 1
        if readers != row.loaded_by_hosts:
            await change(op, row, "mark_loaded", loaded_by_hosts=readers)
    return Refreshed(archived=archived)


async def import_foreign(op: Operation, request: ImportForeign) -> ExportRestored:
    """Another tool's rows, as the page of an export that it might have written."""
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
        **{name: getattr(memory, name) for name in (*_COPIED, "user_id", "agent_id", "run_id")},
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
