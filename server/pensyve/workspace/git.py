"""Asking git about a repository without changing it."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from pensyve.errors import Unavailable
from pensyve.files import printable

_HURRIED_SECONDS = 2
_PATIENT_SECONDS = 60
# Inside a git hook these name another repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def output(
    folder: Path, *arguments: str, stdin: bytes = b"", patient: bool = False, offline: bool = False
) -> bytes | None:
    """None when git fails, is not installed, or takes longer than a hook can wait.

    A `patient` caller cannot do without the answer: git may then fetch for a partial clone, and a timeout is an error.
    With `offline` it never fetches, since the repository's settings choose the program that a fetch runs.
    """
    inherited = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    if offline:
        inherited |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env=inherited | {"GIT_OPTIONAL_LOCKS": "0"} | ({} if patient else {"GIT_NO_LAZY_FETCH": "1"}),
            input=stdin,
            capture_output=True,
            timeout=_PATIENT_SECONDS if patient else _HURRIED_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        if patient:
            raise Unavailable(f"git did not answer within {_PATIENT_SECONDS} seconds; try again") from None
        return None
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return done.stdout


def fields(listing: bytes | None) -> list[str]:
    """The parts of a listing that was asked for with `-z`."""
    return [os.fsdecode(field) for field in (listing or b"").split(b"\0") if field]


def current_branch(folder: Path) -> str | None:
    """None outside git, and when no branch is checked out."""
    name = os.fsdecode(output(folder, "symbolic-ref", "--quiet", "HEAD") or b"").strip().removeprefix("refs/heads/")
    return printable(name) or None
