"""What a subfolder or a submodule sees of the project around it."""

from pensyve.models.reads import Inspect, Recall
from pensyve.models.rules import Withdraw
from pensyve.models.status import Brief
from pensyve.models.transfer import ListReviewed
from pensyve.models.trust import Forget, Restore, Settle
from pensyve.models.writes import EndEpisode, Remember, StartEpisode
from pensyve.workspace.project import workspace_at
from tests.support.product import git
from tests.workspace.places import FIRST, repository


async def test_a_parents_rule_can_be_taken_back_in_its_subfolder(places, tmp_path):
    (tmp_path / "notes/drafts").mkdir(parents=True)
    rule = Remember(entity="here", fact="Never rebase a pushed branch", pinned=True)
    await places.call(tmp_path / "notes", rule, source="user")
    words = Withdraw(conversation="one", prompt="forget the rebase thing, rebasing is fine now")
    assert len((await places.call(tmp_path / "notes/drafts", words)).withdrawn) == 1
    assert not (await places.call(tmp_path / "notes", Brief())).pinned


async def test_a_submodule_sees_its_parent_and_writes_to_itself(everywhere, tmp_path):
    places, parent = everywhere, repository(tmp_path / "app", FIRST)
    git(parent, "-c", "protocol.file.allow=always", "submodule", "add", "-q", repository(tmp_path / "library"), "lib")
    rule = Remember(entity="here", fact="Deploy on Mondays", pinned=True, files=["src/"])
    pinned = await places.call(parent, rule, source="user")
    await places.note(parent / "lib", "b")
    assert [memory.id for memory in (await places.call(parent / "lib", Brief())).pinned] == [pinned.id]
    assert (await places.call(parent / "lib", Recall(query="deploy"))).memories[0].id == pinned.id
    assert not (await places.call(parent / "lib", Recall(query="deploy", files=["src/a.py"]))).memories
    assert pinned.id not in (await places.call(parent / "lib", ListReviewed())).model_dump_json()
    assert (await places.call(parent / "lib", Forget(entity="here"))).forgotten_count == 1
    assert await places.notes(parent) == ["Deploy on Mondays"]
    assert await places.notes(tmp_path / "library") == await places.notes(repository(parent / "nested")) == []
    await places.call(parent / "lib", Remember(entity="here", fact="Any day", supersedes=pinned.id), source="user")
    assert await places.notes(parent) == ["Any day"]


def test_the_users_home_is_no_folders_parent(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "notes/old").mkdir(parents=True)
    assert [parent.name for parent in workspace_at(tmp_path / "notes/old").checkout.parents] == ["notes"]


async def test_a_subfolder_can_credit_settle_and_restore_the_memories_that_it_sees_of_its_parent(local, tmp_path):
    (tmp_path / "notes/drafts").mkdir(parents=True)
    parent, child = [await local.acting(project=None).at(tmp_path / name) for name in ("notes", "notes/drafts")]
    older, newer = [await parent.call(Remember(entity="db", fact=f"The port is {port}")) for port in (5432, 5544)]

    episode = await child.call(StartEpisode(participants=[]))
    await child.call(EndEpisode(episode_id=episode.episode_id, outcome="success", used=[newer.id]))
    await child.call(Settle(newer=newer.id, older=older.id, keep="newer"))
    await child.call(Restore(id=(await child.call(Forget(memory_id=newer.id))).snapshot_id))

    assert [(each.id, each.successes) for each in (await parent.call(Inspect(entity="db"))).memories] == [(newer.id, 1)]
