"""Each key's requests a minute. They are counted in the store, several at a time, so that most cost no write."""

from __future__ import annotations

import asyncio
import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from pensyve.errors import Unavailable
from pensyve.store import rate_windows
from pensyve.store.protocol import Store

_PATIENCE = 1.0
_SHARE = 32
"""A gateway takes this part of what a key has left. Should the key not come back to it, that much goes unused."""


@dataclass
class _Allowance:
    window: rate_windows.Window | None = None
    """As the store last gave it."""
    left: int = 0
    """Requests that the store has counted, and that have yet to come."""
    taking: asyncio.Task[bool] | None = None


class RateLimit:
    def __init__(self, store: Store, limit: int) -> None:
        self._store = store
        self._limit = limit
        self._allowances: defaultdict[str, _Allowance] = defaultdict(_Allowance)

    async def count(self, key_id: str, now: datetime) -> int:
        """The seconds to wait if this request is one too many, and otherwise 0.

        A store that is read-only or locked can still serve reads, so they go uncounted.
        """
        held = self._allowances[key_id]
        while wanted := self._wanted(held, now):
            if held.taking is None or held.taking.done():
                held.taking = asyncio.create_task(self._take(held, key_id, now, wanted))
            # A slow count goes on by itself. Cancelling it would cost a connection, just when the store is busiest.
            done, _ = await asyncio.wait([held.taking], timeout=_PATIENCE)
            if not (done and done.pop().result()):
                return 0
        if held.window and not held.left:
            return math.ceil(min(held.window.ends_at - now, rate_windows.LENGTH).total_seconds())
        held.left -= 1
        return 0

    def _wanted(self, held: _Allowance, now: datetime) -> int:
        """How many requests the store must count before this one is decided."""
        if held.window is None or held.window.is_over(now):
            return 1
        room = self._limit - held.window.requests
        return max(room // _SHARE, 1) if room > 0 and not held.left else 0

    async def _take(self, held: _Allowance, key_id: str, now: datetime, requests: int) -> bool:
        try:
            held.window = await rate_windows.count(self._store, key_id, now, requests)
        except Unavailable:
            return False
        held.left = max(requests - max(held.window.requests - self._limit, 0), 0)
        return True
