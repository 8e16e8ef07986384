"""What the memory holds and how it is used: `status`, the briefing, daily activity and the log of injections."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from pensyve.memory import contradictions
from pensyve.memory.operation import Operation
from pensyve.memory.operations import extraction
from pensyve.memory.views import view
from pensyve.models.base import Done
from pensyve.models.reads import Brief, Briefing, Stats, Status, StatusReport
from pensyve.models.usage import Activity, Day, Days, Injection, Injections, LogInjection, RecentInjections
from pensyve.store import audit, entities, episodes, injections, listings, memories

_PINNED = 40
_LAST_TURNS = 2
_DISMISSALS = 1000


async def status(op: Operation, request: Status) -> StatusReport:
    problems = await op.store.problems()
    where = op.visible(entity=request.entity, include_archived=True)
    if problem := await op.model_problem():
        problems.append(problem)
    async with op.read() as session:
        problems += await extraction.problems(op, session)
        rows = await listings.counts_by_type(session, where)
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


async def brief(op: Operation, request: Brief) -> Briefing:
    where, turns = op.visible(host=request.host), op.visible(types=["episodic"])
    problems = await op.store.problems()
    async with op.read() as session:
        pinned = await listings.for_briefing(session, replace(where, pinned=True), _PINNED)
        latest = await episodes.latest_with(session, turns)
        last = await listings.turns_before(session, turns, latest.id, _LAST_TURNS) if latest else []
        return Briefing(
            pinned=[view(op, row) for row in pinned],
            contradictions=contradictions.among(pinned, await contradictions.unsettled(session, where, pinned)),
            pinned_total=await memories.count(session, replace(where, pinned=True)),
            last_episode=[view(op, row) for row in last],
            last_outcome=latest.outcome if latest else None,
            pending_review=await memories.count(session, replace(where, pending=True)),
            total=await memories.count(session, where),
            problems=problems,
        )


async def log_injection(op: Operation, request: LogInjection) -> Done:
    await injections.add(await op.begin(), op.caller, request, op.now)
    return Done()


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


async def recent_injections(op: Operation, request: RecentInjections) -> Injections:
    async with op.read() as session:
        rows = await injections.newest(session, op.caller, request.limit, request.before)
        given = [row.pop("memory_ids") for row in rows]
        found = await memories.by_id(session, op.visible(any_state=True), list({id_ for ids in given for id_ in ids}))
        dismissals = await audit.dismissals(session, list(found), _DISMISSALS)
    standing = {id_: view(op, row) for id_, row in found.items() if not row.withdrawn}
    told = []
    for row, ids in zip(rows, given, strict=True):
        shown = [standing[id_] for id_ in ids if id_ in standing]
        injection = Injection(**row, memories=shown, withdrawn=len(ids) - len(shown))
        since = {entry.subject for entry in dismissals if entry.at >= injection.at}
        told.append(injection.but(dismissed=[memory.id for memory in shown if memory.id in since]))
    return Injections(injections=told)
