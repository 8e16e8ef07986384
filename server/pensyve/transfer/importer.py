"""Importing files of any format that we know, each into its project."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from pensyve.capture.reader import TranscriptReader, save
from pensyve.client import Client
from pensyve.errors import InvalidInput
from pensyve.files import NotText, local_path, printable
from pensyve.hosts.files import MemoryFolder
from pensyve.hosts.table import HOSTS, transcript_at
from pensyve.hosts.transcript import Transcript
from pensyve.models.capture import Capture
from pensyve.text import front_matter
from pensyve.transfer import formats, sources, tracking
from pensyve.transfer.batches import Batches
from pensyve.transfer.commits.importing import import_history
from pensyve.transfer.documents.importing import DocumentImport, client_at, is_same_project
from pensyve.transfer.encodings import UnknownFormat, as_utf8
from pensyve.transfer.export import restore
from pensyve.transfer.foreign import databases, json_files, records
from pensyve.transfer.report import Imported, Tally
from pensyve.transfer.sources import ImportFile
from pensyve.transfer.vectors import VectorFiller

OnProgress = Callable[[str, int, int], None]
"""Told the file being read, the bytes that are done and the bytes in all. At the end, the same of the embedding."""


async def import_files(
    client: Client,
    paths: Sequence[Path],
    *,
    hosts: bool = False,
    git: bool = False,
    part: str | None = None,
    dry_run: bool = False,
    progress: OnProgress = lambda *_: None,
) -> Imported:
    """A file that cannot be read does not stop the others. If it was named, it is among the reply's `errors`."""
    if part and (hosts or git):
        raise InvalidInput("--from goes with a database; run --hosts or --git without it")
    tally = Tally(dry_run)
    found = [*sources.named(paths, tally), *(sources.of_hosts(tally) if hosts else [])]
    if git:
        await import_history(client.acting(source="imported"), tally, progress)
    if not found and (paths or hosts):
        places = [*paths, *(sorted(host.files().home for host in HOSTS) if hosts else [])]
        tally.notices.append(f"found nothing to import in {', '.join(map(printable, places))}")
    folders = [path for path in paths if path.is_dir()]
    await _Import(client.acting(source="imported"), tally, progress, part=part).run(found, folders)
    return tally.report()


async def import_host_memories(client: Client, folder: MemoryFolder) -> None:
    """What a host has noted for this project or for every one. The rest waits until the user works there."""
    tally = Tally()
    found = sources.of_memories(folder, tally)
    project = found[0].folder if found else None
    if project and not is_same_project(client, await client.at(project)):
        return
    await _Import(client.acting(source="imported"), tally, lambda *_: None, only_here=True).run(found, [folder.path])


