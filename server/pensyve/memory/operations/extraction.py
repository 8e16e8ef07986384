"""Facts, observations and lessons from episodes that are over. No write waits for it, and a failure loses nothing."""

from __future__ import annotations

from datetime import timedelta

import anyio

from pensyve.extraction import findings
from pensyve.memory.operation import Operation
from pensyve.memory.operations.episodes import IDLE_LIMIT
from pensyve.memory.write import writing
from pensyve.models.fields import Outcome
from pensyve.models.upkeep import Extract, Extracted
from pensyve.models.writes import Draft
from pensyve.redaction.requests import redacted
from pensyve.store import episodes, extractions, leases
from pensyve.store.extractions import Extraction
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

# Naming a model must not send it years of history.
_HORIZON = timedelta(days=7)
_CALLS_A_RUN = 20
_MESSAGES_A_CALL = 40
_CHARACTERS_A_CALL = 12_000
_WAITS = [timedelta(minutes=1), timedelta(minutes=10), timedelta(hours=1), timedelta(hours=6)]
_LEASE, _LEASE_TIME = "extraction", timedelta(minutes=3)
_MALFORMED = "the extractor's output was malformed, not the JSON asked for; try a more capable model"


async def extract(op: Operation, request: Extract) -> Extracted:
    if not op.settings.extractor_model or not await _next(op, request, []):
        return Extracted()
    async with op.store.write(op.caller.namespace) as session:
        if not await leases.take(session, _LEASE, op.now, op.now + _LEASE_TIME):
            return Extracted()
    try:
        return await _run(op, request)
    finally:
        # Also when the host closes the server halfway, so that the next process need not wait for the lease.
        with anyio.move_on_after(2, shield=True):
            async with op.store.write(op.caller.namespace) as session:
                await leases.hold(session, _LEASE, op.now)


async def problems(op: Operation, session: Session) -> list[str]:
    """For `status`."""
    failing = await extractions.failing(session, op.now - _HORIZON) if op.settings.extractor_model else {}
    return [
        f"extraction failed for {count} episode{'s' * (count > 1)}: {problem}."
        " No memory was lost, and `pensyve consolidate` tries again"
        for problem, count in failing.items()
    ]


async def _run(op: Operation, request: Extract) -> Extracted:
    # Loading httpx takes longer than a hook may, and every process imports this module.
    from pensyve.extraction.endpoint import ExtractorFailed, complete

    read, failed, created = set[str](), list[str](), 0
    for _ in range(_CALLS_A_RUN):
        if (due := await _next(op, request, failed)) is None:
            break
        messages, outcome = await _unread(op, due)
        try:
            answer = await complete(op.settings, findings.question(messages, outcome)) if messages else ""
        except ExtractorFailed as error:
            await _fail(op, due, str(error), timedelta(seconds=error.wait_seconds))
            break
        if not messages or (found := findings.findings(answer, messages, outcome)) is None:
            await _fail(op, due, _MALFORMED, timedelta())
            failed.append(due.episode_id)
            continue
        done = Extraction(episode_id=due.episode_id, last_seq=messages[-1].seq, outcome=outcome or due.outcome)
        created += await _keep(op, found, messages[0], done)
        read.add(due.episode_id)
    return Extracted(episodes=len(read), memories=created)


async def _next(op: Operation, request: Extract, failed: list[str]) -> Extraction | None:
    now = op.clock()
    async with op.read() as session:
        return await extractions.next_due(
            session,
            active_since=now - _HORIZON,
            idle_since=now - IDLE_LIMIT,
            now=now,
            retry=request.retry,
            but_not=failed,
        )


async def _unread(op: Operation, due: Extraction) -> tuple[list[MemoryRow], Outcome | None]:
    """As many messages as one call takes, and the episode's outcome if they are its last."""
    async with op.read() as session:
        episode = await episodes.by_id(session, due.episode_id)
        outcome = episode.outcome if episode else None
        rows = await extractions.unread(session, due, _MESSAGES_A_CALL + 1)
        if not rows:
            # Its outcome came after it had gone idle and been read.
            return _fitting(await extractions.last_messages(session, due.episode_id, _MESSAGES_A_CALL))[::-1], outcome
    messages = _fitting(rows)
    return messages, outcome if len(messages) == len(rows) else None


def _fitting(rows: list[MemoryRow]) -> list[MemoryRow]:
    """Messages of one scope only, or a personal one could end up in a finding that the team sees."""
    fitting, size = list[MemoryRow](), 0
    for row in rows[:_MESSAGES_A_CALL]:
        size += min(len(row.content), findings.MESSAGE_CHARACTERS)
        if size > _CHARACTERS_A_CALL or row.scope_keys != rows[0].scope_keys:
            break
        fitting.append(row)
    return fitting


async def _keep(op: Operation, found: list[findings.ExtractedFact], first: MemoryRow, done: Extraction) -> int:
    """The findings and the note that they were made are one transaction."""
    own = op.deriving(first)
    prepared = await writing.prepare(own, [_draft(op, finding, done) for finding in found]) if found else []
    async with own.running():
        session, created = await own.begin(), 0
        for item in prepared:
            created += await writing.write_derived(own, item, first)
        await extractions.save(session, done)
        await leases.hold(session, _LEASE, own.now + _LEASE_TIME)
    return created


def _draft(op: Operation, finding: findings.ExtractedFact, done: Extraction) -> Draft:
    draft = Draft(
        content=finding.content,
        entity=finding.entity,
        memory_type=finding.memory_type,
        confidence=finding.confidence,
        source="extracted",
        episode_id=done.episode_id,
        sources=[source.id for source in finding.sources],
        event_time=max(source.event_time for source in finding.sources),
    )
    return redacted(draft)[0] if op.settings.redact else draft


async def _fail(op: Operation, due: Extraction, problem: str, least_wait: timedelta) -> None:
    now = op.clock()
    retry_at = now + max(_WAITS[due.failures], least_wait) if due.failures < len(_WAITS) else None
    async with op.store.write(op.caller.namespace) as session:
        await extractions.save(session, due.but(failures=due.failures + 1, retry_at=retry_at, problem=problem))
        await leases.hold(session, _LEASE, now + _LEASE_TIME)
