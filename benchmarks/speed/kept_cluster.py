"""A Postgres server whose databases serve the next run too."""

from collections.abc import Callable
from pathlib import Path

from tests.support.cluster import Cluster


class KeptCluster(Cluster):
    """As root it runs as `nobody`, who has to be able to reach the folder."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(folder, shared_buffers="1GB")

    def __enter__(self) -> "KeptCluster":
        if self._data.exists():
            self.password = (self.folder / "password").read_text(encoding="utf-8")
            self._configure()
            self.start()
        else:
            self._create()
        for (left,) in self.sql("postgres", "SELECT datname FROM pg_database WHERE datname LIKE 'db%'"):
            self._drop(left)
        return self

    def __exit__(self, *_: object) -> None:
        self._run("pg_ctl", "stop", "--wait", "-D", self._data, "-m", "fast")

    def kept(self, name: str, make: Callable[[], str]) -> str:
        """The database gets its name only when it is whole."""
        if not self.sql("postgres", "SELECT 1 FROM pg_database WHERE datname = %s", [name]):
            self.sql("postgres", f"ALTER DATABASE {make()} RENAME TO {name}")
        return name

    def _drop(self, database: str) -> None:
        self.sql("postgres", f"DROP DATABASE {database} WITH (FORCE)")
