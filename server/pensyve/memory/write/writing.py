"""The one write path: check tombstones, merge a repeat, then write the row, its indexes and its audit entry."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pensyve import retention
from pensyve.errors import InvalidInput
from pensyve.memory import lookup, views
from pensyve.memory.operation import Operation
from pensyve.memory.search import search
from pensyve.memory.write import indexing, repeats
from pensyve.memory.write.changes import offered_for, retire_replaced, supersede
from pensyve.models.caller import Keys
from pensyve.models.fields import Review
from pensyve.models.record import Record, Statement
from pensyve.models.writes import Draft, Stored, Withheld, Written
from pensyve.ranking.vectors import Vectors
from pensyve.store import conflicts, memories, namespaces, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_BLOCKED: dict[tombstones.Cause, str] = {
    "erased": "this text was erased for good, and cannot be stored again",
    "rejected": "the user rejected this text; only the user can allow it again, with `pensyve restore {id}`",
    "forgotten": "this text was forgotten, so it is not captured or imported again; `pensyve restore {id}` undoes that",
}


@dataclass
class Prepared:
    """A draft with the slow work done, so that its transaction is short."""

    draft: Draft
    vectors: Vectors | None = None
    comparison: search.Comparison = field(default_factory=search.Comparison)
    notice: str | None = None


@dataclass
class Outcome:
    status: Literal["created", "reinforced", "known", "blocked"]
    row: MemoryRow | None = None
    rivals: list[MemoryRow] = field(default_factory=list)
    reason: str | None = None


async def prepare(op: Operation, drafts: Sequence[Draft]) -> list[Prepared]:
    async with op.read() as session:
        notice = await op.encoder.problem(session)
    vectors: Sequence[Vectors | None] = [None] * len(drafts) if notice else await indexing.encode(op, drafts)
    prepared = [Prepared(draft, encoded, notice=notice) for draft, encoded in zip(drafts, vectors, strict=True)]
    for item in prepared:
        # Turns that arrive in bulk replace nothing, and comparing each would double an import's time.
        if item.draft.memory_type != "episodic" or len(drafts) == 1:
            item.comparison = await search.compare(op, item.draft, item.vectors)
    return prepared


async def write(op: Operation, prepared: Prepared, keys: Keys | None = None) -> Outcome:
    """Store one draft in the operation's transaction. `keys` are given when an episode or a source fixes them."""
    session = await op.begin()
    draft = prepared.draft
    if outcome := await _by_id(op, session, draft):
        return outcome
    old = await lookup.find_live(op, session, draft.supersedes) if draft.supersedes else None
    digest = namespaces.digest(op.hash_key, draft.content)
    twin = await _settling(op, session, draft, digest, old) if old and not keys else None
    if old:
        draft = _inherit(draft, old)
    keys = keys or twin or (old if old and draft.scope is None else keys_for(op, draft.scope))
    if reason := await _barred(op, session, draft, keys):
        return Outcome("blocked", reason=reason)

    twin = twin or await repeats.find(op, session, draft, keys, digest, old)
    if twin and repeats.is_old_news(draft, twin) and not old:
        return Outcome("known", twin)
    if twin and repeats.needs_offer(op, draft, twin):
        if old:
            # The correction takes effect at once; only the change to the rule waits.
            twin = await repeats.merge(op, draft.but(pinned=None, trigger=None), twin, old)
        draft, old, twin = _inherit(draft, twin), twin, None
    rivals = await _rivals(session, prepared, {row.seq for row in (old, twin) if row})
    if twin and not (old and repeats.is_redated(draft, twin)):
        return Outcome("reinforced", await repeats.merge(op, draft, twin, old), rivals)

    record = _record(op, _inherit(draft, twin) if twin else draft, keys, old, prepared.comparison.surprise)
    row = await memories.insert(session, record, digest)
    await indexing.add_words(session, row)
    if prepared.vectors:
        await indexing.add_vectors(op, session, row.seq, prepared.vectors)
    op.audit("create", row.id, digest)
    if twin:
        await supersede(op, twin, row)
    if old:
        rivals = [*await _replace(op, draft, old, row), *rivals][: search.MOST_CONFLICTS]
    await conflicts.add(session, row, rivals)
    return Outcome("created", row, rivals)


async def write_derived(op: Operation, prepared: Prepared, keys: Keys) -> bool:
    """Whether it made a new memory. It makes none if a source was forgotten, corrected or erased meanwhile."""
    sources = await memories.by_id(await op.begin(), None, prepared.draft.sources)
    if sum(source.live for source in sources.values()) < len(prepared.draft.sources):
        return False
    return (await write(op, prepared, keys)).status == "created"


