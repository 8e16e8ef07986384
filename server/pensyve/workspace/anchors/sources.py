"""Files of the working tree: read only inside the project, within a size bound, and once for each version."""

import hashlib
import os
import stat
import time
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from pensyve.files import NotText, encoding_of
from pensyve.models.anchor import Anchor
from pensyve.workspace.anchors import plain, syntax

MAX_PARSED_BYTES = 1 << 20
_MAX_READ_BYTES = 8 << 20
_SAMPLES = 64
_SAMPLE_BYTES = 16 << 10
# A file can change twice within one tick of its file system's clock, so a recent stat proves nothing.
_CLOCK_TICK_NS = 2_000_000_000


class SourceFile:
    """One version of one file. Nothing is parsed until the bytes alone cannot answer."""

    def __init__(self, name: str, content: bytes) -> None:
        self._name = name
        self._content = content
        self._fingerprints: dict[str | None, str | None] = {}
        self.checksum = _digest(content)

    def anchor(self, path: str, symbol: str | None) -> Anchor:
        return Anchor(path=path, symbol=symbol, fingerprint=self.fingerprint(symbol) or "", checksum=self.checksum)

    def matches(self, anchor: Anchor) -> bool:
        return anchor.checksum == self.checksum or anchor.fingerprint == self.fingerprint(anchor.symbol)

    def fingerprint(self, symbol: str | None) -> str | None:
        """A hash of a symbol, or of the whole file, that comments and layout do not affect. None if it is absent."""
        if symbol not in self._fingerprints:
            if self.text is None:
                self._fingerprints[symbol] = None if symbol else self.checksum
            elif symbol and symbol.rpartition(".")[2] not in self.text:
                self._fingerprints[symbol] = None
            else:
                normalised = self._parse().normalised(symbol)
                self._fingerprints[symbol] = (
                    None if normalised is None else _digest(normalised.encode("utf-8", "replace"))
                )
        return self._fingerprints[symbol]

    def definitions(self) -> list[str]:
        """The dotted names that a parser finds in the file."""
        return self._parse().names() if self.text is not None and syntax.grammar(self._name) else []

    def resolve(self, symbol: str) -> list[str]:
        """The full names that `close`, `Session.close`, `Session::close` or `Session#close` can mean here."""
        symbol = symbol.removesuffix("()").replace("::", ".").replace("#", ".")
        names = self.definitions()
        if symbol not in names and (longer := [name for name in names if name.endswith(f".{symbol}")]):
            return longer
        return [symbol] if len(symbol) <= syntax.MAX_NAME and self.fingerprint(symbol) else []

    @cached_property
    def text(self) -> str | None:
        """The text with plain line endings, or None for a binary or very large file."""
        if len(self._content) > MAX_PARSED_BYTES:
            return None
        # Stored fingerprints take each byte of a code page for a character of its own, whichever page it is.
        text = self._content.decode("latin-1")
        with suppress(NotText):
            if (encoding := encoding_of(self._content)).startswith("utf"):
                text = self._content.decode(encoding).removeprefix("\ufeff")
        return None if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")

    def _parse(self) -> syntax.Code | plain.Text:
        return _parsed(self._name, self.text or "")


def locate(root: Path, name: str) -> Path | None:
    """The real path of a name, or None if that lies outside `root`, which must itself be resolved."""
    try:
        path = Path(os.path.realpath(root / os.path.expanduser(name.replace("\\", "/"))))  # noqa: PTH111
    except (OSError, ValueError):
        return None
    return path if path.is_relative_to(root) else None


def read(path: Path | None) -> SourceFile | None:
    """The regular file at a located path, or None."""
    if path is None:
        return None
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < _CLOCK_TICK_NS:
            return _load(path)
        return _load_settled(path, version)
    except OSError:
        return None


@lru_cache(maxsize=128)
def _load_settled(path: Path, version: tuple[int, ...]) -> SourceFile:
    return _load(path)


def _load(path: Path) -> SourceFile:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size <= MAX_PARSED_BYTES:
            return _source(path.name, file.read(MAX_PARSED_BYTES + 1))
        if size <= _MAX_READ_BYTES:
            content = file.read(_MAX_READ_BYTES).replace(b"\r\n", b"\n")
        else:
            content = str(size).encode()
            for sample in range(_SAMPLES + 1):
                file.seek((size - _SAMPLE_BYTES) * sample // _SAMPLES)
                content += file.read(_SAMPLE_BYTES)
    # Its hash stands in for a large file, marked as binary, so that the cache stays small.
    return SourceFile(path.name, b"\0" + _digest(content).encode())


@lru_cache(maxsize=32)
def _source(name: str, content: bytes) -> SourceFile:
    return SourceFile(name, content)


@lru_cache(maxsize=4)
def _parsed(name: str, text: str) -> syntax.Code | plain.Text:
    grammar = syntax.grammar(name)
    return syntax.Code(grammar, text) if grammar else plain.Text(name, text)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
