"""What happened lately: the work to hand over, the log, and the newest memories. None needs the model."""

from __future__ import annotations

from datetime import timedelta
from functools import partial

from pensyve.memory import contradictions
from pensyve.memory.handover import handover
from pensyve.memory.operation import Operation, derived_id
from pensyve.memory.views import view
from pensyve.models.memory import Recalled
from pensyve.models.record import Episode
from pensyve.models.status import Brief
from pensyve.models.work import Handover, RecentWork, WorkLog
from pensyve.store import episodes, listings
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_REASONS = 2
# How many conversations of nothing but chatter are passed over before giving up.
_SPARE = 20


async def last_work(op: Operation, session: Session, request: Brief) -> tuple[Handover | None, Handover | None]:
    """The work to take up, and any that is later."""
    own = derived_id(op, request.conversation) if request.conversation else None
    if request.handover == "none":
        return None, None
    if request.handover == "own":
        episode = await episodes.by_id(session, own) if own else None
        return await handover(op, session, episode, _REASONS) if episode else None, None

    async def first(found: list[Episode]) -> Handover | None:
        for episode in found:
            if episode.id != own and (told := await handover(op, session, episode, _REASONS)):
                return told
        return None

    turns = op.visible(types=["episodic"])
    # A conversation that was held under a clock a year ahead would be the last work for a year.
    newest = partial(episodes.latest, session, turns, _SPARE, until=op.now + timedelta(days=1))
    latest = await first(await newest())
    if not latest or request.branch in (None, latest.branch):
        return latest, None
    here = await first(await newest(branch=request.branch))
    # Work with no known branch, such as all that release 1.0.0 stored, may be this branch's.
    here = here or await first(await newest(branch=""))
    return here, None if here and here.episode_id == latest.episode_id else latest


async def recent_work(op: Operation, request: RecentWork) -> WorkLog:
    found: list[Handover] = []
    turns = op.visible(types=["episodic"], include_archived=True)
    async with op.read() as session:
        for episode in await episodes.latest(session, turns, request.limit + _SPARE, since=request.since):
            if told := await handover(op, session, episode):
                if len(found) == request.limit:
                    return WorkLog(conversations=found, more=True)
                found.append(told)
    return WorkLog(conversations=found)


async def newest(op: Operation, where: Filter, limit: int) -> tuple[Recalled, list[MemoryRow]]:
    """A recall of `*`. Every memory matches it in full."""
    async with op.read() as session:
        found = await listings.latest(session, where, limit + 1)
        rows = found[:limit]
        pairs = await contradictions.unsettled(session, where, rows)
    more = "earlier memories of that time were left out; raise `limit`, or set `until` to the last event_time"
    recalled = Recalled(
        memories=[view(op, row, score=1.0) for row in rows],
        contradictions=contradictions.among(rows, pairs),
        notice=more if len(found) > limit and where.since else None,
    )
    return recalled, rows