async def _replace(op: Operation, draft: Draft, old: MemoryRow, row: MemoryRow) -> list[MemoryRow]:
    """Put the new row in the old one's place. Returns the approved memories that stay live until it is reviewed."""
    if repeats.must_wait(op, draft, old):
        return [old]
    await supersede(op, old, row)
    if row.review == "approved":
        await retire_replaced(op, row)
    return await offered_for(await op.begin(), row, op.visible(any_state=True))


def written(op: Operation, prepared: Prepared, outcome: Outcome) -> Written:
    if outcome.row is None:
        return Withheld(status="blocked", reason=outcome.reason or "")
    return Stored(
        **views.fields(op, outcome.row),
        status="created" if outcome.status == "created" else "reinforced",
        conflicts=[views.view(op, rival) for rival in outcome.rivals],
        notice=prepared.notice,
    )


def keys_for(op: Operation, scope: str | None) -> Keys:
    caller = op.caller
    if scope in ("user", "private") and not caller.user_id:
        raise InvalidInput("a personal memory needs a user; pass user_id, or use a named key")
    personal = scope in ("user", "private") or (scope is None and caller.private)
    return Keys(
        project=None if scope == "user" else caller.project,
        user_id=caller.user_id if personal else None,
        agent_id=caller.agent_id,
        run_id=caller.run_id,
    )


def _inherit(draft: Draft, old: MemoryRow) -> Draft:
    """A correction keeps what it does not restate: a rule stays a rule, and a procedure a procedure."""
    procedure = old.memory_type == "procedural" and draft.memory_type == "semantic"
    return draft.but(
        pinned=(old.pinned or None) if draft.pinned is None else draft.pinned,
        trigger=draft.trigger or old.trigger,
        anchors=draft.anchors or ([] if draft.scope == "user" else old.anchors),
        signature=draft.signature or old.signature,
        memory_type="procedural" if procedure else draft.memory_type,
    )


async def _settling(op: Operation, session: Session, draft: Draft, digest: str, old: MemoryRow) -> MemoryRow | None:
    """What the same write stored before `supersedes` was added, though the old memory has another type or owner."""
    keys = keys_for(op, draft.scope)
    # A memory that fewer people or projects can see must not take the old one's place unasked.
    covers = all(key in (None, getattr(old, name)) for name, key in keys)
    return await repeats.find(op, session, draft, keys, digest, old) if covers else None


async def _by_id(op: Operation, session: Session, draft: Draft) -> Outcome | None:
    """A draft whose id is taken changes nothing, whatever it says: that row may be another caller's."""
    if draft.id is None:
        return None
    if row := (await memories.by_id(session, None, [draft.id])).get(draft.id):
        reason = await _barred(op, session, draft, row) if row.withdrawn else None
        return Outcome("blocked", reason=reason) if reason else Outcome("known", row)
    return Outcome("blocked", reason=_BLOCKED["erased"]) if await tombstones.was_erased(session, draft.id) else None


async def _barred(op: Operation, session: Session, draft: Draft, keys: Keys) -> str | None:
    found = await tombstones.find(session, await namespaces.hash_keys(session), draft.wordings, keys.project)
    if repeats.is_deliberate(draft):
        found.pop("forgotten", None)
    return next((reason.format(id=found[cause]) for cause, reason in _BLOCKED.items() if cause in found), None)


async def _rivals(session: Session, prepared: Prepared, settled: set[int]) -> list[MemoryRow]:
    """The memories that the draft may replace and that are live now, under the lock."""
    seqs = [seq for seq in prepared.comparison.conflicts if seq not in settled]
    rows = await memories.by_seq(session, seqs)
    return [rows[seq] for seq in seqs if seq in rows and rows[seq].live][: search.MOST_CONFLICTS]


def _record(op: Operation, draft: Draft, keys: Keys, old: MemoryRow | None, surprise: float | None) -> Record:
    salience = retention.salience(draft.content, draft.memory_type, draft.source, draft.confidence, surprise)
    given: dict[str, Any] = {name: getattr(draft, name) for name in Statement.model_fields}
    given |= keys.scope_keys
    # The draft is valid, but redaction may have lengthened it past a limit.
    return Record.model_construct(
        **given,
        id=draft.id or str(uuid.uuid4()),
        author=op.caller.author,
        event_time=draft.event_time or op.asked_at,
        recorded_at=op.now,
        replaces=old.id if old else None,
        review=_review(op, draft, old),
        pinned=bool(draft.pinned),
        salience=salience,
        strength=retention.initial_strength(salience),
        confirmed_at=op.now,
    )


def _review(op: Operation, draft: Draft, old: MemoryRow | None) -> Review | None:
    if draft.pending or draft.source == "extracted":
        return "pending"
    if draft.pinned or draft.trigger or (old and old.review):
        return "approved" if op.caller.approves and draft.source == "user" else "pending"
    return None
