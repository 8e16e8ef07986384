"""Where this copy of the plugin has its server: a Python environment in the Pensyve home."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PLUGIN = Path(__file__).resolve().parents[2]
_SOURCES = ("pyproject.toml", "hooks", "plugin", "server", "skills")
_DATABASE_SETTING = re.compile(rb"(?im)^[^#=\n]*database[_-]url")


def pensyve_home() -> Path:
    """A relative PENSYVE_PATH counts from the user's home, since Codex starts the server in the plugin's folder."""
    return Path.home() / Path(os.environ.get("PENSYVE_PATH") or ".pensyve").expanduser()


def variables() -> dict[str, str]:
    """The host's variables, less those by which a project's own Python would leak into ours."""
    foreign = ("PYTHONHOME", "PYTHONPATH", "PYTHONWARNINGS", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV")
    kept = {name: value for name, value in os.environ.items() if name not in foreign}
    return kept | {"PYTHONUTF8": "1", "PENSYVE_PATH": str(pensyve_home())}


class Environment:
    """Named for the version and the source, so both hosts share one and edited source never runs stale."""

    def __init__(self) -> None:
        self.home = pensyve_home()
        self.has_default_home = self.home == Path.home() / ".pensyve"
        version = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_bytes())["version"]
        self.folder = self.home / "envs" / f"{version}-{_source_digest()}"
        self.marker = self.folder / "ready"
        self.postgres_marker = self.folder / "postgres"
        self.failure_note = self.folder.parent / f"{self.folder.name}.failed"
        self.log = self.folder.parent / "install.log"
        self.command = self.home / "bin" / ("pensyve.cmd" if sys.platform == "win32" else "pensyve")

    def program(self, name: str) -> Path:
        return self.folder / (f"Scripts/{name}.exe" if sys.platform == "win32" else f"bin/{name}")

    def is_ready(self) -> bool:
        return self.is_built() and not self.lacks_postgres()

    def is_built(self) -> bool:
        # `python` is a link, which dangles once the user removes that Python.
        return all(path.exists() for path in (self.marker, self.program("python"), self.program("pensyve-mcp")))

    def lacks_postgres(self) -> bool:
        """Its driver is installed only once a setting names a database."""
        homes = (self.home, self.home / "gateway")
        wanted = os.environ.get("PENSYVE_DATABASE_URL") or any(_names_database(home / "config.toml") for home in homes)
        return bool(wanted) and not self.postgres_marker.exists()

    def last_failure(self) -> str | None:
        try:
            return self.failure_note.read_text(encoding="utf-8", errors="replace")
        except OSError:
            return None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait until no install runs. The system drops the lock when its holder dies, so it is never stale."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        with (self.folder.parent / "install.lock").open("ab") as file:
            _lock(file.fileno())
            yield


def _names_database(config: Path) -> bool:
    try:
        # Without its zeros, UTF-16 reads as ASCII.
        return bool(_DATABASE_SETTING.search(config.read_bytes().replace(b"\0", b"")))
    except OSError:
        return False


def _source_digest() -> str:
    digest = hashlib.sha256()
    # Each hook that runs as a command pays for this, and with pathlib it would take five times as long.
    for name in sorted(name for source in _SOURCES for name in _files(source)):
        with open(f"{PLUGIN}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            digest.update(os.fsencode(name) + b"\0" + file.read() + b"\0")
    return digest.hexdigest()[:12]


def _files(name: str) -> Iterator[str]:
    path = f"{PLUGIN}/{name}"
    if os.path.isfile(path):  # noqa: PTH113
        yield name
    elif os.path.isdir(path):  # noqa: PTH112
        for child in os.listdir(path):  # noqa: PTH208
            if child != "__pycache__" and not child.startswith("."):
                yield from _files(f"{name}/{child}")


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt
        from contextlib import suppress

        while True:
            with suppress(OSError):  # Each attempt gives up after ten seconds.
                msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
                return
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)
