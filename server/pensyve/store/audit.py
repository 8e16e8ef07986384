"""The audit table: a hash chain of every change. Its head is kept apart, so that a cut tail shows."""

from __future__ import annotations

import hashlib
import json
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pensyve.models.trust import AuditEntry
from pensyve.store.protocol import Row, Session

_PAGE = 5000


class Change(NamedTuple):
    action: str
    actor: str
    subject: str | None
    digest: str | None


class Head(NamedTuple):
    number: int
    hash: str


def link(previous: str, number: int, at: datetime, change: Change) -> str:
    """An entry's hash. This is a stored format: changing it would make every old chain look edited."""
    fields = [previous, number, at.isoformat(timespec="microseconds"), *change]
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()


async def head(session: Session) -> Head:
    rows = await session.run("SELECT audit_count, audit_head FROM namespaces WHERE namespace = :namespace")
    return Head(rows[0]["audit_count"], rows[0]["audit_head"]) if rows else Head(0, "")


async def append(session: Session, at: datetime, changes: Sequence[Change]) -> None:
    number, previous = await head(session)
    entries = []
    for change in changes:
        number += 1
        previous = link(previous, number, at, change)
        entries.append({"number": number, "at": at, "hash": previous, **change._asdict()})
    await session.run_many(
        "INSERT INTO audit (namespace, number, at, action, actor, subject, digest, hash)"
        " VALUES (:namespace, :number, :at, :action, :actor, :subject, :digest, :hash)",
        entries,
    )
    await session.run(
        "UPDATE namespaces SET audit_count = :number, audit_head = :hash WHERE namespace = :namespace",
        number=number,
        hash=previous,
    )


async def newest(session: Session, limit: int, before: int | None) -> list[AuditEntry]:
    return await _select(session, "number < :before", "number DESC", limit, before=before or 2**62)


async def about(session: Session, ids: Sequence[str], limit: int) -> list[AuditEntry]:
    """The newest first."""
    return await _select(session, "subject IN :ids", "number DESC", limit, ids=ids)


async def _select(session: Session, condition: str, order: str, limit: int, **params: Any) -> list[AuditEntry]:
    rows = await session.run(
        f"SELECT * FROM audit WHERE namespace = :namespace AND ({condition}) ORDER BY {order} LIMIT :limit",
        limit=limit,
        **params,
    )
    return [AuditEntry.model_validate(row) for row in rows]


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
