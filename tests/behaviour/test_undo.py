"""Every decision in review can be taken back."""

import pytest

from pensyve.errors import NotAllowed, StateConflict
from pensyve.models.browsing import Browse, Details
from pensyve.models.review import ReviewQueue
from pensyve.models.rules import Withdraw
from pensyve.models.status import Brief
from pensyve.models.trust import Approve, Erase, Forget, Pin, Reject, Renew, Restore, Settle, Undo
from pensyve.models.writes import Correct, Draft, Ingest, Remember

NPM, PNPM = "We use npm to install packages", "We switched from npm to pnpm to install packages"

DECISIONS = {
    "approve": lambda new, old: Approve(memory_id=new),
    "approve with a trigger": lambda new, old: Approve(memory_id=new, trigger="pnpm add", scope="user"),
    "reject": lambda new, old: Reject(memory_id=new),
    "forget": lambda new, old: Forget(memory_id=new, reason="Not now"),
    "edit": lambda new, old: Correct(memory_id=new, content="We install packages with bun"),
    "confirm": lambda new, old: Renew(memory_id=new),
    "pin": lambda new, old: Pin(memory_id=old, pinned=False),
    **{
        keep: lambda new, old, keep=keep: Settle(newer=new, older=old, keep=keep) for keep in ("newer", "older", "both")
    },
}


@pytest.fixture
def person(memory):
    return memory.acting(source="user", user_id="ops")


async def everything(client):
    return await client.call(Browse()), await client.call(ReviewQueue())


async def rivals(person, scope=None, *, offered=False):
    old = await person.call(Remember(entity="web", fact=NPM, pinned=True))
    offer = Remember(entity="web", fact=PNPM, scope=scope, supersedes=old.id if offered else None)
    return (await person.acting(source="agent").call(offer)).id, old.id


@pytest.mark.parametrize("decision", DECISIONS)
@pytest.mark.parametrize(("scope", "offered"), [(None, False), (None, True), ("user", True)])
async def test_an_undo_leaves_things_as_they_were(person, clock, decision, scope, offered):
    new, old = await rivals(person, scope, offered=offered)
    clock.advance(days=100)
    before, request = await everything(person), DECISIONS[decision](new, old)
    await person.call(request)
    await person.call(Undo(memory_id=getattr(request, "memory_id", old)))
    assert await everything(person) == before
    captured = Ingest(drafts=[Draft(entity="notes", content=PNPM, source="captured")])
    assert (await person.call(captured)).receipts[0].status == "created"


@pytest.mark.parametrize("scope", [None, "user"])
async def test_restoring_the_loser_of_a_conflict_opens_it_again(person, scope):
    new, old = await rivals(person, scope)
    before = await everything(person)
    await person.call(Settle(newer=new, older=old, keep="newer"))
    with pytest.raises(StateConflict, match="nothing to restore"):
        await person.call(Restore(id=new))
    await person.call(Restore(id=old))
    assert await everything(person) == before


@pytest.mark.parametrize("decision", [Approve, Reject])
async def test_dropping_or_keeping_a_rule_that_was_taken_back_is_undone(person, decision):
    await person.call(Remember(entity="git", fact="never rebase a pushed branch", pinned=True))
    prompt = "forget the rebase thing, rebasing is fine now"
    [withdrawn] = (await person.call(Withdraw(conversation="one", prompt=prompt))).withdrawn
    before = await everything(person), await person.call(Brief())
    await person.call(decision(memory_id=withdrawn.words.id))
    assert (await person.call(ReviewQueue())).items == []
    await person.call(Undo(memory_id=withdrawn.words.id))
    assert (await everything(person), await person.call(Brief())) == before


async def test_decisions_are_undone_last_first_and_not_past_a_later_change(person):
    new, old = await rivals(person, offered=True)
    await person.call(Approve(memory_id=new))
    await person.call(Forget(memory_id=new))
    await person.call(Restore(id=new))
    assert [(await person.call(Undo(memory_id=new))).action for _ in range(3)] == ["restore", "forget", "approve"]
    with pytest.raises(StateConflict, match="no decision"):
        await person.call(Undo(memory_id=new))

    await person.call(Approve(memory_id=new))
    await person.call(Remember(entity="web", fact="We use bun", supersedes=new))
    assert (await person.call(Details(memory_id=old))).undoable is None
    with pytest.raises(StateConflict, match="changed since"):
        await person.call(Undo(memory_id=old))


async def test_a_write_key_cannot_undo_an_admins_approval(person):
    new, _ = await rivals(person, offered=True)
    await person.call(Approve(memory_id=new))
    with pytest.raises(NotAllowed):
        await person.acting(user_id="bob", role="write").call(Undo(memory_id=new))
    assert (await person.acting(user_id="another admin").call(Undo(memory_id=new))).action == "approve"


async def test_a_decision_goes_with_an_erased_memory(person):
    new, old = await rivals(person)
    await person.call(Settle(newer=new, older=old, keep="both"))
    await person.call(Erase(memory_id=new))
    with pytest.raises(StateConflict, match="no decision"):
        await person.call(Undo(memory_id=old))
