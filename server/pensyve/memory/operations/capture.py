"""Storing a conversation's notes."""

from __future__ import annotations

from collections import defaultdict

from pensyve.memory.operation import Operation, derived_id
from pensyve.memory.operations import episodes, fixes, rules
from pensyve.memory.views import view
from pensyve.memory.write import quotes, writing
from pensyve.memory.write.comparing import compare
from pensyve.models.anchor import Anchor
from pensyve.models.capture import Capture, Captured, Note
from pensyve.models.rules import Withdraw, WithdrawnRule, WithdrawnRules, is_withdrawal
from pensyve.models.writes import Draft, Receipt
from pensyve.statements.lifting import directives
from pensyve.store import memories, namespaces, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session
from pensyve.text.normal_form import normal_form

_SPEAKERS = {"answer": "assistant", "fix": None}
_REMOVED = "this was forgotten, rejected or erased, so it is not captured or imported again"


async def capture(op: Operation, request: Capture) -> Captured:
    async with op.read() as session:
        drafts = [await _draft(op, session, request, note) for note in request.notes]
        receipts = await _settled(op, session, drafts)
    fresh = {index: draft for index, draft in enumerate(drafts) if index not in receipts}
    episode_id = derived_id(op, request.conversation)
    learned: list[MemoryRow] = []
    withdrawn: list[WithdrawnRule] = []
    if request.dry_run:
        receipts |= {index: Receipt(status="created") for index in fresh}
    else:
        prepared = dict(zip(fresh, await _prepare(op, request, list(fresh.values())), strict=True))
        # One note at a time, since a later prompt may take back a rule of this same batch.
        for index, (note, draft) in enumerate(zip(request.notes, drafts, strict=True)):
            if draft.source_entity == "user":
                withdrawn += await rules.take_back(op, draft, scripted=note.scripted)
            if index in prepared:
                outcome = await writing.write(op, prepared[index])
                receipts[index] = outcome.receipt
                learned += await _rules_from(op, note, draft, outcome)
            if note.everywhere and (memory_id := receipts[index].id):
                await rules.widen(op, memory_id)
        await fixes.count(op, episode_id, request.notes)
    turns = _turns(request.notes, receipts)
    # Reading a transcript again must not bring back the files and the branch that went with an erased turn.
    work = None if any(receipt.status == "blocked" for receipt in receipts.values()) else request.work
    if (turns or work) and not request.dry_run:
        await episodes.record_work(op, episode_id, work, turns)
    in_order = [receipts[index] for index in range(len(drafts))]
    return Captured(receipts=in_order, learned=[view(op, row) for row in learned], withdrawn=withdrawn)


async def withdraw(op: Operation, request: Withdraw) -> WithdrawnRules:
    episode_id = derived_id(op, request.conversation)
    prompt = Draft(entity="conversation", content=request.prompt, source="captured", episode_id=episode_id)
    return WithdrawnRules(withdrawn=await rules.take_back(op, prompt, scripted=request.scripted))


async def _prepare(op: Operation, request: Capture, new: list[Draft]) -> list[writing.Prepared]:
    if not new:
        return []
    prepared = await writing.prepare(op, new) if request.embed else [await _by_words(op, draft) for draft in new]
    times = [draft.event_time or op.now for draft in new]
    await episodes.adopt_conversation(op, derived_id(op, request.conversation), times)
    return prepared


async def _rules_from(op: Operation, note: Note, draft: Draft, outcome: writing.WriteResult) -> list[MemoryRow]:
    if outcome.status != "created" or outcome.row is None or draft.source != "captured":
        return []
    if note.kind == "prompt" and not note.scripted:
        return await rules.lift_repeats(op, draft)
    return [outcome.row] if note.kind == "instruction" else []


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
        scope=op.caller.own_scope,
    )
    if note.kind == "answer":
        return draft
    if note.kind == "prompt":
        return draft.but(content=await quotes.without_removed(op, session, note.text))
    if note.kind != "fix":
        # Only a rule needs the user's authority. Only what is said now is briefed: an import may be years old.
        is_rule = note.kind == "instruction"
        pinned = (is_rule and request.source == "captured") or None
        statement = {"entity": f"{note.kind}s", "pending": is_rule, "pinned": pinned, "trigger": note.trigger}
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
    stored: dict[str, list[MemoryRow]] = defaultdict(list)
    for row in await memories.with_text(session, op.visible(any_state=True), [draft.content for draft in drafts]):
        stored[normal_form(row.content)].append(row)
    receipts: dict[int, Receipt] = {}
    seen: set[str] = set()
    for index, draft in enumerate(drafts):
        form = normal_form(draft.content)
        twin = _twin(draft, stored[form])
        # A rule may be given, changed and given again in one batch, so its write decides.
        is_statement = draft.memory_type == "semantic"
        barred = await tombstones.find(session, keys, draft.wordings, op.caller)
        if barred or (draft.id and await tombstones.exists(session, draft.id)):
            receipts[index] = Receipt(status="blocked", reason=_REMOVED)
        elif (form in seen and not is_statement) or (twin and not _confirms(draft, twin)):
            receipts[index] = Receipt(status="known", id=twin.id if twin else None)
        if not is_statement:
            seen.add(form)
    return receipts


def _twin(draft: Draft, same_text: list[MemoryRow]) -> MemoryRow | None:
    """The stored memory that makes this draft a repeat."""
    rows = [row for row in same_text if not is_withdrawal(row)]
    if draft.memory_type == "semantic":
        # A rule that was retired may be given again, and its write can tell that from reading it again.
        rows = [row for row in rows if row.memory_type != "episodic" and (row.live or draft.source != "captured")]
    elif draft.source == "captured" and draft.source_entity == "user" and directives(draft.content):
        # An order is kept once for each conversation, so that they can be counted. A resumed one copies the times.
        rows = [row for row in rows if row.episode_id == draft.episode_id or row.event_time == draft.event_time]
    return rows[-1] if rows else None


def _confirms(draft: Draft, twin: MemoryRow) -> bool:
    """A statement or a fix that comes again in another conversation is evidence. A turn that does is a copy."""
    same = (twin.memory_type, twin.entity, twin.signature) == (draft.memory_type, draft.entity, draft.signature)
    again = draft.source == "captured" and twin.episode_id != draft.episode_id
    return same and again and draft.memory_type != "episodic" and twin.review != "approved"
