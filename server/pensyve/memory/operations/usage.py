"""How the memory has been used: counts for each day, and what hooks gave the agent."""

from __future__ import annotations

import json
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from pensyve.memory.operation import Operation, handles
from pensyve.memory.views import view
from pensyve.models.base import Done
from pensyve.models.usage import Activity, Day, Days, Injection, Injections, LogInjection, RecentInjections
from pensyve.store import audit, injections, memories
from pensyve.store.filters import scope_params, scope_sql

# For each count, the column that dates it and a condition that only leads to a partial index.
_CHANGES = {
    "stored": ("recorded_at", "m.digest <> ''"),
    "corrected": ("superseded_at", "m.superseded_by > ''"),
    "forgotten": ("forgotten_at", "m.snapshot_id > ''"),
}
_DISMISSALS = 1000


@handles(LogInjection)
async def log_injection(op: Operation, request: LogInjection) -> Done:
    await injections.add(await op.begin(), op.caller, request, op.now)
    return Done()


@handles(Activity)
async def activity(op: Operation, request: Activity) -> Days:
    dates = [op.now.date() - timedelta(days=back) for back in reversed(range(request.days))]
    params = scope_params(op.caller) | {"start": datetime.combine(dates[0], time.min, op.now.tzinfo)}
    async with op.read() as session:
        rows = await session.run(
            "SELECT date(i.at) AS day, count(*) AS injections, sum(i.characters) AS injected_characters"
            f" FROM injections i WHERE {scope_sql(op.caller, 'i')} AND i.at >= :start GROUP BY 1",
            **params,
        )
        for name, (column, condition) in _CHANGES.items():
            rows += await session.run(
                f"SELECT date(m.{column}) AS day, count(*) AS {name} FROM memories m"
                f" WHERE {scope_sql(op.caller, 'm')} AND {condition} AND m.{column} >= :start GROUP BY 1",
                **params,
            )
    counts: dict[str, dict[str, Any]] = defaultdict(dict)
    for row in rows:
        counts[str(row.pop("day"))].update(row)
    return Days(days=[Day(date=date, **counts[str(date)]) for date in dates])


@handles(RecentInjections)
async def recent_injections(op: Operation, request: RecentInjections) -> Injections:
    async with op.read() as session:
        rows = await session.run(
            "SELECT i.seq AS number, i.at, i.event, i.project, i.characters, i.memory_ids FROM injections i"
            f" WHERE {scope_sql(op.caller, 'i')} AND i.seq < :before ORDER BY i.seq DESC LIMIT :limit",
            before=request.before or 2**62,
            limit=request.limit,
            **scope_params(op.caller),
        )
        given = [json.loads(row.pop("memory_ids")) for row in rows]
        found = await memories.by_id(session, op.visible(any_state=True), list({id_ for ids in given for id_ in ids}))
        dismissals = await audit.select(
            session, "subject IN :ids AND action = 'not_relevant'", order="at DESC", ids=list(found), limit=_DISMISSALS
        )
    standing = {id_: view(op, row) for id_, row in found.items() if not row.withdrawn}
    told = []
    for row, ids in zip(rows, given, strict=True):
        shown = [standing[id_] for id_ in ids if id_ in standing]
        injection = Injection(**row, memories=shown, withdrawn=len(ids) - len(shown))
        since = {entry.subject for entry in dismissals if entry.at >= injection.at}
        told.append(injection.but(dismissed=[memory.id for memory in shown if memory.id in since]))
    return Injections(injections=told)
