"""The audit table: a hash chain of every change. Its head is kept apart, so that a cut tail shows."""

from __future__ import annotations

import hashlib
import json
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pensyve.models.audit import AuditEntry
from pensyve.models.caller import Caller
from pensyve.store import namespaces
from pensyve.store.protocol import Row, Session

_PAGE = 5000

# An entry is the user's whose memory or episode it is about. Of an erased memory, only the tombstone can tell.
# An import chooses its ids, so it must not be able to claim another row's entries by taking its id.
_OWNER = """CASE WHEN a.digest IS NULL
    THEN (SELECT e.user_id FROM episodes e WHERE e.namespace = :namespace AND e.id = a.subject)
    ELSE coalesce(
        (SELECT min(coalesce(t.user_id, '')) FROM tombstones t
            WHERE t.namespace = :namespace AND t.memory_id = a.subject AND t.cause = 'erased'),
        (SELECT m.user_id FROM memories m WHERE m.namespace = :namespace AND m.id = a.subject)) END"""
_SEEN = f"coalesce(a.user_id, {_OWNER}, '') IN ('', :user_id)"
_BLANK = {"actor": "another user", "subject": None, "digest": None}


class Change(NamedTuple):
    action: str
    actor: str
    subject: str | None
    digest: str | None
    user_id: str | None = None
    """The user whose own change it is, where the subject does not tell."""


class Head(NamedTuple):
    number: int
    hash: str


def link(previous: str, number: int, at: datetime, change: Change) -> str:
    """An entry's hash. This is a stored format: changing it would make every old chain look edited."""
    fields = [previous, number, at.isoformat(timespec="microseconds"), *change[:4]]
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()


async def head(session: Session) -> Head:
    state = await namespaces.state(session)
    return Head(state.audit_count, state.audit_head)


async def append(session: Session, at: datetime, changes: Sequence[Change]) -> None:
    number, previous = await head(session)
    entries = []
    for change in changes:
        number += 1
        previous = link(previous, number, at, change)
        entries.append({"number": number, "at": at, "hash": previous, **change._asdict()})
    await session.run_many(
        "INSERT INTO audit (namespace, number, at, action, actor, subject, digest, user_id, hash)"
        " VALUES (:namespace, :number, :at, :action, :actor, :subject, :digest, :user_id, :hash)",
        entries,
    )
    await namespaces.set_audit_head(session, number, previous)


async def keep_episodes_owners(session: Session) -> None:
    """Before episodes are deleted, since only they tell whose their entries are."""
    owner = "(SELECT e.user_id FROM episodes e WHERE e.namespace = :namespace AND e.id = audit.subject)"
    await session.run(f"UPDATE audit SET user_id = {owner} WHERE namespace = :namespace AND {owner} IS NOT NULL")


async def newest(session: Session, caller: Caller, limit: int, before: int | None, *, whole: bool) -> list[AuditEntry]:
    """With `whole`, also other users' own entries, without who made them or what they are about."""
    condition = f"a.number < :before AND {'TRUE' if whole else _SEEN}"
    return await _select(session, caller, condition, limit, before=before or 2**62)


async def about(session: Session, caller: Caller, ids: Sequence[str], limit: int) -> list[AuditEntry]:
    return await _select(session, caller, f"a.subject IN :ids AND {_SEEN}", limit, ids=ids)


async def _select(session: Session, caller: Caller, condition: str, limit: int, **params: Any) -> list[AuditEntry]:
    """The newest first."""
    rows = await session.run(
        f"SELECT a.*, {_SEEN} AS seen FROM audit a WHERE a.namespace = :namespace AND {condition}"
        " ORDER BY a.number DESC LIMIT :limit",
        limit=limit,
        user_id=caller.user_id or "",
        **params,
    )
    return [AuditEntry.model_validate(row if row["seen"] else row | _BLANK) for row in rows]


async def in_order(session: Session) -> AsyncIterator[Row]:
    """Every entry as it is stored, since one that was tampered with may not be valid."""
    after = -(2**62)
    while rows := await session.run(
        "SELECT * FROM audit WHERE namespace = :namespace AND number > :after ORDER BY number LIMIT :limit",
        after=after,
        limit=_PAGE,
    ):
        for row in rows:
            yield row
        after = rows[-1]["number"]
