"""Restoring a page of an export: rows keep their ids, clocks and links, and still meet tombstones and the audit log."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from pensyve.memory import rights
from pensyve.memory.operation import Operation
from pensyve.memory.write import indexing, repeats
from pensyve.memory.write.changes import change
from pensyve.models.caller import LOCAL_USER, Keys
from pensyve.models.export import (
    EntityEntry,
    EpisodeEntry,
    ExportRestored,
    MemoryEntry,
    Origin,
    Page,
    ProjectEntry,
    RestoreExport,
    TombstoneEntry,
)
from pensyve.models.fields import Removal
from pensyve.models.identity import project_of, unrelated
from pensyve.models.projects import ProjectMark
from pensyve.models.transfer import ERASED, KNOWN
from pensyve.ranking.vectors import Vectors
from pensyve.store import conflicts, episodes, export, memories, namespaces, projects, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_NOT_YOURS = "another user's personal memory, which only an admin key restores"
_BARRED: dict[Removal, str] = {
    "erased": ERASED,
    "rejected": "rejected earlier; only the user can restore it",
    "forgotten": "forgotten earlier; `pensyve restore` undoes that",
}

Keyed = TypeVar("Keyed", MemoryEntry, EpisodeEntry, EntityEntry, TombstoneEntry)


async def restore_export(op: Operation, request: RestoreExport) -> ExportRestored:
    page, admin = request.page, op.caller.role == "admin"
    async with op.read() as session:
        entries = await _without_others_links(op, session, _owned(op, request.origin, page.memories))
        new, skipped = await _new_entries(op, session, entries)
        mapped = {project.id: await _project_here(session, project) for project in page.projects}
    if not request.dry_run:
        embeds = new and not await op.model_problem()
        vectors = dict(zip((entry.id for entry in new), await indexing.encode(op, new) if embeds else [], strict=False))
        session = await op.begin()
        new, skipped = await _new_entries(op, session, entries)
        if admin:
            await _carry_corrections(op, session, entries)
        context = {name: _owned(op, request.origin, getattr(page, name)) for name in ("episodes", "entities")}
        await _add_context(op, session, page.but(**context), mapped)
        for entry in new:
            await _add_memory(op, entry if admin else _unprivileged(op, entry), vectors.get(entry.id))
        await _add_conflicts(op, session, page)
        await _add_tombstones(op, session, request)
    return ExportRestored(
        imported=len(new),
        skipped=skipped + Counter({_NOT_YOURS: len(page.memories) - len(entries)}),
        unapproved=0 if admin else sum(entry.review == "approved" for entry in new),
        projects=mapped,
    )


def _owned(op: Operation, origin: Origin, entries: Sequence[Keyed]) -> list[Keyed]:
    """The entries that this caller may restore, with what was personal to the exporter now its own."""
    me, admin = op.caller.user_id, op.caller.role == "admin"
    # Between two shared stores, an admin moves everyone's memories and takes nobody's.
    aliases = {LOCAL_USER} if admin and me != LOCAL_USER else {LOCAL_USER, origin.user_id or LOCAL_USER}
    mine = [entry.but(user_id=me) if me and entry.user_id in aliases else entry for entry in entries]
    return [entry for entry in mine if admin or rights.sees(op.caller, entry.user_id)]


async def _without_others_links(op: Operation, session: Session, entries: list[MemoryEntry]) -> list[MemoryEntry]:
    """Without those in a chain with another user's memory, which approving or erasing them would reach."""
    if op.caller.role == "admin":
        return entries
    linked = [other for entry in entries for other in (entry.replaces, entry.superseded_by) if other]
    others = (await memories.by_id(session, None, linked)).keys() - await _reachable(op, session, linked)
    return [entry for entry in entries if others.isdisjoint((entry.replaces, entry.superseded_by))]


def _unprivileged(op: Operation, entry: MemoryEntry) -> MemoryEntry:
    """Without the claims that this caller could not make by writing the memory itself."""
    is_rule = entry.review == "approved" or (entry.review is None and (entry.pinned or entry.trigger))
    return entry.but(
        review="pending" if is_rule else entry.review,
        source="imported" if entry.source == "user" else entry.source,
        author=op.caller.author,
    )


async def _new_entries(
    op: Operation, session: Session, entries: Sequence[MemoryEntry]
) -> tuple[list[MemoryEntry], Counter[str]]:
    """The entries that are new here, and why the others are not."""
    keys = await namespaces.hash_keys(session)
    present = await memories.by_id(session, None, [entry.id for entry in entries])
    new: dict[str, MemoryEntry] = {}
    skipped: Counter[str] = Counter()
    for entry in entries:
        here = present.get(entry.id)
        if entry.id in new or (here and (entry.withdrawn or not here.withdrawn)):
            skipped[KNOWN] += 1
        elif reason := await barred(
            session, keys, entry.wordings, entry.but(user_id=entry.user_id or op.caller.user_id)
        ):
            skipped[reason] += 1
        elif here or await _has_twin(session, entry):
            skipped[KNOWN] += 1
        else:
            new[entry.id] = entry
    return list(new.values()), skipped


