"""A connection that sends several statements at once, and keeps them prepared, also behind PgBouncer.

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
from psycopg.pq import ConnStatus, ExecStatus, Format
from psycopg.pq.abc import PGconn, PGresult

from pensyve.store.protocol import Row

Command = tuple[str, Sequence[Any]]
"""A statement and its values."""

# A process id could be used again, and would outlast a pooler's DISCARD ALL.
_NAME_PROCESS = (
    "SELECT set_config('pensyve.process', coalesce(nullif(current_setting('pensyve.process', true), ''),"
    " gen_random_uuid()::text), false), pg_backend_pid()"
)

_PREPARE_AFTER = 2
_MOST_STATEMENTS = 256
_MOST_PROCESSES = 256
# A migration adds to what a star selects, and Postgres then refuses the prepared statement.
_STAR = re.compile(r"(?:SELECT |RETURNING |\.)\*")


@dataclass
class _Statement:
    text: bytes
    types: Sequence[int] | None
    name: bytes | None
    """None if it cannot be prepared."""
    uses: int = 0


class PostgresConnection(psycopg.AsyncConnection[Row]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.owes_answer = False
        self._by_process: dict[str, set[bytes]] = {}
        self._here: set[bytes] | None = None
        """What is prepared in the server process that has this transaction, once that is known."""
        self._direct = False
        """Whether it always has the same process. A pooler makes up the id that it gives a new connection."""

    async def begin(self, opening: Sequence[Command], commands: Sequence[Command]) -> PGresult:
        """Send a transaction's opening and its first statements. Gives the last one's result."""
        await self.settle()
        if self._direct:
            return await self.send([*opening, *commands])
        self._here = None
        results = await self._exchange([*opening, (_NAME_PROCESS, ()), *commands])
        [(name, pid)] = self.tuples(results[len(opening)])
        if len(self._by_process) > _MOST_PROCESSES:
            self._by_process.clear()
        self._here = self._by_process.setdefault(name, set())
        self._direct = pid == self.pgconn.backend_pid
        return results[-1]

    async def send(self, commands: Sequence[Command]) -> PGresult:
        """In one round trip, within a transaction. Gives the last one's result."""
        return (await self._exchange(commands))[-1]

    def end_read(self) -> None:
        """Send COMMIT and go on, since a transaction that has only read needs no answer."""
        self.pgconn.send_query(b"COMMIT")
        self.owes_answer = True

    async def settle(self) -> None:
        """Take the answer to `end_read`, which has mostly arrived by now."""
        if self.owes_answer:
            self.owes_answer = False
            self.pgconn.consume_input()
            _raise_first(await self.wait(generators.execute(self.pgconn)))

    def rows(self, result: PGresult) -> list[Row]:
        if not result.ntuples:
            return []
        names = [(result.fname(column) or b"").decode() for column in range(result.nfields)]
        self._transformer.set_pgresult(result)
        return self._transformer.load_rows(0, result.ntuples, lambda values: dict(zip(names, values, strict=True)))

    def tuples(self, result: PGresult) -> list[tuple[Any, ...]]:
        self._transformer.set_pgresult(result)
        return self._transformer.load_rows(0, result.ntuples, tuple)

    @cached_property
    def _transformer(self) -> abc.Transformer:
        return Transformer(self)

    async def _exchange(self, commands: Sequence[Command]) -> list[PGresult]:
        """A cursor would prepare statements for the connection, and not for the process."""
        bound = [self._bound(*command) for command in commands]
        pgconn, prepared = self.pgconn, set[bytes]()
        async with self.lock:
            pgconn.enter_pipeline_mode()
            for statement, values, formats in bound:
                if name := self._prepared_as(statement, prepared):
                    pgconn.send_query_prepared(name, values, formats, Format.BINARY)
                else:
                    pgconn.send_query_params(statement.text, values, statement.types, formats, Format.BINARY)
            pgconn.pipeline_sync()
            results = await self.wait(_until_sync(pgconn))
        try:
            _raise_first(results)
        except errors.InvalidSqlStatementName:
            # Another of the pooler's clients has sent DEALLOCATE.
            self._by_process, self._direct = {}, False
            raise
        if self._here is not None:
            self._here |= prepared
        return results

    def _bound(self, sql: str, values: Sequence[Any]) -> tuple[_Statement, Sequence[Any], Sequence[int] | None]:
        transformer = self._transformer
        dumped = transformer.dump_sequence(values, [PyFormat.AUTO] * len(values))
        return _statement(sql, transformer.types), dumped, transformer.formats

    def _prepared_as(self, statement: _Statement, prepared: set[bytes]) -> bytes | None:
        """Its name in this server process, or None if it is to be sent as text. A new name is added to `prepared`."""
        name, here = statement.name, self._here
        if name is None or here is None:
            return None
        if name not in here and name not in prepared:
            statement.uses += 1
            if statement.uses <= _PREPARE_AFTER or len(here) >= _MOST_STATEMENTS:
                return None
            # Another client may have prepared it here. Closing one that is absent is no error, unlike preparing twice.
            self.pgconn.send_close_prepared(name)
            self.pgconn.send_prepare(name, statement.text, statement.types)
            prepared.add(name)
        return name


def _until_sync(pgconn: PGconn) -> abc.PQGen[list[PGresult]]:
    yield from generators.send(pgconn)
    results: list[PGresult] = []
    while True:
        result = yield from generators.fetch(pgconn)
        if result is None:
            if pgconn.status == ConnStatus.BAD:
                raise psycopg.OperationalError(pgconn.get_error_message())
        elif result.status == ExecStatus.PIPELINE_SYNC:
            pgconn.exit_pipeline_mode()
            return results
        else:
            results.append(result)


def _raise_first(results: list[PGresult]) -> None:
    for result in results:
        if result.status == ExecStatus.FATAL_ERROR:
            raise errors.error_from_result(result)


@lru_cache(maxsize=1024)
def _statement(sql: str, types: tuple[int, ...] | None) -> _Statement:
    if _STAR.search(sql) or not psycopg.capabilities.has_send_close_prepared():
        return _Statement(sql.encode(), types, None)
    name = f"pensyve_{hashlib.sha256(f'{types} {sql}'.encode()).hexdigest()[:32]}"
    return _Statement(sql.encode(), types, name.encode())
