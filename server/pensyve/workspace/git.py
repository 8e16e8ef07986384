"""Asking git about a repository without changing it, and without running any program that its settings name.

An unpacked archive brings its own `.git/config` and hooks, and git trusts them since the user owns the files.
"""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from pensyve.errors import Unavailable
from pensyve.files import printable

_HURRIED_SECONDS = 2
_PATIENT_SECONDS = 60
# Inside a git hook the first ones name another repository. GIT_CONFIG would hide the filters from `git config` alone.
_DROPPED_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_CONFIG")
_EMPTY = "PENSYVE_GIT_EMPTY"
_VARIABLES = {
    # A partial clone fetches by itself, with a program that the repository chooses.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_OPTIONAL_LOCKS": "0",
    _EMPTY: "",
}
_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", "-c", "log.showSignature=no")
_FILTER_SETTING = re.compile(r"filter\..*\.(?:clean|smudge|process|required)")


def output(folder: Path, *arguments: str, stdin: bytes = b"", patient: bool = False) -> bytes | None:
    """None when git fails, is not installed, or takes longer than a hook can wait.

    A `patient` caller cannot do without the answer, so a timeout is an error. A command that reads the working tree's
    files would run filters: use `differences`.
    """
    done = _run(folder, arguments, stdin, patient=patient)
    return done.stdout if done and not done.returncode else None


def differences(folder: Path, *arguments: str, patient: bool = False) -> bytes | None:
    """What `git diff-index -z` lists. It takes pathspecs literally."""
    settings = output(folder, "config", "--list", "--name-only", "-z", patient=patient)
    if settings is None:
        return None
    # Not with -c, which would cut a filter's name at an equals sign.
    unset = [f"--config-env={name}={_EMPTY}" for name in fields(settings) if _FILTER_SETTING.fullmatch(name)]
    # To tell whether a submodule is dirty, git would run there, with that repository's filters.
    command = ("diff-index", "-z", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
    return output(folder, *unset, "--literal-pathspecs", *command, *arguments, patient=patient)


def ignored(root: Path, paths: Iterable[str], *, patient: bool = False) -> set[str]:
    """Those of these paths from the root that git ignores."""
    asked = b"\0".join(map(os.fsencode, paths))
    return set(fields(output(root, "check-ignore", "-z", "--stdin", stdin=asked, patient=patient))) if asked else set()


def ownership_problem(folder: Path) -> str | None:
    """Why git refuses a repository that belongs to another user, with git's own remedy."""
    done = _run(folder, ("rev-parse", "--git-dir"), b"", patient=False)
    # Git translates its message, but not the command in it.
    remedy = re.search(rb"git config --global --add safe\.directory .*", done.stderr) if done else None
    if not remedy:
        return None
    return printable(
        "git finds dubious ownership of this repository, so its memories may be missing;"
        f" if you trust its owner, run `{os.fsdecode(remedy[0]).strip()}`"
    )


def _run(
    folder: Path, arguments: tuple[str, ...], stdin: bytes, *, patient: bool
) -> subprocess.CompletedProcess[bytes] | None:
    inherited = {name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES}
    try:
        return subprocess.run(
            ["git", *_OPTIONS, *arguments],
            cwd=folder,
            env=inherited | _VARIABLES,
            input=stdin,
            capture_output=True,
            timeout=_PATIENT_SECONDS if patient else _HURRIED_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        if patient:
            raise Unavailable(f"git did not answer within {_PATIENT_SECONDS} seconds; try again") from None
        return None
    except (OSError, ValueError):
        return None


def fields(listing: bytes | None) -> list[str]:
    """The parts of a listing that was asked for with `-z`."""
    return [os.fsdecode(field) for field in (listing or b"").split(b"\0") if field]


def current_branch(folder: Path) -> str | None:
    """None outside git, and when no branch is checked out."""
    name = os.fsdecode(output(folder, "symbolic-ref", "--quiet", "HEAD") or b"").strip().removeprefix("refs/heads/")
    return printable(name) or None
