"""Pending, approved and rejected memories, and the conflicts between live ones."""

import pytest

from pensyve.errors import NotAllowed, NotFound, StateConflict
from pensyve.models.reads import Inspect, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.trust import Approve, Forget, Pin, Reject, Restore, Settle
from pensyve.models.writes import AddMessage, Correct, Draft, Ingest, Observe, Remember, StartEpisode

NPM, PNPM = "We use npm to install packages", "We switched from npm to pnpm to install packages"


async def remember(memory, fact, entity="web", **more):
    return await memory.call(Remember(entity=entity, fact=fact, **more))


async def live(memory, entity="web"):
    return {(found.content, found.review) for found in (await memory.call(Inspect(entity=entity))).memories}


async def queue(memory):
    return [(i.reason, i.memory.id, i.other and i.other.id) for i in (await memory.call(ReviewQueue())).items]


@pytest.fixture
async def rule(memory):
    return await memory.call(Approve(memory_id=(await remember(memory, NPM, pinned=True)).id))


@pytest.mark.parametrize("more", [{"pinned": True}, {"trigger": "git push"}])
async def test_an_agents_rule_is_recalled_as_pending_until_approved(memory, more):
    stored = await remember(memory, NPM, **more)
    [found] = (await memory.call(Recall(query="install packages"))).memories
    assert (found.review, found.source) == ("pending", "agent")
    assert await queue(memory) == [("pending", stored.id, None)]
    assert [item.memory.id for item in (await memory.call(Inspect())).needs_review] == [stored.id]

    with pytest.raises(NotAllowed):
        await memory.acting(role="write", source="user").call(Approve(memory_id=stored.id))
    assert (await memory.call(Approve(memory_id=stored.id[:8]))).review == "approved"
    assert await queue(memory) == []
    assert (await remember(memory, NPM.upper(), **more)).review == "approved"


async def test_an_approved_memory_stays_live_until_its_replacement_is_approved(memory, rule):
    offer = await remember(memory, PNPM, supersedes=rule.id)
    assert await live(memory) == {(NPM, "approved"), (PNPM, "pending")}
    assert await queue(memory) == [("pending", offer.id, rule.id)]
    assert (await memory.call(Approve(memory_id=offer.id))).pinned
    assert await live(memory) == {(PNPM, "approved")}


async def test_a_stored_fact_that_is_offered_in_place_of_a_rule_stays_one_memory(memory, rule):
    first = await remember(memory, PNPM)
    offer = await remember(memory, PNPM, supersedes=rule.id)
    assert (offer.id, offer.review) == (first.id, "pending")
    await memory.call(Approve(memory_id=offer.id))
    assert await live(memory) == {(PNPM, "approved")}


async def test_correcting_an_offer_does_not_escape_review(memory):
    approved = await memory.call(Approve(memory_id=(await remember(memory, NPM)).id))
    offer = await remember(memory, "We use yarn to install packages", supersedes=approved.id)
    second = await remember(memory, PNPM, supersedes=offer.id)
    assert await queue(memory) == [("pending", second.id, approved.id)]
    await memory.acting(source="user").call(Correct(memory_id=second.id, content="We use bun"))
    assert await live(memory) == {("We use bun", "approved")}


async def test_of_two_approved_offers_the_later_stands(memory, rule):
    offers = [await remember(memory, fact, supersedes=rule.id) for fact in ("We use yarn", PNPM)]
    for offer in offers:
        await memory.call(Approve(memory_id=offer.id))
    assert await live(memory) == {(PNPM, "approved")}


async def test_an_agent_cannot_change_an_approved_rule_by_restating_it(memory, rule):
    offer = await remember(memory, NPM, trigger="npm install")
    assert (offer.review, offer.replaces) == ("pending", rule.id)
    await memory.call(Reject(memory_id=offer.id))
    again = await remember(memory, NPM)
    assert (again.id, again.status, again.trigger) == (rule.id, "reinforced", None)


