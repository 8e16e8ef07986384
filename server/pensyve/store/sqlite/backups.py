"""Copies of the store: making them, and knowing where they are."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pensyve.files import printable, private_folder, write_private
from pensyve.store.sqlite.driver import connect_to_write, sqlite

_UPGRADES_KEPT = 2


def create_private(file: Path) -> None:
    """SQLite gives its WAL the permissions of the file, so the file is made here first."""
    private_folder(file.parent)
    os.close(os.open(file, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


@contextmanager
def draft(source: sqlite.Connection, target: Path) -> Iterator[Path]:
    """A consistent copy in one file, with an identity of its own, which is ready to be renamed to `target`."""
    partial = target.with_name(f".{target.name}.partial")
    _remove(partial)
    create_private(partial)
    try:
        with closing(connect_to_write(partial, wait=0)) as destination:
            source.backup(destination)
            if destination.execute("SELECT 1 FROM sqlite_master WHERE name = 'revision'").fetchone():
                destination.execute("UPDATE revision SET identity = hex(randomblob(8))")
            # Closing does this too, but says nothing if the disk is full.
            destination.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        yield partial
    finally:
        _remove(partial)


def copy(source: sqlite.Connection, target: Path) -> None:
    """The copy appears only when it is whole."""
    with draft(source, target) as partial:
        partial.replace(target)


def _remove(file: Path) -> None:
    for suffix in ("", "-journal", "-wal", "-shm"):
        file.with_name(file.name + suffix).unlink(missing_ok=True)


class Backups:
    """The copies of one home's store."""

    def __init__(self, home: Path) -> None:
        self.automatic = home / "backups"
        """What Pensyve may delete by itself: nothing here holds a memory that the store lacks."""
        self.list = home / "backups.txt"
        self._replaced = home / "replaced"

    def before_upgrade(self, source: sqlite.Connection, migration: str) -> None:
        target = self.automatic / f"before-{migration}.db"
        copy(source, target)
        earlier = sorted(set(self.automatic.glob("before-*.db")) - {target}, key=lambda file: -file.stat().st_mtime_ns)
        for file in earlier[_UPGRADES_KEPT - 1 :]:
            _remove(file)

    def place_for_replaced(self) -> Path:
        return private_folder(self._replaced) / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}.db"

    def replaced(self) -> list[str]:
        """Stores that another has taken the place of."""
        return sorted(printable(file) for file in self._replaced.glob("*.db"))

    def made(self) -> list[str]:
        """Where `pensyve backup` has written, oldest first."""
        return self.list.read_text(encoding="utf-8").splitlines() if self.list.exists() else []

    def note(self, target: Path) -> None:
        listed = [path for path in self.made() if path != printable(target)]
        write_private(self.list, "".join(f"{path}\n" for path in [*listed, printable(target)]))

    def latest(self) -> str | None:
        return next((path for path in reversed(self.made()) if Path(path).exists()), None)
