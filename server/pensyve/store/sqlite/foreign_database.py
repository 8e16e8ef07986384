"""Reading another program's SQLite file, and changing nothing in it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pensyve.errors import InvalidInput
from pensyve.store.sqlite.driver import sqlite

_VECTORS = ("embedding", "vector")


class ForeignDatabase:
    def __init__(self, connection: sqlite.Connection) -> None:
        self._connection = connection
        # A view or a virtual table could run whatever the file's author likes.
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0").fetchall()
        self.columns: dict[str, list[str]] = {
            name: [column for (column,) in connection.execute("SELECT name FROM pragma_table_info(?)", (name,))]
            for (name,) in tables
        }

    def has(self, table: str, *columns: str) -> bool:
        return table in self.columns and set(columns) <= set(self.columns[table])

    def rows(self, table: str) -> Iterator[dict[str, Any]]:
        """Without their vectors. A table that an older version of the program lacks has no rows."""
        if names := [name for name in self.columns.get(table, []) if name not in _VECTORS]:
            for row in self._connection.execute(f"SELECT {', '.join(map(_quoted, names))} FROM {_quoted(table)}"):
                yield dict(zip(names, row, strict=True))

    def count(self, table: str) -> int:
        if table not in self.columns:
            return 0
        return int(self._connection.execute(f"SELECT count(*) FROM {_quoted(table)}").fetchone()[0])


@contextmanager
def read_only(file: Path) -> Iterator[ForeignDatabase]:
    """One state of the database, also while its program is writing."""
    file = file.resolve()
    # Even a reader leaves a log and an index beside the file. With no log or journal there, nobody is writing.
    is_in_use = any(file.with_name(file.name + suffix).exists() for suffix in ("-wal", "-journal"))
    uri = f"{file.as_uri()}?{'mode=ro' if is_in_use else 'immutable=1'}"
    try:
        with closing(sqlite.connect(uri, uri=True, isolation_level=None)) as connection:
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            connection.execute("BEGIN")
            yield ForeignDatabase(connection)
    except sqlite.Error as error:
        raise InvalidInput(
            f"the database cannot be read ({error}); nothing in it was imported. Close its program, or copy it again"
        ) from None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