async def barred(session: Session, keys: Sequence[str], texts: Sequence[str], writer: Keys) -> str | None:
    """Why a tombstone keeps one of these texts out of an import."""
    found = await tombstones.find(session, keys, texts, writer)
    return next((reason for cause, reason in _BARRED.items() if cause in found), None)


async def _has_twin(session: Session, entry: MemoryEntry) -> bool:
    """Whether this store learnt the same thing by itself. One with a history or an approval to lose is kept apart."""
    if not entry.live or entry.replaces:
        return False
    stated = MemoryRow.model_construct(**vars(entry))
    return any(
        row.live
        and repeats.identity(row, row) == repeats.identity(stated, stated)
        and (entry.review != "approved" or row.review == "approved")
        for row in await memories.with_text(session, None, [entry.content])
    )


async def _carry_corrections(op: Operation, session: Session, entries: Sequence[MemoryEntry]) -> None:
    """A memory that came with an earlier export gives way to the correction that comes with this one."""
    corrected = {entry.id: entry for entry in entries if entry.superseded_by}
    successors = await memories.by_id(session, None, [entry.superseded_by or "" for entry in corrected.values()])
    for row in (await memories.by_id(session, None, list(corrected))).values():
        entry = corrected[row.id]
        if row.live and entry.superseded_by not in successors:
            ending = {name: getattr(entry, name) for name in ("superseded_by", "superseded_at", "valid_until")}
            await change(op, row, "supersede", **ending)


async def _project_here(session: Session, project: ProjectEntry) -> str:
    known = await projects.related(session, project.marks)
    alike = {other.id: other.marks for other in known.values() if not unrelated(project.marks, other.marks)}
    return project_of(project.marks, alike) or project.id


async def _add_context(op: Operation, session: Session, page: Page, mapped: dict[str, str]) -> None:
    for project in page.projects:
        known = {mark for other in (await projects.related(session, project.marks)).values() for mark in other.rows}
        if marks := [mark for mark in project.marks if mark not in known]:
            await projects.save(session, [ProjectMark(mark=mark, project=mapped[project.id]) for mark in marks])
            op.audit("identify_project")
    for entity in page.entities:
        if await export.add_entity(session, entity):
            op.audit("declare_entity", owner=entity.user_id)
    for episode in page.episodes:
        if not await episodes.by_id(session, episode.id):
            await episodes.save(session, episode)
            op.audit("import_episode", episode.id)


async def _add_memory(op: Operation, entry: MemoryEntry, vectors: Vectors | None) -> None:
    row = await indexing.insert(op, entry, namespaces.digest(op.hash_key, entry.content), vectors)
    op.audit("import", row.id, row.digest)


async def _add_conflicts(op: Operation, session: Session, page: Page) -> None:
    rows = await _reachable(op, session, [side for pair in page.conflicts for side in (pair.newer, pair.older)])
    for pair in page.conflicts:
        if pair.newer != pair.older and pair.newer in rows and pair.older in rows:
            await conflicts.add(session, rows[pair.newer], [rows[pair.older]])
            if pair.kept in (pair.newer, pair.older) and rows[pair.kept].user_id:
                await conflicts.keep(session, pair.newer, pair.older, pair.kept)


async def _add_tombstones(op: Operation, session: Session, request: RestoreExport) -> None:
    """A memory that is here decides whether its text is barred; one that is not can be known only by its digest."""
    admin, stones = op.caller.role == "admin", _owned(op, request.origin, request.page.tombstones)
    rows = await _reachable(op, session, [stone.memory_id for stone in stones])
    if admin and stones:
        await namespaces.add_hash_keys(session, [key for key in request.origin.hash_keys if key != op.hash_key])
    for stone in stones:
        row = rows.get(stone.memory_id)
        if row and not row.withdrawn and not (admin and _bars_earlier_words(stone, row, request.origin)):
            continue
        stone = stone.but(user_id=row.user_id) if row else stone
        if row and not (admin and stone.digest):
            cause = "rejected" if row.review == "rejected" else "forgotten"
            stone = stone.but(digest=row.digest, cause=cause, project=None if cause == "rejected" else row.project)
        if (row or (admin and stone.digest)) and await export.add_tombstone(session, stone):
            op.audit("import_tombstone", stone.memory_id, stone.digest, owner=stone.user_id)


def _bars_earlier_words(stone: TombstoneEntry, row: MemoryRow, origin: Origin) -> bool:
    """A prompt that lost a statement lives on, and its tombstone keeps the whole of it from being captured again."""
    present = {digest for key in origin.hash_keys for digest in namespaces.digests(key, row.content)}
    return bool(stone.digest) and stone.digest not in present


async def _reachable(op: Operation, session: Session, ids: Sequence[str]) -> dict[str, MemoryRow]:
    """Those of these memories that the caller may link or bar."""
    rows = await memories.by_id(session, None, ids)
    return {id_: row for id_, row in rows.items() if op.caller.role == "admin" or rights.sees(op.caller, row.user_id)}
