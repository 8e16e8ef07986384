"""Keeping the store and its write-ahead log together, whatever is deleted or copied there while servers run.

SQLite finds the log by name, and lays it over any file that has the store's name. It also goes on writing to a file
that has no name any more. So each transaction first compares three `stat`s with the last ones. Only if they differ,
as after a checkpoint, is the file looked into, under a lock that all processes share.

A file is never mended in place. A new one takes its name, because SQLite writes nothing back to a file that has moved.
"""

from __future__ import annotations

import shlex
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from pensyve.errors import StoreBusy, StoreCorrupt, StoreReadOnly
from pensyve.files import printable, private_folder
from pensyve.problems import Problems
from pensyve.store.migrations import Migration
from pensyve.store.sqlite import backups, repair, schema
from pensyve.store.sqlite.driver import (
    connect,
    connect_to_read,
    connect_to_write,
    connect_without_log,
    explained,
    is_writable,
    read_only,
    sqlite,
    with_log,
)
from pensyve.store.sqlite.lock_file import FileState, LockFile, locked

_COPYING_SECONDS = 1.0


class _Files(NamedTuple):
    """Inodes, or 0 for what is missing."""

    store: int
    log: int
    log_index: int


class _Stamp(NamedTuple):
    files: _Files
    size: int
    modified: int


class _Held(NamedTuple):
    """A connection that only keeps the files open, so that they can still be read when they have lost their names."""

    connection: sqlite.Connection
    stamp: _Stamp
    seen: FileState


