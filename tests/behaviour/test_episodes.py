import pytest

from pensyve.errors import NotFound, StateConflict
from pensyve.models.reads import Inspect, RecallGrouped
from pensyve.models.writes import AddMessage, EndEpisode, Observe, Remember, StartEpisode


def observation(content, **more):
    return Observe(about_entity="build", content=content, **more)


async def test_an_episode_opens_by_itself_for_each_conversation(memory):
    first = await memory.call(observation("The build broke"))
    second = await memory.call(observation("The cache was stale"))
    elsewhere = await memory.acting(session="other").call(observation("The build broke"))
    assert first.episode_id == second.episode_id != elsewhere.episode_id
    assert elsewhere.status == "created"
    ended = await memory.call(EndEpisode(episode_id=first.episode_id[:8], outcome="success"))
    assert (ended.memories_created, ended.outcome) == (2, "success")
    assert (await memory.call(observation("Next task"))).episode_id != first.episode_id


async def test_an_idle_episode_that_opened_by_itself_is_followed_by_a_new_one(memory, clock):
    first = await memory.call(observation("Before lunch"))
    clock.advance(minutes=31)
    assert (await memory.call(observation("After lunch", episode_id=first.episode_id))).episode_id != first.episode_id


async def test_a_started_episode_expires_when_idle_and_keeps_its_messages(memory, clock):
    episode_id = (await memory.call(StartEpisode(participants=["dev", "assistant"]))).episode_id
    for text in ("I use dark mode", "And vim keys"):
        clock.advance(minutes=29)
        await memory.call(AddMessage(episode_id=episode_id, role="user", content=text))
    clock.advance(minutes=31)
    with pytest.raises(NotFound, match="expired"):
        await memory.call(AddMessage(episode_id=episode_id, role="user", content="Too late"))
    kept = (await memory.call(Inspect(entity="dev"))).memories
    assert [found.content for found in kept] == ["user: And vim keys", "user: I use dark mode"]


async def test_an_episode_ends_once_and_not_at_all_with_an_unknown_memory(memory):
    episode_id = (await memory.call(StartEpisode(participants=[]))).episode_id
    with pytest.raises(NotFound, match="deadbeef"):
        await memory.call(EndEpisode(episode_id=episode_id, used=["deadbeef"]))
    await memory.call(EndEpisode(episode_id=episode_id))
    with pytest.raises(StateConflict, match="ended"):
        await memory.call(EndEpisode(episode_id=episode_id))


async def test_another_projects_episode_is_unknown(memory):
    episode_id = (await memory.call(StartEpisode(participants=[]))).episode_id
    with pytest.raises(NotFound):
        await memory.acting(project="other").call(observation("Mine now", episode_id=episode_id))


async def test_grouped_recall_gives_an_episodes_turns_in_order_and_facts_alone(memory):
    turns = [await memory.call(observation(text)) for text in ("The linker failed", "The linker needed more memory")]
    fact = await memory.call(Remember(entity="build", fact="The linker is mold"))
    groups = (await memory.call(RecallGrouped(query="linker"))).groups
    assert [(group.session_id, [found.id for found in group.memories]) for group in groups] == [
        (turns[0].episode_id, [turn.id for turn in turns]),
        (None, [fact.id]),
    ]
