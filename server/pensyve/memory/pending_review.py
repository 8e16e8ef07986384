"""What waits for review: the rules that a caller has suspended, what others forgot, and what needs no answer."""

from __future__ import annotations

from pensyve.memory import rights
from pensyve.memory.operation import Operation
from pensyve.memory.views import view
from pensyve.models.record import Record
from pensyve.models.rules import WithdrawnRule
from pensyve.store import listings, memories, rules
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session


async def suspended(op: Operation, session: Session) -> list[WithdrawnRule]:
    """The rules that the caller has taken back, and has yet to settle."""
    found = await _withdrawals(op, session)
    return [WithdrawnRule(rule=view(op, rule), words=view(op, words)) for words, rule in found if rule]


async def suspended_ids(op: Operation, session: Session) -> list[str]:
    return [words.replaces or "" for words in await rules.withdrawals(session, op.visible(pending=True))]


async def set_aside(op: Operation, session: Session) -> list[str]:
    """The ids of the pending memories that are neither briefed nor put up for review. They are still recalled.

    Release 1.0.0 lifted statements by guesswork, and its plugins and exports still bring them, so each is judged here.
    A withdrawal needs no answer once its rule has gone in another way.
    """
    statements = await rules.unreviewed_statements(session, op.visible())
    moot = [words.id for words, rule in await _withdrawals(op, session) if not rule]
    return [*(row.id for row in statements if _is_guess(row)), *moot]


async def forgotten_by_others(op: Operation, session: Session) -> list[MemoryRow]:
    """The approved memories that someone forgot who may not approve, if the caller is one who may."""
    rows = await listings.forgotten_unreviewed(session, op.visible(any_state=True))
    return [row for row in rows if rights.may(op.caller, "forget", row)]


async def _withdrawals(op: Operation, session: Session) -> list[tuple[MemoryRow, MemoryRow | None]]:
    """Those that wait, each with its rule if that is still live."""
    waiting = await rules.withdrawals(session, op.visible(pending=True))
    live = await memories.by_id(session, op.visible(), [words.replaces or "" for words in waiting])
    return [(words, live.get(words.replaces or "")) for words in waiting]


def _is_guess(row: Record) -> bool:
    # Its patterns are slow to compile, and most briefings meet no captured statement.
    from pensyve.statements.lifting import is_rule

    # Capture pins only instructions, so someone chose to pin any other. `sources` are the turns that repeated it.
    chosen = row.pinned and row.entity != "instructions"
    return not (chosen or row.sources or row.replaces or is_rule(row.content))
