"""The replies table, which makes a write that is sent twice happen once."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from pensyve.store.protocol import Session


class SavedReply(NamedTuple):
    fingerprint: str
    reply: str


async def find(session: Session, key: str) -> SavedReply | None:
    rows = await session.run(
        "SELECT fingerprint, reply FROM replies WHERE namespace = :namespace AND idempotency_key = :key", key=key
    )
    return SavedReply(**rows[0]) if rows else None


async def save(session: Session, key: str, saved: SavedReply, at: datetime) -> None:
    await session.run(
        "INSERT INTO replies (namespace, idempotency_key, fingerprint, at, reply)"
        " VALUES (:namespace, :key, :fingerprint, :at, :reply)",
        key=key,
        at=at,
        **saved._asdict(),
    )


async def drop_before(session: Session, at: datetime) -> None:
    await session.run("DELETE FROM replies WHERE namespace = :namespace AND at < :at", at=at)
