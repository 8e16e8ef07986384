"""What `uninstall` keeps and deletes. `tests/hosts` has the real hosts."""

import re

import pytest

from pensyve import bundle
from pensyve.cli.commands import uninstall
from pensyve.config import find_home
from pensyve.errors import InvalidInput, Unavailable
from pensyve.hosts.table import HOSTS

OURS = ["memory.db", "config.toml", "envs/install.lock", "marketplace/.generated", "bin/pensyve"]
THEIRS = ["bin/deploy", "gateway/memory.db", "manifests/app/pod.yaml", "notes.txt"]


@pytest.fixture(autouse=True)
def home(scratch_settings, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "no-programs"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    monkeypatch.setattr(uninstall, "at_terminal", lambda: False)
    for name in OURS + THEIRS:
        (find_home() / name).parent.mkdir(parents=True, exist_ok=True)
        (find_home() / name).write_text("not even [ TOML", encoding="utf-8")
    return find_home()


def files(home):
    return {path.relative_to(home).as_posix() for path in home.rglob("*") if path.is_file()}


def test_it_keeps_the_memories_and_can_be_repeated(home):
    uninstall.command()
    uninstall.command()
    assert files(home) == {"memory.db", "config.toml", *THEIRS}


def test_it_deletes_the_memories_only_when_told_twice_and_nothing_of_anothers(home):
    with pytest.raises(InvalidInput, match="--yes"):
        uninstall.command(delete_memories=True)
    assert files(home) == {*OURS, *THEIRS}

    uninstall.command(delete_memories=True, yes=True)
    assert files(home) == set(THEIRS)


def test_the_files_stay_while_a_host_that_is_not_on_the_path_has_the_plugin(home, capsys):
    (codex := HOSTS[0].files().home).mkdir(parents=True)
    (codex / "config.toml").write_text("[marketplaces.pensyve-codex]\n", encoding="utf-8")

    with pytest.raises(Unavailable, match="run uninstall again"):
        uninstall.command(delete_memories=True, yes=True)

    assert "`codex` is not on the PATH" in capsys.readouterr().out
    assert files(home) == {*OURS, *THEIRS}


def test_it_knows_every_file_that_the_docs_place_in_the_home():
    table = (bundle.FOLDER / "docs/settings.md").read_text(encoding="utf-8").partition("| Path | What |")[2]
    documented = set(re.findall(r"(?m)^\| `([\w.-]+)/?` \|", table.partition("\n\n")[0]))
    assert documented == set(uninstall.DATA) - {"memory.db-wal", "memory.db-shm"}
