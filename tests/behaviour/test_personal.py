"""What one user's personal memories leave behind, and what they do to the team's."""

import pytest

from pensyve.errors import NotAllowed, StateConflict
from pensyve.models.audit import Audit, VerifyAudit
from pensyve.models.export import Export, RestoreExport
from pensyve.models.reads import Inspect, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.status import Brief, Status
from pensyve.models.trust import Approve, Erase, Forget, Pin, PreviewErase, Reject, Restore, Settle, Undo
from pensyve.models.writes import (
    AddMessage,
    Correct,
    CreateEntity,
    Draft,
    EndEpisode,
    Ingest,
    Observe,
    Remember,
    StartEpisode,
)

TEA = "Takes tea without milk in the morning"
NPM, PNPM = "We use npm to install packages", "We switched from npm to pnpm to install packages"


@pytest.fixture
def alice(memory):
    return memory.acting(user_id="alice", author="alice", role="write", source="user")


@pytest.fixture
def bob(memory):
    return memory.acting(user_id="bob", author="bob", role="write", source="user")


@pytest.fixture
def admin(memory):
    return memory.acting(user_id="ops", author="ops", source="user")


async def remember(client, fact, entity="web", **more):
    return await client.call(Remember(entity=entity, fact=fact, **more))


async def live(client, entity="web"):
    return {(found.content, found.review) for found in (await client.call(Inspect(entity=entity))).memories}


async def exported(client):
    pages = [await client.call(Export())]
    while pages[-1].next:
        pages.append(await client.call(Export(bookmark=pages[-1].next)))
    return pages


@pytest.mark.parametrize("key", ["user_id", "agent_id", "run_id"])
async def test_a_message_keeps_a_key_that_its_episode_lacks(memory, key):
    everyone = memory.acting(user_id=None)
    episode = (await everyone.call(StartEpisode(participants=["web"]))).episode_id
    owner = everyone.acting(private=key == "user_id", **{key: "one"})
    await owner.call(AddMessage(episode_id=episode, role="user", content=TEA))
    assert await live(owner) == {(f"user: {TEA}", None)}
    assert await live(everyone) == await live(everyone.acting(**{key: "two"})) == set()
    assert (await everyone.call(EndEpisode(episode_id=episode))).memories_created == (key != "user_id")


async def test_the_audit_log_tells_nobody_else_of_a_personal_memory(alice, bob, admin):
    shared = await remember(alice, "We use npm")
    kept, erased = [await remember(alice, fact, scope="user") for fact in (TEA, "Lives in Fenwick")]
    await alice.acting(private=True).call(Observe(about_entity="diary", content="Slept badly"))
    await alice.acting(private=True).call(CreateEntity(name="therapist"))
    await alice.acting(role="admin").call(Erase(memory_id=erased.id))

    own, others, whole = [(await client.call(Audit())).entries for client in (alice, bob, admin)]
    assert {kept.id, erased.id} < {entry.subject for entry in own}
    assert [entry.subject for entry in others] == [shared.id]
    assert [entry.hash for entry in whole] == [entry.hash for entry in own]
    assert {(entry.actor, entry.subject, entry.digest) for entry in whole[:-1]} == {("another user", None, None)}
    assert (await bob.acting(role="read").call(VerifyAudit())).valid


async def test_an_import_that_takes_the_id_of_an_erased_memory_does_not_get_its_audit_entries(alice, bob):
    hers = await remember(alice, TEA, scope="user")
    pages = await exported(alice)
    await alice.acting(role="admin").call(Erase(memory_id=hers.id))
    for reply in pages:
        entries = [entry.but(content=NPM, user_id="bob") for entry in reply.page.memories]
        await bob.call(RestoreExport(origin=reply.origin, page=reply.page.but(memories=entries)))
    assert {"create", "erase"}.isdisjoint(entry.action for entry in (await bob.call(Audit())).entries)


