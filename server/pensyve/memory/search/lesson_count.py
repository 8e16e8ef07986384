"""Roughly how many lessons a caller can see: the more there are, the more match a query by chance."""

from __future__ import annotations

from dataclasses import replace
from weakref import WeakKeyDictionary

from pensyve.memory.operation import Operation
from pensyve.ranking.query import Query
from pensyve.store import memories
from pensyve.store.protocol import Session, Store

_DRIFT = 0.1
_MOST_CALLERS = 1000

_counts: WeakKeyDictionary[Store, dict[object, tuple[int, int]]] = WeakKeyDictionary()


async def with_crowd(op: Operation, session: Session, query: Query) -> Query:
    """Counting reads every lesson, so a count serves until the namespace has grown or shrunk by a tenth."""
    where, total = op.visible(lessons=True), query.rarity.memories
    known, caller = _counts.setdefault(op.store, {}), (session.namespace, *where.params.items())
    total_then, lessons = known.get(caller, (0, 0))
    if abs(total - total_then) > _DRIFT * total_then:
        if len(known) >= _MOST_CALLERS:
            known.clear()
        lessons = await memories.count(session, where)
        known[caller] = total, lessons
    return replace(query, lessons=lessons)
