"""The one write path: read what is stored, decide, check the tombstones, then carry out the plan."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pensyve import retention
from pensyve.memory import lookup, views
from pensyve.memory.operation import Operation
from pensyve.memory.write import comparing, indexing, quotes, repeats
from pensyve.memory.write.changes import change, offered_for, retire_replaced, strengthened, supersede
from pensyve.memory.write.decision import Correction, Create, Reinforce, decide
from pensyve.models.caller import Keys
from pensyve.models.commits import COMMIT
from pensyve.models.fields import Removal
from pensyve.models.record import Record, Statement
from pensyve.models.rules import is_withdrawal
from pensyve.models.writes import Draft, Receipt, Stored, Withheld, Written
from pensyve.ranking.vectors import Vectors
from pensyve.store import conflicts, memories, namespaces, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session

_BLOCKED: dict[Removal, str] = {
    "erased": "this text was erased for good, and cannot be stored again",
    "rejected": "the user rejected this text; only the user can allow it again",
    "forgotten": "this text was forgotten, so it is not captured or imported again",
}


@dataclass
class Prepared:
    """A draft with the slow work done, so that its transaction is short."""

    draft: Draft
    vectors: Vectors | None = None
    comparison: comparing.Comparison = field(default_factory=comparing.Comparison)
    notice: str | None = None


@dataclass
class WriteResult:
    status: Literal["created", "reinforced", "known", "blocked"]
    row: MemoryRow | None = None
    rivals: list[MemoryRow] = field(default_factory=list)
    reason: str | None = None

    @property
    def receipt(self) -> Receipt:
        return Receipt(status=self.status, id=self.row.id if self.row else None, reason=self.reason)


async def prepare(op: Operation, drafts: Sequence[Draft]) -> list[Prepared]:
    notice = await op.model_problem()
    drafts = [await _with_inherited_cues(op, draft) for draft in drafts]
    vectors: Sequence[Vectors | None] = [None] * len(drafts) if notice else await indexing.encode(op, drafts)
    prepared = [Prepared(draft, encoded, notice=notice) for draft, encoded in zip(drafts, vectors, strict=True)]
    for item in prepared:
        # Turns that arrive in bulk replace nothing, and comparing each would double an import's time.
        if item.draft.memory_type != "episodic" or len(drafts) == 1:
            item.comparison = await comparing.compare(op, item.draft, item.vectors)
    return prepared


async def write(op: Operation, prepared: Prepared, keys: Keys | None = None) -> WriteResult:
    """Store one draft in the operation's transaction. `keys` are given when an episode or a source fixes them."""
    session = await op.begin()
    draft = prepared.draft
    if outcome := await _by_id(op, session, draft):
        return outcome
    old = await lookup.find_live(op, session, draft.supersedes) if draft.supersedes else None
    digest = namespaces.digest(op.hash_key, draft.content)
    same_text = await memories.with_text(session, None, [draft.content])
    plan = decide(op.caller, draft, same_text, old, keys)
    if reason := await _barred(op, session, draft, plan.keys):
        return WriteResult("blocked", reason=reason)
    if not (plan.reinforce or plan.create):
        return WriteResult("known", plan.twin)

    labelled = [row for row in same_text if row.metadata or draft.metadata]
    rivals = await _rivals(session, prepared, {row.seq for row in (old, plan.twin, *labelled) if row})
    twin = await _reinforce(op, prepared, plan.twin, plan.reinforce) if plan.twin and plan.reinforce else plan.twin
    if not plan.create:
        return WriteResult("reinforced", twin, rivals)
    row = await _insert(op, prepared, plan.create, plan.keys, digest)
    if twin and plan.create.supersedes_twin:
        await supersede(op, twin, row)
    if correction := plan.create.correction:
        # An offer that follows a reinforcement is shown beside the twin as it is now.
        replaced = twin if twin and plan.reinforce else correction.old
        still_live = [replaced] if correction.waits else await _replace(op, replaced, row)
        rivals = [*still_live, *rivals][: comparing.MOST_CONFLICTS]
    await conflicts.add(session, row, rivals)
    return WriteResult("created", row, rivals)


async def write_derived(op: Operation, prepared: Prepared, keys: Keys) -> bool:
    """Whether it made a new memory. It makes none if a source was forgotten, corrected or erased meanwhile."""
    sources = await memories.by_id(await op.begin(), None, prepared.draft.sources)
    if sum(source.live for source in sources.values()) < len(prepared.draft.sources):
        return False
    return (await write(op, prepared, keys)).status == "created"


async def _with_inherited_cues(op: Operation, draft: Draft) -> Draft:
    """A correction keeps the cues that it does not restate, and they are embedded with it."""
    if draft.when or not draft.supersedes:
        return draft
    async with op.read() as session:
        olds = await memories.by_id_prefix(session, op.visible(any_state=True), draft.supersedes)
    return draft.but(when=olds[0].when) if len(olds) == 1 else draft


