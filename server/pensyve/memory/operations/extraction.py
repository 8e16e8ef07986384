"""Handing out the episodes that are over to a language model. No write waits for it, and a failure loses nothing."""

from __future__ import annotations

import math
from datetime import timedelta
from functools import partial
from itertools import takewhile

import anyio

from pensyve.extraction import question, reading
from pensyve.extraction.question import BYTES_A_TOKEN, INSTRUCTIONS, MESSAGE_OVERHEAD, Room
from pensyve.memory.extractor_use import HORIZON, THE_STORE, spender_of
from pensyve.memory.operation import Operation
from pensyve.memory.operations import extraction_results
from pensyve.memory.operations.episodes import IDLE_LIMIT
from pensyve.memory.search import search
from pensyve.memory.search.query import prepare_query
from pensyve.models.extraction import (
    MOST_MESSAGES,
    Assignment,
    ClaimExtraction,
    Estimate,
    EstimateExtraction,
    Selection,
    Stretch,
)
from pensyve.models.fields import Outcome
from pensyve.models.tuning import Tuning
from pensyve.models.upkeep import Extract, Extracted
from pensyve.store import episodes, extractions, leases, memories
from pensyve.store.extractions import Wanted
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_LEASE, _LEASE_TIME = "extraction", timedelta(minutes=3)
_MOST_STORED = 40
_QUERY_CHARACTERS = 6000


async def extract(op: Operation, request: Extract) -> Extracted:
    """The store's own endpoint reads everyone's episodes."""
    settings = op.settings
    if settings.extraction != "endpoint":
        return Extracted()
    # Loading httpx takes longer than a hook may, and every process imports this module.
    from pensyve.extraction.endpoint import asker

    ask = asker(settings)
    wanted = ClaimExtraction(
        context=settings.extractor_tokens, daily_calls=settings.extractor_daily_calls, retry=request.retry
    )
    async with op.read() as session:
        if not await extractions.next_due(session, _wanted(op, wanted, None), []):
            return Extracted()
    async with op.store.write(op.caller.namespace) as session:
        if not await leases.take(session, _LEASE, op.now, op.now + _LEASE_TIME):
            return Extracted()

    async def claim_with_lease(request: ClaimExtraction) -> Assignment:
        async with op.store.write(op.caller.namespace) as session:
            await leases.hold(session, _LEASE, op.clock() + _LEASE_TIME)
        return await _claim(op, request, None, THE_STORE)

    try:
        return await reading.read(wanted, claim_with_lease, ask, partial(extraction_results.keep, op, None))
    finally:
        # Also when the host closes the server halfway, so that the next process need not wait for the lease.
        with anyio.move_on_after(2, shield=True):
            async with op.store.write(op.caller.namespace) as session:
                await leases.hold(session, _LEASE, op.now)


async def claim(op: Operation, request: ClaimExtraction) -> Assignment:
    """A user's own extractor is given only what that user can see, and has its own cap."""
    return await _claim(op, request, op.visible(include_archived=True), spender_of(op))


async def estimate(op: Operation, request: EstimateExtraction) -> Estimate:
    room = Room(request.context)
    async with op.read() as session:
        wanted = _wanted(op, request, op.visible(include_archived=True))
        unread = await extractions.backlog(session, wanted, room.message)
        made = await extractions.calls_on(session, op.now.date(), [spender_of(op)])
    sizes = [each.characters + each.turns * MESSAGE_OVERHEAD for each in unread]
    # A call ends with a whole message, so it falls short of its room by half a message or so.
    calls = sum(
        math.ceil(max(size / (room.messages - size / each.turns / 2), each.turns / MOST_MESSAGES))
        for size, each in zip(sizes, unread, strict=True)
    )
    beside = len(INSTRUCTIONS) + min(room.stored, _MOST_STORED * 200)
    return Estimate(
        conversations=len(unread),
        turns=sum(each.turns for each in unread),
        calls=calls,
        tokens=(sum(sizes) + calls * beside) // BYTES_A_TOKEN,
        calls_today=made,
    )


def _wanted(op: Operation, request: Selection, where: Filter | None) -> Wanted:
    now = op.clock()
    active_since = None if request.backlog else now - HORIZON
    return Wanted(where, now, active_since, now - IDLE_LIMIT, request.finished_before, request.retry)


async def _claim(op: Operation, request: ClaimExtraction, where: Filter | None, spender: str) -> Assignment:
    wanted, room = _wanted(op, request, where), Room(request.context)
    async with op.read() as session:
        episode_id = await extractions.next_due(session, wanted, request.but_not)
        messages, outcome = await _unread(session, wanted, episode_id, room) if episode_id else ([], None)
        is_capped = await extractions.calls_on(session, wanted.now.date(), [spender]) >= request.daily_calls
    if not (episode_id and messages) or is_capped:
        return Assignment(capped=bool(messages))
    stored = await _stored(op.deriving(messages[0]), episode_id, messages)
    stored = stored[: question.fitting_stored(stored, room)]
    async with op.store.write(op.caller.namespace) as session:
        if not await extractions.count_call(session, wanted.now.date(), spender, request.daily_calls):
            return Assignment(capped=True)
    part = Stretch(
        episode_id=episode_id, outcome=outcome, messages=[m.id for m in messages], stored=[m.id for m in stored]
    )
    return Assignment(part=part, question=question.question(messages, stored, outcome, room))


async def _unread(
    session: Session, wanted: Wanted, episode_id: str, room: Room
) -> tuple[list[MemoryRow], Outcome | None]:
    """As many messages as one call takes, and the episode's outcome if they are its last."""
    episode = await episodes.by_id(session, episode_id)
    outcome = episode.outcome if episode else None
    rows = await extractions.unread(session, wanted, await extractions.progress(session, episode_id), MOST_MESSAGES + 1)
    if not rows:
        # Its outcome came after it had gone idle and been read.
        last = await extractions.last_messages(session, wanted, episode_id, MOST_MESSAGES)
        return _fitting(last, room)[::-1], outcome
    messages = _fitting(rows, room)
    return messages, outcome if len(messages) == len(rows) else None


def _fitting(rows: list[MemoryRow], room: Room) -> list[MemoryRow]:
    """Messages of one scope only, or a personal one could end up in a finding that the team sees."""
    alike = list(takewhile(lambda row: row.scope_keys == rows[0].scope_keys, rows[:MOST_MESSAGES]))
    return alike[: question.fitting_messages(alike, room)]


async def _stored(own: Operation, episode_id: str, messages: list[MemoryRow]) -> list[MemoryRow]:
    """The memories that the model is most likely to repeat or contradict, of those that the messages' readers see."""
    where = own.visible(types=["semantic", "procedural", "observation"])
    share = max(_QUERY_CHARACTERS // len(messages), 100)
    query, _ = await prepare_query(own, "\n".join(row.content[:share] for row in messages))
    async with own.read() as session:
        hits = await search.search(own, session, query, where, _MOST_STORED, Tuning(), False)
        alike = await memories.by_seq(session, [hit.seq for hit in hits])
        drawn = await extractions.drawn_from(session, where, episode_id, 3)
    said = {row.id for row in messages}
    rows = {row.id: row for row in (*drawn, *(alike[hit.seq] for hit in hits)) if row.id not in said}
    return list(rows.values())[:_MOST_STORED]
