import pytest

from pensyve.errors import NotFound
from pensyve.models.reads import Inspect, Recall
from pensyve.models.trust import Forget
from pensyve.models.writes import Remember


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
