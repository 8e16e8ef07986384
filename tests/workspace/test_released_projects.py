"""The projects of a store that release 1.0.0 wrote."""

from pensyve.models.projects import SplitProject
from pensyve.models.writes import Remember
from pensyve.workspace.project import workspace_at
from tests.workspace.places import FIRST, SECOND, TEMPLATE, clone, point, repository


async def as_released(places, projects):
    """A store as release 1.0.0 left it: bare marks, and memories with no origin."""
    for project, folders in projects.items():
        checkouts = [workspace_at(folder).checkout for folder in folders]
        marks = {mark for each in checkouts for mark in (each.remote, each.folder, *each.roots)}
        async with places.client.backend.store.write("default") as session:
            await session.run_many(
                "INSERT INTO project_marks (namespace, mark, project) VALUES (:namespace, :mark, :project)"
                " ON CONFLICT DO NOTHING",
                [{"mark": mark, "project": project} for mark in marks],
            )
        await places.client.acting(project=project).call(Remember(entity="here", fact=project))


async def test_a_released_store_keeps_its_project_through_a_rename(places, tmp_path):
    alice = repository(tmp_path / "alice", TEMPLATE)
    bob, idle = clone(alice, "bob", TEMPLATE), clone(alice, "idle", TEMPLATE)
    await as_released(places, {"old": [alice, bob, idle]})
    for folder in (alice, bob):
        await places.note(point(folder, FIRST), folder.name)
    assert [await places.project(folder) for folder in (alice, bob, idle)] == ["old"] * 3


async def test_two_spellings_that_a_released_store_kept_apart_become_one(places, tmp_path):
    first = repository(tmp_path / "first", "https://acme@dev.azure.com/acme/Big%20Shop/_git/api")
    second = clone(first, "second", "git@ssh.dev.azure.com:v3/acme/Big%20Shop/api")
    await as_released(places, {"https": [first], "ssh": [second]})
    assert await places.notes(second) == await places.notes(first) == ["https", "ssh"]
    assert (await places.project(first), await places.project(second)) == ("https", "ssh")
    await places.note(first, "new")
    assert set((await places.stored()).values()) == {"https"}


async def test_two_repositories_that_a_released_store_joined_can_be_parted(places, tmp_path):
    first, second = repository(tmp_path / "first", FIRST), repository(tmp_path / "second", SECOND)
    await as_released(places, {"both": [first, second]})
    await places.call(second, SplitProject(entities=["here"]))
    await places.note(first, "a")
    assert await places.notes(first) == await places.notes(clone(first, "one", FIRST)) == ["a"]
    assert await places.notes(second) == await places.notes(clone(second, "two", SECOND)) == ["both"]
