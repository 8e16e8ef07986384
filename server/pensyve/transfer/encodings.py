"""Files as people save them: with any byte-order mark, in UTF-16 or a Windows code page, gzipped, or down a pipe."""

from __future__ import annotations

import codecs
import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pensyve.errors import InvalidInput

_SAMPLE = 4 * 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


class UnknownFormat(InvalidInput):
    """Not a damaged file of a kind that import reads, but another kind of file."""


def encoding_of(head: bytes) -> str:
    if marked := next((name for mark, name in _MARKS if head.startswith(mark)), None):
        return marked
    start = head[:200]
    for name, high, low in (("utf-16-le", start[1::2], start[::2]), ("utf-16-be", start[::2], start[1::2])):
        if high.count(0) > len(high) * 0.6 and 0 not in low:
            return name
    if (top := head[:8000].rstrip(b"\0")).count(0) > 1 + len(top) // 1000:
        raise UnknownFormat("it is not a text file")
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(head)
    broken = text.count("\ufffd") - head.count("\ufffd".encode())
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if broken * 2 <= beyond_ascii:
        return "utf-8"
    # Western text has the odd accent. Where most letters are beyond ASCII, any guess would be a silent misreading.
    if broken > len(text) * 0.15:
        raise UnknownFormat("it is not UTF-8 or UTF-16 text; save it as UTF-8")
    return "cp1252"


def decoded(data: bytes) -> str:
    """A small file's text, with plain line ends."""
    text = data.decode(encoding_of(data), "replace").lstrip("\ufeff").rstrip("\x1a").replace("\0", "")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def as_utf8(path: Path) -> Iterator[Path]:
    """The file itself if it is plain UTF-8, or else a private copy that is."""
    with ExitStack() as stack:

        def copy_of(source: io.BufferedIOBase | codecs.StreamRecoder, name: str) -> Path:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pensyve-"))) / name
            with source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
            return copy

        if not path.is_file():
            path = copy_of(path.open("rb"), path.name)
        if _head(path).startswith(b"\x1f\x8b"):
            try:
                path = copy_of(gzip.GzipFile(path), path.name.removesuffix(".gz") or "file")
            except (EOFError, zlib.error, gzip.BadGzipFile):
                raise InvalidInput(
                    "the gzip file is truncated or damaged; nothing was imported. Copy it again"
                ) from None
        if (encoding := encoding_of(_head(path))) != "utf-8":
            path = copy_of(codecs.EncodedFile(path.open("rb"), "utf-8", encoding, "replace"), path.name)
        yield path


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_SAMPLE)
