"""One SQLite file in WAL mode, shared by any number of processes."""

from __future__ import annotations

import os
import random
import shlex
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio

from pensyve.errors import InvalidInput, StoreBusy, StoreCorrupt, StoreReadOnly, Unavailable
from pensyve.files import printable, private_folder, write_private
from pensyve.problems import Problems
from pensyve.store.migrations import migrations
from pensyve.store.protocol import Session
from pensyve.store.sqlite import repair, schema
from pensyve.store.sqlite.driver import connect, explained
from pensyve.store.sqlite.session import Connection, SqliteSession

T = TypeVar("T")

FILE_NAME = "memory.db"
LOCK_WAIT = 15.0
# SQLite's own wait cannot be cancelled, so it is kept short and repeated: a hook's deadline must be able to end it.
_ATTEMPT = 0.1
_NEWER = "a newer Pensyve has upgraded the store, so this one only reads it; upgrade the plugin in this host"


class _Slot:
    """A connection that opens when needed and serves one transaction at a time."""

    def __init__(self) -> None:
        self.lock = anyio.Lock(fast_acquire=True)
        self.connection: Connection | None = None
        self.inode = 0
        self.cache: dict[str, Any] = {}

    async def close(self) -> None:
        connection, self.connection, self.cache = self.connection, None, {}
        if connection:
            with anyio.CancelScope(shield=True):
                await connection.worker.close()


class SqliteStore:
    def __init__(self, home: Path) -> None:
        self.file = home / FILE_NAME
        self._backup_list = home / "backups.txt"
        self._migrations = migrations("sqlite")
        self._reader, self._writer = _Slot(), _Slot()

    @asynccontextmanager
    async def read(self, namespace: str) -> AsyncIterator[Session]:
        async with self._transaction(self._reader, "BEGIN") as connection:
            yield SqliteSession(connection, namespace, self._reader.cache)

    @asynccontextmanager
    async def write(self, namespace: str) -> AsyncIterator[Session]:
        async with self._transaction(self._writer, "BEGIN IMMEDIATE") as connection:
            session = SqliteSession(connection, namespace, self._writer.cache)
            # Asked each time, since the other host may upgrade the file while this server runs.
            if await self._is_newer(session):
                raise StoreReadOnly(_NEWER)
            yield session

    async def problems(self) -> list[str]:
        async with self.read("") as session:
            if await self._is_newer(session):
                return [_NEWER]
        if not (os.access(self.file, os.W_OK) and os.access(self.file.parent, os.W_OK)):
            return [f"the store {printable(self.file)} is read-only; make that file and its folder writable"]
        return []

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
        file, aside = (shlex.quote(printable(path)) for path in (self.file, self.file.with_name("damaged")))
        keep = f"close the hosts, then: mkdir {aside} && mv {file}* {aside}"
        if backups := [path for path in self.backups() if Path(path).exists()]:
            return f"{keep} && cp {shlex.quote(backups[-1])} {file}"
        return f"{keep}   (no backup is known, so an empty store starts; sqlite3's .recover can salvage rows)"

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
        shutil.rmtree(schema.upgrade_backups(self.file), ignore_errors=True)
        kept = [printable(path) for path in schema.upgrade_backups(self.file).glob("*")]
        return kept + self.backups()

    async def backup(self, target: Path) -> None:
        if target.exists() or not target.parent.is_dir():
            raise InvalidInput(f"cannot write {printable(target)}; name a new file in a folder that exists")
        await self._apart(partial(schema.copy, self.file, target.absolute(), wait=LOCK_WAIT))
        listed = dict.fromkeys([*self.backups(), printable(target.absolute())])
        write_private(self._backup_list, "".join(f"{path}\n" for path in listed))

    def backups(self) -> list[str]:
        """Where `backup` has written, oldest first."""
        return self._backup_list.read_text(encoding="utf-8").splitlines() if self._backup_list.exists() else []

    async def close(self) -> None:
        await self._reader.close()
        await self._writer.close()

    @asynccontextmanager
    async def _transaction(self, slot: _Slot, begin: str) -> AsyncIterator[Connection]:
        async def start() -> None:
            await (await self._connected(slot)).rows(begin)

        async with slot.lock:
            try:
                await self._patiently(start)
                assert slot.connection
                with explained(self.file):
                    yield slot.connection
                    with anyio.CancelScope(shield=True):
                        await slot.connection.rows("COMMIT")
            except BaseException:
                # Also after a cancelled BEGIN, which the connection's thread may still have carried out.
                with anyio.CancelScope(shield=True):
                    try:
                        with explained(self.file):
                            if slot.connection:
                                await slot.connection.worker.rollback()
                    except Unavailable:
                        await slot.close()
                raise

    async def _apart(self, job: Callable[[], T]) -> T:
        """Run a long job that opens its own connection."""
        await self._patiently(partial(anyio.to_thread.run_sync, self._prepare))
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
        # A file that was deleted or replaced would go on taking writes that nobody can read.
        if slot.connection and slot.inode == self._inode():
            return slot.connection
        await slot.close()
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self._prepare)
            connection = await Connection.open(self.file, wait=_ATTEMPT, reads_only=slot is self._reader)
            slot.inode, slot.connection = self._inode(), connection
        return connection

    def _inode(self) -> int:
        try:
            return self.file.stat().st_ino
        except OSError:
            return 0

    def _prepare(self) -> None:
        try:
            private_folder(self.file.parent)
            if not self.file.exists():
                with suppress(FileExistsError):
                    self._create()
            schema.prepare(self.file, self._migrations, wait=_ATTEMPT)
        except OSError as error:
            raise Unavailable(
                f"cannot open the store {printable(self.file)} ({error.strerror});"
                " check that folder's permissions and space, or set PENSYVE_PATH"
            ) from error

    def _create(self) -> None:
        # The list of backups is written with the first store, so it also shows that there has been one.
        vanished = self._backup_list.exists()
        schema.create_private(self.file)
        if vanished:
            Problems(self.file.parent).record(
                f"the store {printable(self.file)} was missing, so an empty one was started;"
                " copy a backup there to get your memories back"
            )
        self._backup_list.touch(0o600)

    def _rewrite(self) -> None:
        """Build the file anew without its free space, then empty the WAL."""
        with closing(connect(self.file, wait=LOCK_WAIT)) as connection:
            connection.execute("VACUUM")
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:
            raise StoreBusy("a reader holds the store's log open, so erased text may still be in it; erase again later")

    async def _is_newer(self, session: Session) -> bool:
        return bool((await session.run("PRAGMA user_version"))[0]["user_version"] > len(self._migrations))
