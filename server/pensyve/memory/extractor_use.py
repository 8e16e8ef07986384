"""Whose allowance an extractor's calls come out of, and what `status` tells of them."""

from __future__ import annotations

from datetime import timedelta

from pensyve.memory.operation import Operation
from pensyve.models.caller import LOCAL_USER
from pensyve.store import extractions
from pensyve.store.filters import Filter
from pensyve.store.protocol import Session

# Choosing an extractor must not send it years of history.
HORIZON = timedelta(days=7)
THE_STORE = ""


async def calls_today(op: Operation, session: Session) -> int:
    return await extractions.calls_on(session, op.now.date(), [THE_STORE, spender_of(op)])


async def problems(op: Operation, session: Session) -> list[str]:
    """For `status`. A gateway cannot know whether a user's own extractor is still on."""
    if op.settings.extraction == "off" and spender_of(op) == THE_STORE:
        return []
    where = None if op.settings.extraction == "endpoint" else Filter(op.caller.but(all_projects=True))
    failing = await extractions.failing(session, where, op.now - HORIZON)
    return [
        f"extraction failed for {count} episode{'s' * (count > 1)}: {problem}."
        " No memory was lost, and `pensyve consolidate` tries again"
        for problem, count in failing.items()
    ]


def spender_of(op: Operation) -> str:
    return THE_STORE if op.caller.user_id in (None, LOCAL_USER) else str(op.caller.user_id)
