"""Named queries for rules, and for the turns that they were said in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pensyve.models.rules import STATEMENT_ENTITIES, WITHDRAWALS
from pensyve.store.filters import Filter, like_escaped
from pensyve.store.memories import MemoryRow, select
from pensyve.store.protocol import Session

_MOST = 500
_FROM_CONVERSATION = "m.source IN ('captured', 'imported')"


async def possible_rules(session: Session, where: Filter) -> list[MemoryRow]:
    """What is pinned, has a trigger or was lifted from a prompt, the newest first. A fix is no rule."""
    found: dict[int, MemoryRow] = {}
    # Each condition has an index of its own, which one query with OR would not use.
    for condition in ("m.pinned", "m.trigger IS NOT NULL AND m.signature IS NULL", "m.entity_key IN :entities"):
        rows = await select(session, where, condition, order="m.seq DESC", limit=_MOST, entities=STATEMENT_ENTITIES)
        found |= {row.seq: row for row in rows}
    return [found[seq] for seq in sorted(found, reverse=True)]


async def unreviewed_statements(session: Session, where: Filter) -> list[MemoryRow]:
    condition = f"m.review = 'pending' AND {_FROM_CONVERSATION} AND m.entity_key IN :entities"
    return await select(session, where, condition, entities=STATEMENT_ENTITIES)


async def approved_without_trigger(session: Session, where: Filter) -> list[MemoryRow]:
    return await select(session, where, "m.pinned AND m.review = 'approved' AND m.trigger IS NULL")


async def withdrawals(session: Session, where: Filter) -> list[MemoryRow]:
    condition = f"m.entity_key = :key AND {_FROM_CONVERSATION} AND m.replaces IS NOT NULL"
    return await select(session, where, condition, key=WITHDRAWALS)


async def said_with(session: Session, where: Filter, fragments: Sequence[str]) -> list[MemoryRow]:
    """The user's prompts and withdrawals that contain all these fragments, in any case."""
    patterns: dict[str, Any] = {f"part{number}": f"%{like_escaped(part)}%" for number, part in enumerate(fragments)}
    contains = [f"lower(m.content) LIKE lower(:{name}) ESCAPE '!'" for name in patterns]
    condition = " AND ".join(
        [f"m.entity_key IN :keys AND m.source_entity = 'user' AND {_FROM_CONVERSATION}", *contains]
    )
    return await select(session, where, condition, keys=["conversation", WITHDRAWALS], **patterns)
