"""Reading files as people save them, and writing private ones so that a crash leaves the old or the new."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from pensyve.errors import InvalidInput

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch


class NotText(InvalidInput):
    """A binary file, or text in an encoding that could only be guessed."""


def encoding_of(data: bytes) -> str:
    """The name of the codec that reads `data` as text."""
    # Imported here, since most hooks read no such file and each one starts a process.
    from charset_normalizer import from_bytes

    tried = ["utf_8", "utf_16", "utf_32", "cp1252", *(["utf_16_le", "utf_16_be"] if b"\0" in data else [])]
    readings = from_bytes(data, cp_isolation=tried, threshold=float("inf"), preemptive_behaviour=False)
    reading = min(filter(_is_text, readings), key=_is_guess, default=None)
    if (reading is None or _is_guess(reading)) and b"\0" not in data:
        _refuse_damaged_utf8(data)
    if reading is None:
        raise NotText("it is not UTF-8, UTF-16 or Windows-1252 text; save it as UTF-8")
    return reading.encoding.replace("_", "-")


def _is_guess(reading: CharsetMatch) -> bool:
    """The library scores a short text so loosely that its best guess would garble some valid UTF-8."""
    return reading.encoding != "utf_8" and not reading.bom


def _is_text(reading: CharsetMatch) -> bool:
    start = str(reading)[:8000].rstrip("\0")
    return start.count("\0") <= 1 + len(start) // 1000 and not (_is_guess(reading) and reading.chaos >= 1)


def _refuse_damaged_utf8(data: bytes) -> None:
    """As Windows-1252, one stray byte would garble every other sign in the file, and hide its front matter."""
    before, *after = (text := data.decode("utf-8", "replace")).split("\ufffd")
    if 0 < len(after) * 2 <= len(text) - len(text.encode("ascii", "ignore")):
        line = before.count("\n") + 1
        raise NotText(f"it is UTF-8, but line {line} has a byte that is not; mend that line and save it again")


def decoded(data: bytes) -> str:
    """A small file's text, with plain line ends."""
    text = data.decode(encoding_of(data)).lstrip("\ufeff").rstrip("\x1a").replace("\0", "")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def private_folder(path: Path) -> Path:
    """Make the folder, and each missing parent, for the user alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_private(path: Path, text: str, *, durable: bool = False) -> None:
    """Replace the file in one step. `durable` also survives a power cut, and costs a wait for the disk."""
    descriptor, temporary = tempfile.mkstemp(dir=private_folder(path.parent), prefix=".", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="\n") as file:
            file.write(text)
            if durable:
                file.flush()
                os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def printable(text: object) -> str:
    """A path or an argument as real text, even when the locale could not decode it."""
    try:
        return str(text).encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    except UnicodeEncodeError:
        return str(text).encode("utf-8", "replace").decode("utf-8")


def local_path(text: str) -> Path:
    """A path that arrived as text. Hosts send UTF-8, whatever this process's locale says."""
    return Path(os.fsdecode(text.encode("utf-8", "replace")))


def folder_at(uri: str) -> Path:
    """The path of a `file:` address."""
    path = unquote(urlsplit(uri).path)
    return local_path(path.lstrip("/") if os.name == "nt" else path)
