"""Bringing the file's schema up to date."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from pensyve.errors import StoreCorrupt
from pensyve.files import printable
from pensyve.store.migrations import MIGRATIONS_TABLE, Migration
from pensyve.store.sqlite.backups import Backups
from pensyve.store.sqlite.driver import connect, sqlite
from pensyve.store.sqlite.session import stored

APPLICATION_ID = int.from_bytes(b"PNSY")


def prepare(file: Path, migrations: list[Migration], *, wait: float) -> None:
    """Apply what is missing, in one transaction and after a backup. Any number of processes may."""
    with closing(connect(file, wait=wait)) as connection:
        _refuse_foreign(connection, file)
        if _applied(connection).issuperset(migration.name for migration in migrations):
            return
        connection.execute("PRAGMA page_size = 8192")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("BEGIN IMMEDIATE")
        applied = _applied(connection)
        missing = [migration for migration in migrations if migration.name not in applied]
        if applied and missing:
            with closing(connect(file, wait=wait)) as source:
                Backups(file.parent).before_upgrade(source, missing[0].name)
        connection.execute(MIGRATIONS_TABLE)
        for migration in missing:
            for statement in _statements(migration.sql):
                connection.execute(statement)
            connection.execute("INSERT INTO migrations VALUES (?, ?)", (migration.name, stored(datetime.now(UTC))))
        _set_statistics(connection)
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        # Every release tells that a file is newer than itself by this count.
        connection.execute(f"PRAGMA user_version = {len(applied) + len(missing)}")
        connection.execute("COMMIT")
        # The guard reads the revision from the file itself.
        connection.execute("PRAGMA wal_checkpoint")


def _applied(connection: sqlite.Connection) -> set[str]:
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchone():
        return set()
    return {name for (name,) in connection.execute("SELECT name FROM migrations")}


def _set_statistics(connection: sqlite.Connection) -> None:
    """Tell the planner that a namespace is most of its table, and that the next column of an index is selective.

    Left to guess, it reads a whole namespace rather than look up a few rows. Fixed figures keep plans the same at
    every size, with no ANALYZE to run as the store grows.
    """
    connection.execute("ANALYZE sqlite_master")
    connection.execute("DELETE FROM sqlite_stat1")
    connection.execute(
        "INSERT INTO sqlite_stat1 SELECT t.name, i.name, iif(i.partial, '2000 2000 2 1', '100000 100000 10 1')"
        " FROM sqlite_master t, pragma_index_list(t.name) i, pragma_index_info(i.name) c"
        " WHERE t.type = 'table' AND c.seqno = 0 AND c.name = 'namespace'"
    )


def _refuse_foreign(connection: sqlite.Connection, file: Path) -> None:
    owner, tables = connection.execute(
        "SELECT application_id, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id"
    ).fetchone()
    if tables and owner != APPLICATION_ID:
        raise StoreCorrupt(f"{printable(file)} is another program's database; move it, or set PENSYVE_PATH elsewhere")


def _statements(script: str) -> Iterator[str]:
    # `executescript` would commit the open transaction.
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite.complete_statement(statement):
            yield statement
            statement = ""
