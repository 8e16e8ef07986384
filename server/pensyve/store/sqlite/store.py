"""One SQLite file in WAL mode, shared by any number of processes."""

from __future__ import annotations

import random
import shlex
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import anyio

from pensyve.errors import InvalidInput, StoreBusy, StoreCorrupt, StoreReadOnly, Unavailable
from pensyve.files import printable
from pensyve.store.migrations import migrations
from pensyve.store.protocol import Reader, Session
from pensyve.store.sqlite import backups, repair
from pensyve.store.sqlite.driver import connect, disk_full, explained, is_full, is_writable, read_only
from pensyve.store.sqlite.guard import Guard
from pensyve.store.sqlite.session import Connection, SqliteSession

T = TypeVar("T")

FILE_NAME = "memory.db"
LOCK_WAIT = 15.0
# SQLite's own wait cannot be cancelled, so it is kept short and repeated: a hook's deadline must be able to end it.
_ATTEMPT = 0.1
_REPLACED = "the store's file was deleted or replaced during this call; try again"
_NEWER = "a newer Pensyve has upgraded the store, so this one only reads it; upgrade the plugin in this host"


class _Slot:
    """A connection that opens when needed and serves one transaction at a time."""

    def __init__(self) -> None:
        self.lock = anyio.Lock(fast_acquire=True)
        self.connection: Connection | None = None
        self.generation = 0
        self.read_only = False
        self.cache: dict[str, Any] = {}

    async def close(self) -> None:
        connection, self.connection, self.cache = self.connection, None, {}
        if connection:
            with anyio.CancelScope(shield=True):
                await connection.worker.close()


