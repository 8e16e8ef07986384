"""Consolidation: promote what recurs across episodes, and archive old turns. It destroys nothing."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from typing import get_args

from pensyve import retention
from pensyve.memory import rights
from pensyve.memory.operation import Operation
from pensyve.memory.write import repeats, writing
from pensyve.models.fields import MemoryType, normalised
from pensyve.models.trust import Consolidate, Consolidated
from pensyve.models.writes import Draft
from pensyve.problems import Problems
from pensyve.store import consolidations, memories
from pensyve.store.consolidations import Fading
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow
from pensyve.text.terms import query_terms, terms

_BATCH = 500
_CLOCKS_DIFFER_BY = timedelta(days=1)
_MOST_SOURCES = 50
# A search for other wordings costs about as much as a recall, so after a bulk import only the newest turns get one.
_SEARCHED = 200
_NEIGHBOURS = 20
_LONGEST = 600
_FEWEST_TERMS = 3
_SUBSTANTIAL_TERMS = 5
_SHARED_TERMS = 0.4
_ALIKE = 0.8

_SMALL_TALK = re.compile(
    r"(?:ok(?:ay)?|yes|yeah|yep|sure|thanks?|hi|hey|hello|bye|great|cool|nice|wow|awesome|sorry|sounds|looks|lgtm|done"
    r"|continue|go (?:ahead|on)|keep going|good (?:morning|night|job|luck|idea)|take care|see you|talk (?:to you|soon)"
    r"|please|(?:can|could|would|will) you|let'?s|let me|(?:all (?:the )?|the )?(?:\d+ )?tests (?:now )?pass)\b"
)
_TASK = re.compile(
    r"(?:(?:now|then|and|just) )?(?:fix|run|rerun|add|write|make|check|look|show|update|commit|push|review|try|explain"
    r"|implement|refactor|read|find|tell|summari[sz]e|i(?:'ve|'ll| have| will| need| want))\b"
)
_LASTING = re.compile(r"\b(?:always|never|must|prefers?|requires?|needs|only works?|depends on|uses)\b")
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|without|avoid)\b|n['’]t\b")
_SPECIFIC = re.compile(r"\w*\d\w*|\w+(?:[_./]\w+)+|(?<=[a-z,] )[A-Z]\w+|(?<=`)[^`\n]+(?=`)")


async def consolidate(op: Operation, request: Consolidate) -> Consolidated:
    now = op.now
    async with op.read() as session:
        last_run = await consolidations.last(session)
        newest = await memories.newest(session, None, 1)
    if not newest:
        return Consolidated(promoted=0, decayed=0, archived=0)
    if last_run and last_run.at > now + _CLOCKS_DIFFER_BY:
        await _undo_early_archiving(op, last_run.at)
    promoted = 0
    async for group in _recurring(op, last_run.last_seq if last_run else 0, newest[0].seq):
        promoted += await _promote(op, group) and _counts(op, group[0])
    faded = await _faded(op, now)
    decayed = sum(
        not (last_run and retention.should_forget(_retention(memory, last_run.at)))
        for memory in faded
        if _counts(op, memory)
    )
    archived = await _archive(op, [memory.seq for memory in faded if _is_due(memory, now)])
    await consolidations.save(await op.begin(), consolidations.LastRun(last_seq=newest[0].seq, at=now))
    return Consolidated(promoted=promoted, decayed=decayed, archived=archived)


def _counts(op: Operation, memory: Fading | MemoryRow) -> bool:
    """A run covers everyone's memories, and tells only an admin how many of other users' it changed."""
    return op.caller.has("admin") or rights.sees(op.caller, memory.user_id)


async def _undo_early_archiving(op: Operation, last_run_at: datetime) -> None:
    """The last run had a later date than today's. Those that are old by this clock too are archived again."""
    while rows := await consolidations.archived_after(session := await op.begin(), op.now, _BATCH):
        await memories.update(session, [row.seq for row in rows], archived_at=None)
        for row in rows:
            op.audit("unarchive", row.id, row.digest)
        await op.commit()
    await op.commit()
    Problems(op.settings.path).record(
        f"the clock has gone back from {last_run_at:%Y-%m-%d}; events that were archived too early are recalled again."
        " If today's date is wrong, set the clock"
    )


async def _promote(op: Operation, group: list[MemoryRow]) -> bool:
    """Offer the latest wording as a fact, in the scope of its sources and to nobody else."""
    latest = max(group, key=lambda row: (row.event_time, row.seq))
    draft = Draft.model_construct(
        content=latest.content,
        entity=latest.entity,
        source="extracted",
        pending=True,
        confidence=min(0.9, round(0.5 + 0.1 * len({row.episode_id for row in group}), 1)),
        event_time=latest.event_time,
        anchors=latest.anchors,
        sources=list(dict.fromkeys([latest.id, *(row.id for row in group)]))[:_MOST_SOURCES],
    )
    scoped = op.deriving(latest)
    async with scoped.running():
        [prepared] = await writing.prepare(scoped, [draft])
        return await writing.write_derived(scoped, prepared, latest)


