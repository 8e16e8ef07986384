"""The seam between the memory and a database."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from pensyve.store.index import SearchIndex

T = TypeVar("T")
Row = dict[str, Any]


class Session(Protocol):
    """One transaction in one namespace.

    Statements name their parameters as `:name`, take a list as `IN :name`, and always have `:namespace` bound.
    A time goes in as a datetime and comes back as a datetime or ISO text; a boolean may come back as 0 or 1.
    """

    namespace: str

    @property
    def index(self) -> SearchIndex: ...

    async def run(self, sql: str, /, **params: Any) -> list[Row]:
        """The rows that the statement gives, if any."""

    async def tuples(self, sql: str, /, **params: Any) -> Sequence[Sequence[Any]]:
        """The same without the columns' names, for the many rows that ranking reads."""

    async def run_many(self, sql: str, rows: Sequence[Mapping[str, Any]], /) -> None: ...


Reader = Callable[[str], AbstractAsyncContextManager[Session]]
"""Opens a view of a namespace, as `Store.read` does."""


class Store(Protocol):
    """A database. It connects and migrates on first use, and raises only Pensyve's errors for its own failures."""

    def read(self, namespace: str) -> AbstractAsyncContextManager[Session]:
        """A consistent view that waits for no writer. Do not nest two."""

    async def on_replica(self, namespace: str, job: Callable[[Reader], Awaitable[T]]) -> T:
        """Run a job that only reads, on a replica if one has every write so far. If that fails, it starts again."""

    def until_changed(self) -> dict[Hashable, Any]:
        """A place for what has been read. After any process's commit, or in doubt, it is a new and empty one."""

    def write(self, namespace: str) -> AbstractAsyncContextManager[Session]:
        """The namespace's only writer, across all processes. Leaving commits; an error rolls back."""

    async def problems(self) -> list[str]:
        """What is wrong although the store answers, each with its remedy. Quick."""

    async def check(self) -> list[str]:
        """Damage to the rows, found by reading them all. Slow."""

    async def check_index(self) -> list[str]:
        """Damage to the search index's own structure. Slow."""

    async def repair_index(self) -> list[str] | None:
        """Put an empty index in a damaged one's place, and return the namespaces to index again. None if undamaged."""

    def how_to_recover(self) -> str | None:
        """What to do about damaged rows, if the error does not say."""

    def free_bytes(self) -> int | None:
        """The room left on the store's disk, if this machine can see it."""

    async def migrate(self, grant: Sequence[str] = ()) -> list[str]:
        """As the database's owner, apply the missing migrations and let these roles serve. Returns their names."""

    async def purge(self) -> list[str]:
        """Remove what deleted rows left in files; returns the copies that are out of its reach."""

    async def backup(self, target: Path) -> None:
        """Write a consistent copy while others go on working."""

    async def restore(self, backup: Path) -> Path | None:
        """Put a backup in the store's place while others go on working. Returns where what it replaced is kept."""

    async def close(self) -> None: ...
