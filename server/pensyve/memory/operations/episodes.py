"""Episodes: started by a caller or opened by the first observation, and ended with an outcome."""

from __future__ import annotations

import uuid
from datetime import datetime, timedelta

from pensyve.errors import NotFound, StateConflict
from pensyve.memory import lookup
from pensyve.memory.operation import Operation
from pensyve.memory.write.changes import change, strengthened
from pensyve.models.fields import ID_PREFIX, Outcome
from pensyve.models.record import Episode
from pensyve.models.work import LONGEST_ENDING, Work
from pensyve.models.writes import EndEpisode, EpisodeEnded, EpisodeStarted, StartEpisode
from pensyve.store import episodes
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

IDLE_LIMIT = timedelta(minutes=30)


async def start(op: Operation, request: StartEpisode) -> EpisodeStarted:
    episode = await _open(op, request.participants, session_name=None)
    return EpisodeStarted(episode_id=episode.id, participants=episode.participants, started_at=episode.started_at)


async def end(op: Operation, request: EndEpisode) -> EpisodeEnded:
    """An expired episode takes no more messages, but its outcome is still worth knowing."""
    session = await op.begin()
    episode = await find(op, session, request.episode_id)
    if episode.ended_at:
        raise StateConflict(f"episode {request.episode_id} has ended already; start another, or observe without an id")
    used = [await lookup.find(op, session, memory_id) for memory_id in request.used]
    for row in {row.id: row for row in used}.values():
        await _credit(op, row, request.outcome)
    await episodes.save(session, episode.but(ended_at=op.now, outcome=request.outcome))
    op.audit("end_episode", episode.id)
    created = await episodes.count_memories(session, episode.id, episode.user_id or op.caller.user_id)
    return EpisodeEnded(episode_id=episode.id, memories_created=created, outcome=request.outcome)


async def find(op: Operation, session: Session, prefix: str) -> Episode:
    """A caller need not repeat the keys that it started the episode with, but may not bring others."""
    mine = [episode for episode in await episodes.by_id_prefix(session, prefix) if _fits(op, episode)]
    return lookup.only(mine, "episode", prefix, "start one, or observe without an episode_id")


async def current(op: Operation, episode_id: str | None, speaker: str | None) -> Episode:
    """The episode that a new observation goes into, marked as active."""
    session = await op.begin()
    episode = await find(op, session, episode_id) if episode_id else None
    if episode is None or _has_closed(op, episode):
        episode = await episodes.open_in(session, op.caller.session or "-", op.caller.keys_for(None))
    if episode is None or _expired(op, episode):
        return await _open(op, [speaker] if speaker else [], session_name=op.caller.session or "-")
    await episodes.save(session, episode.but(active_at=op.now))
    return episode


async def adopt(op: Operation, episode: Episode) -> None:
    """Keep an episode that happened elsewhere, such as a host's conversation, as the caller's own."""
    session = await op.begin()
    known = await episodes.by_id(session, episode.id)
    if not known:
        keys = op.caller.keys_for(op.caller.own_scope)
        await episodes.save(session, episode.but(**keys.model_dump()))
        op.audit("start_episode", episode.id)
    elif _fits(op, known) and episode.active_at > known.active_at:
        await episodes.save(session, known.but(active_at=episode.active_at, ended_at=episode.ended_at))


async def adopt_conversation(op: Operation, episode_id: str, times: list[datetime]) -> None:
    speakers = ["user", "assistant"]
    await adopt(op, Episode(id=episode_id, participants=speakers, started_at=min(times), active_at=max(times)))


async def record_work(op: Operation, episode_id: str, work: Work | None, turns: list[tuple[str, str]]) -> None:
    """Bring a captured conversation up to date. `turns` are its latest, each as its kind and its memory's id."""
    session = await op.begin()
    episode = await episodes.by_id(session, episode_id)
    if not episode or not _fits(op, episode):
        return
    ending = episode.ending
    for kind, memory_id in turns:
        ending = [memory_id] if kind == "prompt" else [*(id_ for id_ in ending if id_ != memory_id), memory_id]
    work = (episode.work or Work()).then(work) if work else episode.work
    await episodes.save(session, episode.but(work=work, ending=ending[-LONGEST_ENDING:]))


def _has_closed(op: Operation, episode: Episode) -> bool:
    """One that opened by itself is simply followed by the next. For one that a caller started, this is an error."""
    if episode.session is not None:
        return bool(episode.ended_at) or _expired(op, episode)
    short, remedy = episode.id[:ID_PREFIX], "start another, or observe without an episode_id"
    if episode.ended_at:
        raise StateConflict(f"episode {short} has ended; {remedy}")
    if _expired(op, episode):
        raise NotFound(f"episode {short} expired after 30 idle minutes, and its messages are kept; {remedy}")
    return False


async def _open(op: Operation, participants: list[str], session_name: str | None) -> Episode:
    session = await op.begin()
    episode = Episode(
        id=str(uuid.uuid4()),
        participants=participants,
        started_at=op.now,
        active_at=op.now,
        session=session_name,
        **op.caller.keys_for(None).model_dump(),
    )
    await episodes.save(session, episode)
    op.audit("start_episode", episode.id)
    return episode


async def _credit(op: Operation, row: MemoryRow, outcome: Outcome | None) -> None:
    if outcome == "success":
        await change(op, row, "succeed", successes=row.successes + 1, **strengthened(op, row, "success"))
    elif outcome == "failure":
        await change(op, row, "fail", failures=row.failures + 1)


def _expired(op: Operation, episode: Episode) -> bool:
    return op.asked_at - episode.active_at >= IDLE_LIMIT


def _fits(op: Operation, episode: Episode) -> bool:
    pairs = zip(episode.scope_keys.values(), op.caller.scope_keys.values(), strict=True)
    return all(ours == theirs for ours, theirs in pairs if ours and theirs)
