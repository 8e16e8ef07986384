"""Connections to SQLite, and its failures as Pensyve's errors."""

from __future__ import annotations

import importlib.util
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pensyve.errors import StoreBusy, StoreCorrupt, StoreReadOnly, Unavailable
from pensyve.files import printable

if TYPE_CHECKING:
    import sqlite3 as sqlite
else:
    try:
        # Many Pythons, pyenv's among them, are built without extension loading or with an old SQLite.
        import pysqlite3 as sqlite
    except ImportError:
        import sqlite3 as sqlite

__all__ = ["LOADS_EXTENSIONS", "connect", "explained", "sqlite"]

LOADS_EXTENSIONS = hasattr(sqlite.Connection, "enable_load_extension")

_CACHE_KB = 8_000


def connect(file: Path, *, wait: float) -> sqlite.Connection:
    """A connection that starts no transaction by itself, and waits `wait` seconds for a lock."""
    # Reading a WAL database takes a shared-memory file. Where none can be made, nobody else is writing either.
    frozen = not os.access(file.parent, os.W_OK) and not file.with_name(f"{file.name}-wal").exists()
    uri = f"{file.as_uri()}?{'immutable=1' if frozen else 'mode=rw'}"
    connection = sqlite.connect(uri, uri=True, timeout=wait, isolation_level=None, check_same_thread=False)
    try:
        connection.row_factory = sqlite.Row
        connection.execute("PRAGMA secure_delete = ON")
        # Temporary tables would put users' text in files outside the home.
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
        connection.create_function("regexp_match", 2, _regexp_match, deterministic=True)
        if LOADS_EXTENSIONS:
            _load_sqlite_vec(connection)
    except sqlite.Error:
        connection.close()
        raise
    return connection


def _regexp_match(text: str, pattern: str | None) -> bool | None:
    """NULL unless the pattern is found, as with the function of this name in Postgres."""
    return True if pattern is not None and re.search(pattern, text) else None


def _load_sqlite_vec(connection: sqlite.Connection) -> None:
    # Importing sqlite_vec would import numpy, which a briefing has no use for.
    spec = importlib.util.find_spec("sqlite_vec")
    assert spec and spec.origin
    connection.enable_load_extension(True)
    connection.load_extension(printable(Path(spec.origin).with_name("vec0")))
    connection.enable_load_extension(False)


@contextmanager
def explained(file: Path) -> Iterator[None]:
    """Turn what SQLite and the disk raise into errors that name the file and the remedy."""
    try:
        yield
    except sqlite.DatabaseError as error:
        raise _explain(printable(file), str(error)) from error


def _explain(file: str, cause: str) -> Unavailable:
    # pysqlite3 gives no result codes, but these messages are SQLite's own and stable.
    if "locked" in cause:
        return StoreBusy(
            f"the store {file} is locked by another process; try again, or close the program that holds it"
        )
    if "readonly" in cause:
        return StoreReadOnly(f"the store {file} is read-only; make that file and its folder writable")
    if "is full" in cause:
        return StoreReadOnly(f"the disk that holds {file} is full; free some space. What was stored before is safe")
    if "disk I/O" in cause or "unable to open" in cause:
        return Unavailable(f"cannot use the store {file} ({cause}); check the disk's space and the file's permissions")
    if any(sign in cause for sign in ("malformed", "not a database", "corrupt", "no such table", "vtable", "fts5")):
        return StoreCorrupt(f"the store {file} is corrupt ({cause}) and was left as it is; run `pensyve doctor`")
    return Unavailable(f"the store {file} refused the operation ({cause}); run `pensyve doctor`")
