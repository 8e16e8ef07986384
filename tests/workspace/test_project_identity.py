"""Which folders are one project, as they move and their remotes change."""

import random
import shutil

import pytest

from pensyve.models.caller import Checkout
from pensyve.models.projects import ListProjects, SplitProject
from pensyve.models.reads import Inspect
from pensyve.models.usage import LogInjection
from pensyve.models.writes import Observe
from tests.support.product import git
from tests.workspace.places import FIRST, SECOND, TEMPLATE, clone, point, repository


async def test_subfolders_worktrees_and_clones_are_one_project(places, tmp_path):
    main = repository(tmp_path / "api")
    await places.note(main, "a")
    (main / "src").mkdir()
    git(main, "worktree", "add", "-q", tmp_path / "feature")
    git(tmp_path, "clone", "-q", main, "clone")
    git(tmp_path, "clone", "-q", "--depth=1", main.as_uri(), "shallow")
    for folder in ("api/src", "feature", "clone", "shallow"):
        assert await places.notes(tmp_path / folder) == ["a"], folder


async def test_a_running_server_sees_a_subfolder_join_a_new_repository(places, tmp_path):
    subfolder = tmp_path / "api" / "src"
    subfolder.mkdir(parents=True)
    await places.note(subfolder.parent, "a")
    assert await places.notes(subfolder) == ["a"]
    assert await places.project(subfolder) != await places.project(subfolder.parent)
    repository(subfolder.parent)
    assert await places.project(subfolder) == await places.project(subfolder.parent)


async def test_every_spelling_of_a_remote_is_one_project(places, tmp_path):
    await places.note(repository(tmp_path / "0", "git@example.com:Team/api.git"), "a")
    for n, url in enumerate(["https://me:pw@example.com/team/api/", "ssh://git@example.com:22/team/api.git"], 1):
        assert await places.notes(repository(tmp_path / str(n), url)) == ["a"], url


async def test_a_project_survives_init_a_first_commit_a_move_and_new_remotes(places, tmp_path):
    folder = tmp_path / "api"
    folder.mkdir()
    await places.note(folder, "a")
    repository(folder)
    moved = folder.rename(tmp_path / "renamed")
    assert await places.notes(moved) == ["a"]
    git(moved, "remote", "add", "origin", "https://example.com/old.git")
    assert await places.notes(moved) == ["a"]
    git(moved, "remote", "set-url", "origin", "https://example.com/new.git")
    assert await places.notes(moved) == ["a"]
    assert await places.notes(clone(moved, "fresh", "https://example.com/new")) == ["a"]


async def test_a_copy_on_another_disk_is_the_same_project(places, tmp_path):
    await places.note(repository(tmp_path / "api"), "a")
    assert await places.notes(shutil.copytree(tmp_path / "api", tmp_path / "elsewhere")) == ["a"]


async def test_a_folder_that_gains_a_known_remote_and_its_history_joins_at_its_next_write(everywhere, tmp_path):
    places, hosted, folder = everywhere, repository(tmp_path / "hosted", FIRST), tmp_path / "folder"
    folder.mkdir()
    await places.note(hosted, "a")
    await places.note(folder, "b")
    before = await places.stored()
    git(folder, "clone", "-q", hosted, ".")
    assert await places.notes(point(folder, FIRST)) == ["a", "b"]
    await places.call(folder, LogInjection(event="SessionStart", characters=1, memory_ids=[]))
    assert await places.stored() == before
    await places.note(folder, "c")
    assert await places.notes(hosted) == ["a", "b", "c"]
    [listed] = (await places.call(hosted, ListProjects())).projects
    assert listed.joined == [before["b"]]

    await places.call(hosted, SplitProject(project=before["b"]))
    await places.note(folder, "d")
    await places.note(hosted, "e")
    assert (await places.notes(hosted), await places.notes(folder)) == (["a", "e"], ["b", "c", "d"])


@pytest.mark.parametrize("make", [repository, lambda folder: folder.mkdir(parents=True) or folder])
async def test_namesakes_are_two_projects(places, tmp_path, make):
    await places.note(make(tmp_path / "one" / "api"), "a")
    assert await places.notes(make(tmp_path / "two" / "api")) == []
    shutil.rmtree(tmp_path / "one")
    assert await places.notes(make(tmp_path / "three" / "api")) == []


async def test_two_repositories_from_one_template_are_two_projects(places, tmp_path):
    first = repository(tmp_path / "first", "https://example.com/first")
    await places.note(first, "a")
    git(tmp_path, "clone", "-q", first, "second")
    git(tmp_path / "second", "remote", "set-url", "origin", "https://example.com/second")
    assert await places.notes(tmp_path / "second") == []


@pytest.mark.parametrize("used", ["both", "ours", "theirs"])
@pytest.mark.parametrize("kind", ["hosted", "no remote", "a path", "one template"])
async def test_a_wrong_remote_that_is_set_back_leaves_two_projects(places, tmp_path, used, kind):
    theirs = repository(tmp_path / "theirs", SECOND)
    ours = clone(theirs, "ours", FIRST) if kind == "one template" else repository(tmp_path / "ours", FIRST)
    if kind == "no remote":
        git(ours, "remote", "remove", "origin")
    settings = (ours / ".git/config").read_text()
    for folder in (ours, theirs):
        if used in ("both", folder.name):
            await places.note(folder, folder.name)
    await places.project(point(ours, theirs if kind == "a path" else SECOND))
    (ours / ".git/config").write_text(settings)
    if (kind, used) == ("one template", "ours"):
        # Until the folder is next opened, nothing tells this from a repository that was renamed.
        await places.project(ours)
    for folder in (theirs, ours):
        await places.note(folder, folder.name)
    assert (await places.notes(ours), await places.notes(theirs)) == (["ours"], ["theirs"])


