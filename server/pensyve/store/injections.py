"""The injections table: when hooks gave the agent which memories, and how much text that was."""

from __future__ import annotations

import json
from datetime import datetime

from pensyve.models.caller import Caller
from pensyve.models.usage import LogInjection
from pensyve.store.filters import scope_params, scope_sql
from pensyve.store.protocol import Session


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


async def drop_before(session: Session, at: datetime) -> None:
    await session.run("DELETE FROM injections WHERE namespace = :namespace AND at < :at", at=at)
