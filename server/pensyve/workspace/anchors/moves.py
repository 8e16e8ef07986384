"""Finds where anchored code went, when its file no longer holds it."""

import time
from pathlib import PurePosixPath
from typing import NamedTuple

from pensyve.models.anchor import Anchor
from pensyve.workspace.anchors import sources
from pensyve.workspace.anchors.repository import Changes, Repository
from pensyve.workspace.anchors.sources import SourceFile

_MAX_CANDIDATES = 100
_SEARCH_SECONDS = 1.0
_SHARED_LINES = 0.5


class Place(NamedTuple):
    path: str
    source: SourceFile


class Moves:
    """Looks only among files that are new or edited since the anchor was made, so an old copy is not a move."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def successor(self, anchor: Anchor) -> Place | None:
        """The file that now holds the anchored code, as it was or edited."""
        if sources.locate(self._repository.root, anchor.path) is None:
            return None
        commit, changes = self._changes(anchor)
        renamed = self._read(changes.renamed.get(anchor.path))
        if renamed and (renamed.matches(anchor) or renamed.fingerprint(anchor.symbol)):
            return Place(changes.renamed[anchor.path], renamed)
        old = PurePosixPath(anchor.path)
        paths = [*changes.added, *(changes.modified if anchor.symbol else [])]
        paths = [path for path in paths if path.endswith(old.suffix) and path != anchor.path]
        paths.sort(key=lambda path: (not path.endswith(f"/{old.name}"), not path.startswith(f"{old.parent}/")))
        candidates: list[Place] = []
        deadline = time.monotonic() + _SEARCH_SECONDS
        for path in paths[:_MAX_CANDIDATES]:
            if time.monotonic() < deadline and (source := self._read(path)):
                if source.matches(anchor):
                    return Place(path, source)
                if source.fingerprint(anchor.symbol) and path in changes.added:
                    candidates.append(Place(path, source))
        if not candidates or not commit or self._read(anchor.path):
            return None
        # Git pairs only tracked files, so a plain `mv` with an edit is recognised by the lines that it kept.
        before = _lines((self._repository.content_at(commit, anchor.path) or b"").decode("utf-8", "replace"))
        return next((place for place in candidates if _is_similar(before, _lines(place.source.text or ""))), None)

    def folder_was_renamed(self, anchor: Anchor) -> bool:
        if sources.locate(self._repository.root, anchor.path) is None:
            return False
        return any(path.startswith(f"{anchor.path}/") for path in self._changes(anchor)[1].renamed)

    def _changes(self, anchor: Anchor) -> tuple[str | None, Changes]:
        repository = self._repository
        if anchor.commit:
            if changes := repository.changes_since(anchor.commit):
                return anchor.commit, changes
            # The commit is of a branch that was squashed or never pushed.
            commit = repository.last_commit_with(anchor.path)
            if commit and (changes := repository.changes_since(commit)):
                return commit, changes
        return None, Changes({}, repository.files, [])

    def _read(self, path: str | None) -> SourceFile | None:
        return sources.read(sources.locate(self._repository.root, path)) if path else None


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines()} - {""}


def _is_similar(before: set[str], after: set[str]) -> bool:
    return bool(before) and len(before & after) >= _SHARED_LINES * max(len(before), len(after))
