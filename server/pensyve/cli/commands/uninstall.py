import re
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pensyve.cli.output import plain, report_step, say
from pensyve.client import at_terminal
from pensyve.config import find_home
from pensyve.errors import InvalidInput, Unavailable
from pensyve.hosts.command_link import CommandLink
from pensyve.hosts.table import HOSTS

# By name, since PENSYVE_PATH may be a folder that holds other things, and the default one holds a gateway's home.
DATA = (
    *("memory.db", "memory.db-wal", "memory.db-shm", "store.lock", "backups", "replaced", "backups.txt", "outbox"),
    *("config.toml", "projects.json", "problems.json", "user-id", "notices", "swept"),
    *("conversations", "transcripts", "host-memories", "sync", "extractor"),
)


def command(
    delete_memories: Annotated[
        bool, typer.Option("--delete-memories", help="Also delete this machine's memories and settings, for good.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before deleting them.")] = False,
) -> None:
    """Undo `setup` in every host, and remove the server and the command. Your memories stay."""
    home = find_home()
    data = [home / name for name in DATA if (home / name).exists()]
    if delete_memories and data and not yes:
        if not at_terminal():
            raise InvalidInput("deleting the memories cannot be undone; add --yes to go ahead")
        typer.confirm(plain(f"Delete {', '.join(path.name for path in data)} in {home} for good?"), abort=True)
    if not _leave_hosts():
        # Codex lists no plugin at all once a marketplace's folder is gone.
        raise Unavailable(f"nothing in {home} was removed; mend what failed above, then run uninstall again")
    if delete_memories:
        _remove(data)
        report_step("ok", "The memories and settings are deleted.")
    installed = _installed(home)
    if sys.platform == "win32" and home / "envs" in installed:
        _move_running_programs(home / "envs")
    _remove(installed)
    for folder in (home / "bin", home / "manifests", home / "sockets", home):
        with suppress(OSError):
            folder.rmdir()
    report_step("ok", "The server and the command are removed. Restart any host that is open.")
    if home.exists():
        say(f"The rest of {home} was left alone." if delete_memories else f"Your memories and settings stay in {home}.")


def _leave_hosts() -> bool:
    """A host that fails is reported, and the others are still left."""
    succeeded = True
    for host in HOSTS:
        installer = host.installer(shutil.which(host.name) or host.name)
        try:
            if installer.has_traces():
                installer.uninstall()
                report_step("ok", f"{host.title} no longer has the plugin.")
        except Unavailable as error:
            succeeded = False
            report_step("failed", str(error))
    return succeeded


def _installed(home: Path) -> list[Path]:
    """Each folder is known by a file that Pensyve writes in it."""
    link = CommandLink(home)
    stamps = [*home.glob("manifests/*/.generated"), home / "marketplace/.generated", home / "envs/install.lock"]
    folders = [stamp.parent for stamp in stamps if stamp.exists()]
    sockets = [path for path in home.glob("sockets/*") if re.fullmatch(r"\d+-\d{19}", path.name)]
    return [*sockets, *folders, link.server, *([link.path] if link.is_made() else []), link.target]


def _move_running_programs(folder: Path) -> None:
    """Windows deletes no program or library in use, as this command's own are, but lets it move on its drive."""
    aside = tempfile.mkdtemp(prefix="pensyve-uninstalled-")
    for number, path in enumerate([path for path in folder.rglob("*") if path.suffix in (".exe", ".dll", ".pyd")]):
        try:
            path.unlink()
        except PermissionError:
            with suppress(OSError):  # Removing the folder then fails, and says so.
                path.rename(Path(aside, f"{number}-{path.name}"))


def _remove(paths: list[Path]) -> None:
    for path in paths:
        try:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        except OSError as error:
            raise Unavailable(f"cannot remove {path}: {error}; close the hosts, then delete it yourself") from None
