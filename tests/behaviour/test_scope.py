import pytest

from pensyve.errors import NotFound
from pensyve.models.reads import Inspect, Recall
from pensyve.models.trust import Forget, Restore, Settle
from pensyve.models.writes import EndEpisode, Remember, StartEpisode


async def sees(memory):
    return sorted(found.content for found in (await memory.call(Recall(query="indent", limit=20))).memories)


async def test_a_project_memory_is_shared_and_a_personal_one_travels(memory):
    await memory.call(Remember(entity="style", fact="indent: project"))
    personal = await memory.call(Remember(entity="style", fact="indent: mine", scope="user"))
    assert personal.scope == "user"
    assert await sees(memory) == ["indent: mine", "indent: project"]
    assert await sees(memory.acting(project="other")) == ["indent: mine"]
    assert await sees(memory.acting(user_id="teammate")) == ["indent: project"]
    assert await sees(memory.acting(project="other", all_projects=True, user_id="teammate")) == ["indent: project"]


@pytest.mark.parametrize("key", ["namespace", "project", "user_id", "agent_id", "run_id"])
async def test_another_value_of_any_key_hides_a_memory_from_every_path(memory, key):
    owner, other = memory.acting(private=True, **{key: "one"}), memory.acting(**{key: "two"})
    stored = await owner.call(Remember(entity="style", fact="indent by four"))
    assert await sees(other) == []
    assert (await other.call(Forget(entity="style"))).forgotten_count == 0
    for request in (
        Inspect(memory_id=stored.id),
        Forget(memory_id=stored.id),
        Remember(entity="style", fact="indent by two", supersedes=stored.id),
    ):
        with pytest.raises(NotFound):
            await other.call(request)
    assert await sees(owner) == ["indent by four"]


async def test_a_subfolder_can_credit_settle_and_restore_the_memories_that_it_sees_of_its_parent(local, tmp_path):
    (tmp_path / "notes/drafts").mkdir(parents=True)
    parent, child = [await local.acting(project=None).at(tmp_path / name) for name in ("notes", "notes/drafts")]
    older, newer = [await parent.call(Remember(entity="db", fact=f"The port is {port}")) for port in (5432, 5544)]

    episode = await child.call(StartEpisode(participants=[]))
    await child.call(EndEpisode(episode_id=episode.episode_id, outcome="success", used=[newer.id]))
    await child.call(Settle(newer=newer.id, older=older.id, keep="newer"))
    await child.call(Restore(id=(await child.call(Forget(memory_id=newer.id))).snapshot_id))

    assert [(each.id, each.successes) for each in (await parent.call(Inspect(entity="db"))).memories] == [(newer.id, 1)]
