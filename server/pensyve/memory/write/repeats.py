"""What happens when a text is written that the store already has."""

from __future__ import annotations

from typing import Any

from pensyve.memory.operation import Operation
from pensyve.memory.write.changes import change, strengthened, supersede
from pensyve.models.anchor import MOST_ANCHORS, Anchor
from pensyve.models.caller import Keys
from pensyve.models.fields import normalised
from pensyve.models.record import Statement
from pensyve.models.writes import Draft
from pensyve.store import conflicts, memories
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session


def is_deliberate(draft: Statement) -> bool:
    """Whether someone states it now, rather than a program reading what was stated before."""
    return draft.source in ("user", "agent")


def identity(memory: Draft | MemoryRow, keys: Keys) -> tuple[object, ...]:
    """What two memories with one text must share to be one memory."""
    turn = (memory.episode_id, memory.source_entity) if memory.memory_type == "episodic" else None
    scope = (keys.project, keys.user_id, keys.agent_id, keys.run_id)
    return memory.memory_type, normalised(memory.entity), memory.signature, turn, scope


async def find(
    op: Operation, session: Session, draft: Draft, keys: Keys, digest: str, old: MemoryRow | None
) -> MemoryRow | None:
    """The stored memory that the draft repeats. `old` is the one that it corrects."""
    rows = await memories.select(session, None, "m.digest = :digest", order="m.digest", digest=digest)
    twins = [row for row in rows if not row.withdrawn and identity(row, row) == identity(draft, keys)]
    if old:
        twins = [row for row in twins if row.live and row.id != old.id]
        if must_wait(op, draft, old):
            # The twin becomes the offer, unless it is approved or already stands for another correction.
            twins = [row for row in twins if row.review != "approved" and row.replaces in (None, old.id)]
    twins = [row for row in twins if row.live or is_old_news(draft, row)]
    return min(twins, key=lambda row: (not row.live, bool(_rule_changes(draft, row)), row.seq), default=None)


def is_old_news(draft: Draft, twin: MemoryRow) -> bool:
    """Reading a file or a transcript again is no evidence, and must not revive what was corrected since."""
    if is_deliberate(draft):
        return False
    if draft.source != "captured" or draft.event_time is None:
        return True
    return draft.event_time <= max(twin.event_time, twin.confirmed_at, twin.superseded_at or twin.confirmed_at)


def is_redated(draft: Draft, twin: MemoryRow) -> bool:
    """Whether a correction restates a fact with another date. That is a new version, or `as_of` would have a gap."""
    return is_deliberate(draft) and twin.review != "approved" and draft.event_time not in (None, twin.event_time)


def must_wait(op: Operation, draft: Draft, old: MemoryRow) -> bool:
    """Whether the old memory stays live until the draft is approved."""
    return draft.pending or (old.review == "approved" and not (op.caller.approves and draft.source == "user"))


def needs_offer(op: Operation, draft: Draft, twin: MemoryRow) -> bool:
    """Whether merging would change an approved rule's pin or trigger unreviewed."""
    return twin.review == "approved" and bool(_rule_changes(draft, twin)) and must_wait(op, draft, twin)


async def merge(op: Operation, draft: Draft, twin: MemoryRow, old: MemoryRow | None) -> MemoryRow:
    values = strengthened(op, twin, "restated") | _rule_changes(draft, twin)
    values |= {"confidence": max(twin.confidence, draft.confidence), "anchors": _joined(twin.anchors, draft.anchors)}
    if (values.get("pinned") or values.get("trigger")) and twin.review != "pending":
        values["review"] = "approved" if op.caller.approves and draft.source == "user" else "pending"
    if old and must_wait(op, draft, old):
        await conflicts.add(await op.begin(), twin, [old])
        return await change(op, twin, "reinforce", **values | {"review": "pending", "replaces": old.id})
    if old and old.review == "approved":
        values["review"] = "approved"
    merged = await change(op, twin, "reinforce", **values)
    if old:
        # Settling a conflict restates the newer memory, which has been true since its own time.
        since = twin.event_time if twin.event_time >= old.event_time else op.now
        await supersede(op, old, merged, draft.event_time or since)
    return merged


async def live_twins(session: Session, row: MemoryRow) -> list[MemoryRow]:
    """The other live memories that are repeats of this one."""
    rows = await memories.select(session, None, "m.digest = :digest", order="m.digest", digest=row.digest)
    return [twin for twin in rows if twin.live and twin.id != row.id and identity(twin, twin) == identity(row, row)]


async def absorb_twins(op: Operation, row: MemoryRow) -> None:
    """A memory that was just restored or approved must not now be there twice."""
    for twin in await live_twins(await op.begin(), row):
        if twin.replaces != row.id and row.replaces != twin.id:
            kept, dropped = (twin, row) if twin.review == "approved" != row.review else (row, twin)
            await supersede(op, dropped, kept, max(dropped.event_time, kept.event_time))
            return


def _joined(stored: list[Anchor], given: list[Anchor]) -> list[Anchor]:
    """Both sets, the given ones winning. A file's symbols are more exact than the file, so they stand for it."""
    anchors = {str(anchor): anchor for anchor in (*stored, *given)}.values()
    narrowed = {anchor.path for anchor in anchors if anchor.symbol}
    return [anchor for anchor in anchors if anchor.symbol or anchor.path not in narrowed][-MOST_ANCHORS:]


def _rule_changes(draft: Draft, twin: MemoryRow) -> dict[str, Any]:
    asked = {"pinned": draft.pinned, "trigger": draft.trigger}
    return {name: value for name, value in asked.items() if value is not None and value != getattr(twin, name)}
