"""One run of `sync`: taking what the shared files say for review, and writing what was approved here."""

from __future__ import annotations

import uuid
from collections import Counter
from datetime import UTC, datetime

from pensyve.client import Client
from pensyve.errors import InvalidInput
from pensyve.files import printable
from pensyve.models.base import Model
from pensyve.models.fields import ID_PREFIX
from pensyve.models.record import Record
from pensyve.models.status import Status
from pensyve.models.transfer import ERASED, REMOVAL, Candidate, PreviewImport
from pensyve.models.trust import Forget, Restore
from pensyve.models.writes import Draft, Ingest
from pensyve.redaction.requests import redacted
from pensyve.transfer import tracking
from pensyve.transfer.sync.folder import FOLDER, Folder, SharedFile, SharedMemory, id_of
from pensyve.transfer.sync.history import WITHDRAWN, ReviewedMemories, SyncedFiles, rule_of
from pensyve.workspace import git


class Synced(Model):
    written: int = 0
    """Files written for approved memories."""
    removed: int = 0
    """Files emptied, since their memories were corrected, forgotten or erased here."""
    arrived: int = 0
    """Memories and corrections that now wait for review."""
    withdrawn: int = 0
    """Unreviewed arrivals that the repository has taken back."""
    removals: int = 0
    """Approved memories whose removal now waits for review."""
    on_other_branches: int = 0
    """Approved memories whose files come with a merge."""
    skipped: dict[str, str] = {}
    """Why a file was not taken, by its name."""
    notice: str | None = None


async def sync(client: Client) -> Synced:
    if client.workspace is None:
        raise InvalidInput("sync needs the project's working tree; run it in the repository")
    root, client = client.workspace.root, client.acting(source="imported")
    folder = Folder.read(root)
    project = (await client.call(Status())).project or ""
    run = _Sync(client, folder, await ReviewedMemories.load(client, project), SyncedFiles(client, project))
    try:
        await run.both_ways(tracking.deleted(root, FOLDER), tracking.on_other_branches(root, FOLDER))
    finally:
        run.synced.save()
    ignored = folder.path.exists() and git.ignored(root, [f"{FOLDER}/new.md"], patient=True)
    return Synced(
        **run.counts,
        skipped={printable(name): reason for name, reason in folder.refused.items()},
        notice=f"git ignores {FOLDER}, so nobody else will get it; change the ignore rule" if ignored else None,
    )


