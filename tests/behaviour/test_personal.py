"""What one user's personal memories leave behind, and what they do to the team's."""

import pytest

from pensyve.models.export import Export
from pensyve.models.reads import Inspect, Status
from pensyve.models.trust import Audit, Erase, VerifyAudit
from pensyve.models.writes import AddMessage, CreateEntity, EndEpisode, Observe, Remember, StartEpisode

TEA = "Takes tea without milk in the morning"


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


async def test_a_declared_entity_is_as_personal_as_a_write(alice, bob, admin):
    await alice.acting(private=True).call(CreateEntity(name="Therapist", kind="doctor"))
    assert (await bob.call(Inspect())).entities == []
    assert (await bob.call(Status())).stats.entities == 0
    assert [entity for reply in await exported(bob) for entity in reply.page.entities] == []

    assert (await bob.call(CreateEntity(name="therapist", kind="bot"))).kind == "bot"
    assert [entity.kind for entity in (await alice.call(Inspect())).entities] == ["doctor"]
    declared = {(entity.kind, entity.user_id) for reply in await exported(admin) for entity in reply.page.entities}
    assert declared == {("doctor", "alice"), ("bot", None)}
