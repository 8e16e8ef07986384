"""What the memory holds and how it is doing: for `status`, and for the start of a conversation."""

from __future__ import annotations

from collections import Counter

from pensyve.memory import contradictions
from pensyve.memory.operation import Operation, handles
from pensyve.memory.operations import extraction
from pensyve.memory.views import view
from pensyve.models.reads import Brief, Briefing, Stats, Status, StatusReport
from pensyve.store import entities, episodes, injections, memories
from pensyve.store.filters import scope_sql

_PINNED = 40
_PINNED_ORDER = "coalesce(m.review = 'approved', FALSE) DESC, m.source = 'captured', m.seq DESC"
_LAST_TURNS = 2


@handles(Status)
async def status(op: Operation, request: Status) -> StatusReport:
    problems = await op.store.problems()
    where = op.visible(entity=request.entity, include_archived=True)
    async with op.read() as session:
        if problem := await op.encoder.problem(session):
            problems.append(problem)
        problems += await extraction.problems(op, session)
        rows = await session.run(
            "SELECT m.memory_type, count(*) AS total_memories, count(m.archived_at) AS archived,"
            " count(*) FILTER (WHERE NOT m.embedded) AS pending_vectors,"
            " count(*) FILTER (WHERE m.review = 'pending') AS pending_review"
            f" FROM memories m WHERE {where.sql} GROUP BY m.memory_type",
            **where.params,
        )
        counts = Counter(await injections.totals(session, op.caller))
        counts["entities"] = await entities.count(session, where)
    for row in rows:
        counts[row.pop("memory_type")] = row["total_memories"]
        counts.update(row)
    report = StatusReport(
        mode="local",
        namespace=op.caller.namespace,
        project=op.caller.project,
        stats=Stats(**counts),
        health="ok",
        problems=[],
    )
    return report.with_problems(problems)


@handles(Brief)
async def brief(op: Operation, request: Brief) -> Briefing:
    where, turns = op.visible(host=request.host), op.visible(types=["episodic"])
    problems = await op.store.problems()
    async with op.read() as session:
        pinned = await memories.select(session, where, "m.pinned", order=_PINNED_ORDER, limit=_PINNED)
        latest = await episodes.select(
            session,
            f"{scope_sql(op.caller, 'e')}"
            f" AND EXISTS (SELECT 1 FROM memories m WHERE m.episode_id = e.id AND {turns.sql})",
            order="e.active_at DESC",
            **turns.params,
        )
        last = []
        if latest:
            last = await memories.select(
                session, turns, "m.episode_id = :episode", order="m.seq DESC", limit=_LAST_TURNS, episode=latest[0].id
            )
        return Briefing(
            pinned=[view(op, row) for row in pinned],
            contradictions=contradictions.among(pinned, await contradictions.unsettled(session, where, pinned)),
            pinned_total=await memories.count(session, where, "m.pinned"),
            last_episode=[view(op, row) for row in reversed(last)],
            last_outcome=latest[0].outcome if latest else None,
            pending_review=await memories.count(session, where, "m.review = 'pending'"),
            total=await memories.count(session, where),
            problems=problems,
        )
