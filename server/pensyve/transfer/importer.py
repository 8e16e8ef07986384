"""Importing files of any format that we know, each into its project."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from pensyve.capture.reader import TranscriptReader, save
from pensyve.client import Client
from pensyve.errors import InvalidInput
from pensyve.files import NotText, decoded, local_path, printable
from pensyve.hosts.json_lines import Json
from pensyve.hosts.table import HOSTS, transcript_at
from pensyve.hosts.transcript import Transcript
from pensyve.models.fields import NAME_LIMIT, normalised
from pensyve.models.identity import same_project
from pensyve.models.transfer import KNOWN, Candidate, Placement, RefreshDocument, Screen, Verdict
from pensyve.models.writes import Draft, Ingest
from pensyve.transfer import formats, git_history, other_stores, restore, sources, tracking
from pensyve.transfer.documents import DocumentNote, read_document
from pensyve.transfer.encodings import UnknownFormat, as_utf8
from pensyve.transfer.report import Imported, Tally
from pensyve.transfer.sources import ImportFile

OnProgress = Callable[[str, int, int], None]
"""Told the file being read, the bytes that are done and the bytes in all."""

_LARGEST_NOTES = 8 * 2**20

_BATCH = 64
# At three bytes a character, twice over for the quotes, still under a gateway's limit for one request.
_BATCH_CHARACTERS = 100_000


async def import_files(
    client: Client,
    paths: Sequence[Path],
    *,
    hosts: bool = False,
    git: bool = False,
    dry_run: bool = False,
    progress: OnProgress = lambda *_: None,
) -> Imported:
    """A file that cannot be read does not stop the others. If it was named, it is among the reply's `errors`."""
    tally = Tally(dry_run)
    found = [*sources.named(paths, tally.skipped), *(sources.of_hosts(tally.skipped) if hosts else [])]
    if git:
        await git_history.import_history(client.acting(source="imported"), tally, progress)
    if not found and (paths or hosts):
        places = [*paths, *(sorted(host.files().home for host in HOSTS) if hosts else [])]
        tally.notices.append(f"found nothing to import in {', '.join(map(printable, places))}")
    await _Import(client.acting(source="imported"), tally, progress).run(found)
    return tally.report()


