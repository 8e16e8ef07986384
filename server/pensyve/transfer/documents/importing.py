"""Storing a file of notes, and keeping its memories in step with the file as it changes or goes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from pensyve.client import Client
from pensyve.errors import InvalidInput
from pensyve.files import decoded, local_path, printable
from pensyve.hosts.table import HOSTS
from pensyve.models.anchor import MOST_ANCHORS, Anchor, from_root
from pensyve.models.fields import NAME_LIMIT, DraftScope
from pensyve.models.identity import same_project
from pensyve.models.transfer import INSTRUCTIONS, Candidate, ListDocuments, RefreshDocument
from pensyve.models.writes import Draft
from pensyve.transfer import sources
from pensyve.transfer.batches import Batches
from pensyve.transfer.documents import rule_files
from pensyve.transfer.documents.reading import Document, DocumentNote, read_document
from pensyve.transfer.report import Tally
from pensyve.transfer.sources import ImportFile

_LARGEST = 8 * 2**20


class DocumentImport:
    def __init__(self, client: Client, tally: Tally, batches: Batches, *, only_here: bool) -> None:
        """With `only_here`, what a host's file says of other projects is left out."""
        self._client, self._tally, self._batches, self._only_here = client, tally, batches, only_here
        self._loaded: dict[Path, dict[str, set[Path]]] = {}
        self._stated: set[str] = set()

    async def read(self, source: ImportFile, path: Path, advance: Callable[[int], None]) -> None:
        """`path` holds the source's text as UTF-8."""
        size = path.stat().st_size
        if size > _LARGEST:
            raise InvalidInput(f"it is past the limit of {_LARGEST // 2**20} MB for one file of notes; split it")
        real, root = source.path.resolve(), _root(self._client)
        is_own = source.found != "host" and real.is_relative_to(root)
        place = PurePosixPath(real.relative_to(root).as_posix()) if is_own else None
        document = read_document(decoded(path.read_bytes()), real if real.is_file() else source.path, place)
        self._tally.skipped.update(document.skipped)
        if not document.notes and not document.skipped.total():
            self._tally.skip_file("a file that holds no text", source.path)
        modified = datetime.fromtimestamp((real if real.is_file() else path).stat().st_mtime, UTC)
        document.date = min(document.date or modified, datetime.now(UTC))
        is_personal = source.is_ignored or source.found == "host" or sources.is_personal(real)
        if source.is_ignored and document.notes:
            self._tally.notices.append(f"git ignores {printable(source.path)}, so its memories are yours alone")
        for there, notes in await self._by_project(source, document.notes):
            client = there or self._client
            is_everywhere = source.found == "host" and not there
            scope: DraftScope = "user" if is_everywhere else "private" if is_personal else "project"
            candidates = _candidates(document, notes, _name(real, _root(client)), scope)
            ids: list[str | None] = []
            async for memory_id in self._batches.store(client, candidates):
                ids.append(memory_id)
                advance(size * len(ids) // len(notes))
            stored = [(memory_id, note) for memory_id, note in zip(ids, notes, strict=True) if memory_id]
            self._stated.update(memory_id for memory_id, _ in stored)
            if real.is_file() and not self._tally.dry_run:
                await self._refresh(client, real, stored, scope)

    async def _by_project(
        self, source: ImportFile, notes: list[DocumentNote]
    ) -> list[tuple[Client | None, list[DocumentNote]]]:
        """A project's notes come together, whichever of its folders each names: the rest of them get archived."""
        by_folder: dict[Path | None, list[DocumentNote]] = {source.folder: []}
        for note in notes:
            own = local_path(note.folder) if note.folder and source.found == "host" else source.folder
            by_folder.setdefault(own, []).append(note)
        groups: list[tuple[Client, list[DocumentNote]]] = []
        if self._only_here and not source.folder:
            groups.append((self._client, []))
        for folder in filter(None, by_folder):
            there = await client_at(self._client, folder)
            if known := next((group for group in groups if is_same_project(group[0], there)), None):
                known[1].extend(by_folder[folder])
            elif source.folder or not self._only_here:
                groups.append((there, by_folder[folder]))
        return [(None, by_folder[None]), *groups] if None in by_folder else [*groups]

    async def archive_deleted(self, folder: Path) -> None:
        """Call it once the folder's files are read, so that what a renamed file still says is known."""
        root, real = _root(self._client), folder.resolve()
        prefix = "" if real == root else f"{_name(real, root)}/"
        for name, ids in (await self._client.call(ListDocuments(prefix=prefix))).memories.items():
            rest = name.removeprefix(prefix)
            # A name that was cut short or made printable no longer leads to its file.
            is_exact = len(name) < NAME_LIMIT and "\ufffd" not in name and not rest.startswith(("/", "~/"))
            if not is_exact or not sources.is_notes(Path(name)) or (real / rest).exists() or self._stated >= set(ids):
                continue
            current = sorted(self._stated.intersection(ids))
            for scope in ("private", "user") if self._only_here else ("project", "private"):
                reply = await self._client.call(RefreshDocument(name=name, scope=scope, current=current))
                if reply.archived:
                    self._tally.notices.append(f"memories archived because {name} is gone: {reply.archived}")

    async def _refresh(
        self, client: Client, path: Path, stored: list[tuple[str, DocumentNote]], scope: DraftScope
    ) -> None:
        root = _root(client)
        name = _name(path, root)
        if root not in self._loaded:
            self._loaded[root] = {host.name: host.files().loaded_files(root) for host in HOSTS}
        index = {host.name: lines for host in HOSTS if (lines := host.files().index_lines(path))}
        readers = sorted(index or (host for host, files in self._loaded[root].items() if path in files))
        loaded = [memory_id for memory_id, note in stored if all(note.line < lines for lines in index.values())]
        current = [memory_id for memory_id, _ in stored]
        refresh = RefreshDocument(
            name=name, scope=scope, current=current, loaded_by=readers, loaded=loaded if readers else []
        )
        if archived := (await client.call(refresh)).archived:
            self._tally.notices.append(f"memories archived because {name} no longer says them: {archived}")


async def client_at(client: Client, folder: Path) -> Client:
    """`PENSYVE_PROJECT` names the current project, not every one that a host has seen."""
    there = await client.at(folder)
    return there if is_same_project(client, there) else there.acting(project=None)


def is_same_project(one: Client, other: Client) -> bool:
    ours, theirs = one.workspace, other.workspace
    return bool(ours and theirs and same_project(ours.checkout.marks, theirs.checkout.marks))


def _candidates(document: Document, notes: list[DocumentNote], name: str, scope: DraftScope) -> Iterator[Candidate]:
    anchors = [] if scope == "user" else list(_anchors(document.paths))[:MOST_ANCHORS]
    kind = INSTRUCTIONS if rule_files.instructs_an_agent(Path(name)) else None
    for note in notes:
        fields = {"content": note.content, "entity": note.entity, "memory_type": note.memory_type, "content_type": kind}
        draft = Draft.parse(fields | {"source": "imported", "source_entity": name, "scope": scope})
        quotes = [quote for quote in note.quotes if quote.strip()]
        yield Candidate(draft=draft.but(event_time=document.date, anchors=anchors), quotes=quotes)


def _anchors(paths: list[str]) -> Iterator[Anchor]:
    """An exclusion, or a glob that `files` cannot hold, is still in the memory's text."""
    for path in paths:
        with suppress(InvalidInput):
            if not path.startswith("!"):
                yield Anchor(path=from_root(printable(path)))


def _root(client: Client) -> Path:
    return client.workspace.root if client.workspace else Path.cwd()


def _name(path: Path, root: Path) -> str:
    """What a document is known by from one import to the next, in any clone."""
    for base, prefix in ((root, ""), (Path.home(), "~/")):
        if path.is_relative_to(base):
            return (prefix + printable(path.relative_to(base).as_posix()))[-NAME_LIMIT:].strip()
    return printable(path)[-NAME_LIMIT:].strip()
