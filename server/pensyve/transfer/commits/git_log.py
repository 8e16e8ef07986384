"""A repository's commits, read with git's plumbing, which no setting can make run another program."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from pensyve.errors import InvalidInput
from pensyve.files import printable
from pensyve.text.control import without_controls
from pensyve.workspace import git

# Git refuses a NUL in a message, so none can pose as the next field.
_FORMAT = "%x00".join(("%H", "%P", "%at", "%an", "%ae", "%cn", "%ce", "%s", "%b", ""))
_FIELDS = 9
_LONGEST_BODY = 20_000
_LAST_SECOND = 2**32
_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True)
class Person:
    name: str
    address: str


@dataclass(frozen=True)
class Commit:
    hash: str
    is_merge: bool
    at: datetime
    author: Person
    committer: Person
    subject: str
    body: str

    @cached_property
    def key(self) -> str:
        """A rebase keeps the author's time and the message, and a cherry-pick may only add a line."""
        body = re.sub(r"(?m)^\(cherry picked from commit \w+\)$", "", self.body).strip()
        return hashlib.sha256(repr((self.at.timestamp(), self.subject, body)).encode()).hexdigest()[:32]


def commits(root: Path) -> list[Commit]:
    """The history of the branch that is checked out, parents first."""
    if _git(root, "rev-parse", "--git-dir") is None:
        raise InvalidInput(
            f"git finds no repository that it can read in {printable(root)}; run this inside one, where `git log` works"
        )
    options = ("--reverse", "--date-order", "--encoding=UTF-8", f"--format={_FORMAT}", "--ignore-missing")
    listing = _git(root, "rev-list", *options, "HEAD", "--")
    if listing is None:
        raise InvalidInput(f"git cannot read the history of {printable(root)}; see what `git log` says there")
    return list(_parsed(listing.decode("utf-8", "replace").split("\0")))


def changed_files(root: Path, hashes: Sequence[str]) -> dict[str, list[str]]:
    """By each commit's hash. A first commit has none, nor has one whose trees a partial clone lacks."""
    options = ("--stdin", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
    files: dict[str, list[str]] = {commit: [] for commit in hashes}
    current: list[str] = []
    for field in git.fields(_git(root, "diff-tree", *options, stdin="".join(f"{each}\n" for each in hashes).encode())):
        if field in files:
            current = files[field]
        else:
            current.append(printable(field))
    return files


def _git(root: Path, *arguments: str, stdin: bytes = b"") -> bytes | None:
    return git.output(root, *arguments, stdin=stdin, patient=True)


def _parsed(fields: list[str]) -> Iterator[Commit]:
    for start in range(0, len(fields) - _FIELDS + 1, _FIELDS):
        head, parents, seconds, *people, subject, body = fields[start : start + _FIELDS]
        # Git puts a line of its own before each commit's fields.
        if _HASH.fullmatch(commit := head.rpartition("\n")[2]):
            at = datetime.fromtimestamp(min(int(seconds), _LAST_SECOND) if seconds.isdecimal() else 0, UTC)
            author, committer = Person(*people[:2]), Person(*people[2:])
            yield Commit(commit, " " in parents, at, author, committer, _text(subject), _text(body))


def _text(raw: str) -> str:
    return without_controls(raw[:_LONGEST_BODY].replace("\r", "")).strip()