async def test_a_declared_entity_is_as_personal_as_a_write(alice, bob, admin):
    await alice.acting(private=True).call(CreateEntity(name="Therapist", kind="doctor"))
    assert (await bob.call(Inspect())).entities == []
    assert (await bob.call(Status())).stats.entities == 0
    assert [entity for reply in await exported(bob) for entity in reply.page.entities] == []

    assert (await bob.call(CreateEntity(name="therapist", kind="bot"))).kind == "bot"
    assert [entity.kind for entity in (await alice.call(Inspect())).entities] == ["doctor"]
    declared = {(entity.kind, entity.user_id) for reply in await exported(admin) for entity in reply.page.entities}
    assert declared == {("doctor", "alice"), ("bot", None)}


@pytest.mark.parametrize("removal", [Reject, Forget, Erase])
async def test_removing_a_personal_memory_leaves_another_users_with_the_same_text(alice, bob, admin, removal):
    hers, his = [await remember(client, TEA, scope="user") for client in (alice, bob)]
    await bob.acting(private=True).call(Observe(about_entity="diary", content=f"I said: {TEA}"))
    await remember(admin, TEA, entity="team")
    await alice.acting(role="admin").call(removal(memory_id=hers.id))

    assert (await remember(bob, TEA, scope="user")).id == his.id
    assert await live(bob, "diary") != set() != await live(bob, "team")
    captured = Ingest(drafts=[Draft(entity="notes", content=TEA, source="captured", scope="private")])
    assert [(await client.call(captured)).receipts[0].status for client in (alice, bob)] == ["blocked", "created"]


async def test_the_preview_of_an_erase_is_all_that_goes(alice, admin):
    shared = await remember(admin, TEA)
    copy = await remember(admin.acting(project="another"), TEA)
    quote = await admin.call(Observe(about_entity="notes", content=f"It was said: {TEA}"))
    await remember(alice, TEA, scope="user")
    longer = await remember(alice, f"{TEA}, and coffee later", entity="diary", scope="user")

    preview = await admin.call(PreviewErase(memory_id=shared.id))
    assert ([memory.id for memory in preview.memories], preview.of_other_users) == ([shared.id, copy.id, quote.id], 1)
    erased = await admin.call(Erase(memory_id=shared.id))
    assert erased.erased_count == 4
    assert "went with it: 1" in erased.notice
    assert "were kept: 1" in erased.notice
    assert longer.id[:8] not in erased.notice


async def test_a_program_that_names_a_user_erases_an_entity_for_no_other(memory):
    one, two = [memory.acting(user_id=name, private=True) for name in ("one", "two")]
    for client in (one, two):
        await remember(client, TEA)
        await client.call(CreateEntity(name="web", kind="site"))
    assert (await one.call(Erase(entity="web"))).erased_count == 1
    assert [(entity.kind, entity.memories) for entity in (await two.call(Inspect())).entities] == [("site", 1)]
    assert (await memory.call(Erase(entity="web"))).erased_count == 1
    assert (await two.call(Inspect())).entities == []


@pytest.mark.parametrize("approved", [False, True])
@pytest.mark.parametrize("way", ["settle", "repeat", "supersede"])
async def test_a_personal_memory_takes_the_teams_place_for_its_owner_alone(alice, bob, admin, clock, way, approved):
    team = await remember(admin, NPM, pinned=approved or None)
    before = clock()
    clock.advance(days=1)
    hers = await remember(
        alice.acting(private=True),
        PNPM,
        scope=None if way == "repeat" else "user",
        supersedes=team.id if way == "supersede" else None,
    )
    if way == "settle":
        await alice.call(Settle(newer=hers.id, older=team.id, keep="newer"))
    elif way == "repeat":
        await remember(alice.acting(private=True), PNPM, supersedes=team.id)
    if approved:
        await alice.call(Approve(memory_id=hers.id))

    assert {content for content, _ in await live(alice)} == {PNPM}
    assert (await alice.call(ReviewQueue())).items == []
    assert [m.id for m in (await alice.call(Recall(query="install packages", as_of=before))).memories] == [team.id]
    assert await live(bob) == {(NPM, team.review)}
    assert [event.action for event in (await bob.call(Inspect(memory_id=team.id))).events] == ["create"]

    moved = alice.acting(namespace="moved")
    for reply in await exported(alice):
        await moved.call(RestoreExport(origin=reply.origin, page=reply.page))
    assert {content for content, _ in await live(moved)} == {PNPM}
    await alice.call(Forget(memory_id=hers.id))
    assert await live(alice) == {(NPM, team.review)}


