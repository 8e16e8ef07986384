"""What `sync` knows already: which memories each shared file has stood for, and the project's reviewed memories."""

from __future__ import annotations

import hashlib
import uuid
from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from pensyve.client import Client
from pensyve.files import printable, write_private
from pensyve.models.fields import normalised
from pensyve.models.record import Record
from pensyve.models.transfer import REMOVAL, ListReviewed
from pensyve.state_files import state_folder
from pensyve.transfer.sync.folder import SharedFile, SharedMemory

WITHDRAWN = "removed from the shared memories before it was reviewed"


class Past(BaseModel):
    """One file, as this machine has seen it on any branch. It holds no text."""

    memories: list[str] = []
    rules: list[str] = []
    """Hashes of the pins and triggers that it has had."""
    removed_here: bool = False


_PASTS = TypeAdapter(dict[str, Past])


class SyncedFiles:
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


def _words(memory: Record | SharedMemory) -> tuple[str, str]:
    return normalised(memory.entity), normalised(memory.content)


class ReviewedMemories:
    """The project's memories that are or were under review, oldest first."""

    def __init__(self, records: list[Record], project: str) -> None:
        self.project = project
        self.notes = {record.id for record in records if record.content_type == REMOVAL}
        self.records = {record.id: record for record in records}
        self._by_words: dict[tuple[str, str], list[Record]] = defaultdict(list)
        self._earlier: dict[str, set[str]] = defaultdict(set)
        for record in records:
            self._by_words[_words(record)].append(record)
            self._earlier[record.id] |= {record.replaces} if record.replaces else set()
            if record.superseded_by:
                self._earlier[record.superseded_by].add(record.id)

    @classmethod
    async def load(cls, client: Client, project: str) -> ReviewedMemories:
        records: list[Record] = []
        after: int | None = 0
        while after is not None:
            page = await client.call(ListReviewed(after=after))
            records, after = [*records, *page.memories], page.after
        return cls(records, project)

    def alias(self, memory_id: str) -> str:
        """The id for a file whose own is taken, as when a fork is another project in the same store."""
        return str(uuid.uuid5(uuid.UUID(memory_id), self.project))

    def find(self, memory_id: str) -> Record | None:
        return self.records.get(memory_id) or self.records.get(self.alias(memory_id))

    def head(self, record: Record) -> Record:
        """The last of its corrections."""
        for _ in self.records:
            if record.superseded_by not in self.records:
                break
            record = self.records[record.superseded_by]
        return record

    def ancestors(self, record: Record) -> set[str]:
        """The reviewed memories that it corrects, or is offered in place of, however far back."""
        found, edge = set[str](), {record.id}
        while edge := {earlier for later in edge for earlier in self._earlier[later]} - found:
            found |= edge
        return (found & self.records.keys()) - {record.id}

    def match(self, file: SharedFile, memory: SharedMemory) -> Record | None:
        """The record that says what the file says: its own, one made from an edit of it, or a twin."""
        own, same = self.find(file.id), self._by_words[_words(memory)]
        if own:
            same = [record for record in same if record is own or own.id in self.ancestors(record)]
        else:
            # With the words of what it replaces, it changes a pin or a trigger.
            same = [record for record in same if record.live or record.forget_reason == WITHDRAWN]
            same = [record for record in same if not memory.replaces or rule_of(record) == rule_of(memory)]
        return max(same, key=lambda record: (rule_of(record) == rule_of(memory), record.live), default=None)
