"""What the processes on one store tell each other about its files, in a small database whose lock they take in turn."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pensyve.store.sqlite.driver import sqlite

_TABLES = (
    "CREATE TABLE IF NOT EXISTS in_use (store TEXT, log TEXT, identity TEXT, commits INTEGER)",
    "CREATE TABLE IF NOT EXISTS retired (store TEXT, log TEXT, identity TEXT)",
)


class FileState(NamedTuple):
    """The inodes of the store and its log, and the revision that the store has without its log."""

    store: int
    log: int
    identity: str
    commits: int


class LockFile:
    def __init__(self, connection: sqlite.Connection, *, is_new: bool) -> None:
        self._connection = connection
        self.is_new = is_new
        """Someone may have deleted the last one, so it cannot say that no process has the store open."""

    def in_use(self) -> FileState | None:
        """The file to which the log belongs. None after the last process has closed it."""
        row = self._connection.execute("SELECT * FROM in_use").fetchone()
        return FileState(int(row[0]), int(row[1]), row[2], row[3]) if row else None

    def set_in_use(self, seen: FileState | None) -> None:
        self._connection.execute("DELETE FROM in_use")
        if seen:
            self._connection.execute("INSERT INTO in_use VALUES (?, ?, ?, ?)", (*_names(seen), seen.commits))

    def is_retired(self, seen: FileState) -> bool:
        query = "SELECT 1 FROM retired WHERE store = ? AND log = ? AND identity = ?"
        return bool(self._connection.execute(query, _names(seen)).fetchone())

    def retire(self, seen: FileState) -> None:
        """That file is no longer the store, and whoever still has it open has nothing to save."""
        self._connection.execute("INSERT INTO retired VALUES (?, ?, ?)", _names(seen))


def _names(seen: FileState) -> tuple[str, str, str]:
    """An inode may be too large for an INTEGER."""
    return str(seen.store), str(seen.log), seen.identity


@contextmanager
def locked(home: Path, *, wait: float) -> Iterator[LockFile]:
    file = home / "store.lock"
    is_new = not file.exists()
    with closing(_begin(file, wait)) as connection:
        try:
            yield LockFile(connection, is_new=is_new)
        finally:
            # Also after an error, since files may have moved by then. The lock serves even where nothing can be saved.
            with suppress(sqlite.OperationalError):
                connection.execute("COMMIT")


def _begin(file: Path, wait: float) -> sqlite.Connection:
    if not file.exists():
        file.touch(0o600)
    connection = sqlite.connect(file, timeout=wait, isolation_level=None)
    try:
        # With no journal on the disk, a change takes no room.
        for statement in ("PRAGMA journal_mode = MEMORY", "PRAGMA synchronous = OFF", "BEGIN EXCLUSIVE", *_TABLES):
            connection.execute(statement)
        connection.execute("SELECT * FROM in_use, retired").fetchall()
    except sqlite.DatabaseError as error:
        connection.close()
        if isinstance(error, sqlite.OperationalError):
            raise
        # A power cut has torn it, and no process from before that is left to care.
        os.truncate(file, 0)
        return _begin(file, wait)
    return connection