class _Import:
    def __init__(self, client: Client, tally: Tally, progress: OnProgress) -> None:
        self._client, self._tally, self._progress = client, tally, progress
        self._batches = Batches(tally)
        self._advance: Callable[[int], None] = lambda _: None
        self._loaded: dict[Path, dict[str, set[Path]]] = {}

    async def run(self, found: list[ImportFile]) -> None:
        sizes = [source.path.stat().st_size if source.path.exists() else 0 for source in found]
        total, done, strangers = sum(sizes), 0, []
        for source, size in zip(found, sizes, strict=True):

            def advance(position: int, name: str = source.path.name, done: int = done, size: int = size) -> None:
                self._progress(printable(name), done + min(position, size), total)

            self._advance = advance
            advance(0)
            try:
                await self._open(source)
            except (UnknownFormat, NotText) as error:
                self._tally.skipped["a file that is empty or in no known format"] += 1
                strangers += [f"{printable(source.path)}: {error}"] if source.found == "named" else []
            except (InvalidInput, OSError) as error:
                self._tally.skipped["a file that is damaged or cannot be read"] += 1
                told = self._tally.errors if source.found == "named" else self._tally.notices
                told.append(f"{printable(source.path)}: {getattr(error, 'strerror', None) or error}")
            advance(size)
            done += size
        # A shell pattern may well match a picture too; only when it matched nothing else was it a mistake.
        (self._tally.errors if len(strangers) == len(found) else self._tally.notices).extend(strangers)

    async def _open(self, source: ImportFile) -> None:
        if source.transcript:
            await self._transcript(source, source.transcript)
            return
        with as_utf8(source.path) as (path, encoding):
            await self._read(source, path)
        if encoding != "utf-8":
            self._tally.notices.append(f"{printable(source.path)} is not UTF-8; it was read as {encoding}")

    async def _read(self, source: ImportFile, path: Path) -> None:
        match formats.detect(path):
            case "export":
                await self._export(source, path)
            case "transcript":
                await self._transcript(source, transcript_at(path))
            case "json lines":
                await self._records(other_stores.line_records(path, self._tally.skipped))
            case "json":
                await self._records(other_stores.nested_records(path))
            case "notes":
                await self._notes(source, path)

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
            raise UnknownFormat("it is not a transcript that either host wrote")
        if source.found == "host":
            if not reader.cwd:
                self._tally.skipped["a transcript that does not name its folder"] += 1
                return
            client = await self._client_at(local_path(reader.cwd))
            if client.here.capture is False and client.settings.capture is not False:
                self._tally.skipped["a transcript of a project where capture is turned off"] += 1
                return
        saved = await save(client, reader, dry_run=self._tally.dry_run, progress=self._advance)
        self._tally.imported += saved.stored
        self._tally.skipped.update(saved.skipped)

    async def _records(self, records: Iterator[tuple[Json, int]]) -> None:
        def candidates() -> Iterator[Candidate]:
            for record, position in records:
                self._advance(position)
                yield from other_stores.candidates(record, self._tally.skipped)

        async for _ in self._batches.store(self._client, candidates()):
            pass

    async def _notes(self, source: ImportFile, path: Path) -> None:
        if path.stat().st_size > _LARGEST_NOTES:
            raise InvalidInput(f"it is past the limit of {_LARGEST_NOTES // 2**20} MB for one file of notes; split it")
        real = source.path.resolve()
        document = read_document(decoded(path.read_bytes()), real if real.is_file() else source.path)
        self._tally.skipped.update(document.skipped)
        now = datetime.now(UTC)
        date = min(document.date or datetime.fromtimestamp(source.path.stat().st_mtime, UTC), now)
        groups: dict[Path | None, list[DocumentNote]] = {} if document.notes else {source.folder: []}
        for note in document.notes:
            own = local_path(note.folder) if note.folder and source.found == "host" else source.folder
            groups.setdefault(own, []).append(note)
        for folder, notes in groups.items():
            client = await self._client_at(folder) if folder else self._client
            scope: Placement = "private" if sources.is_personal(real) or source.found == "host" else "project"
            await self._store_notes(
                client, real, notes, "user" if source.found == "host" and not folder else scope, date
            )

    async def _store_notes(
        self, client: Client, path: Path, notes: list[DocumentNote], scope: Placement, date: datetime
    ) -> None:
        root = client.workspace.root if client.workspace else Path.cwd()
        name = _name(path, root)
        if root not in self._loaded:
            self._loaded[root] = {host.name: host.files().loaded_files(root) for host in HOSTS}
        index = {host.name: lines for host in HOSTS if (lines := host.files().index_lines(path))}
        readers = sorted(index or (host for host, files in self._loaded[root].items() if path in files))

        def candidates() -> Iterator[Candidate]:
            size = path.stat().st_size if path.is_file() else 0
            for number, note in enumerate(notes):
                self._advance(size * number // len(notes))
                fields = {"content": note.content, "entity": note.entity, "memory_type": note.memory_type}
                draft = Draft.parse(fields | {"source": "imported", "source_entity": name, "scope": scope})
                yield Candidate(draft=draft.but(event_time=date), quotes=[q for q in note.quotes if q.strip()])

        ids = [memory_id async for memory_id in self._batches.store(client, candidates())]
        if self._tally.dry_run or not path.is_file():
            return
        stored = [(memory_id, note) for memory_id, note in zip(ids, notes, strict=True) if memory_id]
        loaded = [memory_id for memory_id, note in stored if all(note.line < lines for lines in index.values())]
        current = [memory_id for memory_id, _ in stored]
        refresh = RefreshDocument(
            name=name, scope=scope, current=current, loaded_by=readers, loaded=loaded if readers else []
        )
        if archived := (await client.call(refresh)).archived:
            self._tally.notices.append(f"memories archived because {name} no longer says them: {archived}")

    async def _client_at(self, folder: Path) -> Client:
        """`PENSYVE_PROJECT` names the current project, not every one that a host has seen."""
        there, here = await self._client.at(folder), self._client.workspace
        is_here = here and there.workspace and same_project(here.checkout.marks, there.workspace.checkout.marks)
        return there if is_here else there.acting(project=None)


def _name(path: Path, root: Path) -> str:
    """What a document is known by from one import to the next, in any clone."""
    for base, prefix in ((root, ""), (Path.home(), "~/")):
        if path.is_relative_to(base):
            return (prefix + printable(path.relative_to(base).as_posix()))[-NAME_LIMIT:].strip()
    return printable(path)[-NAME_LIMIT:].strip()


class Batches:
    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._counted: set[int] = set()

    async def store(self, client: Client, candidates: Iterable[Candidate]) -> AsyncIterator[str | None]:
        """For each candidate in turn, the id of the memory that now says it."""
        for batch in _batched(candidates):
            verdicts = (await client.call(Screen(candidates=batch))).verdicts
            new = [number for number, verdict in enumerate(verdicts) if verdict.reason is None]
            if self._tally.dry_run:
                outcomes = [self._rehearsed(client, batch[number]) for number in new]
            else:
                outcomes = await self._stored(client, [batch[number] for number in new]) if new else []
            for number, outcome in zip(new, outcomes, strict=True):
                verdicts[number] = outcome
            for verdict in verdicts:
                self._tally.imported += verdict.reason is None
                self._tally.skipped.update([verdict.reason] if verdict.reason else [])
                yield verdict.id

    async def _stored(self, client: Client, batch: list[Candidate]) -> list[Verdict]:
        reply = await client.call(Ingest(drafts=[candidate.draft for candidate in batch]))
        self._tally.note_secrets(reply.redacted)
        return [
            Verdict(id=receipt.id, reason=None if receipt.status == "created" else receipt.reason or KNOWN)
            for receipt in reply.receipts
        ]

    def _rehearsed(self, client: Client, candidate: Candidate) -> Verdict:
        """A dry run stores nothing, so it must remember by itself what it has counted."""
        draft = candidate.draft
        mark = hash((client.workspace and client.workspace.root, normalised(draft.entity), normalised(draft.content)))
        is_repeat = mark in self._counted
        self._counted.add(mark)
        return Verdict(reason=KNOWN if is_repeat else None)


def _batched(candidates: Iterable[Candidate]) -> Iterator[list[Candidate]]:
    batch: list[Candidate] = []
    size = 0
    for candidate in candidates:
        batch.append(candidate)
        size += len(candidate.draft.content)
        if len(batch) == _BATCH or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
