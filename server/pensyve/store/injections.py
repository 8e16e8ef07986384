"""The injections table: when hooks gave the agent which memories, why, and which were not relevant."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from pensyve.models.base import Model
from pensyve.models.caller import Caller
from pensyve.models.fields import Time
from pensyve.models.usage import Cause, LogInjection
from pensyve.store.filters import scope_params, scope_sql
from pensyve.store.protocol import Row, Session


class InjectionRow(Model):
    number: int
    at: Time
    event: str
    project: str | None
    characters: int
    memory_ids: list[str]
    cause: Cause | None
    dismissed: list[str]


async def add(session: Session, caller: Caller, injection: LogInjection, at: datetime) -> None:
    await session.run(
        "INSERT INTO injections (namespace, project, user_id, agent_id, run_id, at, event, characters, memory_ids,"
        " cause) VALUES (:namespace, :project, :user_id, :agent_id, :run_id, :at, :event, :characters, :memory_ids,"
        " :cause)",
        **caller.scope_keys,
        at=at,
        event=injection.event,
        characters=injection.characters,
        memory_ids=json.dumps(injection.memory_ids),
        cause=injection.cause and injection.cause.model_dump_json(),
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


async def newest(
    session: Session, caller: Caller, limit: int, before: int | None, holding: str | None = None
) -> list[InjectionRow]:
    """`holding` is a memory's whole id."""
    condition = f"{scope_sql(caller, 'i')} AND i.seq < :before AND i.memory_ids LIKE :holding"
    params = {"before": before or 2**62, "holding": f"%{holding or ''}%", **scope_params(caller)}
    return await _select(session, f"{condition} ORDER BY i.seq DESC LIMIT :limit", limit=limit, **params)


async def with_dismissals(session: Session, caller: Caller) -> list[InjectionRow]:
    """The newest first."""
    condition = f"{scope_sql(caller, 'i')} AND i.dismissed IS NOT NULL"
    return await _select(session, f"{condition} ORDER BY i.seq DESC", **scope_params(caller))


async def set_dismissed(session: Session, number: int, memory_ids: Sequence[str]) -> None:
    await session.run(
        "UPDATE injections SET dismissed = :dismissed WHERE namespace = :namespace AND seq = :number",
        dismissed=json.dumps(memory_ids) if memory_ids else None,
        number=number,
    )


async def erase_causes(session: Session, user_id: str | None, is_reached: Callable[[InjectionRow], bool]) -> None:
    """In every project, of one user or of all. The entries themselves hold only ids, and stay."""
    whose = "i.user_id = :user_id" if user_id else "TRUE"
    rows = await _select(session, f"i.namespace = :namespace AND i.cause IS NOT NULL AND {whose}", user_id=user_id)
    if seqs := [row.number for row in rows if is_reached(row)]:
        await session.run("UPDATE injections SET cause = NULL WHERE namespace = :namespace AND seq IN :seqs", seqs=seqs)


async def drop_before(session: Session, at: datetime) -> None:
    """An entry stays for as long as a mark on it stops a note."""
    await session.run(
        "DELETE FROM injections WHERE namespace = :namespace AND at < :at AND (dismissed IS NULL OR cause IS NULL)",
        at=at,
    )


async def _select(session: Session, clauses: str, **params: Any) -> list[InjectionRow]:
    rows = await session.run(
        "SELECT i.seq AS number, i.at, i.event, i.project, i.characters, i.memory_ids,"
        " coalesce(i.cause, 'null') AS cause, coalesce(i.dismissed, '[]') AS dismissed"
        f" FROM injections i WHERE {clauses}",
        **params,
    )
    return [
        InjectionRow.model_validate(
            row | {name: json.loads(row[name]) for name in ("memory_ids", "cause", "dismissed")}
        )
        for row in rows
    ]
