"""Which folders are one project."""

import random
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.client.project_settings import follow_projects, settings_in
from pensyve.config import Settings
from pensyve.errors import InvalidInput, NotAllowed
from pensyve.models.caller import Checkout
from pensyve.models.identity import canonical
from pensyve.models.projects import ListProjects, MergeProjects, SplitProject
from pensyve.models.reads import Brief, Inspect, Recall, Status
from pensyve.models.rules import Withdraw
from pensyve.models.transfer import ListReviewed
from pensyve.models.trust import Forget
from pensyve.models.usage import LogInjection
from pensyve.models.writes import Observe, Remember
from pensyve.workspace.project import workspace_at
from tests.support.product import git

TEMPLATE, FIRST, SECOND = (f"https://example.com/team/{name}" for name in ("template", "first", "second"))


class Places:
    def __init__(self, client):
        self.client = client.acting(project=None)

    async def call(self, folder, request, **caller):
        return await (await self.client.acting(**caller).at(folder)).call(request)

    async def note(self, folder, fact):
        return await self.call(folder, Remember(entity="here", fact=fact))

    async def notes(self, folder):
        return sorted(found.content for found in (await self.call(folder, Inspect(entity="here"))).memories)

    async def project(self, folder):
        return (await self.call(folder, Status())).project

    async def stored(self):
        """Each memory's project, as the store has it."""
        listing = await self.client.acting(all_projects=True).call(Inspect(entity="here"))
        return {found.content: found.project for found in listing.memories}


@pytest.fixture
def places(local):
    return Places(local)


@pytest.fixture
def everywhere(memory):
    """On both databases, and through a gateway."""
    return Places(memory)


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
    return point(folder, remote) if remote else folder


def point(folder, remote):
    git(folder, "config", "remote.origin.url", remote)
    return folder


def clone(source, name, remote):
    git(source.parent, "clone", "-q", source, name)
    return point(source.parent / name, remote)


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


async def test_a_split_parts_repositories_whose_remotes_differ_only_in_the_port(places, tmp_path):
    remotes = [f"ssh://git@example.com:{port}/team/api" for port in (2222, 2223)]
    first, second = (repository(tmp_path / name, remote) for name, remote in zip("ab", remotes, strict=True))
    await places.note(first, "a")
    await places.note(second, "b")
    await places.call(second, SplitProject())
    assert await places.notes(first) == await places.notes(clone(first, "one", remotes[0])) == ["a"]
    assert await places.notes(second) == await places.notes(clone(second, "two", remotes[1])) == ["b"]


AZURE = "https://acme@dev.azure.com/acme/Big%20Shop/_git/api"
GITHUB = "https://github.com/acme/api"
SPELLINGS = [
    (AZURE, "git@ssh.dev.azure.com:v3/acme/Big%20Shop/api"),
    (AZURE, "acme@vs-ssh.visualstudio.com:v3/acme/Big%20Shop/api"),
    (AZURE, "https://acme.visualstudio.com/DefaultCollection/Big%20Shop/_git/api"),
    ("https://dev.azure.com/acme/_git/api", "ssh://git@ssh.dev.azure.com/v3/acme/api/api"),
    (GITHUB, "ssh://git@ssh.github.com:443/acme/api.git"),
    ("https://gitlab.com/acme/api", "ssh://git@altssh.gitlab.com:443/acme/api.git"),
    (GITHUB, "git@work.example.org:acme/api.git"),
    (GITHUB, "git@github.com-unlisted:acme/api.git"),
    (GITHUB, "gh:acme/api"),
]


@pytest.fixture
def ssh_alias(tmp_path, monkeypatch, encoder):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".ssh/more").mkdir(parents=True)
    (tmp_path / ".ssh/config").write_text("Include more/*\nHost *.org !work.*\n  HostName elsewhere.org\n")
    (tmp_path / ".ssh/more/work").write_text('Host x work.*  # the office\n  HostName = "ssh.github.com"\n')


@pytest.mark.parametrize(("one", "other"), SPELLINGS)
@pytest.mark.usefixtures("ssh_alias")
async def test_each_address_of_a_repository_is_one_project(places, tmp_path, one, other):
    await places.note(first := repository(tmp_path / "first", one), "a")
    await places.note(second := clone(first, "second", other), "b")
    assert await places.notes(first) == await places.notes(second) == ["a", "b"]
    assert await places.notes(clone(first, "third", other.replace("api", "web"))) == []


@pytest.mark.usefixtures("ssh_alias")
async def test_a_gateway_knows_an_alias_that_only_the_workstation_can_resolve(everywhere, tmp_path):
    await everywhere.note(first := repository(tmp_path / "first", "git@work.example.org:acme/api.git"), "a")
    assert await everywhere.notes(clone(first, "second", GITHUB)) == ["a"]
    assert await everywhere.notes(clone(first, "third", "https://gitlab.com/acme/api")) == []


@given(st.lists(st.sampled_from(["dev.azure.com", "x.visualstudio.com", "_git", "v3", "a", "b.c", ""]), max_size=6))
def test_a_remotes_spelling_is_settled_in_one_step(parts):
    once = canonical(f"remote:{'/'.join(parts)}".rstrip("/"))
    assert canonical(once) == once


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
    first = repository(tmp_path / "first", SPELLINGS[0][0])
    second = clone(first, "second", SPELLINGS[0][1])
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
