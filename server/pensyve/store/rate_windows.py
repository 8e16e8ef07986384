"""How many requests each key has made in its current minute, shared by every gateway on the store."""

from __future__ import annotations

from datetime import datetime, timedelta

from pensyve.models.base import Model
from pensyve.models.fields import Time
from pensyve.store.protocol import Store

LENGTH = timedelta(minutes=1)
# One that ends too late was started under a wrong clock, and would lock its key out until then.
_OVER = "rate_windows.ends_at <= :now OR rate_windows.ends_at > :too_late"


class Window(Model):
    ends_at: Time
    requests: int

    def is_over(self, now: datetime) -> bool:
        return not now < self.ends_at <= now + 2 * LENGTH


async def count(store: Store, key_id: str, now: datetime, requests: int) -> Window:
    """Add these requests. A window starts with the first request after the last one ended."""
    # A namespace for each key, so that on Postgres counting waits neither for other keys nor for a tenant's writes.
    async with store.write(f" rate {key_id}") as session:
        [row] = await session.run(
            "INSERT INTO rate_windows (namespace, ends_at, requests) VALUES (:namespace, :ends_at, :requests)"
            " ON CONFLICT (namespace) DO UPDATE SET"
            f" requests = CASE WHEN {_OVER} THEN 0 ELSE rate_windows.requests END + excluded.requests,"
            f" ends_at = CASE WHEN {_OVER} THEN excluded.ends_at ELSE rate_windows.ends_at END"
            " RETURNING ends_at, requests",
            now=now,
            too_late=now + 2 * LENGTH,
            requests=requests,
            ends_at=now + LENGTH,
        )
    return Window(**row)
