"""Promotion, decay and archiving, by a clock that the tests move."""

import uuid

import pytest

from pensyve.models.audit import Audit, VerifyAudit
from pensyve.models.reads import Inspect, Recall
from pensyve.models.record import Episode
from pensyve.models.status import Status
from pensyve.models.trust import Consolidate, Feedback, Forget, Reject
from pensyve.models.writes import Draft, EndEpisode, Ingest, Observe, Remember, StartEpisode

LESSON = "The integration tests need a running Redis"


async def in_episodes(memory, *contents, entity="ci"):
    stored = []
    for content in contents:
        episode = await memory.call(StartEpisode(participants=["agent"]))
        stored.append(await memory.call(Observe(about_entity=entity, content=content, episode_id=episode.episode_id)))
    return stored


async def captured(memory, clock, content, times):
    for _ in range(times):
        episode = Episode(id=str(uuid.uuid4()), started_at=clock(), active_at=clock())
        turn = {"memory_type": "episodic", "source": "captured", "scope": "private", "episode_id": episode.id}
        await memory.call(Ingest(drafts=[Draft(entity="app", content=content, **turn)], episodes=[episode]))


async def facts(memory):
    return (await memory.call(Inspect(memory_type="semantic"))).memories


async def promoted(memory):
    return (await memory.call(Consolidate())).promoted


async def read(memory, stored):
    return (await memory.call(Inspect(memory_id=stored.id))).memories[0]


async def test_what_recurs_becomes_one_pending_fact_linked_to_its_sources(memory):
    sources = await in_episodes(memory, LESSON)
    assert await promoted(memory) == 0
    sources += await in_episodes(memory, LESSON.lower(), "Integration tests need Redis to be running")
    assert await promoted(memory) == 1
    [fact] = await facts(memory)
    assert (fact.entity, fact.source, fact.review) == ("ci", "extracted", "pending")
    assert set(fact.sources) == {source.id for source in sources}

    await in_episodes(memory, LESSON)
    assert await promoted(memory) == 0
    assert (await memory.call(Status())).stats.episodic == 4


@pytest.mark.parametrize(
    "contents",
    [
        ("The api listens on port 80", "The api listens on port 8080"),
        ("The worker retries failed jobs", "The worker never retries failed jobs"),
        ("Releases go out on Monday mornings", "Releases go out on Friday mornings"),
        ("Thanks, that looks really good to me!",) * 3,
        ("What a lovely result! Your support means a lot.",) * 3,
        ("Why does the nightly build fail?",) * 3,
    ],
)
async def test_different_statements_and_small_talk_are_not_promoted(local, contents):
    await in_episodes(local, *contents)
    assert await promoted(local) == 0


@pytest.mark.parametrize(
    "chatter",
    [
        "run the tests and fix whatever fails",
        "Please commit this and always push to origin",
        "All 42 tests pass and the build is green.",
        "I've updated the file, it now uses the new helper.",
        "continue with the next step of the plan",
    ],
)
async def test_repeated_captured_chatter_does_not_become_a_fact(local, clock, chatter):
    await captured(local, clock, chatter, times=5)
    assert await promoted(local) == 0


@pytest.mark.parametrize(
    "note", ["Tests pass only when TZ is set to UTC", "Let's Encrypt certificates renew through the DNS solver"]
)
async def test_a_note_that_only_opens_like_small_talk_is_promoted(local, note):
    await in_episodes(local, note, note)
    assert await promoted(local) == 1


async def test_a_captured_lesson_needs_three_episodes_and_stays_private(memory, clock):
    await captured(memory, clock, LESSON.replace("need", "require"), times=2)
    assert await promoted(memory) == 0
    await captured(memory, clock, LESSON.replace("need", "require"), times=1)
    assert await promoted(memory.acting(project="another")) == 1
    assert len(await facts(memory)) == 1
    assert await facts(memory.acting(user_id="teammate")) == await facts(memory.acting(project="another")) == []


async def test_a_captured_lesson_that_is_a_fact_already_is_not_promoted(memory, clock):
    await memory.call(Remember(entity="python", fact="Always install packages with uv"))
    await captured(memory, clock, "always install packages with uv.", times=3)
    assert await promoted(memory) == 0


