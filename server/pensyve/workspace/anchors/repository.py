"""What git knows of the project's files. Outside git, or when git fails, the folder is walked instead."""

import os
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pensyve.workspace import git
from pensyve.workspace.paths import GENERATED_FOLDERS

_MAX_WALKED = 5_000
_SUBMODULE = "160000"
# In a repository so large that git is slow, an answer is reused for a while, so that git takes a small share of time.
_SLOW_SECONDS = 0.1
_REUSE_FACTOR = 30
_slow_answers: dict[tuple[Path, tuple[str, ...]], tuple[float, bytes | None]] = {}


class Changes(NamedTuple):
    """How the working tree differs from a commit."""

    renamed: dict[str, str]
    added: list[str]
    modified: list[str]


class Repository:
    """One look at a project. Its answers are kept for as long as the object lives."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._changes: dict[str, Changes | None] = {}

    def head(self) -> str | None:
        return self._line("rev-parse", "--verify", "--quiet", "HEAD")

    def last_commit_with(self, path: str) -> str | None:
        """The commit just before the one that removed a path, or HEAD if none did."""
        removal = self._line("rev-list", "-1", "HEAD", "--", f":(literal){path}")
        if removal and self._git("cat-file", "-e", f"{removal}:./{path}") is None:
            return f"{removal}^"
        return self.head()

    @cached_property
    def files(self) -> list[str]:
        listing = self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return self._walk() if listing is None else git.fields(listing)

    def changes_since(self, commit: str) -> Changes | None:
        """Committed, staged and untracked changes alike; None if this clone does not have the commit."""
        if commit not in self._changes:
            self._changes[commit] = self._compare(commit)
        return self._changes[commit]

    def content_at(self, commit: str, path: str) -> bytes | None:
        return self._git("cat-file", "blob", f"{commit}:./{path}")

    def is_left_out(self, path: str) -> bool:
        """Whether this checkout omits a file or folder on purpose: it is sparse, or a submodule is not initialised."""
        return any(f"{other}/".startswith(f"{path}/") or path.startswith(f"{other}/") for other in self._left_out)

    @cached_property
    def _left_out(self) -> list[str]:
        entries = (entry.partition("\t") for entry in git.fields(self._git("ls-files", "-z", "-t", "--stage")))
        return [
            path
            for status, _, path in entries
            if status.startswith("S") or (status[2:8] == _SUBMODULE and not (self.root / path / ".git").exists())
        ]

    @cached_property
    def _untracked(self) -> list[str]:
        return git.fields(self._git("ls-files", "-z", "--others", "--exclude-standard"))

    def _compare(self, commit: str) -> Changes | None:
        listing = self._git("--name-status", "--find-renames", "--relative", commit, "--", ask=git.differences)
        if listing is None:
            return None
        changes = Changes({}, list(self._untracked), [])
        fields = iter(git.fields(listing))
        for status in fields:
            path = next(fields)
            if status.startswith("R"):
                changes.renamed[path] = next(fields)
                changes.added.append(changes.renamed[path])
            elif status == "A":
                changes.added.append(path)
            elif status == "M":
                changes.modified.append(path)
        return changes

    def _walk(self) -> list[str]:
        found: list[str] = []
        for count, (folder, folders, files) in enumerate(os.walk(self.root)):
            folders[:] = sorted(name for name in folders if name[0] != "." and name not in GENERATED_FOLDERS)
            prefix = Path(folder).relative_to(self.root)
            found += [(prefix / name).as_posix() for name in files[:_MAX_WALKED]]
            if count + len(found) > _MAX_WALKED:
                break
        return found

    def _line(self, *arguments: str) -> str | None:
        return (self._git(*arguments) or b"").decode("ascii", "replace").strip() or None

    def _git(self, *arguments: str, ask: Callable[..., bytes | None] = git.output) -> bytes | None:
        key, started = (self.root, arguments), time.monotonic()
        expires, answer = _slow_answers.get(key, (0.0, None))
        if started < expires:
            return answer
        _slow_answers.pop(key, None)
        answer = ask(self.root, *arguments)
        seconds = time.monotonic() - started
        is_large = len(answer or b"") > 1 << 16 or seconds > 10 * _SLOW_SECONDS
        if seconds > _SLOW_SECONDS and is_large:
            _slow_answers[key] = (started + seconds * _REUSE_FACTOR, answer)
        return answer