async def write_withdrawal(op: Operation, draft: Draft, keys: Keys, rule: MemoryRow, *, waits: bool) -> MemoryRow:
    """Store the words that took a rule back. Unlike a correction they inherit nothing, and no tombstone stops them."""
    if await _barred(op, await op.begin(), draft, keys):
        draft = draft.but(content=quotes.GAP)
    step = Create(draft, "pending" if waits else None, Correction(rule, waits))
    return await _insert(op, Prepared(draft), step, keys, namespaces.digest(op.hash_key, draft.content))


async def _reinforce(op: Operation, prepared: Prepared, twin: MemoryRow, step: Reinforce) -> MemoryRow:
    values = strengthened(op, twin, "restated") | step.values
    # An event stays where it happened, and a statement with a date says nothing of today.
    if repeats.is_deliberate(prepared.draft) and twin.memory_type != "episodic" and not prepared.draft.event_time:
        values["restated_at"] = max(op.asked_at, twin.restated_at or twin.recorded_at)
    merged = await change(op, twin, "reinforce", **values)
    if merged.when != twin.when:
        await indexing.replace(op, await op.begin(), merged, prepared.vectors)
    if step.correction:
        old = step.correction.old
        if step.correction.waits:
            await conflicts.add(await op.begin(), twin, [old])
        else:
            # Settling a conflict restates the newer memory, which has been true since its own time.
            since = twin.event_time if twin.event_time >= old.event_time else op.now
            await supersede(op, old, merged, prepared.draft.event_time or since)
    return merged


async def _insert(op: Operation, prepared: Prepared, step: Create, keys: Keys, digest: str) -> MemoryRow:
    record = _record(op, step, keys, prepared.comparison.surprise)
    row = await indexing.insert(op, record, digest, prepared.vectors, _origin(op, step, keys))
    op.audit("create", row.id, digest)
    op.touch(row, is_new=True)
    return row


def _origin(op: Operation, step: Create, keys: Keys) -> str | None:
    """A correction stays with what it corrects, and an extracted lesson with its episode."""
    if not keys.project:
        return None
    if step.correction:
        return step.correction.old.origin
    is_from_here = keys.project == op.caller.project and step.draft.source != "extracted"
    return op.caller.checkout.folder if op.caller.checkout and is_from_here else None


async def _replace(op: Operation, old: MemoryRow, row: MemoryRow) -> list[MemoryRow]:
    """Put the new row in the old one's place. Returns the approved memories that stay live until it is reviewed."""
    await supersede(op, old, row)
    if row.review == "approved":
        await retire_replaced(op, row)
    session = await op.begin()
    offered = await offered_for(session, row, op.visible(any_state=True))
    return list(
        (await memories.by_id(session, op.visible(include_archived=True), [old.id for old in offered])).values()
    )


def written(op: Operation, prepared: Prepared, outcome: WriteResult) -> Written:
    if outcome.row is None:
        return Withheld(status="blocked", reason=outcome.reason or "")
    return Stored(
        **views.fields(op, outcome.row),
        status="created" if outcome.status == "created" else "reinforced",
        conflicts=[views.view(op, rival) for rival in outcome.rivals],
        notice=prepared.notice,
    )


async def _by_id(op: Operation, session: Session, draft: Draft) -> WriteResult | None:
    """A draft whose id is taken changes nothing, whatever it says: that row may be another caller's."""
    if draft.id is None:
        return None
    if row := (await memories.by_id(session, None, [draft.id])).get(draft.id):
        reason = await _barred(op, session, draft, row) if row.withdrawn else None
        return WriteResult("blocked", reason=reason) if reason else WriteResult("known", row)
    return WriteResult("blocked", reason=_BLOCKED["erased"]) if await tombstones.was_erased(session, draft.id) else None


async def _barred(op: Operation, session: Session, draft: Draft, keys: Keys) -> str | None:
    writer = keys.but(user_id=keys.user_id or op.caller.user_id)
    found = await tombstones.find(session, await namespaces.hash_keys(session), draft.wordings, writer)
    if repeats.is_deliberate(draft):
        found.pop("forgotten", None)
    cause = next((cause for cause in _BLOCKED if cause in found), None)
    # An agent that is handed the command runs it.
    if cause and cause != "erased" and op.caller.source == "user":
        return f"{_BLOCKED[cause]}; `pensyve restore {found[cause]}` brings it back"
    return cause and _BLOCKED[cause]


async def _rivals(session: Session, prepared: Prepared, settled: set[int]) -> list[MemoryRow]:
    """The memories that the draft may replace and that are live now, under the lock."""
    seqs = [seq for seq in prepared.comparison.conflicts if seq not in settled]
    rows = await memories.by_seq(session, seqs)
    live = [rows[seq] for seq in seqs if seq in rows and rows[seq].live and not is_withdrawal(rows[seq])]
    return [row for row in live if row.content_type != COMMIT][: comparing.MOST_CONFLICTS]


def _record(op: Operation, step: Create, keys: Keys, surprise: float | None) -> Record:
    draft = step.draft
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
        replaces=step.correction.old.id if step.correction else None,
        review=step.review,
        pinned=bool(draft.pinned),
        salience=salience,
        strength=retention.initial_strength(salience),
        confirmed_at=op.now,
    )
