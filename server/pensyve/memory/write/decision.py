"""What a write does, given what is stored. Nothing here reads or changes the store."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pensyve.memory.rights import must_wait, review_of_rule
from pensyve.memory.write.repeats import identity, is_deliberate
from pensyve.models import metadata
from pensyve.models.anchor import MOST_ANCHORS, Anchor
from pensyve.models.caller import Caller, Keys
from pensyve.models.fields import Review
from pensyve.models.writes import Draft
from pensyve.store.memories import MemoryRow


@dataclass(frozen=True)
class Correction:
    old: MemoryRow
    waits: bool
    """Whether the old memory stays live, with the new one offered in its place, until someone approves."""


@dataclass(frozen=True)
class Reinforce:
    """Strengthen the twin, and give it these values."""

    values: dict[str, Any]
    correction: Correction | None


@dataclass(frozen=True)
class Create:
    """Store a new memory."""

    draft: Draft
    review: Review | None
    correction: Correction | None
    supersedes_twin: bool = False


@dataclass(frozen=True)
class Plan:
    """With neither step the draft is known already. With both, the new memory is an offer to change the twin."""

    keys: Keys
    twin: MemoryRow | None
    """The stored memory that the draft repeats."""
    reinforce: Reinforce | None = None
    create: Create | None = None


def decide(
    caller: Caller, draft: Draft, same_text: Sequence[MemoryRow], old: MemoryRow | None = None, keys: Keys | None = None
) -> Plan:
    """`old` is the memory that the draft corrects. `keys` are given when an episode or a source fixes them."""
    earlier = _earlier_attempt(caller, draft, same_text, old) if old and not keys else None
    keys = keys or earlier or (old if old and draft.scope is None else caller.keys_for(draft.scope))
    draft = _inherit(draft, old) if old else draft
    twin = earlier or _twin(caller, draft, same_text, old, keys)

    if twin is None:
        return Plan(keys, None, create=_create(caller, draft, keys, old))
    if old is None and _is_old_news(draft, twin):
        return Plan(keys, twin)
    if twin.review == "approved" and _rule_changes(draft, twin) and must_wait(caller, draft, twin, twin):
        # A correction takes effect at once; only the change to the approved memory's pin or trigger waits.
        reinforce = _reinforce(caller, draft.but(pinned=None, trigger=None), twin, old) if old else None
        rule = twin.but(**reinforce.values) if reinforce else twin
        return Plan(keys, twin, reinforce, _create(caller, _inherit(draft, rule), keys, rule))
    if old and _is_redated(draft, twin):
        return Plan(keys, twin, create=_create(caller, _inherit(draft, twin), keys, old, supersedes_twin=True))
    return Plan(keys, twin, _reinforce(caller, draft, twin, old))


def _create(
    caller: Caller, draft: Draft, keys: Keys, old: MemoryRow | None, *, supersedes_twin: bool = False
) -> Create:
    review: Review | None = None
    if draft.pending:
        review = "pending"
    elif draft.pinned or draft.trigger or (old and old.review):
        review = review_of_rule(caller, keys, draft)
    return Create(draft, review, Correction(old, must_wait(caller, draft, keys, old)) if old else None, supersedes_twin)


def _reinforce(caller: Caller, draft: Draft, twin: MemoryRow, old: MemoryRow | None) -> Reinforce:
    values = _rule_changes(draft, twin)
    values |= {"confidence": max(twin.confidence, draft.confidence), "anchors": _joined(twin.anchors, draft.anchors)}
    if (
        draft.when
        and draft.when != twin.when
        and not (twin.review == "approved" and must_wait(caller, draft, twin, twin))
    ):
        values["when"] = draft.when
    if draft.metadata:
        values["metadata"] = twin.metadata | draft.metadata
    if (values.get("pinned") or values.get("trigger")) and twin.review != "pending":
        values["review"] = review_of_rule(caller, twin, draft)
        if values["review"] == "pending" and not (twin.review or old):
            values["unreviewed"] = "pin"
    if old is None:
        return Reinforce(values, None)
    if waits := must_wait(caller, draft, twin, old):
        values |= {"review": "pending", "unreviewed": None, "replaces": old.id}
    elif old.review == "approved" != twin.review:
        values["review"] = review_of_rule(caller, twin, draft)
    return Reinforce(values, Correction(old, waits))


def _earlier_attempt(caller: Caller, draft: Draft, same_text: Sequence[MemoryRow], old: MemoryRow) -> MemoryRow | None:
    """What the same write stored before `supersedes` was added, though the old memory has another type or owner."""
    keys = caller.keys_for(draft.scope)
    # A memory with a narrower reach must not take the old one's place unasked. A personal one does for its user.
    covers = all(key in (None, getattr(old, name)) for name, key in keys if name != "user_id")
    return _twin(caller, draft, same_text, old, keys) if covers else None


def _twin(
    caller: Caller, draft: Draft, same_text: Sequence[MemoryRow], old: MemoryRow | None, keys: Keys
) -> MemoryRow | None:
    twins = [row for row in same_text if not row.withdrawn and _repeats(caller, draft, keys, row)]
    if old:
        twins = [row for row in twins if row.live and row.id != old.id]
        if must_wait(caller, draft, keys, old):
            # The twin becomes the offer, unless it is approved or already stands for another correction.
            twins = [row for row in twins if row.review != "approved" and row.replaces in (None, old.id)]
    twins = [row for row in twins if row.live or _is_old_news(draft, row)]
    return min(twins, key=lambda row: (not row.live, bool(_rule_changes(draft, row)), row.seq), default=None)


def _repeats(caller: Caller, draft: Draft, keys: Keys, row: MemoryRow) -> bool:
    """A repeat may add keys to the metadata. With another value it is its own memory, so each filter finds one."""
    both = metadata.joined(row.metadata, draft.metadata)
    if both is None or (both != row.metadata and row.review == "approved" and must_wait(caller, draft, row, row)):
        return False
    return identity(row, row) == identity(draft.but(metadata=row.metadata), keys)


def _is_old_news(draft: Draft, twin: MemoryRow) -> bool:
    """Reading a file or a transcript again is no evidence, and must not revive what was corrected since."""
    if is_deliberate(draft):
        return False
    if draft.source != "captured" or draft.event_time is None:
        return True
    return draft.event_time <= max(twin.event_time, twin.confirmed_at, twin.superseded_at or twin.confirmed_at)


def _is_redated(draft: Draft, twin: MemoryRow) -> bool:
    """Whether a correction restates a fact with another date. That is a new version, or `as_of` would have a gap."""
    return is_deliberate(draft) and twin.review != "approved" and draft.event_time not in (None, twin.event_time)


def _rule_changes(draft: Draft, twin: MemoryRow) -> dict[str, Any]:
    asked = {"pinned": draft.pinned, "trigger": draft.trigger}
    return {name: value for name, value in asked.items() if value is not None and value != getattr(twin, name)}


def _inherit(draft: Draft, old: MemoryRow) -> Draft:
    """A correction keeps what it does not restate: a rule stays a rule, and a procedure a procedure."""
    procedure = old.memory_type == "procedural" and draft.memory_type == "semantic"
    return draft.but(
        pinned=(old.pinned or None) if draft.pinned is None else draft.pinned,
        trigger=draft.trigger or old.trigger,
        anchors=draft.anchors or ([] if draft.scope == "user" else old.anchors),
        when=draft.when or old.when,
        metadata=draft.metadata if draft.replaces_metadata else old.metadata | draft.metadata,
        signature=draft.signature or old.signature,
        memory_type="procedural" if procedure else draft.memory_type,
    )


def _joined(stored: list[Anchor], given: list[Anchor]) -> list[Anchor]:
    """Both sets, the given ones winning. A file's symbols are more exact than the file, so they stand for it."""
    anchors = {str(anchor): anchor for anchor in (*stored, *given)}.values()
    narrowed = {anchor.path for anchor in anchors if anchor.symbol}
    return [anchor for anchor in anchors if anchor.symbol or anchor.path not in narrowed][-MOST_ANCHORS:]
