"""Which folders are one project."""

import shutil

import pytest

from pensyve.models.reads import Inspect
from pensyve.models.writes import Remember
from tests.support.product import git


@pytest.fixture
def places(local):
    class Places:
        async def note(self, folder, fact):
            await (await local.acting(project=None).at(folder)).call(Remember(entity="here", fact=fact))

        async def notes(self, folder):
            listing = await (await local.acting(project=None).at(folder)).call(Inspect(entity="here"))
            return sorted(found.content for found in listing.memories)

    return Places()


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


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
    assert await places.notes(subfolder) == []
    repository(subfolder.parent)
    assert await places.notes(subfolder) == ["a"]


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
    assert await places.notes(repository(tmp_path / "fresh", "https://example.com/new")) == ["a"]


async def test_a_copy_on_another_disk_is_the_same_project(places, tmp_path):
    await places.note(repository(tmp_path / "api"), "a")
    assert await places.notes(shutil.copytree(tmp_path / "api", tmp_path / "elsewhere")) == ["a"]


async def test_a_folder_that_gains_a_known_remote_brings_its_memories(places, tmp_path):
    await places.note(repository(tmp_path / "clone", "https://example.com/api"), "a")
    await places.note(repository(tmp_path / "local"), "b")
    git(tmp_path / "local", "remote", "add", "origin", "https://example.com/api")
    assert await places.notes(tmp_path / "local") == await places.notes(tmp_path / "clone") == ["a", "b"]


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
