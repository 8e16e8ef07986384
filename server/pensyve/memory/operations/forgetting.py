"""Forgetting hides memories under a snapshot's id, restoring undoes a forget or a reject, and erasing is for good."""

from __future__ import annotations

import difflib
import re
import uuid
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pensyve.errors import NotFound, StateConflict
from pensyve.memory import lookup
from pensyve.memory.operation import Operation
from pensyve.memory.operations.review import reinstate
from pensyve.memory.write import quotes, repeats
from pensyve.memory.write.changes import change, offered_for
from pensyve.models.fields import ID_PREFIX, normalised
from pensyve.models.trust import Erase, Erased, Forget, Forgotten, Restore, Restored
from pensyve.store import conflicts, entities, erasure, injections, memories, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session
from pensyve.text.splitting import sentences

_SHORTEST_QUOTE = 16
_QUOTE_START = 40
_NAMED = 10
_NAMES_COMPARED = 5_000
_TURNS = ("episodic", "observation")
_AUTOMATIC = ("captured", "extracted")


async def forget(op: Operation, request: Forget) -> Forgotten:
    session = await op.begin()
    if request.memory_id:
        rows = [await lookup.find(op, session, request.memory_id)]
        if rows[0].withdrawn:
            raise NotFound(f"memory {request.memory_id} is forgotten or rejected already; there is nothing to do")
    else:
        # Corrected versions go too, or `as_of` would still tell of the entity.
        rows = await memories.oldest(session, op.visible(entity=request.entity, any_state=True))
        rows = [row for row in rows if not row.withdrawn]
    if not rows:
        return Forgotten(forgotten_count=0, notice=await _unknown_entity(op, session, request.entity or ""))
    snapshot_id = str(uuid.uuid4())
    await memories.update(
        session, [row.seq for row in rows], forgotten_at=op.now, snapshot_id=snapshot_id, forget_reason=request.reason
    )
    await tombstones.add(session, rows, "forgotten", op.now)
    for row in rows:
        op.audit("forget", row.id, row.digest)
        await quotes.cut_from_prompts(op, row)
    return Forgotten(forgotten_count=_counted(rows), snapshot_id=snapshot_id)


async def _unknown_entity(op: Operation, session: Session, name: str) -> str:
    """A misspelt name must not look like a forget that worked."""
    known = {normalised(each): each for each in await entities.names(session, op.visible(), "", _NAMES_COMPARED)}
    near = difflib.get_close_matches(normalised(name), known, cutoff=0.7)
    near += [key for key in known if normalised(name) in key and key not in near]
    offered = " or ".join(f'"{known[key]}"' for key in near[:3])
    return f'nothing was forgotten: no memory here is about "{name}"' + (f". Did you mean {offered}?" if near else "")


async def restore(op: Operation, request: Restore) -> Restored:
    session = await op.begin()
    rows = await _restorable(op, session, request.id)
    if not rows[0].withdrawn:
        if not await reinstate(op, rows[0]):
            raise StateConflict(
                f"memory {request.id} is not forgotten, rejected or taken back; there is nothing to restore"
            )
        return Restored(restored_count=1)
    await tombstones.lift(session, [row.id for row in rows])
    for row in rows:
        review = "pending" if row.review == "rejected" else row.review
        back = await change(op, row, "restore", forgotten_at=None, snapshot_id=None, forget_reason=None, review=review)
        if back.live and back.review == "pending":
            await conflicts.add(session, back, await offered_for(session, back))
        if back.live:
            await repeats.absorb_twins(op, back)
    return Restored(restored_count=_counted(rows))


async def _restorable(op: Operation, session: Session, prefix: str) -> list[MemoryRow]:
    rows = await memories.by_snapshot_prefix(session, op.visible(any_state=True), prefix)
    if rows:
        lookup.only(list({row.snapshot_id for row in rows}), "snapshot", prefix, "")
        return rows
    try:
        row = await lookup.find(op, session, prefix)
    except NotFound:
        raise NotFound(
            f"no snapshot or memory has the id {prefix}; give a forget's snapshot_id or a rejected memory's id."
            " What was erased cannot be restored"
        ) from None
    return [row]


def _counted(rows: list[MemoryRow]) -> int:
    """Corrected versions are not counted beside the memory that they led to."""
    return sum(row.superseded_by is None for row in rows) or len(rows)


class _Mentions(NamedTuple):
    """The ids of the other memories that hold an erased text or name."""

    quoting: list[str]
    """Turns, and statements that nobody chose to store. They go with it."""
    mentioning: list[str]
    """Facts in their own right. They stay, and are named."""
    in_reason: list[str]
    """Forgotten memories, which lose only the reason that was given."""


async def erase(op: Operation, request: Erase) -> Erased:
    """A text leaves the store for good, with its history and all that was made from it."""
    op.caller = op.caller.but(all_projects=True)
    session = await op.begin()
    to_erase = await _with_relatives(session, await _targets(op, session, request), request)
    for row in to_erase.values():
        await quotes.cut_from_prompts(op, row)
    mentions = await _mentions(session, to_erase, request.entity)
    to_erase |= await _with_derived(session, await memories.by_id(session, None, mentions.quoting))
    for row in (await memories.by_id(session, None, mentions.in_reason)).values():
        await change(op, row, "erase_reason", forget_reason=None)
    rows = list(to_erase.values())
    if rows:
        await erasure.delete_memories(session, rows)
        await tombstones.add(session, rows, "erased", op.now)
    if request.entity:
        await erasure.delete_name(session, request.entity)
        op.audit("erase_entity")
    await _erase_causes(session, to_erase, request.entity)
    await erasure.delete_replies(session, set(to_erase), request.entity)
    for row in rows:
        op.audit("erase", row.id, row.digest)
    await op.commit()
    return Erased(
        erased_count=len(rows),
        backups_not_reached=await op.store.purge(),
        notice=_notice([memory_id for memory_id in mentions.mentioning if memory_id not in to_erase]),
    )


