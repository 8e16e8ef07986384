"""The project that a folder is in, by git. Nothing is written there."""

from __future__ import annotations

import ctypes
import hashlib
import os
import re
import socket
import struct
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pensyve.files import printable
from pensyve.models.caller import MOST_PARENTS, Checkout
from pensyve.workspace import git, ssh_config

_SCP_STYLE = re.compile(r"(?:[^@/]+@)?(?P<host>[^:/\\]{2,}):(?P<path>.*)")


@dataclass(frozen=True)
class Workspace:
    root: Path
    """The top of the working tree, or the folder itself outside git."""
    checkout: Checkout
    problem: str | None = None
    """Why git would not say which project this is."""


_known: dict[Path, tuple[object, Path, Workspace]] = {}


def workspace_at(folder: Path) -> Workspace:
    """Blocks while git runs."""
    git_dir, workspace = _look(folder)
    # The remedy for a problem is outside the repository, where no stamp would notice it.
    if not workspace.problem:
        _known[folder] = _stamp(folder, git_dir, workspace), git_dir, workspace
    return workspace


def known_workspace(folder: Path) -> Workspace | None:
    """What `workspace_at` last found, unless the repository has changed since."""
    stamp, git_dir, workspace = _known.get(folder, (None, folder, None))
    return workspace if workspace and stamp == _stamp(folder, git_dir, workspace) else None


def _stamp(folder: Path, git_dir: Path, workspace: Workspace) -> object:
    watched = [git_dir / "config"] if workspace.checkout.roots else [git_dir / "config", git_dir / "refs" / "heads"]
    stamps: list[object] = [top_of(folder)]
    for path in watched:
        try:
            status = path.stat()
            stamps.append((status.st_ino, status.st_mtime_ns))
        except OSError:
            stamps.append(None)
    return stamps


def top_of(folder: Path) -> Path | None:
    # Each hook asks this up to three times, and pathlib would take a tenth of a quiet one's time.
    place = os.path.realpath(folder)
    while not os.path.exists(os.path.join(place, ".git")):  # noqa: PTH110, PTH118
        if place == (place := os.path.dirname(place)):  # noqa: PTH120
            return None
    return Path(place)


def _look(folder: Path) -> tuple[Path, Workspace]:
    root = top_of(folder)
    if root is None:
        root = folder.resolve()
        # What was noted in the user's home folder, or above it, is not about all that lies below.
        above = [_plain(place) for place in root.parents[:-1] if not Path.home().resolve().is_relative_to(place)]
        return root / ".git", Workspace(root, _plain(root).but(parents=above[:MOST_PARENTS]))
    common = _git(root, "rev-parse", "--git-common-dir")
    git_dir = root / (common or ".git")
    main = _main_folder(git_dir.resolve())
    url = _remote_url(root)
    remote, real_host = _remote(url, main) if url else (None, None)
    # A shallow clone's oldest commit is only where its history was cut.
    commits = (
        []
        if (git_dir / "shallow").exists()
        else _git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD").split()
    )
    checkout = Checkout(
        name=_name(remote.rpartition("/")[2] if remote and remote.startswith("remote:") else main.name),
        folder=_folder_mark(main),
        remote=remote,
        real_host=real_host,
        roots=[f"root:{commit}" for commit in commits],
        parents=_superprojects(root),
    )
    return git_dir, Workspace(root, checkout, None if common else git.ownership_problem(root))


def _plain(folder: Path) -> Checkout:
    return Checkout(name=_name(folder.name), folder=_folder_mark(folder))


def _superprojects(root: Path) -> list[Checkout]:
    outer = top_of(root.parent)
    if outer in (None, root) or not _git(root, "rev-parse", "--show-superproject-working-tree"):
        return []
    parent = _look(root.parent)[1].checkout
    return [parent.but(parents=[]), *parent.parents][:MOST_PARENTS]


def _git(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git.output(folder, *arguments) or b"").strip()


def _main_folder(git_dir: Path) -> Path:
    return git_dir.parent if git_dir.name == ".git" else git_dir


def _remote_url(root: Path) -> str | None:
    lines = _git(root, "config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
    urls = {name: url for name, _, url in (line.partition(" ") for line in reversed(lines))}
    return urls.get("remote.origin.url") or next(reversed(urls.values()), None)


def _remote(url: str, base: Path) -> tuple[str | None, str | None]:
    """A remote's mark, without its credentials, and its real host if it names an SSH alias.

    A local remote is known by its folder.
    """
    if "://" in url:
        try:
            parts = urlsplit(url)
        except ValueError:
            return None, None
        host, path = (None if parts.scheme == "file" else parts.hostname), unquote(parts.path)
        over_ssh = "ssh" in parts.scheme
    else:
        scp = _SCP_STYLE.fullmatch(url)
        host, path = (scp["host"], scp["path"]) if scp else (None, url)
        over_ssh = True
    if host:
        mark = printable(f"remote:{host}/{path.strip('/').removesuffix('.git')}").lower()
        if len(mark) > 200:
            return f"remote:{hashlib.sha256(mark.encode()).hexdigest()}", None
        return mark, ssh_config.real_host(host) if over_ssh else None
    local = base / os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    return _folder_mark(_main_folder(local.resolve())) if local.is_dir() else None, None


def _folder_mark(folder: Path) -> str:
    """The same after a move. A new folder often gets a deleted one's inode, but never its birth time too."""
    try:
        status = folder.stat()
        born = getattr(status, "st_birthtime", None) or _linux_birth_time(folder)
        identity = (status.st_ino, born) if born else (socket.gethostname(), printable(folder))
    except OSError:
        identity = (socket.gethostname(), printable(folder))
    return f"folder:{hashlib.sha256(repr(identity).encode()).hexdigest()[:32]}"


def _linux_birth_time(folder: Path) -> tuple[int, int] | None:
    """Python's `stat` lacks it on Linux. The offsets are those of `struct statx`, the same on every architecture."""
    statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
    at_cwd, birth_time, result = -100, 0x800, ctypes.create_string_buffer(256)
    if statx is None or statx(at_cwd, os.fsencode(folder), 0, birth_time, result) != 0:
        return None
    return struct.unpack_from("qI", result, 80) if struct.unpack_from("I", result)[0] & birth_time else None


def _name(name: str) -> str:
    return printable(name).strip()[:60].removesuffix(".git").strip() or "project"
