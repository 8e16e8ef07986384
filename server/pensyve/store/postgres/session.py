"""Portable statements on a Postgres connection."""

from __future__ import annotations

import re
import weakref
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from pensyve.store.postgres.connection import Command
from pensyve.store.postgres.index import KeyCache, PostgresIndex
from pensyve.store.postgres.pool import Transaction
from pensyve.store.postgres.schema import SCOPE
from pensyve.store.protocol import Row

_PARAMETER = re.compile(r"'[^']*'|--[^\n]*|(?P<among>\b(?:NOT\s+)?IN\s+)?(?<!:):(?P<name>\w+)")
_GIVES_NO_ROWS = re.compile(r"\s*(?:INSERT|UPDATE|DELETE)\b(?!.*\bRETURNING\b)", re.DOTALL)
_CONFINE = (
    f"SELECT set_config('{SCOPE}', $1, true), set_config('TimeZone', 'UTC', true), set_config('jit', 'off', true)"
)


class PostgresSession:
    def __init__(self, transaction: Transaction, namespace: str, keys: KeyCache) -> None:
        self.namespace = namespace
        self._transaction = transaction
        # With no cycle, what a search holds is freed when it ends, and not at some later collection.
        self.index = PostgresIndex(weakref.proxy(self), keys, reads_only=not transaction.writes)

    async def run(self, sql: str, /, **params: Any) -> list[Row]:
        statement, names = translated(sql)
        if _GIVES_NO_ROWS.match(sql):
            await self._transaction.change(statement, self._bound(names, params))
            return []
        return await self._transaction.rows(statement, self._bound(names, params))

    async def tuples(self, sql: str, /, **params: Any) -> Sequence[Sequence[Any]]:
        statement, names = translated(sql)
        return await self._transaction.tuples(statement, self._bound(names, params))

    async def run_many(self, sql: str, rows: Sequence[Mapping[str, Any]], /) -> None:
        statement, names = translated(sql)
        for row in rows:
            await self._transaction.change(statement, self._bound(names, row))

    def _bound(self, names: Sequence[str], params: Mapping[str, Any]) -> list[Any]:
        values = (params.get(name, self.namespace) if name == "namespace" else params[name] for name in names)
        return [_array(value) if isinstance(value, list | tuple) else value for value in values]


def confined_to(namespace: str) -> Command:
    """For an opening. The settings end with the transaction."""
    return _CONFINE, [namespace]


def _array(items: Sequence[Any]) -> Any:
    # Ranking sends hundreds of seqs and terms, and psycopg would convert them one by one.
    kinds = set(map(type, items))
    if kinds <= {int}:
        return f"{{{str(list(items))[1:-1]}}}"
    if kinds == {str} and '"' not in (joined := "".join(items)) and "\\" not in joined:
        return '{"' + '","'.join(items) + '"}'
    return list(items)


@lru_cache(maxsize=512)
def translated(sql: str) -> tuple[str, tuple[str, ...]]:
    """The statement with numbered parameters, and their names in that order."""
    numbers: dict[str, int] = {}

    def numbered(match: re.Match[str]) -> str:
        if not match["name"]:
            return match[0]
        parameter = f"${numbers.setdefault(match['name'], len(numbers) + 1)}"
        if match["name"] == "namespace":
            # The planner takes a tenant that its statistics have not met to have one row, and would scan all of its
            # rows for each lookup. It cannot see into a subquery, so it plans for a tenant of average size.
            return f"(SELECT {parameter}::text)"
        if not match["among"]:
            return parameter
        return f"<> ALL({parameter})" if match["among"].startswith("NOT") else f"= ANY({parameter})"

    return _PARAMETER.sub(numbered, sql), tuple(numbers)
