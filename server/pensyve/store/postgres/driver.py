"""Connections to Postgres, and its failures as Pensyve's errors, which never hold the password."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import psycopg
from psycopg import errors
from psycopg.abc import Buffer
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row
from psycopg.types.numeric import NumericBinaryLoader

from pensyve.errors import InvalidInput, PensyveError, StoreBusy, StoreCorrupt, StoreReadOnly, Unavailable
from pensyve.store.postgres.connection import PostgresConnection
from pensyve.store.postgres.windows import WindowsConnection

MIGRATE = "run `pensyve migrate --grant ROLE` with the owner's PENSYVE_DATABASE_URL"

_CONNECTION = WindowsConnection if sys.platform == "win32" else PostgresConnection
# The URL may override these. Without them a server that vanishes would hold its callers for hours.
_DEFAULTS: dict[str, Any] = {
    "fallback_application_name": "pensyve",
    "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", 5),
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}


class _PlainNumbers(NumericBinaryLoader):
    """Sums and averages as SQLite gives them, rather than as Decimal."""

    def load(self, data: Buffer) -> Any:
        number = super().load(data)
        return int(number) if number.as_tuple().exponent == 0 else float(number)


class Database:
    """What a URL names. `setting` is where the URL came from, for messages."""

    def __init__(self, url: str, setting: str) -> None:
        self._url = url
        self._setting = setting

    async def connect(self) -> PostgresConnection:
        """psycopg is to start no transaction and prepare no statement: PgBouncer would hand those to others."""
        connection = await _CONNECTION.connect(
            autocommit=True,
            prepare_threshold=None,
            row_factory=dict_row,
            cursor_factory=psycopg.AsyncRawCursor,
            **self._options,
        )
        connection.adapters.register_loader("numeric", _PlainNumbers)
        return connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            # Not chained: the original's detail may quote a row, and would reach logs with the traceback.
            raise self._explain(error) from None

    @cached_property
    def _options(self) -> dict[str, Any]:
        try:
            options = conninfo_to_dict(self._url)
        except (psycopg.Error, UnicodeError):
            options = None
        # An unescaped @ or / in a password puts a part of it in these fields, which messages would then show.
        if (
            options is None
            or "@" in f"{options.get('host')}{options.get('dbname')}"
            or not re.fullmatch(r"[\d,]*", str(options.get("port", "")))
        ):
            raise Unavailable(
                f"{self._setting} is malformed; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
                " and percent-encode any @, /, % or space in the password"
            )
        return {**_DEFAULTS, **options, "client_encoding": "UTF8"}

    def _explain(self, error: psycopg.Error) -> PensyveError:
        cause = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
        if password := self._options.get("password"):
            cause = re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", "***", cause)
        cause = " ".join(cause.split())
        match error:
            case errors.LockNotAvailable() | errors.DeadlockDetected() | errors.SerializationFailure():
                return StoreBusy(f"Postgres is busy with another writer ({cause}); try again")
            case errors.InvalidSqlStatementName():
                return StoreBusy("another of the pooler's clients has dropped Pensyve's prepared statements; try again")
            case errors.ReadOnlySqlTransaction():
                return StoreReadOnly("this Postgres server only reads; point PENSYVE_DATABASE_URL at the primary")
            case errors.DiskFull():
                return StoreReadOnly("the Postgres server's disk is full; free some space. What was stored is safe")
            case errors.DataCorrupted() | errors.IndexCorrupted():
                return StoreCorrupt(f"the Postgres database is corrupt ({cause}); REINDEX it, or restore a backup")
            case errors.InsufficientPrivilege() | errors.UndefinedTable():
                return Unavailable(f"this Postgres role cannot use Pensyve's tables ({cause}); {MIGRATE}")
            case psycopg.DataError() | errors.ProgramLimitExceeded():
                return InvalidInput(f"Postgres cannot take one of the values ({cause}); change it")
            case psycopg.OperationalError() | psycopg.InterfaceError():
                return Unavailable(f"cannot use Postgres ({cause}); check the server and {self._setting}")
        return Unavailable(f"Postgres refused the operation ({cause}); run `pensyve doctor`")
