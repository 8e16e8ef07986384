"""Adding what a backup of the store holds to the present one, by way of an export."""

from __future__ import annotations

import tempfile
from pathlib import Path

from pensyve.client import Client, open_client
from pensyve.files import private_folder
from pensyve.transfer.export_file import export_lines
from pensyve.transfer.report import Imported
from pensyve.transfer.restore import import_export


async def merge_backup(client: Client, backup: Path) -> Imported:
    """Takes the client's namespace. The backup is read through a copy, since opening it may upgrade it."""
    # In the home, so that users' text goes nowhere else.
    with tempfile.TemporaryDirectory(prefix=".merging-", dir=private_folder(client.settings.path)) as folder:
        apart = {"path": Path(folder), "url": None, "database_url": None}
        source = open_client(client.settings.model_copy(update=apart))
        assert source.backend.local
        with Path(folder, "export.jsonl").open("w+b") as export:
            try:
                await source.backend.local.store.restore(backup)
                async for line in export_lines(source):
                    export.write(line.encode())
            finally:
                await source.backend.close()
            return await import_export(client.acting(source="imported"), export)
