"""The injections table: when hooks gave the agent which memories, and how much text that was."""

from __future__ import annotations

import json
from datetime import datetime

from pensyve.models.caller import Caller
from pensyve.models.usage import LogInjection
from pensyve.store.filters import scope_params, scope_sql
from pensyve.store.protocol import Row, Session


async def add(session: Session, caller: Caller, injection: LogInjection, at: datetime) -> None:
    await session.run(
        "INSERT INTO injections (namespace, project, user_id, agent_id, run_id, at, event, characters, memory_ids)"
        " VALUES (:namespace, :project, :user_id, :agent_id, :run_id, :at, :event, :characters, :memory_ids)",
        **caller.scope_keys,
        at=at,
        event=injection.event,
        characters=injection.characters,
        memory_ids=json.dumps(injection.memory_ids),
    )


async def totals(session: Session, caller: Caller) -> dict[str, int]:
    [row] = await session.run(
        "SELECT count(*) AS injections, coalesce(sum(characters), 0) AS injected_characters"
        f" FROM injections i WHERE {scope_sql(caller, 'i')}",
        **scope_params(caller),
    )
    return {name: int(value) for name, value in row.items()}


async def by_day(session: Session, caller: Caller, start: datetime) -> list[Row]:
    return await session.run(
        "SELECT date(i.at) AS day, count(*) AS injections, sum(i.characters) AS injected_characters"
        f" FROM injections i WHERE {scope_sql(caller, 'i')} AND i.at >= :start GROUP BY 1",
        start=start,
        **scope_params(caller),
    )


async def newest(session: Session, caller: Caller, limit: int, before: int | None) -> list[Row]:
    rows = await session.run(
        "SELECT i.seq AS number, i.at, i.event, i.project, i.characters, i.memory_ids FROM injections i"
        f" WHERE {scope_sql(caller, 'i')} AND i.seq < :before ORDER BY i.seq DESC LIMIT :limit",
        before=before or 2**62,
        limit=limit,
        **scope_params(caller),
    )
    return [row | {"memory_ids": json.loads(row["memory_ids"])} for row in rows]


async def drop_before(session: Session, at: datetime) -> None:
    await session.run("DELETE FROM injections WHERE namespace = :namespace AND at < :at", at=at)
