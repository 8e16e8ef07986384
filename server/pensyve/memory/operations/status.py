"""What the memory holds and how it is used: `status`, the briefing and daily activity."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from pensyve.memory import contradictions, extractor_use, pending_review
from pensyve.memory.operation import Operation
from pensyve.memory.operations import recent
from pensyve.memory.views import view
from pensyve.models.status import Brief, Briefing, Stats, Status, StatusReport
from pensyve.models.usage import Activity, Day, Days
from pensyve.store import entities, injections, listings, memories, namespaces

_PINNED = 40


async def status(op: Operation, request: Status) -> StatusReport:
    problems = await op.store.problems()
    where = op.visible(entity=request.entity, include_archived=True)
    async with op.read() as session:
        stored_model = await namespaces.model(session)
    if not op.encoder.seems_usable(stored_model) and (problem := await op.model_problem()):
        problems.append(problem)
    async with op.read() as session:
        problems += await extractor_use.problems(op, session)
        rows = await listings.counts_by_type(session, where)
        counts = Counter(await injections.totals(session, op.caller))
        counts["extractor_calls"] = await extractor_use.calls_today(op, session)
        waiting = replace(where, pending=True, excluded=await pending_review.set_aside(op, session))
        counts["pending_review"] = await memories.count(session, waiting)
        counts["pending_review"] += 0 if request.entity else len(await pending_review.forgotten_by_others(op, session))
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


async def brief(op: Operation, request: Brief) -> Briefing:
    where = op.visible(host=request.host)
    problems = await op.store.problems()
    async with op.read() as session:
        suspended, total = await pending_review.suspended(op, session), await memories.count(session, where)
        where = replace(
            where, excluded=[*await pending_review.set_aside(op, session), *(each.rule.id for each in suspended)]
        )
        pinned = await listings.for_briefing(session, replace(where, pinned=True), _PINNED)
        work, other = await recent.last_work(op, session, request)
        forgotten = await pending_review.forgotten_by_others(op, session)
        return Briefing(
            pinned=[view(op, row) for row in pinned],
            contradictions=contradictions.among(pinned, await contradictions.unsettled(session, where, pinned)),
            pinned_total=await memories.count(session, replace(where, pinned=True)),
            handover=work,
            other_work=other,
            last_episode=[*work.turns[-2:]] if work else [],
            last_outcome=work.outcome if work else None,
            pending_review=await memories.count(session, replace(where, pending=True)) + len(forgotten),
            suspended=suspended,
            total=total,
            problems=problems,
        )


async def activity(op: Operation, request: Activity) -> Days:
    dates = [op.now.date() - timedelta(days=back) for back in reversed(range(request.days))]
    start = datetime.combine(dates[0], time.min, op.now.tzinfo)
    async with op.read() as session:
        rows = await injections.by_day(session, op.caller, start)
        rows += await listings.changes_by_day(session, op.caller, start)
    counts: dict[str, dict[str, Any]] = defaultdict(dict)
    for row in rows:
        counts[str(row.pop("day"))].update(row)
    return Days(days=[Day(date=date, **counts[str(date)]) for date in dates])
