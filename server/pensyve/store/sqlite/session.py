"""Portable statements on a SQLite connection."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any

from pensyve.store.protocol import Row
from pensyve.store.sqlite.connection import Connection
from pensyve.store.sqlite.index import SqliteIndex


class SqliteSession:
    def __init__(self, connection: Connection, namespace: str, cache: dict[str, Any]) -> None:
        self.namespace = namespace
        self._connection = connection
        self._cache = cache

    @cached_property
    def index(self) -> SqliteIndex:
        return SqliteIndex(self, self._cache)

    async def run(self, sql: str, /, **params: Any) -> list[Row]:
        rows = await self._connection.rows(_statement(sql), self._bound(params))
        names = rows[0].keys() if rows else []
        return [dict(zip(names, row, strict=True)) for row in rows]

    async def run_many(self, sql: str, rows: Sequence[Mapping[str, Any]], /) -> None:
        if rows:
            cursor = await self._connection.executemany(_statement(sql), [self._bound(row) for row in rows])
            await cursor.close()

    def _bound(self, params: Mapping[str, Any]) -> dict[str, Any]:
        return {"namespace": self.namespace} | {name: stored(value) for name, value in params.items()}


@lru_cache(maxsize=512)
def _statement(sql: str) -> str:
    return re.sub(r"\bIN :(\w+)", r"IN (SELECT value FROM json_each(:\1))", sql)


def stored(value: object) -> object:
    if isinstance(value, datetime):
        # One width and one zone, so that text order is time order.
        return value.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    return json.dumps(value) if isinstance(value, list | tuple) else value