async def test_an_unrelated_remote_changes_nothing_even_for_a_write(everywhere, tmp_path):
    places, ours, theirs = everywhere, repository(tmp_path / "ours", FIRST), repository(tmp_path / "theirs", SECOND)
    await places.note(ours, "a")
    await places.note(theirs, "b")
    assert await places.notes(point(ours, SECOND)) == ["a"]
    await places.note(ours, "c")
    assert await places.notes(theirs) == ["b"]
    assert await places.notes(point(ours, FIRST)) == await places.notes(clone(ours, "again", FIRST)) == ["a", "c"]


@pytest.mark.parametrize("hosted", [True, False])
async def test_copies_of_a_template_part_when_they_get_their_remotes(everywhere, tmp_path, hosted):
    places, template = everywhere, repository(tmp_path / "template")
    first, second = (clone(template, name, TEMPLATE if hosted else template) for name in ("first", "second"))
    await places.note(first, "a")
    await places.note(second, "b")
    before = await places.stored()
    assert await places.project(point(first, FIRST)) != await places.project(point(second, SECOND))
    assert await places.notes(second) == ["b"]
    assert await places.stored() == before
    await places.note(first, "c")
    await places.note(second, "d")
    assert (await places.notes(first), await places.notes(second)) == (["a", "c"], ["b", "d"])
    assert await places.notes(clone(template, "teammate", SECOND)) == ["b", "d"]


async def test_a_later_copy_of_a_template_starts_empty(places, tmp_path):
    template = repository(tmp_path / "template")
    await places.note(first := clone(template, "first", TEMPLATE), "a")
    await places.note(point(first, FIRST), "b")
    await places.note(second := clone(template, "second", TEMPLATE), "c")
    assert (await places.notes(first), await places.notes(second)) == (["a", "b"], ["c"])


async def test_a_team_follows_a_renamed_repository_one_by_one(places, tmp_path):
    alice = repository(tmp_path / "alice", TEMPLATE)
    bob, idle = clone(alice, "bob", TEMPLATE), clone(alice, "idle", TEMPLATE)
    for folder in (alice, bob, idle):
        await places.note(folder, folder.name)
    for remote in (FIRST, SECOND):
        for folder in (alice, bob):
            await places.note(point(folder, remote), folder.name)
            assert await places.notes(alice) == await places.notes(bob) == ["alice", "bob", "idle"]
    assert await places.notes(idle) == ["alice", "bob", "idle"]


async def test_a_second_fork_takes_nothing_from_those_who_stay(places, tmp_path):
    alice = repository(tmp_path / "alice", TEMPLATE)
    bob, carol = clone(alice, "bob", TEMPLATE), clone(alice, "carol", TEMPLATE)
    for folder in (alice, bob, carol):
        await places.note(folder, folder.name)
    await places.note(point(alice, FIRST), "alice")
    await places.note(point(bob, SECOND), "fork")
    assert (await places.notes(carol), await places.notes(bob)) == (["alice", "bob", "carol"], ["bob", "fork"])


async def test_a_shallow_clone_that_is_left_behind_keeps_what_was_written_in_it(everywhere, tmp_path):
    places, full = everywhere, repository(tmp_path / "full", FIRST)
    git(full, "commit", "-q", "--allow-empty", "-m", "More")
    for name in ("shallow", "later"):
        git(tmp_path, "clone", "-q", "--depth=1", full.as_uri(), name)
    await places.note(full, "a")
    await places.note(shallow := point(tmp_path / "shallow", FIRST), "b")
    await places.note(point(full, SECOND), "c")
    assert (await places.notes(shallow), await places.notes(point(tmp_path / "later", FIRST))) == (["b"], [])
    await places.note(shallow, "d")
    assert (await places.notes(full), await places.notes(shallow)) == (["a", "b", "c"], ["b", "d"])


@pytest.mark.parametrize("seed", range(6))
async def test_whatever_the_remotes_no_read_moves_a_memory_and_none_reaches_another_history(places, seed):
    """Two clones each of two repositories, whose remotes are set at random once each has been used."""
    chance, remotes = random.Random(seed), [None, *(f"remote:example.com/{name}" for name in "abcd")]

    def client(folder, remote):
        checkout = Checkout(name="app", folder=f"folder:{folder}", remote=remote, roots=[f"root:{folder[0]}"])
        return places.client.acting(checkout=checkout)

    folders = ["a1", "a2", "b1", "b2"]
    for folder in folders:
        await client(folder, f"remote:example.com/{folder[0]}").call(Observe(about_entity="here", content=folder))
    for step in range(25):
        here, before = client(folder := chance.choice(folders), chance.choice(remotes)), await places.stored()
        seen = {memory.content for memory in (await here.call(Inspect(entity="here"))).memories}
        assert folder in seen and {content[0] for content in seen} == {folder[0]}
        assert await places.stored() == before
        if chance.random() < 0.5:
            await here.call(Observe(about_entity="here", content=f"{folder} {step}"))