async def test_an_owner_approves_their_own_memory_and_makes_no_rule_for_the_team(alice, bob):
    agent = alice.acting(source="agent")
    hers = await agent.call(Pin(memory_id=(await remember(agent, NPM, scope="user")).id))
    assert hers.review == "pending"
    with pytest.raises(NotAllowed):
        await alice.call(Approve(memory_id=hers.id, scope="project"))
    assert (await alice.call(Approve(memory_id=hers.id))).review == "approved"

    team = await remember(alice, PNPM)
    await alice.call(Settle(newer=team.id, older=hers.id, keep="newer"))
    assert await live(bob) == {(PNPM, None)}
    await alice.call(Undo(memory_id=team.id))
    await remember(alice, PNPM, scope="project", supersedes=hers.id)
    assert await live(bob) == {(PNPM, "pending")}


async def test_an_approved_rule_that_a_write_key_brings_back_is_pending(bob, admin):
    old = await remember(admin, NPM, pinned=True)
    rule = await admin.call(Correct(memory_id=old.id, content=PNPM))
    await bob.call(Restore(id=(await admin.call(Forget(memory_id=rule.id))).snapshot_id))
    assert await live(admin) == {(PNPM, "pending")}
    await bob.call(Reject(memory_id=rule.id))
    assert await live(admin) == {(NPM, "pending")}


@pytest.mark.parametrize("target", ["memory_id", "entity"])
async def test_an_admin_is_told_of_a_rule_that_a_write_key_forgot(alice, bob, admin, target):
    rule = await remember(admin, NPM, pinned=True)
    forget = Forget(**{target: rule.id if target == "memory_id" else "web"})
    assert "review" in (await bob.call(forget)).notice
    [item] = (await admin.call(ReviewQueue())).items
    assert (item.memory.id, item.change) == (rule.id, "forget")
    assert (await admin.call(Brief())).pending_review == (await admin.call(Status())).stats.pending_review == 1
    assert (await alice.call(ReviewQueue())).items == []
    await admin.call(Restore(id=rule.id))
    assert await live(bob) == {(NPM, "approved")}

    await bob.call(forget)
    await admin.call(Forget(memory_id=rule.id))
    assert (await admin.call(ReviewQueue())).items == []
    await bob.call(Undo(memory_id=rule.id))
    assert await live(bob) == {(NPM, "pending")}


@pytest.mark.parametrize("asked", [None, {"pinned": True}, {"trigger": "npm ci"}])
async def test_rejecting_a_teammates_pin_declines_the_pin(alice, bob, admin, asked):
    fact = await remember(alice, NPM)
    await (remember(bob, NPM, **asked) if asked else bob.call(Pin(memory_id=fact.id)))
    assert [item.change for item in (await admin.call(ReviewQueue())).items] == ["pin"]
    declined = await admin.call(Reject(memory_id=fact.id))
    assert (declined.review, declined.pinned, declined.trigger) == (None, None, None)
    assert (await remember(alice, NPM)).id == fact.id
    assert (await admin.call(Reject(memory_id=fact.id))).review == "rejected"


async def test_only_a_person_is_told_how_to_lift_a_block(memory):
    wrong = await remember(memory, NPM)
    await memory.call(Reject(memory_id=wrong.id))
    reason = (await remember(memory, NPM)).reason
    with pytest.raises(StateConflict, match="rejected") as refusal:
        await remember(memory, PNPM, supersedes=wrong.id)
    assert wrong.id[:8] not in reason
    assert "pensyve" not in reason + str(refusal.value)
    assert f"pensyve restore {wrong.id}" in (await remember(memory.acting(source="user"), NPM)).reason