async def test_only_someone_who_may_approve_can_undo_an_approval(memory, rule):
    with pytest.raises(NotAllowed):
        await memory.acting(role="write", source="user").call(Reject(memory_id=rule.id))
    with pytest.raises(NotAllowed):
        await memory.call(Pin(memory_id=rule.id, pinned=False))
    assert not (await memory.acting(source="user").call(Pin(memory_id=rule.id, pinned=False))).pinned


async def test_a_pin_is_pending_unless_a_person_sets_it(memory):
    one, other = await remember(memory, "Use tabs"), await remember(memory, "Deploy on Mondays", entity="ops")
    assert (await memory.call(Pin(memory_id=one.id))).review == "pending"
    assert (await memory.acting(source="user").call(Pin(memory_id=other.id))).review == "approved"


async def test_a_rejected_text_is_blocked_on_every_path_until_restored(memory):
    stored, other = await remember(memory, NPM), await remember(memory, "Use tabs", entity="style")
    await memory.call(Reject(memory_id=stored.id))
    variant = f"  {NPM.upper().replace(' ', '  ')}\n"
    for writer in (memory, memory.acting(project="another")):
        for write in (Remember(entity="x", fact=variant), Observe(about_entity="x", content=variant)):
            reply = await writer.call(write)
            assert reply.status == "blocked"
            assert "rejected" in reply.reason
        drafts = [Draft(entity="x", content=variant, source=source) for source in ("captured", "imported", "extracted")]
        assert {receipt.status for receipt in (await writer.call(Ingest(drafts=drafts))).receipts} == {"blocked"}
    episode = (await memory.call(StartEpisode(participants=["user"]))).episode_id
    assert (await memory.call(AddMessage(episode_id=episode, role="user", content=variant))).status == "blocked"
    assert (await memory.call(Correct(memory_id=other.id, content=variant))).status == "blocked"
    assert await live(memory, "style") == {("Use tabs", None)}
    assert (await memory.call(Recall(query=NPM, entity="web", as_of="2030-01-01"))).memories == []
    with pytest.raises(StateConflict, match="restore"):
        await memory.call(Approve(memory_id=stored.id))

    await memory.call(Restore(id=stored.id))
    assert (await remember(memory, variant)).id == stored.id


async def test_forgetting_blocks_recapture_but_not_a_deliberate_write(memory):
    forgotten = await memory.call(Forget(memory_id=(await remember(memory, NPM)).id))
    [receipt] = (await memory.call(Ingest(drafts=[Draft(entity="web", content=NPM, source="captured")]))).receipts
    assert receipt.status == "blocked"
    assert "forgotten" in receipt.reason
    assert (await remember(memory, NPM)).status == "created"
    await memory.call(Restore(id=forgotten.snapshot_id))
    assert len((await memory.call(Inspect(entity="web"))).memories) == 1


async def test_a_draft_cannot_touch_another_memory_by_taking_its_id(memory):
    theirs, ours = await remember(memory.acting(project="another"), NPM), await remember(memory, "Use tabs")
    draft = Draft(id=theirs.id, entity="web", content=PNPM, source="imported", supersedes=ours.id, pinned=True)
    assert [receipt.status for receipt in (await memory.call(Ingest(drafts=[draft]))).receipts] == ["known"]
    assert await live(memory) == {("Use tabs", None)}
    assert await live(memory.acting(project="another")) == {(NPM, None)}


async def test_rejecting_a_correction_revives_what_it_replaced(memory):
    old = await remember(memory, NPM)
    new = await remember(memory, PNPM, supersedes=old.id)
    await memory.call(Reject(memory_id=new.id))
    assert await live(memory) == {(NPM, None)}
    await memory.call(Restore(id=new.id))
    assert await queue(memory) == [("pending", new.id, old.id)]


async def test_a_switch_is_flagged_on_write_and_on_recall_and_one_more_call_settles_it(memory):
    old, new = await remember(memory, NPM), await remember(memory, PNPM)
    assert [rival.id for rival in new.conflicts] == [old.id]
    answer = await memory.call(Recall(query=NPM))
    assert [found.id for found in answer.memories] == [new.id, old.id]
    assert [(pair.newer, pair.older) for pair in answer.contradictions] == [(new.id, old.id)]
    assert await queue(memory) == [("conflict", new.id, old.id)]

    assert (await remember(memory, PNPM, supersedes=old.id)).id == new.id
    assert await live(memory) == {(PNPM, None)}
    assert await queue(memory) == []


