"""Unsettled conflicts among the memories of an answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pensyve.models.memory import Contradiction
from pensyve.store import conflicts, memories
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

Pair = tuple[MemoryRow, MemoryRow]
"""Newer, then older."""


async def unsettled(session: Session, where: Filter, rows: Sequence[MemoryRow]) -> list[Pair]:
    """The pairs that touch these memories and whose two sides both pass the filter."""
    pairs = await conflicts.touching(session, [row.id for row in rows]) if rows else []
    # Release 1.0.0 also recorded pairs with a raw turn.
    lessons = replace(where, lessons=True, include_superseded=False)
    sides = await memories.by_id(session, lessons, [side for pair in pairs for side in (pair.newer, pair.older)])
    found = [(sides[pair.newer], sides[pair.older]) for pair in pairs if pair.newer in sides and pair.older in sides]
    return found if where.as_of or where.known_at else [as_last_stated(*pair) for pair in found]


def as_last_stated(newer: MemoryRow, older: MemoryRow) -> Pair:
    """A pair is recorded by event time. The older side becomes the newer by being stated again."""
    has_turned = (older.restated_at or older.event_time) > (newer.restated_at or newer.event_time)
    return (older, newer) if has_turned else (newer, older)


def newer_first(rows: Sequence[MemoryRow], pairs: Sequence[Pair]) -> list[MemoryRow]:
    """The same order, but no memory comes before, or without, one that may have replaced it."""
    ordered: dict[str, MemoryRow] = {}

    def place(row: MemoryRow) -> None:
        if row.id not in ordered:
            for newer, older in pairs:
                if older.id == row.id:
                    place(newer)
            ordered[row.id] = row

    for row in rows:
        place(row)
    return list(ordered.values())


def among(rows: Sequence[MemoryRow], pairs: Sequence[Pair]) -> list[Contradiction]:
    ids = {row.id for row in rows}
    return [Contradiction(newer=newer.id, older=older.id) for newer, older in pairs if {newer.id, older.id} & ids]
