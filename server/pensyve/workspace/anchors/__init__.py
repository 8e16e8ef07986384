"""Ties memories to code, and tells from the working tree whether that code is still as it was. These calls block."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pensyve.errors import InvalidInput
from pensyve.models.anchor import Anchor
from pensyve.workspace.anchors import mentions, sources
from pensyve.workspace.anchors.moves import Moves
from pensyve.workspace.anchors.repository import Repository

__all__ = ["capture", "state"]

CodeState = Literal["changed", "missing"]

MAX_ANCHORS = 64
_FOLDER = "folder"


def capture(root: Path, files: Sequence[str], text: str) -> list[Anchor]:
    """Anchors for each `path` or `path::symbol` in `files`, and for the project's files that the text names."""
    root = root.resolve()
    repository = Repository(root)
    anchors = [anchor for reference in files for anchor in _explicit(root, reference)]
    if len(anchors) > MAX_ANCHORS:
        raise InvalidInput(f"files names more than {MAX_ANCHORS} files and symbols; name only those that matter")
    explicit = {anchor.path for anchor in anchors}
    for path, symbols in mentions.paths(repository, text).items():
        if path not in explicit:
            anchors += _mentioned(root, path, symbols, text)
    commit = repository.head() if anchors else None
    return [anchor.model_copy(update={"commit": commit}) for anchor in dict.fromkeys(anchors)][:MAX_ANCHORS]


def state(root: Path, anchors: Sequence[Anchor]) -> CodeState | None:
    """`missing` if any anchored code is gone, `changed` if any differs, and None if all is as it was."""
    if not anchors:
        return None
    root = root.resolve()
    moves = Moves(Repository(root))
    result: CodeState | None = None
    for anchor in anchors[:MAX_ANCHORS]:
        result = _state(root, anchor, moves) or result
        if result == "missing":
            break
    return result


def _state(root: Path, anchor: Anchor, moves: Moves) -> CodeState | None:
    path = sources.locate(root, anchor.path)
    if anchor.fingerprint == _FOLDER:
        return None if (path and os.path.isdir(path)) or moves.folder_was_renamed(anchor) else "missing"  # noqa: PTH112
    source = sources.read(path)
    if source and source.matches(anchor):
        return None
    is_present = source is not None and source.fingerprint(anchor.symbol) is not None
    if is_present:
        return "changed"
    successor = moves.successor(anchor)
    if successor is None:
        return "missing"
    return None if successor.matches(anchor) else "changed"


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
        yield from (source.anchor(relative, name) for name in names or [None])
    elif path.is_dir():
        yield Anchor(path=relative, fingerprint=_FOLDER)
