"""The project_marks table: which project each remote, folder and first commit belongs to."""

from __future__ import annotations

from collections.abc import Sequence

from pensyve.store.protocol import Session


async def related(session: Session, marks: Sequence[str]) -> dict[str, str]:
    """The project of each mark, for every project that has one of these marks."""
    rows = await session.run(
        "SELECT mark, project FROM project_marks WHERE namespace = :namespace AND project IN"
        " (SELECT project FROM project_marks WHERE namespace = :namespace AND mark IN :marks)",
        marks=marks,
    )
    return {row["mark"]: row["project"] for row in rows}


async def assign(session: Session, marks: Sequence[str], project: str) -> None:
    await session.run_many(
        "INSERT INTO project_marks (namespace, mark, project) VALUES (:namespace, :mark, :project)"
        " ON CONFLICT (namespace, mark) DO UPDATE SET project = excluded.project",
        [{"mark": mark, "project": project} for mark in marks],
    )


async def merge(session: Session, old: str, new: str) -> None:
    for table in ("memories", "episodes", "tombstones", "injections", "project_marks"):
        await session.run(
            f"UPDATE {table} SET project = :new WHERE namespace = :namespace AND project = :old", old=old, new=new
        )
