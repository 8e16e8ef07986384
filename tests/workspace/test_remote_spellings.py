"""The addresses that name one repository."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.models.identity import canonical
from tests.workspace.places import clone, repository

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
