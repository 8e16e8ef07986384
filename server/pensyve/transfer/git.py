"""What git knows of some files."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from pensyve.errors import Unavailable

_SECONDS = 60


def is_tracked(path: Path) -> bool:
    """Whether the file, or a link on the way to it, may have come with a clone."""
    for place in {path.absolute(), path.resolve()}:
        in_repository = any((folder / ".git").exists() for folder in place.parents)
        # Git is asked for the opposite, so that a repository which it cannot read counts as tracking the file.
        if in_repository and not _names(place.parent, "ls-files", "--others", "--", place.name):
            return True
    return False


def deleted(root: Path, folder: str) -> set[str]:
    """The files that this branch once had in the folder and that someone deleted, committed or not."""
    only = ("--name-only", "--no-renames", "--diff-filter=D")
    return _names(root, "log", "--format=", *only, "HEAD", "--", folder) | _names(
        root, "diff", *only, "HEAD", "--", folder
    )


def on_other_branches(root: Path, folder: str) -> set[str]:
    """The files added to the folder, or changed, by commits that this branch does not have."""
    only = ("--name-only", "--no-renames", "--diff-filter=AM")
    return _names(root, "log", "--format=", *only, "--branches", "--remotes", "--not", "HEAD", "--", folder)


def is_ignored(root: Path, path: str) -> bool:
    return bool(_output(root, "check-ignore", "--", path))


def _names(folder: Path, command: str, *arguments: str) -> set[str]:
    paths = _output(folder, "--literal-pathspecs", command, "-z", *arguments).split("\0")
    return {name for path in paths if (name := path.strip("\n").rpartition("/")[2])}


def _output(folder: Path, *arguments: str) -> str:
    """Nothing outside a repository, before its first commit, or without git."""
    # Inside a git hook these would name another repository.
    environment = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(f"git did not answer within {_SECONDS} seconds; try again") from None
    except OSError:
        return ""
    return os.fsdecode(done.stdout)