@pytest.mark.parametrize("approved", [False, True])
async def test_settling_with_a_rule_keeps_its_pin_and_retires_the_old_memory(memory, approved):
    old, new = await remember(memory, NPM), await remember(memory, PNPM, pinned=True)
    if approved:
        await memory.call(Approve(memory_id=new.id))
    settled = await remember(memory, PNPM, supersedes=old.id)
    assert (settled.id, settled.pinned) == (new.id, True)
    assert await live(memory) == {(PNPM, "approved" if approved else "pending")}


async def test_settling_with_an_approved_memory_retires_the_old_one_while_a_new_trigger_waits(memory, rule):
    old = await remember(memory, "We use yarn to install packages", trigger="yarn")
    offer = await remember(memory, NPM, supersedes=old.id)
    assert await live(memory) == {(NPM, "approved"), (NPM, "pending")}
    assert (offer.replaces, offer.trigger) == (rule.id, "yarn")


@pytest.mark.parametrize("kind", [{"memory_type": "procedural"}, {"scope": "private"}])
async def test_settling_against_another_kind_of_memory_makes_no_second_copy(memory, kind):
    [old] = (await memory.call(Ingest(drafts=[Draft(entity="web", content=NPM, source="captured", **kind)]))).receipts
    new = await remember(memory, PNPM)
    await remember(memory, PNPM, supersedes=old.id)
    assert [found.id for found in (await memory.call(Inspect(entity="web"))).memories] == [new.id]


async def test_a_rejected_text_is_blocked_though_another_project_approved_it(memory, rule):
    elsewhere = memory.acting(project="another")
    await elsewhere.call(Reject(memory_id=(await remember(elsewhere, NPM)).id))
    assert (await remember(elsewhere, NPM)).status == "blocked"
    assert await live(memory) == {(NPM, "approved")}


@pytest.mark.parametrize(("keep", "left"), [("newer", {PNPM}), ("older", {NPM}), ("both", {NPM, PNPM})])
async def test_a_person_settles_a_conflict(memory, keep, left):
    old, new = await remember(memory, NPM), await remember(memory, PNPM)
    await memory.call(Settle(newer=new.id, older=old.id, keep=keep))
    for times in ({}, {"as_of": "2030-01-01"}):
        answer = await memory.call(Recall(query="install packages", **times))
        assert {found.content for found in answer.memories} == left
        assert answer.contradictions == []
    with pytest.raises((NotFound, StateConflict)):
        await memory.call(Settle(newer=new.id, older=old.id, keep=keep))


async def test_a_conflict_with_a_rule_is_settled_only_by_a_person(memory, rule):
    settle = Settle(newer=(await remember(memory, PNPM)).id, older=rule.id, keep="newer")
    with pytest.raises(NotAllowed):
        await memory.call(settle)
    [kept] = (await memory.acting(source="user").call(settle)).live
    assert (kept.content, kept.review, kept.pinned) == (PNPM, "approved", True)


async def test_similar_facts_never_retire_each_other(memory):
    facts = ["api uses Redis", "worker uses Redis", "api uses Postgres"]
    for fact in facts:
        await remember(memory, fact, entity="stack")
    assert await live(memory, "stack") == {(fact, None) for fact in facts}


async def test_an_offer_to_the_team_does_not_show_the_personal_memory_that_it_replaces(memory):
    alice, bob = memory.acting(user_id="alice"), memory.acting(user_id="bob")
    personal = await alice.call(Approve(memory_id=(await remember(alice, NPM, scope="user", pinned=True)).id))
    offer = await remember(alice, PNPM, scope="project", supersedes=personal.id)
    assert await queue(alice) == [("pending", offer.id, personal.id)]
    assert await queue(bob) == [("pending", offer.id, None)]
    assert (await bob.call(Correct(memory_id=offer.id, content="We install packages with bun"))).conflicts == []
