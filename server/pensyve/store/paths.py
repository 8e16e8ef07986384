"""The index from a path to the memories that are tied to it.

A glob is filed under the folder that holds all its matches, with its pattern. So a look-up reads only the entries of
a path and of the folders above and below it.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from pensyve.models.anchor import ROOT, Anchor, glob_folder, glob_pattern, is_glob

if TYPE_CHECKING:
    from pensyve.store.protocol import Session

# Postgres cannot index a much longer key.
_LONGEST_BYTES = 2000
_ENTRIES = "SELECT p.seq FROM search_paths p WHERE p.namespace = :namespace"


async def add(session: Session, seq: int, anchors: Sequence[Anchor]) -> None:
    entries = dict.fromkeys(_entry(anchor) for anchor in anchors if len(anchor.path.encode()) <= _LONGEST_BYTES)
    await session.run_many(
        "INSERT INTO search_paths (namespace, path, pattern, seq) VALUES (:namespace, :path, :pattern, :seq)",
        [{"path": path, "pattern": pattern, "seq": seq} for path, pattern in entries],
    )


async def remove(session: Session, seqs: Sequence[int]) -> None:
    await session.run("DELETE FROM search_paths WHERE namespace = :namespace AND seq IN :seqs", seqs=seqs)


async def clear(session: Session) -> None:
    await session.run("DELETE FROM search_paths WHERE namespace = :namespace")


def tied_to(paths: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """A condition on the memories table `m`, with its parameters. Each path may also be a folder or a glob."""
    selects: list[str] = []
    params: dict[str, Any] = {}
    for number, path in enumerate(paths):
        name = f"file{number}"
        folder = glob_folder(path) if is_glob(path) else path
        above = [folder, *map(str, PurePosixPath(folder).parents)]
        # The character after the slash is the digit 0.
        first, after = ("", "\U0010ffff") if folder == ROOT else (f"{folder}/", f"{folder}0")
        params |= {name: path, f"{name}_above": above, f"{name}_first": first, f"{name}_after": after}
        covers = f"p.pattern IS NULL OR p.path = :{name} OR regexp_match(:{name}, p.pattern) IS NOT NULL"
        below = f"p.path > :{name}_first AND p.path < :{name}_after"
        if is_glob(path):
            params[f"{name}_pattern"] = glob_pattern(path)
            covers += f" OR p.pattern = :{name}_pattern"
            below += f" AND regexp_match(p.path, :{name}_pattern) IS NOT NULL"
        selects += [f"{_ENTRIES} AND p.path IN :{name}_above AND ({covers})", f"{_ENTRIES} AND {below}"]
    return f"m.seq IN ({' UNION ALL '.join(selects)})", params


def _entry(anchor: Anchor) -> tuple[str, str | None]:
    if not anchor.fingerprint and is_glob(anchor.path):
        return glob_folder(anchor.path), glob_pattern(anchor.path)
    return anchor.path, None