class SqliteStore:
    def __init__(self, home: Path) -> None:
        self.file = home / FILE_NAME
        self._backups = backups.Backups(home)
        self._migrations = migrations("sqlite")
        self._guard = Guard(self.file, self._migrations, wait=_ATTEMPT)
        self._reader, self._writer = _Slot(), _Slot()

    @asynccontextmanager
    async def read(self, namespace: str) -> AsyncIterator[Session]:
        async with self._transaction(self._reader, "BEGIN") as connection:
            yield SqliteSession(connection, namespace, self._reader.cache)

    async def on_replica(self, namespace: str, job: Callable[[Reader], Awaitable[T]]) -> T:
        return await job(self.read)

    def until_changed(self) -> dict[Hashable, Any]:
        reader = self._reader
        if not reader.connection or reader.lock.locked() or reader.generation != self._guard.generation:
            return {}
        if not self._guard.is_current() or (version := reader.connection.data_version()) is None:
            return {}
        if reader.cache.get("version") != version:
            reader.cache |= {"version": version, "until changed": {}}
        return cast(dict[Hashable, Any], reader.cache["until changed"])

    @asynccontextmanager
    async def write(self, namespace: str) -> AsyncIterator[Session]:
        async with self._transaction(self._writer, "BEGIN IMMEDIATE") as connection:
            session = SqliteSession(connection, namespace, self._writer.cache)
            # Asked each time, since the other host may upgrade the file while this server runs.
            if await self._is_newer(session):
                raise StoreReadOnly(_NEWER)
            before = connection.changes
            yield session
            if connection.changes != before:
                await connection.rows("UPDATE revision SET commits = commits + 1")

    async def problems(self) -> list[str]:
        async with self.read("") as session:
            if await self._is_newer(session):
                return [_NEWER]
        if not is_writable(self.file):
            return [str(read_only(self.file))]
        if is_full(self.file.parent):
            return [str(disk_full(self.file))]
        return [self._guard.unwritable] if self._guard.unwritable else []

    async def check(self) -> list[str]:
        return await self._apart(partial(repair.row_damage, self.file, wait=LOCK_WAIT))

    async def check_index(self) -> list[str]:
        return await self._apart(partial(repair.index_damage, self.file, self._migrations, wait=LOCK_WAIT))

    async def repair_index(self) -> list[str] | None:
        if damage := await self.check():
            raise StoreCorrupt(f"the memories themselves are damaged ({damage[0]}); run `pensyve doctor`")
        if not await self.check_index():
            return None
        async with self.write("") as session:
            rows = await session.run("SELECT namespace FROM namespaces")
        await self._apart(partial(repair.replace_index, self.file, self._migrations, wait=LOCK_WAIT))
        await self.close()
        return [row["namespace"] for row in rows]

    def how_to_recover(self) -> str:
        if backup := self._backups.latest():
            return f"pensyve restore --backup {shlex.quote(backup)}"
        file, aside = (shlex.quote(printable(path)) for path in (self.file, self.file.with_name("damaged")))
        return (
            "pensyve restore --backup FILE; with no backup, close the hosts, then:"
            f" mkdir {aside} && mv {file}* {aside}   (an empty store starts; sqlite3's .recover can salvage rows)"
        )

    def free_bytes(self) -> int | None:
        return shutil.disk_usage(self.file.parent).free if self.file.parent.is_dir() else None

    async def migrate(self, grant: Sequence[str] = ()) -> list[str]:
        raise InvalidInput("set PENSYVE_DATABASE_URL to the Postgres database; a SQLite store upgrades by itself")

    async def purge(self) -> list[str]:
        async with self.write("") as session:
            # Deleted terms stay in FTS5's segments until those are merged.
            await session.run("INSERT INTO search_words (search_words) VALUES ('optimize')")
        async with self._writer.lock:
            await self._patiently(partial(anyio.to_thread.run_sync, self._rewrite))
        shutil.rmtree(self._backups.automatic, ignore_errors=True)
        kept = [printable(path) for path in self._backups.automatic.glob("*")]
        return kept + self._backups.replaced() + self._backups.made()

    async def backup(self, target: Path) -> None:
        def copy() -> None:
            with closing(connect(self.file, wait=LOCK_WAIT)) as source, explained(target):
                backups.copy(source, target.absolute())

        if target.exists() or not target.parent.is_dir():
            raise InvalidInput(f"cannot write {printable(target)}; name a new file in a folder that exists")
        await self._apart(copy)
        # A home that is full or read-only is a good reason to want a backup.
        with suppress(OSError):
            self._backups.note(target.absolute())

    async def restore(self, backup: Path) -> Path | None:
        def replace() -> Path | None:
            with (
                repair.sound_backup(backup.absolute(), self._migrations, wait=LOCK_WAIT) as source,
                closing(Guard(self.file, self._migrations, wait=LOCK_WAIT)) as guard,
            ):
                return guard.replace_with(source)

        return await anyio.to_thread.run_sync(replace)

    async def close(self) -> None:
        await self._reader.close()
        await self._writer.close()
        with anyio.CancelScope(shield=True), suppress(Unavailable, OSError):
            await self._patiently(partial(anyio.to_thread.run_sync, self._guard.close))

    @asynccontextmanager
    async def _transaction(self, slot: _Slot, begin: str) -> AsyncIterator[Connection]:
        async def start() -> None:
            before, connection = slot.connection, await self._connected(slot)
            await connection.rows(begin)
            if (slot is self._writer or slot.connection is not before) and not self._is_in_place(slot):
                await slot.close()
                raise StoreBusy(_REPLACED)

        async with slot.lock:
            was_held = False
            try:
                await self._patiently(start)
                was_held = not slot.read_only
                assert slot.connection
                with explained(self.file):
                    yield slot.connection
                    with anyio.CancelScope(shield=True):
                        await slot.connection.rows("COMMIT")
                        if slot is self._writer:
                            await self._confirm(slot)
            except BaseException as error:
                # Also after a cancelled BEGIN, which the connection's thread may still have carried out.
                with anyio.CancelScope(shield=True):
                    try:
                        with explained(self.file):
                            if slot.connection:
                                await slot.connection.worker.rollback()
                    except Unavailable:
                        await slot.close()
                # A file that is being copied over only looks corrupt.
                if isinstance(error, StoreCorrupt) and was_held and not self._guard.is_current():
                    raise Unavailable(_REPLACED) from error
                raise
            finally:
                if slot.read_only:
                    await slot.close()

    def _is_in_place(self, slot: _Slot) -> bool:
        return slot.read_only or self._guard.holds(slot.generation)

    async def _confirm(self, slot: _Slot) -> None:
        """A write counts only if the files that took it are still the store."""
        if not self._guard.is_current():
            with suppress(Unavailable):
                await self._patiently(self._open)
        if not self._is_in_place(slot):
            raise Unavailable(_REPLACED)

    async def _apart(self, job: Callable[[], T]) -> T:
        """Run a long job that opens its own connection."""
        await self._patiently(self._open)
        with explained(self.file):
            return await anyio.to_thread.run_sync(job)

    async def _patiently(self, attempt: Callable[[], Awaitable[None]]) -> None:
        deadline = time.monotonic() + LOCK_WAIT
        while True:
            try:
                with explained(self.file):
                    return await attempt()
            except StoreBusy:
                if time.monotonic() > deadline:
                    raise
                await anyio.sleep(random.uniform(0.001, 0.02))

    async def _connected(self, slot: _Slot) -> Connection:
        if not self._guard.is_current():
            await self._open()
        generation, unwritable = self._guard.generation, self._guard.unwritable
        if unwritable and slot is self._writer:
            raise StoreReadOnly(unwritable)
        if slot.connection and slot.generation == generation:
            return slot.connection
        await slot.close()
        with anyio.CancelScope(shield=True):
            connection = await Connection.open(self.file, wait=_ATTEMPT, reads_only=slot is self._reader)
            slot.connection, slot.generation, slot.read_only = connection, generation, bool(unwritable)
        return connection

    async def _open(self) -> None:
        try:
            await anyio.to_thread.run_sync(self._guard.open)
        except OSError as error:
            raise Unavailable(
                f"cannot open the store {printable(self.file)} ({error.strerror});"
                " check that folder's permissions and space, or set PENSYVE_PATH"
            ) from error

    def _rewrite(self) -> None:
        """Build the file anew without its free space, then empty the WAL."""
        with closing(connect(self.file, wait=LOCK_WAIT)) as connection:
            connection.execute("VACUUM")
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:
            raise StoreBusy("a reader holds the store's log open, so erased text may still be in it; erase again later")

    async def _is_newer(self, session: Session) -> bool:
        return bool((await session.run("PRAGMA user_version"))[0]["user_version"] > len(self._migrations))
