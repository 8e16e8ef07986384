"""The store in one SQLite file."""

from pensyve.store.sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
