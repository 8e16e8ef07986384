"""Ties memories to code, and tells from the working tree whether that code is still as it was. These calls block."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from pensyve.errors import InvalidInput
from pensyve.models.anchor import MOST_ANCHORS, Anchor, checkable, from_root, is_glob
from pensyve.workspace.anchors import mentions, sources
from pensyve.workspace.anchors.repository import Changes, Repository
from pensyve.workspace.anchors.sources import SourceFile

_MAX_CANDIDATES = 100
_SEARCH_SECONDS = 1.0
_SHARED_LINES = 0.5

CodeState = Literal["changed", "missing"]

_FOLDER = "folder"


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


def capture(root: Path, files: Sequence[str], text: str) -> list[Anchor]:
    """Anchors for each path, `path::symbol`, folder or glob in `files`, and for the files that the text names."""
    root = root.resolve()
    repository = Repository(root)
    anchors = [anchor for reference in files for anchor in _explicit(root, reference)]
    if len(anchors) > MOST_ANCHORS:
        raise InvalidInput(f"files names more than {MOST_ANCHORS} files and symbols; name only those that matter")
    explicit = {anchor.path for anchor in anchors}
    for path, symbols in mentions.paths(repository, text).items():
        if path not in explicit:
            anchors += _mentioned(root, path, symbols, text)
    commit = {"commit": repository.head() if checkable(anchors) else None}
    unique = list(dict.fromkeys(anchors))[:MOST_ANCHORS]
    return [anchor.model_copy(update=commit) if anchor.fingerprint else anchor for anchor in unique]


def from_project(root: Path, reference: str) -> str:
    """A path, folder or glob as anchors spell it. It need not exist."""
    root = root.resolve()
    path = sources.locate(root, mentions.split(reference.strip())[0])
    if path is None:
        raise InvalidInput(f"files: {reference!r} is outside the project; give a path inside {root}")
    return from_root(path.relative_to(root).as_posix())


def renew(root: Path, anchors: Sequence[Anchor]) -> list[Anchor]:
    """The anchors for the code as it is now: those that hold are kept, and those whose code is gone are dropped."""
    tree = WorkingTree(root)
    return [fresh for anchor in anchors if (fresh := tree.current(anchor))]


class WorkingTree:
    """One look at a project, so that git is asked once for all the memories of a reply."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._repository = Repository(self._root)
        self._moves = Moves(self._repository)

    def state(self, anchors: Sequence[Anchor]) -> CodeState | None:
        """`missing` if any anchored code is gone, `changed` if any differs, and None if all is as it was."""
        result: CodeState | None = None
        for anchor in checkable(list(anchors[:MOST_ANCHORS])):
            if self._is_left_out(anchor):
                continue
            if anchor.fingerprint == _FOLDER:
                if not self._has_folder(anchor):
                    return "missing"
            elif (found := self._find(anchor)) is None:
                return "missing"
            elif not found.source.matches(anchor):
                result = "changed"
        return result

    def current(self, anchor: Anchor) -> Anchor | None:
        if not anchor.fingerprint or self._is_left_out(anchor):
            return anchor
        if anchor.fingerprint == _FOLDER:
            return anchor if self._has_folder(anchor) else None
        if (found := self._find(anchor)) is None:
            return None
        if found.path == anchor.path and found.source.matches(anchor):
            return anchor
        return found.source.anchor(found.path, anchor.symbol).model_copy(update={"commit": self._repository.head()})

    def _is_left_out(self, anchor: Anchor) -> bool:
        return not os.path.lexists(self._root / anchor.path) and self._repository.is_left_out(anchor.path)

    def _find(self, anchor: Anchor) -> Place | None:
        source = sources.read(sources.locate(self._root, anchor.path))
        if source and (source.matches(anchor) or source.fingerprint(anchor.symbol)):
            return Place(anchor.path, source)
        return self._moves.successor(anchor)

    def _has_folder(self, anchor: Anchor) -> bool:
        path = sources.locate(self._root, anchor.path)
        return bool(path and os.path.isdir(path)) or self._moves.folder_was_renamed(anchor)  # noqa: PTH112


def _explicit(root: Path, reference: str) -> list[Anchor]:
    name, symbol = mentions.split(reference.strip())
    if not name:
        raise InvalidInput("files holds an empty path; give `path` or `path::symbol`")
    path = sources.locate(root, name)
    if path is None:
        raise InvalidInput(f"files: {reference!r} is outside the project; give a path inside {root}")
    relative = path.relative_to(root).as_posix()
    if os.path.isdir(path) and not symbol:  # noqa: PTH112
        return [Anchor(path=relative, fingerprint=_FOLDER)]
    source = sources.read(path)
    if source is None and not symbol and ("*" in relative or is_glob(relative) or name.endswith("/")):
        return [Anchor(path=from_root(relative))]
    if source is None:
        raise InvalidInput(f"files: there is no readable file {name!r}; give a path from the project's root, {root}")
    names = source.resolve(symbol) if symbol else [None]
    if not names:
        raise InvalidInput(f"files: {relative} defines no {symbol!r}; check the name, or give the path alone")
    return [source.anchor(relative, name) for name in names]


def _mentioned(root: Path, relative: str, symbols: list[str], text: str) -> Iterator[Anchor]:
    path = root / relative
    if source := sources.read(path):
        names = [name for symbol in symbols for name in source.resolve(symbol)]
        names = names or mentions.symbols(source.definitions(), relative, text)
        yield from [source.anchor(relative, name) for name in names] or [source.anchor(relative, None)]
    elif path.is_dir():
        yield Anchor(path=relative, fingerprint=_FOLDER)
