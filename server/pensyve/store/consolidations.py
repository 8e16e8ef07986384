"""The consolidations table: where and when the last run ended."""

from __future__ import annotations

from pensyve.models.base import Model
from pensyve.models.fields import Time
from pensyve.store.protocol import Session


class Mark(Model):
    last_seq: int
    at: Time


async def last(session: Session) -> Mark | None:
    rows = await session.run("SELECT last_seq, at FROM consolidations WHERE namespace = :namespace")
    return Mark.model_validate(rows[0]) if rows else None


async def save(session: Session, mark: Mark) -> None:
    await session.run(
        "INSERT INTO consolidations (namespace, last_seq, at) VALUES (:namespace, :last_seq, :at)"
        " ON CONFLICT (namespace) DO UPDATE SET last_seq = excluded.last_seq, at = excluded.at",
        **dict(mark),
    )