async def test_episodes_of_different_projects_do_not_add_up(memory):
    for project in ("a", "b", "c"):
        await in_episodes(memory.acting(project=project), LESSON)
    assert await promoted(memory) == 0


@pytest.mark.parametrize("undo", [Forget, Reject, Remember])
async def test_a_promoted_fact_that_was_withdrawn_or_corrected_is_not_promoted_again(memory, undo):
    await in_episodes(memory, LESSON, LESSON)
    await promoted(memory)
    [fact] = await facts(memory)
    correction = Remember(entity="ci", fact="CI starts its own cache now", supersedes=fact.id)
    await memory.call(correction if undo is Remember else undo(memory_id=fact.id))
    await in_episodes(memory, *["The integration tests need Redis running"] * 3)
    assert await promoted(memory) == 0


async def test_a_year_archives_only_unconfirmed_turns_and_destroys_nothing(memory, clock):
    fact = await memory.call(Remember(entity="db", fact="Orders are sharded by tenant"))
    procedure, idle, useful = await in_episodes(
        memory, "[procedural] Drain the queue, then deploy", "Looked at the flaky upload test", "The cache was cold"
    )
    clock.advance(days=360)
    old_news = await memory.call(Observe(about_entity="ci", content="The disk filled up", event_time="2019-01-01"))
    assert (await memory.call(Consolidate())).archived == 2
    assert not (await read(memory, old_news)).archived

    archived, stability = 0, []
    for _ in range(12):
        await memory.call(Feedback(memory_id=useful.id, relevant=True))
        clock.advance(days=30)
        archived += (await memory.call(Consolidate())).archived
        stability.append([(await read(memory, each)).stability for each in (procedure, fact, idle, useful)])
    assert archived == 1
    assert (await memory.call(Consolidate())).model_dump() == {"promoted": 0, "decayed": 0, "archived": 0}
    first, last = stability[0], stability[-1]
    assert first[0] > first[1] > first[2]
    assert last[1] < first[1]
    assert last[3] > first[3], "each confirmation slows the fading"

    query = "flaky upload, sharded orders, drain queue, cold cache, disk"
    assert {m.id for m in (await memory.call(Recall(query=query))).memories} == {fact.id, procedure.id, useful.id}
    assert len((await memory.call(Recall(query=query, include_archived=True))).memories) == 5
    again = Ingest(drafts=[Draft(entity="ci", content=idle.content, memory_type="episodic", source="captured")])
    assert (await memory.call(again)).receipts[0].status == "created", "archiving leaves no tombstone"
    assert (await memory.call(VerifyAudit())).valid


async def test_each_memory_is_counted_as_decayed_once_and_is_still_recalled(memory, clock):
    fact = await memory.call(Remember(entity="db", fact="Orders are sharded by tenant"))
    decayed = []
    for _ in range(5):
        decayed.append((await memory.call(Consolidate())).decayed)
        clock.advance(days=365)
    assert decayed[0] == 0
    assert sum(decayed) == 1
    assert [found.id for found in (await memory.call(Recall(query="sharded orders"))).memories] == [fact.id]


async def test_reading_strengthens_nothing_and_restating_does(memory, clock):
    request = Remember(entity="db", fact="Orders are sharded by tenant")
    stored = await memory.call(request)
    clock.advance(days=200)
    log, faded = await memory.call(Audit()), (await read(memory, stored)).stability
    for _ in range(3):
        assert (await memory.call(Recall(query="sharded orders"))).memories[0].stability == faded < 1
    assert await memory.call(Audit()) == log
    assert (await memory.call(request)).stability == 1
    clock.advance(days=200)
    assert (await read(memory, stored)).stability > faded


async def test_a_procedure_carries_its_successes_and_failures(memory):
    [procedure] = await in_episodes(memory, "[procedural] Drain the queue, then deploy")
    for outcome in ("success", "failure", "success", "partial", None):
        episode = await memory.call(StartEpisode(participants=["agent"]))
        await memory.call(EndEpisode(episode_id=episode.episode_id, outcome=outcome, used=[procedure.id[:8]] * 2))
    [found] = (await memory.call(Recall(query="how to deploy"))).memories
    assert (found.memory_type, found.successes, found.failures) == ("procedural", 2, 1)
