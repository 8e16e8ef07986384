"""Portable statements on a SQLite connection."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path
from threading import Thread
from typing import Any

import aiosqlite
import anyio

from pensyve.store.protocol import Row
from pensyve.store.sqlite.driver import connect, sqlite
from pensyve.store.sqlite.index import SqliteIndex

_QUICK_SECONDS = 0.01
_TURN_SECONDS = 0.005
_STEPS_BETWEEN_LOOKS = 2000
_PLAIN = frozenset({str, int, bytes, type(None)})


class Connection:
    """Serves one statement at a time, on aiosqlite's thread unless it is a quick one."""

    def __init__(self, direct: sqlite.Connection, worker: aiosqlite.Connection, *, reads_only: bool) -> None:
        self._direct, self.worker, self.reads_only = direct, worker, reads_only
        self._yielded_at = 0.0

    @classmethod
    async def open(cls, file: Path, *, wait: float, reads_only: bool) -> Connection:
        direct = await anyio.to_thread.run_sync(partial(connect, file, wait=wait))
        # A program that forgets to close must still be able to exit. aiosqlite's thread is a daemon if its maker is.
        made: list[aiosqlite.Connection] = []
        maker = Thread(target=lambda: made.append(aiosqlite.Connection(lambda: direct, 64)), daemon=True)
        maker.start()
        maker.join()
        return cls(direct, await made[0], reads_only=reads_only)

    @property
    def changes(self) -> int:
        """How many rows this connection has ever changed."""
        return self._direct.total_changes

    def data_version(self) -> int | None:
        """It changes with each commit of another connection. None if it cannot be read just now."""
        try:
            return int(self._direct.execute("PRAGMA data_version").fetchone()[0])
        except sqlite.DatabaseError:
            return None

    async def rows(self, sql: str, params: Mapping[str, Any] | None = None) -> list[sqlite.Row]:
        """Waking a thread takes longer than most statements, so a read is first tried in place.

        So is the insert of one row, which waits for nothing: its transaction has the lock, and syncs at its end.
        """
        # One of these that was interrupted may still have taken effect, so it could not be tried again.
        if sql.startswith(("BEGIN", "COMMIT", "CREATE")) if self.reads_only else _inserts_one_row(sql):
            await self._give_way()
            return self._direct.execute(sql, params or {}).fetchall()
        # FTS5 may write while it searches, and interrupting a write would undo the transaction.
        if self.reads_only or (sql.startswith("SELECT") and " MATCH " not in sql):
            await self._give_way()
            if (rows := self._quickly(sql, params or {})) is not None:
                return rows
        return list(await self.worker.execute_fetchall(sql, params))

    async def _give_way(self) -> None:
        """Other calls and deadlines get their turn, though not at each statement: that takes longer than many do."""
        if time.monotonic() - self._yielded_at > _TURN_SECONDS:
            await anyio.lowlevel.checkpoint()
            self._yielded_at = time.monotonic()
        else:
            await anyio.lowlevel.checkpoint_if_cancelled()

    def _quickly(self, sql: str, params: Mapping[str, Any]) -> list[sqlite.Row] | None:
        """None if it would hold up the event loop. Interrupting a read leaves its transaction as it was."""
        deadline = time.monotonic() + _QUICK_SECONDS
        self._direct.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_LOOKS)
        try:
            return self._direct.execute(sql, params).fetchall()
        except sqlite.DatabaseError as error:
            if str(error) == "interrupted":
                return None
            raise
        finally:
            self._direct.set_progress_handler(None, 0)


class SqliteSession:
    def __init__(self, connection: Connection, namespace: str, cache: dict[str, Any]) -> None:
        self.namespace = namespace
        self._connection = connection
        self._cache = cache

    @cached_property
    def index(self) -> SqliteIndex:
        return SqliteIndex(self, self._cache, reads_only=self._connection.reads_only)

    async def run(self, sql: str, /, **params: Any) -> list[Row]:
        rows = await self._connection.rows(_statement(sql), self._bound(params))
        names = rows[0].keys() if rows else []
        return [dict(zip(names, row, strict=False)) for row in rows]

    async def tuples(self, sql: str, /, **params: Any) -> Sequence[Sequence[Any]]:
        return await self._connection.rows(_statement(sql), self._bound(params))

    async def run_many(self, sql: str, rows: Sequence[Mapping[str, Any]], /) -> None:
        if rows:
            cursor = await self._connection.worker.executemany(_statement(sql), [self._bound(row) for row in rows])
            await cursor.close()

    def _bound(self, params: Mapping[str, Any]) -> dict[str, Any]:
        bound = {name: value if type(value) in _PLAIN else stored(value) for name, value in params.items()}
        return {"namespace": self.namespace, **bound}


@lru_cache(maxsize=512)
def _statement(sql: str) -> str:
    return re.sub(r"\bIN :(\w+)", r"IN (SELECT value FROM json_each(:\1))", sql)


@lru_cache(maxsize=512)
def _inserts_one_row(sql: str) -> bool:
    return sql.startswith("INSERT") and "VALUES (:" in sql


def stored(value: object) -> object:
    if isinstance(value, datetime):
        # One width and one zone, so that text order is time order.
        return value.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    return json.dumps(value) if isinstance(value, list | tuple) else value
