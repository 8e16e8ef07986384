"""Judgements on stored memories: a person's decisions."""

from __future__ import annotations

from pensyve.errors import InvalidInput, NotFound
from pensyve.memory import lookup, rights
from pensyve.memory.operation import Operation
from pensyve.memory.views import view
from pensyve.memory.write import quotes, repeats
from pensyve.memory.write.changes import change, retire_replaced, strengthened, supersede
from pensyve.models.anchor import MOST_ANCHORS
from pensyve.models.memory import Memory
from pensyve.models.rules import is_lifted, is_withdrawal
from pensyve.models.transfer import REMOVAL
from pensyve.models.trust import Approve, Pin, Reject, Renew, Settle, Settled
from pensyve.store import conflicts, memories, rules, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session
from pensyve.text.normal_form import normal_form

_PLAIN = {"review": None, "unreviewed": None, "pinned": False, "trigger": None}


async def approve(op: Operation, request: Approve) -> Memory:
    row = await lookup.find_live(op, await op.begin(), request.memory_id)
    asked = _asked_of(op, row, request)
    for reach in (row, row.but(**asked)):
        rights.require_approver(op.caller, reach)
    await reinstate(op, row)
    if asked:
        row = await change(op, row, "amend", **asked)
    if row.review != "approved":
        row = await change(op, row, "approve", review="approved", unreviewed=None, archived_at=None)
        await retire_replaced(op, row)
        if row.content_type == REMOVAL:
            # The note only asked for the removal, and is no memory of its own.
            row = await change(op, row, "forget", forgotten_at=op.now)
        else:
            await repeats.absorb_twins(op, row)
    return view(op, row)


def _asked_of(op: Operation, row: MemoryRow, request: Approve) -> dict[str, object]:
    """The pin, trigger and keys that are to change. They change in place, so the id that the user was told holds."""
    is_new_rule = is_lifted(row) and row.review != "approved"
    asked: dict[str, object] = {"pinned": request.pinned, "trigger": request.trigger}
    asked = {"pinned": row.pinned or is_new_rule} | {name: value for name, value in asked.items() if value is not None}
    if request.scope == "user":
        asked |= {"project": None, "user_id": op.caller.keys_for("user").user_id, "anchors": []}
    elif request.scope == "project":
        asked |= {"project": row.project or op.caller.project, "user_id": None}
    return {name: value for name, value in asked.items() if value != getattr(row, name)}


async def reinstate(op: Operation, rule: MemoryRow) -> bool:
    """Undo the caller's withdrawal of this rule. False if there is none."""
    found = [words for words in await rules.withdrawals(await op.begin(), op.visible()) if words.replaces == rule.id]
    for words in found:
        await reject(op, Reject(memory_id=words.id))
    return bool(found)


async def reject(op: Operation, request: Reject) -> Memory:
    session = await op.begin()
    row = await lookup.find(op, session, request.memory_id)
    if row.review == "rejected":
        return view(op, row)
    rights.require(op.caller, "reject", row)
    if _offers_pin(row):
        return view(op, await change(op, row, "decline_pin", **_PLAIN))
    row = await change(op, row, "reject", review="rejected", unreviewed=None)
    await bar(op, row)
    if row.superseded_by is None:
        await _revive_replaced(op, session, row)
    return view(op, row)


def _offers_pin(row: MemoryRow) -> bool:
    """Whether it stood as a plain fact before someone pinned it or gave it a trigger."""
    return row.live and row.review == "pending" and row.unreviewed == "pin"


async def bar(op: Operation, row: MemoryRow) -> None:
    """Keep a rejected text from coming back."""
    session = await op.begin()
    # An offer that only adds a pin or a trigger has the words of the approved memory, and those still stand.
    stands = any(twin.review == "approved" for twin in await repeats.live_twins(session, row))
    # The words of a withdrawal that was undone may be meant another day.
    if not stands and not is_withdrawal(row):
        await tombstones.add(session, [row], "rejected", op.now)
        await quotes.cut_from_prompts(op, row)


async def pin(op: Operation, request: Pin) -> Memory:
    row = await lookup.find_live(op, await op.begin(), request.memory_id)
    if row.pinned == request.pinned:
        return view(op, row)
    rights.require(op.caller, "pin or unpin", row)
    if not request.pinned:
        values = _PLAIN if _offers_pin(row) and not row.trigger else {"pinned": False}
        return view(op, await change(op, row, "unpin", **values))
    review = row.review or rights.review_of_rule(op.caller, row)
    unreviewed = "pin" if review == "pending" and not row.review else row.unreviewed
    return view(op, await change(op, row, "pin", pinned=True, review=review, unreviewed=unreviewed, archived_at=None))


async def settle(op: Operation, request: Settle) -> Settled:
    session = await op.begin()
    newer, older = [await lookup.find_live(op, session, memory_id) for memory_id in (request.newer, request.older)]
    if newer.id == older.id:
        raise InvalidInput("newer and older are the same memory; give the two ids of a conflict")
    if not await conflicts.remove(session, newer.id, older.id):
        raise NotFound(
            f"{request.newer} and {request.older} are not in conflict; `pensyve review` lists those that are"
        )
    op.settled(newer, older)
    if request.keep == "both":
        for row in (newer, older):
            op.audit("keep_both", row.id, row.digest, owner=newer.user_id or older.user_id)
        return Settled(live=[view(op, newer), view(op, older)])
    kept, dropped = (newer, older) if request.keep == "newer" else (older, newer)
    for_self = rights.overrides(op.caller, kept, dropped)
    rights.require(op.caller, "replace", dropped.but(user_id=kept.user_id) if for_self else dropped)
    # A newer memory that loses was never true, so its validity ends where it began.
    await supersede(op, dropped, kept, newer.restated_at if kept is newer and newer.restated_at else newer.event_time)
    # What one user approved for themselves makes no rule for the team.
    if dropped.review == "approved" and rights.reaches(op.caller, dropped.user_id, kept.user_id):
        rule = {"pinned": kept.pinned or dropped.pinned, "trigger": kept.trigger or dropped.trigger}
        kept = await change(op, kept, "approve", review="approved", unreviewed=None, **rule)
    return Settled(live=[view(op, kept)])


async def _revive_replaced(op: Operation, session: Session, rejected: MemoryRow) -> None:
    """A correction that was wrong corrected nothing."""
    for row in await memories.superseded_by(session, rejected.id):
        if normal_form(row.content) != normal_form(rejected.content):
            ending = dict.fromkeys(["superseded_by", "superseded_at", "valid_until"])
            await change(op, row, "revive", **ending, review=rights.review_on_return(op.caller, row))
            if row.review == "rejected":
                await _revive_replaced(op, session, row)


async def renew(op: Operation, request: Renew) -> Memory:
    row = await lookup.find_live(op, await op.begin(), request.memory_id)
    if request.anchors is None:
        return view(op, await change(op, row, "confirm", **strengthened(op, row, "restated")))
    # This only finishes a confirmation or a write, and is no decision of its own.
    op.journal = None
    # A client is given only the anchors that it can check, so it sends back no others.
    places = [anchor for anchor in row.anchors if not anchor.fingerprint and anchor not in request.anchors]
    return view(op, await change(op, row, "anchor", anchors=[*request.anchors, *places][:MOST_ANCHORS]))
