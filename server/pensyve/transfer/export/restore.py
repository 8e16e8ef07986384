"""Importing our own export, or a backup by way of one."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import anyio

from pensyve.client import Client, open_client
from pensyve.files import private_folder
from pensyve.models.export import PAGE_ENTRIES, Page, RestoreExport
from pensyve.models.record import Statement
from pensyve.models.transfer import Candidate
from pensyve.models.writes import Draft
from pensyve.transfer.export import export_file
from pensyve.transfer.report import Imported, Tally


async def import_export(client: Client, file: BinaryIO, *, dry_run: bool = False) -> Imported:
    """Restore an export from a file that can be read twice: it is checked whole before anything changes."""
    tally = Tally(dry_run)
    await restore(client, file, tally, lambda _: None)
    return tally.report()


async def merge_backup(client: Client, backup: Path) -> Imported:
    """Add what a backup holds of the client's namespace. It is read through a copy, since opening it may upgrade it."""
    # In the home, so that users' text goes nowhere else.
    with tempfile.TemporaryDirectory(prefix=".merging-", dir=private_folder(client.settings.path)) as folder:
        apart = {"path": Path(folder), "url": None, "database_url": None}
        source = open_client(client.settings.model_copy(update=apart))
        assert source.backend.local
        with Path(folder, "export.jsonl").open("w+b") as export:
            try:
                await source.backend.local.store.restore(backup)
                async for line in export_file.export_lines(source):
                    export.write(line.encode())
            finally:
                await source.backend.close()
            return await import_export(client.acting(source="imported"), export)


async def restore(client: Client, file: BinaryIO, tally: Tally, progress: Callable[[int], None]) -> None:
    """`progress` is told how many bytes are done."""
    origin, projects = await anyio.to_thread.run_sync(export_file.check, file)
    here: dict[str, str] = {}
    for start in range(0, len(projects), PAGE_ENTRIES):
        page = Page(projects=projects[start : start + PAGE_ENTRIES])
        here |= (await client.call(RestoreExport(origin=origin, page=page, dry_run=tally.dry_run))).projects
    unapproved = 0
    for page in export_file.pages(file):
        moved = {
            section: [entry.but(project=here.get(entry.project, entry.project)) for entry in getattr(page, section)]
            for section in ("episodes", "memories", "tombstones")
        }
        loaded = await client.call(RestoreExport(origin=origin, page=page.but(**moved), dry_run=tally.dry_run))
        tally.imported += loaded.imported
        tally.skipped.update(loaded.skipped)
        tally.note_secrets(loaded.redacted)
        unapproved += loaded.unapproved
        progress(file.tell())
    if unapproved:
        tally.notices.append(f"approved memories that are pending here, since this key is not an admin's: {unapproved}")


def offers(file: BinaryIO, tally: Tally) -> Iterator[Candidate]:
    """What an export that is not trusted may bring: its live, shared lessons, for review in the current project."""
    export_file.check(file)
    for page in export_file.pages(file):
        for entry in page.memories:
            if not entry.live or entry.user_id or entry.memory_type == "episodic":
                tally.skipped["history, a conversation or a personal memory, in an export that is not trusted"] += 1
                continue
            said = {name: getattr(entry, name) for name in Statement.model_fields}
            said |= {"source": "imported", "episode_id": None, "sources": [], "signature": None, "loaded_by_hosts": []}
            yield Candidate(
                draft=Draft.model_construct(**said, event_time=entry.event_time, pinned=entry.pinned, pending=True)
            )
