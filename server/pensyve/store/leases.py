"""The leases table, by which one of many processes takes a job. A lease runs out, so a dead holder blocks nobody."""

from __future__ import annotations

from datetime import datetime, timedelta

from pensyve.store.protocol import Session

_LONGEST = timedelta(days=2)
"""No lease is held this long, so one that ends later was taken under a wrong clock."""


async def take(session: Session, name: str, now: datetime, until: datetime) -> bool:
    rows = await session.run(
        "INSERT INTO leases (namespace, name, held_until) VALUES (:namespace, :name, :until)"
        " ON CONFLICT (namespace, name) DO UPDATE SET held_until = excluded.held_until"
        " WHERE leases.held_until <= :now OR leases.held_until > :too_late RETURNING name",
        name=name,
        now=now,
        until=until,
        too_late=now + _LONGEST,
    )
    return bool(rows)


async def hold(session: Session, name: str, until: datetime) -> None:
    """Move the end of a lease that this process took."""
    await session.run(
        "UPDATE leases SET held_until = :until WHERE namespace = :namespace AND name = :name", name=name, until=until
    )
