"""A connection that keeps its statements prepared, also behind PgBouncer.

Planning a recall's statements costs more than running them. A prepared statement lives in one server process, and
PgBouncer may give each transaction another. So each transaction begins by asking which process it has, and a statement
is prepared once in each. Its name is a hash of its text, so clients that share a process cannot mistake each other's.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import psycopg
from psycopg import abc, errors, generators
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus, Format
from psycopg.pq.abc import PGresult

from pensyve.store.protocol import Row

NAME_PROCESS = (
    "set_config('pensyve.process', coalesce(nullif(current_setting('pensyve.process', true), ''),"
    " gen_random_uuid()::text), false) AS process"
)
"""A column for an opening. A process id could be used again, and would outlast a pooler's DISCARD ALL."""

_PREPARE_AFTER = 2
_MOST_STATEMENTS = 256
_MOST_PROCESSES = 256
# A migration adds to what a star selects, and Postgres then refuses the prepared statement.
_STAR = re.compile(r"(?:SELECT |RETURNING |\.)\*")


@dataclass
class _Statement:
    text: bytes
    name: bytes | None
    """None if it cannot be prepared."""
    uses: int = 0


class PostgresConnection(psycopg.AsyncConnection[Row]):
    owes_answer = False
    _here: set[bytes] | None = None
    """What is prepared in the server process that has this transaction, if the opening named it."""

    async def begin(self, opening: str) -> Row:
        """Send BEGIN and other statements as one. Gives the columns of all those that select a row."""
        await self.settle()
        self.pgconn.send_query(opening.encode())
        state = {
            name: value for result in await self._results() for row in self._rows(result) for name, value in row.items()
        }
        if len(self._by_process) > _MOST_PROCESSES:
            self._by_process.clear()
        self._here = self._by_process.setdefault(state["process"], set()) if "process" in state else None
        return state

    def end_read(self) -> None:
        """Send COMMIT and go on, since a transaction that has only read needs no answer."""
        self.pgconn.send_query(b"COMMIT")
        self.owes_answer = True

    async def settle(self) -> None:
        """Take the answer to `end_read`, which has mostly arrived by now."""
        if self.owes_answer:
            self.owes_answer = False
            self.pgconn.consume_input()
            await self._results()

    async def run(self, sql: str, values: Sequence[Any]) -> list[Row]:
        return self._rows(await self._result(sql, values))

    async def tuples(self, sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        result = await self._result(sql, values)
        self._transformer.set_pgresult(result)
        return self._transformer.load_rows(0, result.ntuples, tuple)

    async def _result(self, sql: str, values: Sequence[Any]) -> PGresult:
        """Within a transaction. A cursor would prepare statements for the connection, and not for the process."""
        transformer = self._transformer
        dumped = transformer.dump_sequence(values, [PyFormat.AUTO] * len(values))
        types, formats = transformer.types, transformer.formats
        statement = _statement(sql, types)
        async with self.lock:
            if name := await self._prepared_as(statement, types):
                self.pgconn.send_query_prepared(name, dumped, formats, Format.BINARY)
            else:
                self.pgconn.send_query_params(statement.text, dumped, types, formats, Format.BINARY)
            try:
                [result] = await self._results()
            except errors.InvalidSqlStatementName:
                # Another of the pooler's clients has sent DEALLOCATE.
                self._by_process.clear()
                raise
        return result

    @cached_property
    def _by_process(self) -> dict[str, set[bytes]]:
        return {}

    @cached_property
    def _transformer(self) -> abc.Transformer:
        return Transformer(self)

    async def _prepared_as(self, statement: _Statement, types: Sequence[int] | None) -> bytes | None:
        """Its name in this server process, or None if it is to be sent as text."""
        name, here = statement.name, self._here
        if name is None or here is None:
            return None
        if name not in here:
            statement.uses += 1
            if statement.uses <= _PREPARE_AFTER or len(here) >= _MOST_STATEMENTS:
                return None
            # Another client may have prepared it here. Closing one that is absent is no error, unlike preparing twice.
            self.pgconn.send_close_prepared(name)
            await self._results()
            self.pgconn.send_prepare(name, statement.text, types)
            await self._results()
            here.add(name)
        return name

    async def _results(self) -> list[PGresult]:
        results: list[PGresult] = await self.wait(generators.execute(self.pgconn))
        for result in results:
            if result.status == ExecStatus.FATAL_ERROR:
                raise errors.error_from_result(result)
        return results

    def _rows(self, result: PGresult) -> list[Row]:
        if not result.ntuples:
            return []
        names = [(result.fname(column) or b"").decode() for column in range(result.nfields)]
        self._transformer.set_pgresult(result)
        return self._transformer.load_rows(0, result.ntuples, lambda values: dict(zip(names, values, strict=True)))


@lru_cache(maxsize=1024)
def _statement(sql: str, types: tuple[int, ...] | None) -> _Statement:
    if _STAR.search(sql) or not psycopg.capabilities.has_send_close_prepared():
        return _Statement(sql.encode(), None)
    return _Statement(sql.encode(), f"pensyve_{hashlib.sha256(f'{types} {sql}'.encode()).hexdigest()[:32]}".encode())
