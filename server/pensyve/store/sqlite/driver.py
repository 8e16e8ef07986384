"""Connections to SQLite, and its failures as Pensyve's errors."""

from __future__ import annotations

import importlib.util
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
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

__all__ = ["sqlite"]

# Importing sqlite_vec would import numpy, which a briefing has no use for. Some platforms have no wheel of it.
_SQLITE_VEC = importlib.util.find_spec("sqlite_vec")
LOADS_EXTENSIONS = _SQLITE_VEC is not None and hasattr(sqlite.Connection, "enable_load_extension")

_CACHE_KB = 2_000
# A checkpoint is due at 1,000 pages of 8 KB. Without a limit, the log would keep the size of its largest transaction.
_LOG_BYTES = 10 * 2**20
_FULL_BELOW = 256 * 2**10


@lru_cache(maxsize=8)
def with_log(file: Path) -> tuple[Path, Path, Path]:
    """The file, its write-ahead log, and the log's index."""
    return file, file.with_name(f"{file.name}-wal"), file.with_name(f"{file.name}-shm")


def is_writable(file: Path) -> bool:
    # Asked twice, since another process may make the file between the first two questions.
    refused = [each for each in with_log(file) if not os.access(each, os.W_OK) and each.exists()]
    return os.access(file.parent, os.W_OK) and all(os.access(each, os.W_OK) for each in refused)


def is_full(folder: Path) -> bool:
    return folder.is_dir() and shutil.disk_usage(folder).free < _FULL_BELOW


def connect(file: Path, *, wait: float) -> sqlite.Connection:
    """A connection that only reads, if the disk allows no more. Do not keep such a one: it may miss later writes."""
    with suppress(StoreReadOnly), explained(file):
        if is_writable(file):
            return connect_to_write(file, wait=wait)
    # Reading a log takes an index. Where no file can be written for that, SQLite builds it in memory.
    log = with_log(file)[1]
    return _open(file, "mode=ro&readonly_shm=1" if log.exists() and log.stat().st_size else "immutable=1", wait)


def connect_to_read(file: Path, *, wait: float) -> sqlite.Connection:
    """Closing it leaves the log where it is, even if no other connection is open."""
    return _open(file, "mode=ro", wait)


def connect_to_write(file: Path, *, wait: float) -> sqlite.Connection:
    return _open(file, "mode=rw", wait)


def connect_without_log(file: Path) -> sqlite.Connection:
    """Python's own `open` would not do: closing any descriptor of a file drops the process's locks on it."""
    return sqlite.connect(f"{file.as_uri()}?immutable=1", uri=True)


def _open(file: Path, mode: str, wait: float) -> sqlite.Connection:
    """A connection that starts no transaction by itself, and waits `wait` seconds for a lock."""
    uri = f"{file.as_uri()}?{mode}"
    connection = sqlite.connect(uri, uri=True, timeout=wait, isolation_level=None, check_same_thread=False)
    try:
        connection.row_factory = sqlite.Row
        connection.execute("PRAGMA secure_delete = ON")
        # Temporary tables would put users' text in files outside the home.
        connection.execute("PRAGMA temp_store = MEMORY")
        # This also reads the schema, and so opens the log: a connection that only holds the files relies on that.
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
        connection.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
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
    assert _SQLITE_VEC and _SQLITE_VEC.origin
    connection.enable_load_extension(True)
    connection.load_extension(printable(Path(_SQLITE_VEC.origin).with_name("vec0")))
    connection.enable_load_extension(False)


@contextmanager
def explained(file: Path) -> Iterator[None]:
    """Turn what SQLite and the disk raise into errors that name the file and the remedy."""
    try:
        yield
    except sqlite.DatabaseError as error:
        raise _explain(file, str(error)) from error


def read_only(file: Path) -> StoreReadOnly:
    return StoreReadOnly(f"the store {printable(file)} is read-only; make its files and their folder writable")


def disk_full(file: Path) -> StoreReadOnly:
    return StoreReadOnly(
        f"the disk that holds {printable(file)} is full; free some space. What was stored before is safe"
    )


def _explain(path: Path, cause: str) -> Unavailable:
    file = printable(path)
    # pysqlite3 gives no result codes, but these messages are SQLite's own and stable.
    if "locked" in cause:
        return StoreBusy(
            f"the store {file} is locked by another process; try again, or close the program that holds it"
        )
    failed = "disk I/O" in cause or "unable to open" in cause
    if "readonly" in cause and not (is_writable(path) and is_full(path.parent)):
        return read_only(path)
    if "is full" in cause or "readonly" in cause or (failed and is_full(path.parent)):
        return disk_full(path)
    if failed:
        return StoreReadOnly(
            f"cannot use the store {file} ({cause}); check the disk's space and the file's permissions"
        )
    if any(sign in cause for sign in ("malformed", "not a database", "corrupt", "no such table", "vtable", "fts5")):
        return StoreCorrupt(f"the store {file} is corrupt ({cause}) and was left as it is; run `pensyve doctor`")
    return Unavailable(f"the store {file} refused the operation ({cause}); run `pensyve doctor`")
