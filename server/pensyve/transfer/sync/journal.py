"""Which memories each shared file has stood for on this machine."""

from __future__ import annotations

import hashlib
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from pensyve.client import Client
from pensyve.files import printable, write_private
from pensyve.models.record import Record
from pensyve.problems import state_folder
from pensyve.transfer.sync.folder import SharedMemory


class Past(BaseModel):
    """One file, as this machine has seen it on any branch. It holds no text."""

    memories: list[str] = []
    rules: list[str] = []
    """Hashes of the pins and triggers that it has had."""
    removed_here: bool = False


_PASTS = TypeAdapter(dict[str, Past])


class Journal:
    """Losing it is safe: a difference then counts as news from the repository, and waits for review."""

    def __init__(self, client: Client, project: str) -> None:
        store = _hashed(f"{client.settings.url}/{client.caller.namespace}/{project}")
        self._path: Path = state_folder(client.settings.path) / "sync" / f"{store}.json"
        try:
            self._pasts = _PASTS.validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            self._pasts = {}

    def of(self, name: str) -> Past:
        return self._pasts.setdefault(_hashed(name), Past())

    def note(self, name: str, memory_id: str, rule: str) -> None:
        past = self.of(name)
        past.memories = list(dict.fromkeys([*past.memories, memory_id]))
        past.rules = list(dict.fromkeys([*past.rules, rule]))

    def save(self) -> None:
        if self._pasts:
            write_private(self._path, _PASTS.dump_json(self._pasts, exclude_defaults=True).decode())


def rule_of(memory: Record | SharedMemory) -> str:
    return _hashed(f"{memory.pinned}/{memory.trigger}")


def _hashed(text: str) -> str:
    return hashlib.sha256(printable(text).encode()).hexdigest()[:16]
