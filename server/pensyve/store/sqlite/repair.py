"""Finding damage in the file, and replacing a damaged search index without reading it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from pensyve.errors import InvalidInput, StoreCorrupt
from pensyve.files import printable
from pensyve.store.migrations import Migration
from pensyve.store.sqlite.driver import connect, connect_without_log, sqlite, with_log
from pensyve.store.sqlite.schema import APPLICATION_ID

_INDEX_TABLES = "tbl_name GLOB 'search_*'"
_INDEX_AGREES = {
    "the word index has lost entries": "SELECT (SELECT count(*) FROM memories)"
    " - (SELECT count(*) FROM search_words_docsize)",
    "the vector index has lost entries": "SELECT count(*) FROM memories"
    " WHERE embedded AND seq NOT IN (SELECT seq FROM search_keys)",
}


def row_damage(file: Path, *, wait: float) -> list[str]:
    """Damage to what cannot be rebuilt."""
    with closing(connect(file, wait=wait)) as connection:
        return _damage(connection, f"NOT {_INDEX_TABLES}")


@contextmanager
def sound_backup(file: Path, migrations: list[Migration], *, wait: float) -> Iterator[sqlite.Connection]:
    """Open a backup without changing it, once it is known that this release can use all its rows."""
    name = printable(file)
    if not file.is_file():
        raise InvalidInput(f"there is no file {name}; name one that `pensyve backup` wrote")
    with ExitStack() as stack:
        try:
            opened = connect(file, wait=wait) if with_log(file)[1].exists() else connect_without_log(file)
            connection = stack.enter_context(closing(opened))
            owner, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
            damage = _damage(connection, f"NOT {_INDEX_TABLES}") if owner == APPLICATION_ID else ["not Pensyve's"]
        except (sqlite.DatabaseError, StoreCorrupt) as error:
            damage = [str(error)]
        if damage:
            raise InvalidInput(
                f"{name} is not a sound backup ({damage[0]}), so nothing was changed;"
                " name one that `pensyve backup` wrote, or give an export to `pensyve import`"
            )
        if version > len(migrations):
            raise InvalidInput(f"{name} is from a newer Pensyve, so nothing was changed; upgrade this one first")
        yield connection


def index_damage(file: Path, migrations: list[Migration], *, wait: float) -> list[str]:
    with closing(connect(file, wait=wait)) as connection:
        present = {row[0] for row in connection.execute(f"SELECT name FROM sqlite_master WHERE {_INDEX_TABLES}")}
        if missing := _index_schema(migrations).keys() - present:
            return [f"the index lacks {', '.join(sorted(missing))}"]
        connection.execute("BEGIN")
        return _damage(connection, _INDEX_TABLES) or [
            fault for fault, query in _INDEX_AGREES.items() if connection.execute(query).fetchone()[0]
        ]


def replace_index(file: Path, migrations: list[Migration], *, wait: float) -> None:
    """Give the file empty index tables. DROP would walk the damaged pages, so they are unlisted and vacuumed away."""
    with closing(connect(file, wait=wait)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        cookie = connection.execute("PRAGMA schema_version").fetchone()[0]
        connection.execute("PRAGMA writable_schema = ON")
        connection.execute(f"DELETE FROM sqlite_master WHERE {_INDEX_TABLES}")
        connection.execute(f"PRAGMA schema_version = {cookie + 1}")
        connection.execute("COMMIT")
    with closing(connect(file, wait=wait)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        for name, statement in _index_schema(migrations).items():
            # FTS5 makes its own shadow tables.
            if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchone():
                connection.execute(statement)
        connection.execute("UPDATE memories SET embedded = FALSE")
        connection.execute("COMMIT")
        connection.execute("VACUUM")


def _index_schema(migrations: list[Migration]) -> dict[str, str]:
    """The statements that make the index as the migrations leave it."""
    with closing(sqlite.connect(":memory:")) as fresh:
        for migration in migrations:
            fresh.executescript(migration.sql)
        return dict(fresh.execute(f"SELECT name, sql FROM sqlite_master WHERE {_INDEX_TABLES} AND sql NOT NULL"))


def _damage(connection: sqlite.Connection, tables: str) -> list[str]:
    findings = []
    for (name,) in connection.execute(f"SELECT name FROM sqlite_master WHERE type = 'table' AND {tables}").fetchall():
        try:
            rows = connection.execute("SELECT * FROM pragma_integrity_check(?)", (name,)).fetchall()
            findings += [f"{name}: {' '.join(row[0].split())[:120]}" for row in rows[:1] if row[0] != "ok"]
        except sqlite.DatabaseError as error:
            findings.append(f"{name}: {error}")
    return findings
