"""What a prompt does to the stored rules: it takes one back, or repeats an order until that is one."""

from __future__ import annotations

from pensyve.memory import pending_review
from pensyve.memory.operation import Operation
from pensyve.memory.operations import episodes
from pensyve.memory.views import view
from pensyve.memory.write import quotes, writing
from pensyve.memory.write.changes import change, supersede
from pensyve.models.caller import LOCAL_USER
from pensyve.models.rules import WITHDRAWALS, FindRule, NearestRule, WithdrawnRule, is_lifted
from pensyve.models.writes import Draft
from pensyve.statements.commands import guarded_command
from pensyve.statements.lifting import SEVERAL, directives
from pensyve.statements.withdrawals import Withdrawal, meant, nearest, withdrawals
from pensyve.store import conflicts, memories, rules
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session


async def find_rule(op: Operation, request: FindRule) -> NearestRule:
    async with op.read() as session:
        found = await _in_force(op, session)
    key = nearest(request.prompt, {key: row.content for key, row in found.items()})
    return NearestRule(rule=view(op, found[key]) if key else None)


async def take_back(op: Operation, prompt: Draft, *, scripted: bool) -> list[WithdrawnRule]:
    """Stop the rules that a prompt withdraws. One with an `event_time` is from a transcript, and may be old."""
    done = []
    for withdrawal in withdrawals(prompt.content, scripted=scripted):
        session = await op.begin()
        found = {key: row for key, row in (await _in_force(op, session)).items() if _came_before(row, prompt)}
        here = [key for key, row in found.items() if row.episode_id == prompt.episode_id]
        for key in meant(withdrawal, {key: row.content for key, row in found.items()}, next(iter(here), None)):
            if not await _dealt_with(op, session, found[key], prompt):
                done.append(await _stop(op, found[key], withdrawal, prompt))
    return done


async def lift_repeats(op: Operation, prompt: Draft) -> list[MemoryRow]:
    """Offer as a rule each order in a stored prompt that the user has now given in several conversations."""
    lifted = []
    for order in directives(prompt.content):
        session = await op.begin()
        turns = await quotes.saying(session, op.visible(types=["episodic"]), order)
        if len({turn.episode_id for turn in turns}) < SEVERAL:
            continue
        if any(quotes.cut(row.content, order) != row.content for row in (await _in_force(op, session)).values()):
            continue
        rule = {"pending": True, "pinned": True, "trigger": guarded_command(order), "sources": [t.id for t in turns]}
        draft = prompt.but(content=order, entity="instructions", memory_type="semantic", **rule)
        outcome = await writing.write(op, writing.Prepared(draft))
        if outcome.status == "created" and outcome.row:
            lifted.append(outcome.row)
    return lifted


async def widen(op: Operation, memory_id: str) -> None:
    """Make the user's own unreviewed statement hold in all their projects."""
    row = (await memories.by_id(await op.begin(), op.visible(), [memory_id])).get(memory_id)
    if row and row.project and row.user_id and row.review != "approved" and is_lifted(row):
        await change(op, row, "amend", project=None)


async def _in_force(op: Operation, session: Session) -> dict[str, MemoryRow]:
    """The newest first."""
    where = op.visible(excluded=await pending_review.suspended_ids(op, session))
    found = await rules.possible_rules(session, where)
    return {row.id: row for row in found if row.pinned or row.trigger or is_lifted(row)}


def _came_before(rule: MemoryRow, prompt: Draft) -> bool:
    """Whether the prompt can be about this rule: it is not where the rule came from, nor older than its last saying."""
    if (at := prompt.event_time) is None:
        return True
    restated = rule.confirmed_at if rule.confirmed_at > rule.recorded_at else None
    is_own = rule.episode_id == prompt.episode_id and rule.event_time == at
    return not is_own and rule.event_time <= at and not (restated and restated > at and prompt.source == "imported")


async def _dealt_with(op: Operation, session: Session, rule: MemoryRow, prompt: Draft) -> bool:
    """A transcript repeats what the prompt's hook has seen, and the user may have undone that since."""
    if (at := prompt.event_time) is None:
        return False
    earlier = [row for row in await rules.withdrawals(session, op.visible(any_state=True)) if row.replaces == rule.id]
    return any(row.episode_id == prompt.episode_id or row.event_time >= at for row in earlier)


async def _stop(op: Operation, rule: MemoryRow, withdrawal: Withdrawal, prompt: Draft) -> WithdrawnRule:
    """The words are the user's own memory, so a rule that they suspend still holds for everyone else."""
    is_own = op.caller.user_id in (rule.user_id, LOCAL_USER)
    retires = rule.review != "approved" and is_own
    await episodes.adopt_conversation(op, prompt.episode_id or "", [prompt.event_time or op.asked_at])
    draft = prompt.but(
        content=withdrawal.words, entity=WITHDRAWALS, memory_type="semantic", source_entity="user", trigger=None
    )
    keys = op.caller.keys_for(op.caller.own_scope).but(project=rule.project)
    words = await writing.write_withdrawal(op, draft.but(pinned=None), keys, rule, waits=not retires)
    if retires:
        await supersede(op, rule, words)
    else:
        await conflicts.add(await op.begin(), words, [rule])
        await quotes.cut_from_prompts(op, rule)
    return WithdrawnRule(rule=view(op, rule), words=view(op, words))
