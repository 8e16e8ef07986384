"""Between symbols and the lines that an editor shows, which count from 0."""

import re
from functools import lru_cache
from pathlib import Path

from pensyve.workspace.anchors import plain, sources, syntax

_MOST_SELECTED = 10


def line_of(path: str, text: str, symbol: str) -> int:
    """Where the symbol begins. The first line stands for the whole file, and for a symbol that is gone."""
    if not symbol:
        return 0
    if syntax.grammar(path):
        return next((span.first for span in _spans(path, text) if span.name == symbol), 0)
    return plain.Text(Path(path).name, _with_newlines(text)).line_of(symbol)


def saved_place(root: Path, path: str, symbol: str) -> tuple[Path, int] | None:
    """The file and the symbol's line on the disk. None unless it is a file of the project."""
    file = sources.locate(root.resolve(), path)
    source = sources.read(file)
    return (file, line_of(path, source.text or "", symbol)) if file and source else None


def symbols_at(path: str, text: str, first: int, last: int) -> list[str]:
    """The smallest definition that holds these lines, or else the outermost that they touch, if those are few."""
    touched = [span for span in _spans(path, text) if span.first <= last and first <= span.last]
    if around := [span for span in touched if span.first <= first and last <= span.last]:
        return [min(around, key=lambda span: span.last - span.first).name]
    names = dict.fromkeys(span.name for span in touched)
    outermost = [name for name in names if name.rpartition(".")[0] not in names]
    return outermost if len(outermost) <= _MOST_SELECTED else []


@lru_cache(maxsize=4)
def _spans(path: str, text: str) -> list[syntax.Span]:
    grammar = syntax.grammar(path)
    if not grammar or len(text.encode("utf-8", "replace")) > sources.MAX_PARSED_BYTES:
        return []
    return syntax.Code(grammar, _with_newlines(text)).spans()


def _with_newlines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)