async def _targets(op: Operation, session: Session, request: Erase) -> list[MemoryRow]:
    if request.entity:
        return await erasure.about_or_by(session, request.entity)
    assert request.memory_id
    try:
        return [await lookup.find(op, session, request.memory_id)]
    except NotFound:
        # Erasing again finishes an erase whose rewrite of the files was cut short.
        if await tombstones.was_erased(session, request.memory_id):
            return []
        raise NotFound(f"no memory has the id {request.memory_id}; take one from a recall or an inspect") from None


async def _with_relatives(session: Session, targets: Sequence[MemoryRow], request: Erase) -> dict[str, MemoryRow]:
    """The targets with their versions, their copies in any project, and what was derived from any of these."""
    found = await _with_derived(session, {row.id: row for row in targets})
    while found:
        copies = await memories.with_text(session, None, [row.content for row in found.values()])
        # "Prefers tea" about another person is that person's own fact.
        new = {
            row.id: row for row in copies if row.id not in found and (request.memory_id or row.memory_type in _TURNS)
        }
        if not new:
            break
        found |= await _with_derived(session, new)
    return found


async def _with_derived(session: Session, start: dict[str, MemoryRow]) -> dict[str, MemoryRow]:
    """These memories, every version of each, and all that names one of them as a source."""
    found, edge = dict(start), start
    derived = await erasure.derived(session) if start else []
    while edge:
        named = [other for row in edge.values() for other in (row.replaces, row.superseded_by) if other]
        joined = [
            *(await memories.by_id(session, None, named)).values(),
            *await erasure.linked_to(session, list(edge)),
            *(row for row in derived if not edge.keys().isdisjoint(row.sources)),
        ]
        edge = {row.id: row for row in joined if row.id not in found}
        found |= edge
    return found


async def _mentions(session: Session, to_erase: dict[str, MemoryRow], name: str | None) -> _Mentions:
    # A text is looked for only where its longest word occurs, so that many texts cost no more than one.
    by_word: dict[str, set[str]] = defaultdict(set)
    for row in to_erase.values():
        text = normalised(row.content).rstrip(".!。")
        by_word[max(re.findall(r"[a-z0-9]+", text), key=len, default="")].add(text)
    named = re.compile(rf"(?<!\w){re.escape(normalised(name))}(?!\w)") if name else None

    def longest_quote(content: str) -> int:
        words = by_word.keys() & {"", *re.findall(r"[a-z0-9]+", content)}
        return max((len(text.encode()) for word in words for text in by_word[word] if text in content), default=0)

    mentions = _Mentions([], [], [])
    async for other in erasure.texts(session):
        if other["id"] in to_erase:
            continue
        content = normalised(other["content"])
        longest = longest_quote(content)
        if longest >= _SHORTEST_QUOTE and (other["memory_type"] in _TURNS or other["source"] in _AUTOMATIC):
            mentions.quoting.append(other["id"])
        elif longest or (named and named.search(content)):
            mentions.mentioning.append(other["id"])
        reason = normalised(other["forget_reason"] or "")
        if reason and (longest_quote(reason) or (named and named.search(reason))):
            mentions.in_reason.append(other["id"])
    return mentions


async def _erase_causes(session: Session, to_erase: dict[str, MemoryRow], name: str | None) -> None:
    """The log drops a prompt that brought up an erased memory, or that holds the name or an erased sentence.

    It has only the opening of each prompt, so a sentence is known by its start.
    """
    said = [normalised(part).rstrip(".!。") for row in to_erase.values() for part in sentences(row.content)]
    starts = {part[:_QUOTE_START] for part in said if len(part) >= _SHORTEST_QUOTE}
    lengths = set(map(len, starts))
    whole = {normalised(row.content).rstrip(".!。") for row in to_erase.values()}
    named = re.compile(rf"(?<![^\W_]){re.escape(normalised(name))}(?![^\W_])") if name else None

    def holds_words(text: str) -> bool:
        places = [word.start() for word in re.finditer(r"(?<![a-z0-9])\S", text)]
        quotes = any(text[at : at + length] in starts for at in places for length in lengths)
        return quotes or text.rstrip(".!。") in whole or bool(named and named.search(text))

    def doomed(row: injections.InjectionRow) -> bool:
        texts = [normalised(text) for text in (row.cause.text, row.cause.task) if text] if row.cause else []
        return not to_erase.keys().isdisjoint(row.memory_ids) or any(map(holds_words, texts))

    await injections.erase_causes(session, doomed)


def _notice(ids: list[str]) -> str | None:
    if not ids:
        return None
    listed = ", ".join(memory_id[:ID_PREFIX] for memory_id in ids[:_NAMED])
    more = f" and {len(ids) - _NAMED} more" if len(ids) > _NAMED else ""
    return f"other memories hold the same words and were kept; erase them by id if they must go too: {listed}{more}"
