"""The project_marks table, which says whose each remote, folder and first commit is, and what moves with them."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Sequence

from pensyve.models.projects import KnownProject, ProjectMark, merged_mark
from pensyve.store.filters import Filter
from pensyve.store.protocol import Row, Session

_LISTS = ("earlier_remotes", "joined_from")
_TABLES = ("memories", "episodes", "tombstones", "injections")
_IN_SOURCE = "namespace = :namespace AND project = :source"
_IN_TARGET = "namespace = :namespace AND project = :target"


async def related(session: Session, marks: Sequence[str], ids: Sequence[str] = ()) -> dict[str, KnownProject]:
    """Every project that has one of these marks or ids, or that took in a project with one of these ids."""
    rows = await session.run(
        "SELECT * FROM project_marks WHERE namespace = :namespace AND project IN (SELECT project FROM project_marks"
        " WHERE namespace = :namespace AND (mark IN :marks OR root IN :marks OR remote IN :marks OR project IN :ids))",
        marks=[*marks, *map(merged_mark, ids)],
        ids=list(ids),
    )
    return _grouped(rows)


async def every(session: Session) -> dict[str, KnownProject]:
    return _grouped(await session.run("SELECT * FROM project_marks WHERE namespace = :namespace"))


def _grouped(rows: list[Row]) -> dict[str, KnownProject]:
    found: dict[str, dict[str, ProjectMark]] = defaultdict(dict)
    for row in rows:
        lists = {name: json.loads(row[name] or "[]") for name in _LISTS}
        found[row["project"]][row["mark"]] = ProjectMark.model_validate(row | lists)
    return {project: KnownProject(project, found[project]) for project in sorted(found)}


async def counts(session: Session, where: Filter) -> dict[str, int]:
    rows = await session.run(
        f"SELECT m.project, count(*) AS n FROM memories m WHERE {where.sql} AND m.project <> '' GROUP BY m.project",
        **where.params,
    )
    return {row["project"]: int(row["n"]) for row in rows}


async def other_with(session: Session, folder: ProjectMark) -> str | None:
    """A project besides the folder's own that holds memories written in it."""
    [row] = await session.run(
        "SELECT min(project) AS project FROM memories"
        " WHERE namespace = :namespace AND origin = :origin AND project <> :own",
        origin=folder.mark,
        own=folder.project,
    )
    return row["project"] and str(row["project"])


async def save(session: Session, marks: Sequence[ProjectMark]) -> None:
    names = list(ProjectMark.model_fields)
    await session.run_many(
        f"INSERT INTO project_marks (namespace, {', '.join(names)}) VALUES (:namespace, :{', :'.join(names)})"
        f" ON CONFLICT (namespace, mark) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in names)}",
        [mark.model_dump() | {name: json.dumps(getattr(mark, name)) for name in _LISTS} for mark in marks],
    )


async def drop(session: Session, marks: Sequence[str]) -> None:
    await session.run("DELETE FROM project_marks WHERE namespace = :namespace AND mark IN :marks", marks=marks)


async def merge(session: Session, source: KnownProject, target: str) -> None:
    """Every row comes away with one of the source's marks as its origin, so `move` can take exactly these back."""
    trace = ProjectMark(mark=merged_mark(source.id), project=source.id)
    for table in _TABLES:
        await session.run(
            f"UPDATE {table} SET project = :target, origin = CASE WHEN origin IN :marks THEN origin ELSE :trace END"
            f" WHERE {_IN_SOURCE}",
            source=source.id,
            target=target,
            marks=list(source.rows),
            trace=trace.mark,
        )
    rows = [*source.rows.values(), trace]
    await save(session, [row.but(project=target, joined_from=[*row.joined_from, source.id]) for row in rows])


async def set_origin(session: Session, seqs: Sequence[int], origin: str) -> None:
    await session.run(
        "UPDATE memories SET origin = :origin WHERE namespace = :namespace AND seq IN :seqs", origin=origin, seqs=seqs
    )


async def move(session: Session, source: str, target: str, origins: Collection[str]) -> None:
    """Move the rows of these origins, with their episodes, what was drawn from those, and their tombstones."""
    statements = [
        *(f"UPDATE {table} SET project = :target WHERE {_IN_SOURCE} AND origin IN :origins" for table in _TABLES),
        f"UPDATE episodes SET project = :target WHERE {_IN_SOURCE} AND origin IS NULL"
        f" AND id IN (SELECT episode_id FROM memories WHERE {_IN_TARGET} AND origin IN :origins) AND id NOT IN"
        f" (SELECT episode_id FROM memories WHERE {_IN_SOURCE} AND episode_id IS NOT NULL AND source <> 'extracted')",
        f"UPDATE memories SET project = :target WHERE {_IN_SOURCE} AND origin IS NULL AND source = 'extracted'"
        f" AND episode_id IN (SELECT id FROM episodes WHERE {_IN_TARGET})",
        f"UPDATE tombstones SET project = :target WHERE {_IN_SOURCE}"
        f" AND memory_id IN (SELECT id FROM memories WHERE {_IN_TARGET})",
    ]
    for statement in statements:
        await session.run(statement, source=source, target=target, origins=list(origins))
