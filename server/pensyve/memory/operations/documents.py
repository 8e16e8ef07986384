"""Keeping an imported document's memories in step with the document."""

from __future__ import annotations

from pensyve.memory.operation import Operation, handles
from pensyve.memory.write import writing
from pensyve.memory.write.changes import change
from pensyve.models.transfer import RefreshDocument, Refreshed
from pensyve.store import memories


@handles(RefreshDocument)
async def refresh_document(op: Operation, request: RefreshDocument) -> Refreshed:
    """Archiving, not forgetting: the file may be another branch's, and only a person decides what is believed."""
    session = await op.begin()
    keys = writing.keys_for(op, request.scope)
    current, loaded, archived = set(request.current), set(request.loaded), 0
    hosts = "both" if len(set(request.loaded_by)) > 1 else next(iter(request.loaded_by), None)
    for row in await memories.select(
        session,
        op.visible(sources=["imported"], include_archived=True),
        "m.memory_type <> 'episodic' AND (m.source_entity = :name OR m.id IN :current)",
        name=request.name,
        current=request.current,
    ):
        ours = row.source_entity == request.name and (row.project, row.user_id) == (keys.project, keys.user_id)
        reader = hosts if row.id in loaded else None
        if row.id in current and row.archived_at:
            row = await change(op, row, "unarchive", archived_at=None)
        elif ours and row.id not in current and not row.archived_at and row.review != "approved" and not row.pinned:
            row = await change(op, row, "archive", archived_at=op.now)
            archived += 1
        if not ours and reader and row.loaded_by not in (None, reader):
            reader = "both"
        if reader != row.loaded_by and (ours or reader):
            await change(op, row, "mark_loaded", loaded_by=reader)
    return Refreshed(archived=archived)
