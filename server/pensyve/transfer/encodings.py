"""Files as people save them: with any byte-order mark, in UTF-16 or a Windows code page, compressed, or piped."""

from __future__ import annotations

import codecs
import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pensyve.errors import InvalidInput
from pensyve.files import encoding_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SQLITE_START = b"SQLite format 3\0"
STDIN = Path("/dev/stdin")
"""The name under which standard input is imported, also on Windows, which has no such file."""

_COMPRESSED = {b"\x1f\x8b": ("gzip", ".gz", gzip.GzipFile), b"\x28\xb5\x2f\xfd": ("zstd", ".zst", zstd.ZstdFile)}
_SAMPLE = 4 * 2**20
_SHORT = 1024


class UnknownFormat(InvalidInput):
    """Not a damaged file of a kind that import reads, but another kind of file."""


@contextmanager
def as_utf8(path: Path) -> Iterator[tuple[Path, str]]:
    """The file itself if it is plain UTF-8 or a database, or else a private copy that is; and its encoding."""
    with ExitStack() as stack:

        def copy_of(source: io.BufferedIOBase | codecs.StreamRecoder, name: str) -> Path:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pensyve-"))) / name
            with source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
            return copy

        if path == STDIN:
            path = copy_of(open(sys.stdin.fileno(), "rb", closefd=False), path.name)  # noqa: SIM115
        elif not path.is_file():
            path = copy_of(path.open("rb"), path.name)
        start = _head(path)
        for magic, (kind, suffix, reader) in _COMPRESSED.items():
            try:
                if start.startswith(magic):
                    path = copy_of(reader(path), path.name.removesuffix(suffix) or "file")
            except (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError):
                raise InvalidInput(
                    f"the {kind} file is truncated or damaged; nothing was imported. Copy it again"
                ) from None
        encoding = "utf-8" if (head := _head(path)).startswith(SQLITE_START) else encoding_of(head)
        if encoding != "utf-8":
            path = copy_of(codecs.EncodedFile(path.open("rb"), "utf-8", encoding, "replace"), path.name)
        yield path, encoding


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        head = file.read(_SAMPLE)
    # A sample, or a transcript that is still being written, may end inside a character. Four bytes suit any encoding.
    end = len(head)
    while end > _SHORT and head[end - 1] > 0x7F:
        end -= 4
    return head[:end]