class Guard:
    """One process's hold on the store's files. Its methods block, apart from `is_current` and `holds`."""

    def __init__(self, file: Path, migrations: list[Migration], *, wait: float) -> None:
        self._file, self._migrations, self._wait = file, migrations, wait
        self._backups = backups.Backups(file.parent)
        self._mutex = threading.Lock()
        self._held: _Held | None = None
        self.generation = 0
        """Connections from before this last changed are to files that are no longer the store."""
        self.unwritable: str | None = None
        """Why the store could only be opened for reading. Nothing is held then, and each transaction tries again."""

    def is_current(self) -> bool:
        held = self._held
        return held is not None and held.stamp == self._stamp()

    def holds(self, generation: int) -> bool:
        held = self._held
        return generation == self.generation and held is not None and held.stamp.files == self._stamp().files

    def open(self) -> None:
        """Put right what has happened to the files, make or upgrade the store if need be, and hold it."""
        with self._mutex, explained(self._file):
            if self.is_current():
                return
            private_folder(self._file.parent)
            if is_writable(self._file):
                with locked(self._file.parent, wait=self._wait) as lock:
                    self._mend(lock)
                    self._hold(lock)
            elif not self.holds(self.generation):
                schema.prepare(self._file, self._migrations, wait=self._wait)
                self._let_go()
                self.unwritable = str(read_only(self._file))

    def close(self) -> None:
        """The last connection to close writes the log into the file, so that must be the right file."""
        with self._mutex, explained(self._file):
            # Someone who has deleted the whole home does not want it back.
            if self._held and is_writable(self._file):
                with locked(self._file.parent, wait=self._wait) as lock:
                    if not self.is_current():
                        self._mend(lock)
                    self._let_go()
                    if not self._stamp().files.log:
                        lock.set_in_use(None)
            self._let_go()

    def replace_with(self, source: sqlite.Connection) -> Path | None:
        """Make a copy of `source` the store. Returns where the store that was there is kept."""
        home = private_folder(self._file.parent)
        with self._mutex, explained(self._file), locked(home, wait=self._wait) as lock:
            if self._file.exists():
                self._mend(lock)
            self._let_go()
            with backups.draft(source, self._file) as new, ExitStack() as stack:
                kept = self._keep_present(stack) if self._file.exists() else None
                if kept and (seen := lock.in_use()):
                    lock.retire(seen)
                self._install(new, lock)
            self._hold(lock)
        return kept

    def _keep_present(self, stack: ExitStack) -> Path:
        """Writers wait until the stack ends, so the copy lacks nothing that was acknowledged."""
        kept = self._backups.place_for_replaced()
        try:
            with explained(self._file):
                stack.enter_context(closing(connect_to_write(self._file, wait=self._wait))).execute("BEGIN IMMEDIATE")
                with closing(connect(self._file, wait=self._wait)) as present:
                    backups.copy(present, kept)
        except StoreCorrupt:
            for file, target in zip(with_log(self._file)[:2], with_log(kept), strict=False):
                with suppress(FileNotFoundError):
                    file.rename(target)
        return kept

    def _mend(self, lock: LockFile) -> None:
        files, seen = self._stamp().files, lock.in_use() or (self._held.seen if self._held else None)
        if not files.store:
            if not self._put_back(lock):
                self._start_empty(lock)
        elif seen and files.store == seen.store and not self._follows(seen):
            kept = self._save_overwritten()
            self._take_without_log(lock)
            lock.retire(seen)
            remedy = (
                f"`pensyve restore --merge --backup {shlex.quote(printable(kept))}` adds what its log had"
                if kept
                else "next time use `pensyve restore --backup FILE`, which keeps what it replaces"
            )
            self._tell(f"was overwritten while in use, and now holds only what that copy held; {remedy}")
        elif seen and files.store != seen.store and files.log == seen.log:
            self._take_without_log(lock)
        elif (files.store == seen.store if seen else lock.is_new) and self._has_lost_log(files):
            self._recover_log(lock)
        if self._held and not self.holds(self.generation):
            self._save_displaced(self._held, lock)
            self._let_go()

    def _has_lost_log(self, files: _Files) -> bool:
        if self._held and self._held.stamp.files.store == files.store:
            return self._held.stamp.files != files
        # Release 1.0.0 does not take the lock file, and may be making the log just now.
        return not all(files) and self._is_open() and not all(self._stamp().files)

    def _recover_log(self, lock: LockFile) -> None:
        """The log or its index has gone from under some process. If that is another, it saves them when it wakes."""
        if not self._put_back(lock):
            self._take_without_log(lock)

    def _put_back(self, lock: LockFile) -> bool:
        if not self._held or lock.is_retired(self._held.seen):
            return False
        with backups.draft(self._held.connection, self._file) as new:
            self._install(new, lock)
        lock.retire(self._held.seen)
        self._tell(
            "or its log was missing, so a running server put it back, and nothing was lost;"
            " to start afresh, close the hosts before you delete it"
        )
        return True

    def _start_empty(self, lock: LockFile) -> None:
        self._drop_log(lock)
        with suppress(FileExistsError):
            backups.create_private(self._file)
        # The list of backups is written with the first store, so it also shows that there has been one.
        if self._backups.list.exists():
            backup = shlex.quote(self._backups.latest() or "FILE")
            self._tell(
                "was missing, so an empty one was started; to get a backup's memories back, run"
                f" `pensyve restore --merge --backup {backup}`"
            )
        self._backups.list.touch(0o600)

    def _take_without_log(self, lock: LockFile) -> None:
        with closing(connect_without_log(self._file)) as source, backups.draft(source, self._file) as new:
            self._install(new, lock)

    def _save_overwritten(self) -> Path | None:
        """The log over a copy that was made since the last checkpoint is the store as it was. Others give damage."""
        kept = self._backups.place_for_replaced()
        with suppress(StoreCorrupt), explained(self._file):
            with closing(connect_to_read(self._file, wait=self._wait)) as with_its_log:
                backups.copy(with_its_log, kept)
            if not repair.row_damage(kept, wait=self._wait):
                return kept
        kept.unlink(missing_ok=True)
        return None

    def _save_displaced(self, held: _Held, lock: LockFile) -> None:
        if not lock.is_retired(held.seen):
            backups.copy(held.connection, kept := self._backups.place_for_replaced())
            lock.retire(held.seen)
            self._tell(
                "was replaced while in use, and a running server has saved what it held;"
                f" `pensyve restore --merge --backup {shlex.quote(printable(kept))}` adds that to the new one"
            )

    def _install(self, new: Path, lock: LockFile) -> None:
        self._drop_log(lock)
        new.replace(self._file)

    def _drop_log(self, lock: LockFile) -> None:
        """It stays on the disk, as the file to which it belongs may only have been moved."""
        _, log, log_index = with_log(self._file)
        if log.exists():
            log.replace(private_folder(self._backups.automatic) / "orphaned.wal")
        log_index.unlink(missing_ok=True)
        lock.set_in_use(None)

    def _hold(self, lock: LockFile) -> None:
        if self._held:
            connection = self._held.connection
        else:
            schema.prepare(self._file, self._migrations, wait=self._wait)
            try:
                with explained(self._file):
                    connection = connect_to_write(self._file, wait=self._wait)
            except StoreReadOnly as error:
                self.unwritable = str(error)
                return
            self.unwritable = None
            self.generation += 1
        stamp = self._stamp()
        if self._held and stamp.files != self._held.stamp.files:
            raise StoreBusy(f"the files of the store {printable(self._file)} keep changing; try again")
        known = self._held.seen if self._held else lock.in_use()
        revision = self._revision() or (known[2:] if known and known.store == stamp.files.store else ("", 0))
        self._held = _Held(connection, stamp, FileState(stamp.files.store, stamp.files.log, *revision))
        lock.set_in_use(self._held.seen)

    def _let_go(self) -> None:
        held, self._held = self._held, None
        if held:
            self.generation += 1
            held.connection.close()

    def _follows(self, seen: FileState) -> bool:
        """Whether checkpoints alone can have made the file what it is now."""
        revision = self._revision()
        if revision is None or not self._stamp().size:
            if abs(time.time() - self._stamp().modified / 1e9) < _COPYING_SECONDS:
                raise StoreBusy(f"another program is writing to the store {printable(self._file)}; try again")
            # A crash during a checkpoint leaves the file torn, and its log mends that.
            return revision is None
        return not seen.identity or (revision[0] == seen.identity and revision[1] >= seen.commits)

    def _revision(self) -> tuple[str, int] | None:
        """Of the file without its log. None if that cannot be read, as in the middle of a checkpoint or a copy."""
        try:
            with closing(connect_without_log(self._file)) as connection:
                row = connection.execute("SELECT identity, commits FROM revision").fetchone()
        except sqlite.DatabaseError as error:
            return ("", 0) if "no such table" in str(error) else None
        return (row[0], row[1]) if row else None

    def _is_open(self) -> bool:
        """In any process. An exclusive connection makes no log index, and so disturbs nobody's."""
        try:
            with closing(sqlite.connect(self._file, timeout=self._wait, isolation_level=None)) as probe:
                probe.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
        except sqlite.DatabaseError as error:
            return "locked" in str(error)
        return False

    def _stamp(self) -> _Stamp:
        found = []
        for file in with_log(self._file):
            try:
                status = file.stat()
                found.append((status.st_ino, status.st_size, status.st_mtime_ns))
            except OSError:
                found.append((0, 0, 0))
        return _Stamp(_Files(*(inode for inode, _, _ in found)), *found[0][1:])

    def _tell(self, what: str) -> None:
        Problems(self._file.parent).record(f"the store {printable(self._file)} {what}")
