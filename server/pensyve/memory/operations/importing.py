"""Imports: what one would add, and keeping an imported document's memories in step with the document."""

from __future__ import annotations

from collections.abc import Sequence

from pensyve.memory.operation import Operation
from pensyve.memory.write.changes import change
from pensyve.models.caller import Keys
from pensyve.models.fields import normalised
from pensyve.models.transfer import (
    ERASED,
    KNOWN,
    Candidate,
    Documents,
    ListDocuments,
    RefreshDocument,
    Refreshed,
    Screen,
    Screened,
    Verdict,
)
from pensyve.redaction.requests import redacted
from pensyve.store import listings, memories, namespaces, tombstones
from pensyve.store.protocol import Session

_BARRED: dict[tombstones.Cause, str] = {
    "erased": ERASED,
    "rejected": "rejected earlier; only the user can restore it",
    "forgotten": "forgotten earlier; `pensyve restore` undoes that",
}


async def barred(session: Session, keys: Sequence[str], texts: Sequence[str], writer: Keys) -> str | None:
    """Why a tombstone keeps one of these texts out of an import."""
    found = await tombstones.find(session, keys, texts, writer)
    return next((reason for cause, reason in _BARRED.items() if cause in found), None)


async def preview(op: Operation, request: Screen) -> Screened:
    """What an import would add, found without writing."""
    # Stored texts were redacted, and a read is not redacted on its way in.
    candidates = (redacted(request)[0] if op.settings.redact else request).candidates
    async with op.read() as session:
        keys = await namespaces.hash_keys(session)
        taken = await memories.by_id(session, None, [each.draft.id for each in candidates if each.draft.id])
        return Screened(verdicts=[await _verdict(op, session, keys, each) for each in candidates], taken=list(taken))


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
