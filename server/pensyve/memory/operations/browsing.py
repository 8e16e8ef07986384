"""Looking through the store: lists of memories, projects and entities, and one memory's particulars."""

from __future__ import annotations

import re

from pensyve.memory import contradictions, lookup
from pensyve.memory.operation import Operation, handles
from pensyve.memory.views import view
from pensyve.models.browsing import Browse, Browsed, Detail, Details, EntityNames, Names, Standpoint, State, Whereabouts
from pensyve.models.fields import normalised
from pensyve.store import memories
from pensyve.store.filters import scope_params, scope_sql
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_STANDING = "m.forgotten_at IS NULL AND (m.review IS NULL OR m.review <> 'rejected')"
_STATES: dict[State, str] = {
    "live": "TRUE",
    "pinned": "m.pinned",
    "archived": f"m.archived_at IS NOT NULL AND m.superseded_by IS NULL AND {_STANDING}",
    "corrected": f"m.superseded_by IS NOT NULL AND {_STANDING}",
    "forgotten": "m.forgotten_at IS NOT NULL",
    "rejected": "m.review = 'rejected'",
}
_WORDS = 8
_NAMES = 30
_PROJECTS = 500
_NEIGHBOURS = 2


@handles(Browse)
async def browse(op: Operation, request: Browse) -> Browsed:
    where = op.visible(
        entity=request.entity,
        types=request.types,
        sources=request.sources,
        as_of=request.as_of,
        any_state=request.state not in ("live", "pinned"),
    )
    words = (request.containing or "").split()[:_WORDS]
    patterns = {f"word{number}": f"%{_literally(word)}%" for number, word in enumerate(words)}
    holds = [f"lower(m.entity || ' ' || m.content) LIKE lower(:{name}) ESCAPE '!'" for name in patterns]
    async with op.read() as session:
        rows = await session.run(
            f"SELECT m.seq FROM memories m WHERE {' AND '.join([where.sql, _STATES[request.state], *holds])}"
            " ORDER BY m.event_time DESC, m.seq DESC LIMIT :limit OFFSET :offset",
            limit=request.limit + 1,
            offset=request.offset,
            **where.params | patterns,
        )
        seqs = [row["seq"] for row in rows[: request.limit]]
        loaded = await memories.by_seq(session, seqs)
    return Browsed(memories=[view(op, loaded[seq]) for seq in seqs], more=len(rows) > request.limit)


@handles(Whereabouts)
async def whereabouts(op: Operation, request: Whereabouts) -> Standpoint:
    anywhere = op.caller.but(all_projects=True)
    # Each step seeks the next project in the index, where DISTINCT would read every memory.
    after = (
        f"SELECT m.project FROM memories m WHERE {scope_sql(anywhere, 'm')}"
        " AND m.project <> '' AND m.project > found.project"
    )
    async with op.read() as session:
        rows = await session.run(
            f"""WITH RECURSIVE found (project) AS (
                SELECT CAST('' AS TEXT)
                UNION ALL SELECT ({after} ORDER BY m.project LIMIT 1) FROM found WHERE found.project IS NOT NULL)
            SELECT project FROM found WHERE project <> '' LIMIT :limit""",
            limit=_PROJECTS,
            **scope_params(anywhere),
        )
    caller = op.caller
    projects = [row["project"] for row in rows]
    return Standpoint(role=caller.role, author=caller.author, project=caller.project, projects=projects)


@handles(EntityNames)
async def entity_names(op: Operation, request: EntityNames) -> Names:
    where, prefix = op.visible(include_archived=True), normalised(request.prefix or "")
    async with op.read() as session:
        rows = await session.run(
            f"SELECT max(m.entity) AS name FROM memories m WHERE {where.sql}"
            " AND m.entity_key >= :prefix AND m.entity_key LIKE :pattern ESCAPE '!'"
            " GROUP BY m.entity_key ORDER BY m.entity_key LIMIT :limit",
            prefix=prefix,
            pattern=f"{_literally(prefix)}%",
            limit=_NAMES,
            **where.params,
        )
    return Names(names=[row["name"] for row in rows])


@handles(Details)
async def details(op: Operation, request: Details) -> Detail:
    async with op.read() as session:
        row = await lookup.find(op, session, request.memory_id)
        sources = await memories.by_id(session, op.visible(any_state=True), row.sources)
        pairs = await contradictions.unsettled(session, op.visible(), [row])
        neighbours = await _neighbours(op, session, row)
    return Detail(
        project=row.project,
        strength=row.strength,
        confirmed_at=row.confirmed_at,
        now=op.now,
        dismissals=row.dismissals,
        source_entity=row.source_entity,
        anchors=row.anchors,
        sources=[view(op, source) for source in sources.values() if not source.withdrawn],
        neighbours=[view(op, neighbour) for neighbour in neighbours],
        rivals=[view(op, side) for pair in pairs for side in pair if side.id != row.id],
    )


async def _neighbours(op: Operation, session: Session, row: MemoryRow) -> list[MemoryRow]:
    if not row.episode_id:
        return []
    before, after = [
        await memories.select(
            session,
            op.visible(include_archived=True),
            f"m.episode_id = :episode AND m.seq {side} :seq",
            order=f"m.seq {direction}",
            limit=_NEIGHBOURS,
            episode=row.episode_id,
            seq=row.seq,
        )
        for side, direction in (("<", "DESC"), (">", "ASC"))
    ]
    return [*reversed(before), row, *after] if before or after else []


def _literally(text: str) -> str:
    return re.sub(r"[!%_]", r"!\g<0>", text)
