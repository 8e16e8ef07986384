"""The project's reviewed memories, as `sync` finds them by id, by words and by correction."""

from __future__ import annotations

import uuid
from collections import defaultdict

from pensyve.client import Client
from pensyve.models.fields import normalised
from pensyve.models.record import Record
from pensyve.models.transfer import REMOVAL, ListReviewed
from pensyve.transfer.sync.folder import SharedFile, SharedMemory
from pensyve.transfer.sync.journal import rule_of

WITHDRAWN = "removed from the shared memories before it was reviewed"


def _words(memory: Record | SharedMemory) -> tuple[str, str]:
    return normalised(memory.entity), normalised(memory.content)


class Ledger:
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
    async def load(cls, client: Client, project: str) -> Ledger:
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
