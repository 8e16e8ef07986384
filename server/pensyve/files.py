"""Files that only the user may read, written so that a crash leaves the old or the new."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path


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
