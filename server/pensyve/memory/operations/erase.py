"""Erasure: a text leaves the store for good, with its history and all that was made from it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pensyve.errors import NotFound
from pensyve.memory import lookup
from pensyve.memory.operation import Operation, handles
from pensyve.memory.write.changes import change
from pensyve.models.fields import ID_PREFIX, normalised
from pensyve.models.trust import Erase, Erased
from pensyve.store import erasure, memories, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_SHORTEST_QUOTE = 16
_NAMED = 10
_TURNS = ("episodic", "observation")
_OVERHEARD = ("captured", "extracted")


class _Traces(NamedTuple):
    """The ids of the other memories that hold an erased text or name."""

    quoting: list[str]
    """Turns, and statements that nobody chose to store. They go with it."""
    mentioning: list[str]
    """Facts in their own right. They stay, and are named."""
    in_reason: list[str]
    """Forgotten memories, which lose only the reason that was given."""


@handles(Erase)
async def erase(op: Operation, request: Erase) -> Erased:
    op.caller = op.caller.but(all_projects=True)
    session = await op.begin()
    doomed = await _with_relatives(session, await _targets(op, session, request), request)
    traces = await _traces(session, doomed, request.entity)
    doomed |= await _with_derived(session, await memories.by_id(session, None, traces.quoting))
    for row in (await memories.by_id(session, None, traces.in_reason)).values():
        await change(op, row, "erase_reason", forget_reason=None)
    rows = list(doomed.values())
    if rows:
        await erasure.delete_memories(session, rows)
        await tombstones.add(session, rows, "erased", op.now)
    if request.entity:
        await erasure.delete_name(session, request.entity)
        op.audit("erase_entity")
    await erasure.delete_replies(session, set(doomed), request.entity)
    for row in rows:
        op.audit("erase", row.id, row.digest)
    await op.commit()
    return Erased(
        erased_count=len(rows),
        backups_not_reached=await op.store.purge(),
        notice=_notice([memory_id for memory_id in traces.mentioning if memory_id not in doomed]),
    )


async def _targets(op: Operation, session: Session, request: Erase) -> list[MemoryRow]:
    if request.entity:
        about = await memories.select(session, None, "m.entity_key = :key", key=normalised(request.entity))
        speakers = await erasure.spellings(session, request.entity)
        said = await memories.select(session, None, "m.source_entity IN :names", names=speakers) if speakers else []
        return about + said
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
        digests = list({row.digest for row in found.values()})
        copies = await memories.select(session, None, "m.digest IN :digests", order="m.digest", digests=digests)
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
    derived = await memories.select(session, None, "m.sources IS NOT NULL") if start else []
    while edge:
        named = [other for row in edge.values() for other in (row.replaces, row.superseded_by) if other]
        joined = [
            *(await memories.by_id(session, None, named)).values(),
            *await memories.select(session, None, "m.replaces IN :ids OR m.superseded_by IN :ids", ids=list(edge)),
            *(row for row in derived if not edge.keys().isdisjoint(row.sources)),
        ]
        edge = {row.id: row for row in joined if row.id not in found}
        found |= edge
    return found


async def _traces(session: Session, doomed: dict[str, MemoryRow], name: str | None) -> _Traces:
    # A text is looked for only where its longest word occurs, so that many texts cost no more than one.
    by_word: dict[str, set[str]] = defaultdict(set)
    for row in doomed.values():
        text = normalised(row.content).rstrip(".!。")
        by_word[max(re.findall(r"[a-z0-9]+", text), key=len, default="")].add(text)
    named = re.compile(rf"(?<!\w){re.escape(normalised(name))}(?!\w)") if name else None

    def longest_quote(content: str) -> int:
        words = by_word.keys() & {"", *re.findall(r"[a-z0-9]+", content)}
        return max((len(text.encode()) for word in words for text in by_word[word] if text in content), default=0)

    traces = _Traces([], [], [])
    async for other in erasure.texts(session):
        if other["id"] in doomed:
            continue
        content = normalised(other["content"])
        longest = longest_quote(content)
        if longest >= _SHORTEST_QUOTE and (other["memory_type"] in _TURNS or other["source"] in _OVERHEARD):
            traces.quoting.append(other["id"])
        elif longest or (named and named.search(content)):
            traces.mentioning.append(other["id"])
        reason = normalised(other["forget_reason"] or "")
        if reason and (longest_quote(reason) or (named and named.search(reason))):
            traces.in_reason.append(other["id"])
    return traces


def _notice(ids: list[str]) -> str | None:
    if not ids:
        return None
    listed = ", ".join(memory_id[:ID_PREFIX] for memory_id in ids[:_NAMED])
    more = f" and {len(ids) - _NAMED} more" if len(ids) > _NAMED else ""
    return f"other memories hold the same words and were kept; erase them by id if they must go too: {listed}{more}"