class _Import:
    def __init__(
        self, client: Client, tally: Tally, progress: OnProgress, *, only_here: bool = False, part: str | None = None
    ) -> None:
        self._client, self._tally, self._progress, self._part = client, tally, progress, part
        self._batches = Batches(tally)
        self._withdrawals: list[tuple[Client, Capture]] = []
        self._advance: Callable[[int], None] = lambda _: None
        self._documents = DocumentImport(client, tally, self._batches, only_here=only_here)
        self._vectors = VectorFiller(client, partial(progress, "embedding"))

    async def run(self, found: list[ImportFile], folders: list[Path]) -> None:
        async with self._vectors.running():
            await self._read_all(found)
        for folder in [] if self._tally.dry_run else folders:
            await self._documents.archive_deleted(folder)

    async def _read_all(self, found: list[ImportFile]) -> None:
        sizes = [source.path.stat().st_size if source.path.exists() else 0 for source in found]
        total, done, unknown = sum(sizes), 0, []
        for source, size in zip(found, sizes, strict=True):

            def advance(position: int, name: str = source.path.name, done: int = done, size: int = size) -> None:
                self._progress(printable(name), done + min(position, size), total)

            self._advance = advance
            advance(0)
            try:
                await self._open(source)
            except (UnknownFormat, NotText) as error:
                self._tally.skip_file("a file that is empty or in no known format", source.path)
                is_told = source.found == "named" or isinstance(error, NotText)
                unknown += [f"{printable(source.path)}: {error}"] if is_told else []
            except (InvalidInput, front_matter.PastLimit, OSError) as error:
                self._tally.skip_file("a file that is damaged or cannot be read", source.path)
                told = self._tally.errors if source.found == "named" else self._tally.notices
                told.append(f"{printable(source.path)}: {getattr(error, 'strerror', None) or error}")
            advance(size)
            done += size
        # The newest conversations come first, and so before the rules that they took back.
        for client, request in reversed(self._withdrawals):
            await client.call(request)
        # A shell pattern may well match a picture too; only when it matched nothing else was it a mistake.
        (self._tally.errors if len(unknown) == len(found) else self._tally.notices).extend(unknown)

    async def _open(self, source: ImportFile) -> None:
        if source.transcript and source.path.suffix != ".zst":
            await self._transcript(source, source.transcript)
            return
        with as_utf8(source.path) as (path, encoding):
            await self._read(source, path)
        if encoding != "utf-8":
            self._tally.notices.append(f"{printable(source.path)} is not UTF-8; it was read as {encoding}")

    async def _read(self, source: ImportFile, path: Path) -> None:
        match formats.detect(path, source.path.absolute(), is_named=source.found == "named"):
            case kind if self._part and kind != "sqlite":
                raise InvalidInput(databases.NO_PARTS)
            case "notes":
                await self._documents.read(source, path, self._advance)
            case _ if source.is_ignored:
                self._tally.skip_file("a JSON file that git ignores; name it to import it", source.path)
            case "export":
                await self._export(source, path)
            case "transcript":
                await self._transcript(source, transcript_at(path))
            case "json lines":
                await self._json(path, is_lines=True)
            case "json":
                await self._json(path, is_lines=False)
            case "sqlite":
                await self._database(path)

    async def _export(self, source: ImportFile, path: Path) -> None:
        with path.open("rb") as file:
            if source.found == "named" and not tracking.is_tracked(source.path):
                await restore.restore(self._client, file, self._tally, self._advance)
                return
            async for _ in self._batches.store(self._client, restore.offers(file, self._tally)):
                self._advance(file.tell())
        self._tally.notices.append(
            f"{printable(source.path)} may have come with a repository, so only its live memories are taken, for"
            " review. To restore it whole, name a copy that git does not track"
        )

    async def _transcript(self, source: ImportFile, transcript: Transcript) -> None:
        reader, client = TranscriptReader.open(transcript), self._client
        if reader is None:
            raise UnknownFormat("it is not a transcript that a known host wrote")
        if source.found == "host":
            if not reader.cwd:
                self._tally.skip_file("a transcript that does not name its folder", source.path)
                return
            client = await client_at(client, local_path(reader.cwd))
            if client.here.capture is False and client.settings.capture is not False:
                self._tally.skip_file("a transcript of a project where capture is turned off", source.path)
                return
        # A gateway embeds what it is sent by itself.
        later = self._vectors.wake if client.backend.local and not self._tally.dry_run else None
        saved = await save(client, reader, dry_run=self._tally.dry_run, progress=self._advance, embed_later=later)
        self._withdrawals += [(client, request) for request in saved.withdrawals]
        self._tally.imported += saved.stored
        self._tally.skipped.update(saved.skipped)

    async def _json(self, path: Path, *, is_lines: bool) -> None:
        """It is read twice: whether it has several users decides who sees its first memory."""
        several_users = records.has_several_users(json_files.memories_in(path, Counter(), is_lines=is_lines))
        read = json_files.memories_in(path, self._tally.skipped, is_lines=is_lines, progress=self._advance)
        found = records.in_scope(read, self._tally, several_users=several_users)
        if several_users:
            await records.store(self._client, found, self._tally)
            return
        async for _ in self._batches.store(self._client, json_files.candidates(found, self._tally.skipped)):
            pass

    async def _database(self, path: Path) -> None:
        found, size = databases.memories(path, self._client, self._tally, self._part), path.stat().st_size
        await records.store(self._client, found, self._tally, lambda done: self._advance(size * done // len(found)))
