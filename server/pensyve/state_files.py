"""Small working files in the home. A full or read-only home must not keep a failure from being told, or a hook from
knowing what it has shown.
"""

from __future__ import annotations

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from pensyve.files import private_folder, write_private

_unsaved: dict[Path, bytes] = {}


def read_state(home: Path, name: str) -> bytes:
    """What `write_state` was last given, or nothing."""
    if (home / name) in _unsaved:
        return _unsaved[home / name]
    with suppress(OSError):
        return (_spare_folder(home) / name).read_bytes()
    with suppress(OSError):
        return (home / name).read_bytes()
    return b""


def write_state(home: Path, name: str, text: str) -> None:
    """Keep a small working file in the home; if that is full or read-only, in a spare folder, or else in memory."""
    _unsaved.pop(home / name, None)
    try:
        write_private(home / name, text)
    except OSError:
        try:
            write_private(_spare_folder(home, make=True) / name, text)
        except OSError:
            _unsaved[home / name] = text.encode()
    else:
        with suppress(OSError):
            (_spare_folder(home) / name).unlink()


def state_folder(home: Path) -> Path:
    """Where small working files go: the home, or a private temporary folder when the home cannot be written."""
    with suppress(OSError):
        if os.access(private_folder(home), os.W_OK):
            return home
    return _spare_folder(home, make=True)


def _spare_folder(home: Path, *, make: bool = False) -> Path:
    temporary = Path(tempfile.gettempdir())
    # When every temporary folder is full, Python offers the working directory, which is the user's project.
    if (temporary / ".git").exists():
        raise PermissionError(f"{temporary} is no temporary folder")
    spare = temporary / f"pensyve-{hashlib.sha256(os.fsencode(home)).hexdigest()[:16]}"
    if make:
        private_folder(spare)
    if hasattr(os, "getuid") and spare.lstat().st_uid != os.getuid():
        raise PermissionError(f"{spare} belongs to another user")
    return spare