class _Sync:
    def __init__(self, client: Client, folder: Folder, reviewed: ReviewedMemories, synced: SyncedFiles) -> None:
        self.client, self.folder, self.reviewed, self.synced = client, folder, reviewed, synced
        self.counts: Counter[str] = Counter()
        self._present: set[str] = set()
        """The memories that a file on this branch says."""
        self._replaced = {old for file in folder.files if file.memory for old in file.memory.replaces}

    async def both_ways(self, deleted: set[str], on_other_branches: set[str]) -> None:
        """A file that is merely absent may be on another branch. Only a stub or a deletion in git is a removal."""
        names = {file.name for file in self.folder.files} | self.folder.refused.keys()
        files = [*self.folder.files, *(SharedFile(name, id_of(name), None) for name in sorted(deleted - names))]
        matches = [(file, await self._take(file, file.memory)) for file in files if file.memory]
        for file in files:
            await self._settle_the_rest(file)
        claimed = self._present | {record.id for file in files for record in self._behind(file)}
        claimed |= {id_of(name) for name in self.folder.refused}
        away = {r.id for name in on_other_branches for r in self._behind(SharedFile(name, id_of(name), None))}
        for record in self.reviewed.records.values():
            if _is_shared(record) and record.id not in claimed:
                if record.id in away:
                    self.counts["on_other_branches"] += 1
                else:
                    self._write(f"{record.id}.md", record)
        for file, match in matches:
            if match and self._is_over(match):
                self._remove(file)

    async def _take(self, file: SharedFile, memory: SharedMemory) -> Record | None:
        """The record that the file already had. What is new in it is offered for review."""
        if self.client.settings.redact:
            memory, _ = redacted(memory)
        match, rule = self.reviewed.match(file, memory), rule_of(memory)
        changed = match is not None and match.live and rule != rule_of(match)
        if match is None or (changed and rule not in self.synced.of(file.name).rules):
            await self._offer(file, memory, match)
            return None
        self._present.add(match.id)
        self.synced.note(file.name, match.id, rule)
        if changed and _is_shared(match):
            self._write(file.name, match)
        elif match.forget_reason == WITHDRAWN and file.id not in self._replaced:
            await self.client.call(Restore(id=match.id))
            self.counts["arrived"] += 1
        return match

    async def _offer(self, file: SharedFile, memory: SharedMemory, match: Record | None) -> None:
        own = self.reviewed.find(file.id)
        earlier = [match, own, *map(self.reviewed.find, memory.replaces)]
        heads = [head for record in earlier if record and (head := self.reviewed.head(record)).live]
        old = max(heads, key=lambda record: record.review == "approved", default=None)
        draft = Draft(
            id=None if own else file.id,
            content=memory.content,
            entity=memory.entity,
            memory_type=memory.type,
            confidence=memory.confidence,
            anchors=memory.anchors,
            pinned=memory.pinned,
            trigger=memory.trigger,
            when=memory.when,
            event_time=None if own or not memory.date else min(memory.date, datetime.now(UTC)),
            supersedes=old.id if old else None,
            source="imported",
            scope="project",
            pending=True,
        )
        preview = await self.client.call(PreviewImport(candidates=[Candidate(draft=draft)]))
        if preview.verdicts[0].reason == ERASED:
            self._remove(file)
            return
        if preview.taken:
            draft = draft.but(id=self.reviewed.alias(file.id))
        [receipt] = (await self.client.call(Ingest(drafts=[draft]))).receipts
        if receipt.id:
            self._present.add(receipt.id)
            self.synced.note(file.name, receipt.id, rule_of(memory))
            self.counts["arrived"] += receipt.status == "created"
        else:
            self.folder.refused[file.name] = receipt.reason or "blocked"

    async def _settle_the_rest(self, file: SharedFile) -> None:
        """The live memories that this file used to say, and that no file says now."""
        for record in self._behind(file):
            if not record.live or record.id in self._present or file.name in self.folder.refused:
                continue
            if record.review == "pending" and record.source == "imported":
                await self.client.call(Forget(memory_id=record.id, reason=WITHDRAWN))
                self._present.add(record.id)
                self.counts["withdrawn"] += 1
            elif _is_shared(record) and file.memory is None and self._replaced.isdisjoint({file.id, record.id}):
                if self.synced.of(file.name).removed_here:
                    self._write(file.name, record)
                else:
                    await self._ask_to_remove(record)

    async def _ask_to_remove(self, record: Record) -> None:
        """Once only: if the note is rejected, the memory stays here and its file stays removed."""
        note_id = str(uuid.uuid5(uuid.UUID(record.id), REMOVAL))
        if note_id not in self.reviewed.notes:
            note = Draft(
                id=note_id,
                content=f"Memory {record.id[:ID_PREFIX]} was removed from {FOLDER}. Approve this to retire it here.",
                entity=record.entity,
                content_type=REMOVAL,
                supersedes=record.id,
                pinned=False,
                source="imported",
                pending=True,
            )
            [receipt] = (await self.client.call(Ingest(drafts=[note]))).receipts
            self.reviewed.notes.add(note_id)
            self.counts["removals"] += receipt.status == "created"

    def _behind(self, file: SharedFile) -> list[Record]:
        found = [self.reviewed.find(file.id), *map(self.reviewed.records.get, self.synced.of(file.name).memories)]
        return list({record.id: record for record in found if record}.values())

    def _is_over(self, record: Record) -> bool:
        """Whether to remove it for everyone. Turning down what only arrived is a matter for this store alone."""
        head = self.reviewed.head(record)
        if head.live and head.id != record.id:
            return head.review == "approved" and head.id in self._present
        if head.id in self.reviewed.notes or head.live:
            return False
        return "approved" in (record.review, head.review) or (
            record.review == "rejected" and record.source != "imported"
        )

    def _write(self, name: str, record: Record) -> None:
        self.folder.write(name, record, list(self.reviewed.ancestors(record)))
        self.synced.note(name, record.id, rule_of(record))
        self.synced.of(name).removed_here = False
        self._present.add(record.id)
        self.counts["written"] += 1

    def _remove(self, file: SharedFile) -> None:
        self.folder.remove(file.name)
        self.synced.of(file.name).removed_here = True
        self.counts["removed"] += 1


def _is_shared(record: Record) -> bool:
    return record.live and record.review == "approved"
