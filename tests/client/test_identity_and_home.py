import runpy
from pathlib import Path

import pytest

from pensyve.client.project_settings import settings_in
from pensyve.config import Settings, find_home
from pensyve.memory.placement import place
from pensyve.models.caller import Checkout
from pensyve.models.identity import project_of, same_project
from pensyve.models.projects import KnownProject, ProjectMark
from pensyve.workspace.project import Workspace

LAUNCHER = Path(__file__).parents[2] / "plugin/launcher/environment.py"
PROJECT = ["remote:a", "folder:a", "root:a"]


@pytest.mark.parametrize(
    ("marks", "same"),
    [
        pytest.param("remote:a folder:b", True, id="a shallow clone"),
        pytest.param("folder:b root:a", True, id="a copy without its remote"),
        pytest.param("remote:b folder:a root:a", True, id="a new remote"),
        pytest.param("remote:b folder:a", True, id="a new remote and no history"),
        pytest.param("folder:a root:b", True, id="history begun again"),
        pytest.param("remote:b folder:b root:a", False, id="another copy of a template"),
        pytest.param("remote:b folder:a root:b", False, id="another repository in the folder"),
        pytest.param("remote:b folder:b root:b", False, id="nothing shared"),
    ],
)
def test_memories_and_settings_agree_on_the_project(tmp_path, marks, same):
    marks = marks.split()
    given = {mark.partition(":")[0]: mark for mark in marks}
    checkout = Checkout(name="app", roots=[given.pop("root")] if "root" in given else [], **given)
    settings = Settings.load(projects={"elsewhere": {"inject": "off", "marks": PROJECT}})
    assert same_project(marks, PROJECT) == same
    assert project_of(marks, {"a": PROJECT}) == ("a" if same else None)
    known = KnownProject("a", {mark: ProjectMark(mark=mark, project="a") for mark in PROJECT})
    assert (place(checkout, {"a": known}).project == "a") == same
    assert settings_in(settings, Workspace(tmp_path, checkout)).inject == ("off" if same else "on")


def test_a_remote_outranks_a_folder_and_a_folder_a_first_commit():
    known = {"by root": ["root:a"], "by folder": ["folder:a"], "by remote": ["remote:a"]}
    assert project_of(["root:a", "folder:a", "remote:a"], known) == "by remote"
    assert project_of(["root:a", "folder:a"], known) == "by folder"


@pytest.mark.parametrize("path", ["", "~/memory", "memory", "./deep/memory", ".", "data", "{tmp}/memory"])
def test_the_launcher_and_the_command_find_one_home(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("PENSYVE_PATH", path.format(tmp=tmp_path))
    assert find_home() == runpy.run_path(str(LAUNCHER))["pensyve_home"]()


def test_a_relative_home_that_is_in_the_working_directory_still_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PENSYVE_PATH", "data")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/memory.db").touch()
    assert find_home() == tmp_path / "data"
