"""Joining and parting projects on request."""

import pytest

from pensyve.client.project_settings import follow_projects, settings_in
from pensyve.config import Settings
from pensyve.errors import InvalidInput, NotAllowed
from pensyve.models.projects import ListProjects, MergeProjects, SplitProject
from pensyve.models.writes import Observe, Remember
from pensyve.workspace.project import workspace_at
from tests.workspace.places import FIRST, SECOND, clone, point, repository


async def test_a_merge_is_listed_and_each_step_of_it_can_be_undone(everywhere, tmp_path):
    places, folders = everywhere, [repository(tmp_path / name, f"https://example.com/{name}") for name in "abc"]
    for folder in folders:
        await places.call(folder, Observe(about_entity="here", content=folder.name))
    await places.client.acting(project="named").call(Remember(entity="here", fact="n"))
    before = await places.stored()
    with pytest.raises(NotAllowed):
        await places.call(folders[0], MergeProjects(project="b"), role="write")
    await places.call(folders[0], MergeProjects(project="named"))
    await places.call(folders[0], MergeProjects(project="a", into="b"))
    [merged] = (await places.call(folders[2], MergeProjects(project="b"))).projects
    assert (merged.id, merged.memories, merged.joined) == (before["c"], 4, [before["a"], before["b"], "named"])
    assert [await places.notes(folder) for folder in folders] == [["a", "b", "c", "n"]] * 3
    for name in ("a", "named", "b"):
        await places.call(folders[2], SplitProject(project=name))
    assert await places.stored() == before
    assert [await places.notes(folder) for folder in folders] == [["a"], ["b"], ["c"]]
    assert not any(project.joined for project in (await places.call(folders[0], ListProjects())).projects)


async def test_a_bare_split_on_the_side_that_took_a_project_in_undoes_the_merge(places, tmp_path):
    api, docs, web = (repository(tmp_path / name) for name in ("api", "api-docs", "web"))
    for folder in (api, docs, web):
        await places.note(folder, folder.name)
    before = await places.stored()
    for name in ("api", "web"):
        await places.call(docs, MergeProjects(project=name))
    with pytest.raises(InvalidInput, match=f"name one of {before['api']}, {before['web']}"):
        await places.call(docs, SplitProject())
    for folder in (web, docs):
        await places.call(folder, SplitProject())
    assert await places.stored() == before


async def test_a_split_folder_takes_what_was_written_there_and_stays_apart(everywhere, tmp_path):
    places, first = everywhere, repository(tmp_path / "first", FIRST)
    second = clone(first, "second", FIRST)
    await places.note(first, "a")
    named = await places.note(first, "b")
    await places.note(second, "c")
    await places.call(second, SplitProject())
    await places.call(second, SplitProject(memory_ids=[named.id]))
    await places.note(first, "d")
    await places.note(second, "e")
    assert (await places.notes(first), await places.notes(second)) == (["a", "d"], ["b", "c", "e"])
    assert await places.notes(clone(first, "third", FIRST)) == ["a", "d"]


async def test_settings_stay_with_each_side_of_a_split(places, tmp_path):
    first = repository(tmp_path / "first", FIRST)
    second = clone(first, "second", FIRST)
    await places.note(first, "a")
    await places.note(second, "b")
    follow_projects(tmp_path, (await places.call(second, SplitProject())).projects)
    workspaces = [workspace_at(folder) for folder in (first, second, clone(first, "third", FIRST))]
    for made_in, expected in [(workspaces[0], ["off", "on", "off"]), (workspaces[1], ["on", "off", "on"])]:
        table = {"inject": "off", "marks": made_in.checkout.marks}
        settings = Settings.load(tmp_path, projects={str(made_in.root): table})
        assert [settings_in(settings, workspace).inject for workspace in workspaces] == expected


async def test_a_split_takes_back_what_was_written_under_a_siblings_remote(everywhere, tmp_path):
    places, theirs = everywhere, repository(tmp_path / "theirs", SECOND)
    await places.note(theirs, "a")
    await places.note(ours := clone(theirs, "ours", FIRST), "b")
    await places.note(point(ours, SECOND), "c")
    await places.call(point(ours, FIRST), SplitProject())
    assert (await places.notes(theirs), await places.notes(ours)) == (["a"], ["b", "c"])


async def test_a_split_parts_repositories_whose_remotes_differ_only_in_the_port(places, tmp_path):
    remotes = [f"ssh://git@example.com:{port}/team/api" for port in (2222, 2223)]
    first, second = (repository(tmp_path / name, remote) for name, remote in zip("ab", remotes, strict=True))
    await places.note(first, "a")
    await places.note(second, "b")
    await places.call(second, SplitProject())
    assert await places.notes(first) == await places.notes(clone(first, "one", remotes[0])) == ["a"]
    assert await places.notes(second) == await places.notes(clone(second, "two", remotes[1])) == ["b"]
