"""An aiosqlite connection that can skip its thread for a quick read."""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import aiosqlite
import anyio.lowlevel

from pensyve.store.sqlite.driver import connect, sqlite

_QUICK_SECONDS = 0.01
_STEPS_BETWEEN_LOOKS = 2000


class Connection(aiosqlite.Connection):
    """Serves one statement at a time."""

    def __init__(self, file: Path, *, wait: float, reads_only: bool) -> None:
        super().__init__(partial(connect, file, wait=wait), 64)
        self._reads_only = reads_only
        # A program that forgets to close must still be able to exit.
        self._thread.daemon = True

    async def rows(self, sql: str, params: Mapping[str, Any] | None = None) -> list[sqlite.Row]:
        """A read is first tried in place: a recall makes twenty, and waking a thread takes longer than most of them."""
        if self._reads_only:
            await anyio.lowlevel.checkpoint()
            if (rows := self._quickly(sql, params or {})) is not None:
                return rows
        return list(await self.execute_fetchall(sql, params))

    def _quickly(self, sql: str, params: Mapping[str, Any]) -> list[sqlite.Row] | None:
        """None if it would hold up the event loop. Interrupting a read leaves its transaction as it was."""
        deadline = time.monotonic() + _QUICK_SECONDS
        self._conn.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_LOOKS)
        try:
            return self._conn.execute(sql, params).fetchall()
        except sqlite.DatabaseError:
            if time.monotonic() > deadline:
                return None
            raise
        finally:
            self._conn.set_progress_handler(None, 0)