async def _faded(op: Operation, now: datetime) -> list[Fading]:
    """The live memories that are under the forget threshold and not archived yet."""
    faded = []
    for memory_type in get_args(MemoryType):
        since, after = now - retention.soonest_fading(memory_type), 0
        while True:
            async with op.read() as session:
                page = await consolidations.unconfirmed(session, memory_type, since, after, _BATCH)
            faded += [memory for memory in page if retention.should_forget(_retention(memory, now))]
            if len(page) < _BATCH:
                break
            after = page[-1].seq
    return faded


async def _archive(op: Operation, seqs: list[int]) -> int:
    archived = 0
    for start in range(0, len(seqs), _BATCH):
        session = await op.begin()
        rows = (await memories.by_seq(session, seqs[start : start + _BATCH])).values()
        # Decided again under the lock, since one may just have been confirmed.
        due = [row for row in rows if not row.archived_at and _is_due(row, op.now)]
        if due:
            await memories.update(session, [row.seq for row in due], archived_at=op.now)
        for row in due:
            op.audit("archive", row.id, row.digest)
        archived += sum(_counts(op, row) for row in due)
        await op.commit()
    return archived


def _retention(memory: Fading | MemoryRow, at: datetime) -> float:
    return retention.retention(memory.memory_type, memory.strength, memory.confirmed_at, at)


def _is_due(memory: Fading | MemoryRow, at: datetime) -> bool:
    return retention.should_archive(
        memory.memory_type, _retention(memory, at), memory.pinned or memory.review == "approved"
    )


async def _recurring(op: Operation, after: int, until: int) -> AsyncIterator[list[MemoryRow]]:
    """The statements that recur across episodes, word for word or nearly, and are not yet held as facts.

    Each group holds one statement's turns, of which at least one has a `seq` in the range.
    """
    async with op.read() as session:
        rows = await consolidations.new_turns(session, after, until, _SEARCHED)
    seen: set[str] = set()
    for row in rows:
        if row.id not in seen and row.live and _could_be_fact(row):
            same = await _restatements(op, row)
            seen.update(other.id for other in same)
            turns = [other for other in same if other.memory_type == "episodic" and other.live and other.episode_id]
            # A fact with this meaning settles the matter, even one that was since corrected, forgotten or rejected.
            if turns and all(other.memory_type == "episodic" for other in same) and _has_recurred(turns):
                yield turns


def _has_recurred(turns: list[MemoryRow]) -> bool:
    noted = {row.episode_id for row in turns if repeats.is_deliberate(row)}
    captured = {row.episode_id for row in turns} - noted
    return retention.should_promote(len(noted), len(captured), max(row.salience for row in turns))


def _could_be_fact(row: MemoryRow) -> bool:
    """Whether a turn could stand as a fact. Requests, questions and pleasantries recur more than anything."""
    text = normalised(row.content)
    said = text.removeprefix(f"{normalised(row.source_entity or '')}: ")
    if len(said) > _LONGEST or re.search(r"[?？](?:\s|$)", said) or (words := len(query_terms(said))) < _FEWEST_TERMS:
        return False
    lasting = bool(_LASTING.search(said))
    if re.search(r"!(?:\s|$)", said) and not lasting:
        return False
    chatty = _SMALL_TALK.match(said)
    if repeats.is_deliberate(row) and said == text:
        # A note of some substance may open like chatter: "Tests pass only when TZ is set to UTC".
        return not chatty or words >= _SUBSTANTIAL_TERMS
    return not chatty and not _TASK.match(said) and (lasting or repeats.is_deliberate(row))


async def _restatements(op: Operation, row: MemoryRow) -> list[MemoryRow]:
    """The memories about the same entity, in any state, that say what this one says. It is among them."""
    caller = op.caller.but(**row.scope_keys, all_projects=False)
    where = Filter(caller, entity=row.entity, any_state=True)
    # A raw turn's entity says nothing of its subject, so the fact may be filed under any.
    facts = Filter(
        caller,
        entity=row.entity if repeats.is_deliberate(row) else None,
        any_state=True,
        types=["semantic", "procedural"],
    )
    words = query_terms(row.content)
    async with op.read() as session:
        near = [seq for each in (where, facts) for seq in await session.index.by_terms(words, each, _NEIGHBOURS)]
        found = await memories.by_seq(session, near)
        exact = await memories.with_text(session, where, [row.content])
    known = {other.seq for other in exact}
    same = exact + [other for seq, other in found.items() if seq not in known and await _agree(op, row, other)]
    return [
        other
        for other in same
        if other.memory_type in ("semantic", "procedural")
        or (other.memory_type == "episodic" and other.scope_keys == row.scope_keys)
    ]


async def _agree(op: Operation, one: MemoryRow, other: MemoryRow) -> bool:
    """Whether two wordings say the same. A different number, name or negation makes another statement."""
    if len(other.content) > _LONGEST:
        return False
    first, second = set(query_terms(one.content)), set(query_terms(other.content))
    if len(first & second) < _SHARED_TERMS * len(first | second):
        return False
    if len({bool(_NEGATION.search(row.content.lower())) for row in (one, other)}) > 1:
        return False
    for row, rival in ((one, other), (other, one)):
        if not set(terms(" ".join(_SPECIFIC.findall(row.content)))) <= set(terms(rival.content)):
            return False
    if await op.encoder.ready():
        left, right = (encoded.gist for encoded in await op.encoder.queries([one.content, other.content]))
        if left is not None and right is not None:
            return float(left @ right) >= _ALIKE
    return first == second
