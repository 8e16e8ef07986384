"""Each key's requests a minute. They are counted in the store, several at a time, so that most cost no write."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

import anyio

from pensyve.store import rate_windows
from pensyve.store.protocol import Store

_SHARE = 32
"""A gateway takes this part of what a key has left. Should the key not come back to it, that much goes unused."""


@dataclass
class _Allowance:
    window: rate_windows.Window | None = None
    """As the store last gave it."""
    left: int = 0
    """Requests that the store has counted, and that have yet to come."""
    lock: anyio.Lock = field(default_factory=lambda: anyio.Lock(fast_acquire=True))


class RateLimit:
    def __init__(self, store: Store, limit: int) -> None:
        self._store = store
        self._limit = limit
        self._allowances: defaultdict[str, _Allowance] = defaultdict(_Allowance)

    async def count(self, key_id: str, now: datetime) -> int:
        """The seconds to wait if this request is one too many, and otherwise 0."""
        held = self._allowances[key_id]
        async with held.lock:
            if held.window is None or held.window.is_over(now):
                held.window, held.left = await self._take(key_id, now, 1)
            elif not held.left and (room := self._limit - held.window.requests) > 0:
                held.window, held.left = await self._take(key_id, now, max(room // _SHARE, 1))
            if not held.left:
                return math.ceil(min(held.window.ends_at - now, rate_windows.LENGTH).total_seconds())
            held.left -= 1
            return 0

    async def _take(self, key_id: str, now: datetime, requests: int) -> tuple[rate_windows.Window, int]:
        """The window, and how many of these requests fit in it."""
        window = await rate_windows.count(self._store, key_id, now, requests)
        return window, max(requests - max(window.requests - self._limit, 0), 0)
