"""Ties memories to code, and tells from the working tree whether that code is still as it was. These calls block."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pensyve.errors import InvalidInput
from pensyve.models.anchor import MOST_ANCHORS, Anchor, checkable, from_root, is_glob
from pensyve.workspace.anchors import mentions, sources
from pensyve.workspace.anchors.moves import Moves, Place
from pensyve.workspace.anchors.repository import Repository

CodeState = Literal["changed", "missing"]

_FOLDER = "folder"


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
    return from_root(_inside(root, reference).relative_to(root).as_posix())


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


def _inside(root: Path, reference: str) -> Path:
    if path := sources.locate(root, mentions.split(reference.strip())[0]):
        return path
    raise InvalidInput(f"files: {reference!r} is outside the project; give a path inside {root}")


def _explicit(root: Path, reference: str) -> list[Anchor]:
    name, symbol = mentions.split(reference.strip())
    if not name:
        raise InvalidInput("files holds an empty path; give `path` or `path::symbol`")
    path = _inside(root, reference)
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
