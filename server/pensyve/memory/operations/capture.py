"""Storing a conversation's notes."""

from __future__ import annotations

import hashlib
import uuid
from datetime import datetime

from pensyve.memory.operation import Operation
from pensyve.memory.operations import episodes, fixes
from pensyve.memory.write import writing
from pensyve.memory.write.comparing import compare
from pensyve.models.anchor import Anchor
from pensyve.models.capture import Capture, Note
from pensyve.models.record import Episode
from pensyve.models.writes import Draft, Ingested, Receipt
from pensyve.store import memories, namespaces, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session
from pensyve.text.normal_form import normal_form

_SPEAKERS = {"answer": "assistant", "fix": None}
_REMOVED = "this was forgotten, rejected or erased, so it is not captured or imported again"


async def capture(op: Operation, request: Capture) -> Ingested:
    async with op.read() as session:
        drafts = [await _draft(op, session, request, note) for note in request.notes]
        receipts = await _settled(op, session, drafts)
    fresh = {index: draft for index, draft in enumerate(drafts) if index not in receipts}
    if request.dry_run:
        receipts |= {index: Receipt(status="created") for index in fresh}
    elif fresh:
        new = list(fresh.values())
        prepared = await writing.prepare(op, new) if request.embed else [await _by_words(op, d) for d in new]
        await episodes.adopt(op, _episode(op, request, [draft.event_time or op.now for draft in new]))
        for index, item in zip(fresh, prepared, strict=True):
            outcome = await writing.write(op, item)
            memory_id = outcome.row.id if outcome.row else None
            receipts[index] = Receipt(status=outcome.status, id=memory_id, reason=outcome.reason)
    if not request.dry_run:
        await fixes.count(op, derived_id(op, request.conversation), request.notes)
    turns = _turns(request.notes, receipts)
    # Reading a transcript again must not bring back the files and the branch that went with an erased turn.
    work = None if any(receipt.status == "blocked" for receipt in receipts.values()) else request.work
    if (turns or work) and not request.dry_run:
        await episodes.record_work(op, derived_id(op, request.conversation), work, turns)
    return Ingested(receipts=[receipts[index] for index in range(len(drafts))])


async def _draft(op: Operation, session: Session, request: Capture, note: Note) -> Draft:
    draft = Draft.model_construct(
        content=note.text,
        entity="conversation",
        memory_type="episodic",
        source=request.source,
        source_entity=_SPEAKERS.get(note.kind, "user"),
        episode_id=derived_id(op, request.conversation),
        event_time=min(note.at, op.now) if note.at else None,
        anchors=[Anchor(path=path) for path in note.files],
        scope="private" if op.caller.user_id else None,
    )
    if note.kind in ("prompt", "answer"):
        return draft
    if note.kind != "fix":
        # Only what is said now is briefed: an import may bring years of instructions that no longer hold.
        pinned = (note.kind == "instruction" and request.source == "captured") or None
        statement = {"entity": f"{note.kind}s", "pending": True, "pinned": pinned, "trigger": note.trigger}
        return draft.but(memory_type="semantic", **statement)
    # A fix is seen both as it happens and in the transcript, perhaps in other words; its id makes the two one.
    return await fixes.drafted(op, session, draft.but(id=derived_id(op, request.conversation, note.signature)), note)


def _turns(notes: list[Note], receipts: dict[int, Receipt]) -> list[tuple[str, str]]:
    """The kind and the memory of each turn. A text that comes twice in a batch has its id on one receipt only."""
    ids = {notes[index].text: receipt.id for index, receipt in receipts.items() if receipt.id}
    return [(note.kind, ids[note.text]) for note in notes if note.kind in ("prompt", "answer") and note.text in ids]


async def _by_words(op: Operation, draft: Draft) -> writing.Prepared:
    """Ready to write without the model. A statement may still be seen to conflict with an older one."""
    if draft.memory_type != "semantic":
        return writing.Prepared(draft)
    return writing.Prepared(draft, comparison=await compare(op, draft, None))


async def _settled(op: Operation, session: Session, drafts: list[Draft]) -> dict[int, Receipt]:
    """The drafts that would change nothing, by position. Finding them first saves embedding them."""
    keys = await namespaces.hash_keys(session)
    forms = [normal_form(draft.content) for draft in drafts]
    same = await memories.with_text(session, op.visible(any_state=True), [draft.content for draft in drafts])
    twins = {normal_form(row.content): row for row in same}
    receipts: dict[int, Receipt] = {}
    seen: set[str] = set()
    for index, (draft, form) in enumerate(zip(drafts, forms, strict=True)):
        twin = twins.get(form)
        barred = await tombstones.find(session, keys, draft.wordings, op.caller.project)
        if barred or (draft.id and await tombstones.exists(session, draft.id)):
            receipts[index] = Receipt(status="blocked", reason=_REMOVED)
        elif form in seen or (twin and not _confirms(draft, twin)):
            receipts[index] = Receipt(status="known", id=twin.id if twin else None)
        seen.add(form)
    return receipts


def _confirms(draft: Draft, twin: MemoryRow) -> bool:
    """A statement or a fix that comes again in another conversation is evidence. A turn that does is a copy."""
    same = (twin.memory_type, twin.entity, twin.signature) == (draft.memory_type, draft.entity, draft.signature)
    again = draft.source == "captured" and twin.episode_id != draft.episode_id
    return same and again and draft.memory_type != "episodic" and twin.review != "approved"


def _episode(op: Operation, request: Capture, times: list[datetime]) -> Episode:
    return Episode(
        id=derived_id(op, request.conversation),
        participants=["user", "assistant"],
        started_at=min(times),
        active_at=max(times),
    )


def derived_id(op: Operation, *parts: str | None) -> str:
    owner = op.caller.project, op.caller.user_id, op.caller.agent_id, op.caller.run_id
    return str(uuid.UUID(bytes=hashlib.sha256(repr((*owner, *parts)).encode()).digest()[:16], version=4))
