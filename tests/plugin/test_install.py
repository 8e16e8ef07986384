"""The first install's waits and failures. `tests/hosts` has the ones that succeed."""

import fcntl
import json
import shutil
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def another_install_running(pensyve_home):
    (pensyve_home / "envs").mkdir(parents=True, exist_ok=True)
    with (pensyve_home / "envs/install.lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def test_during_an_install_hooks_go_on_and_a_tool_call_waits(launch, install, pensyve_home):
    with another_install_running(pensyve_home):
        launcher = launch()
        waiting = launcher.send("tools/call", name="pensyve_status", arguments={})
        assert "is installing" in launcher.hook()["systemMessage"]
        assert launcher.hook() == {}
        install()

    reply = launcher.read()
    assert reply["id"] == waiting
    assert json.loads(reply["result"]["content"][0]["text"])["mode"] == "local"


def test_a_tool_call_waits_only_so_long(launch, pensyve_home):
    with another_install_running(pensyve_home):
        launcher = launch(INSTALL_WAIT_SECONDS=0.1)
        launcher.hook()
        text, is_error = launcher.call("pensyve_status")
        assert launcher.close() == []

    assert is_error
    assert "is installing" in text


def test_a_failed_install_is_told_once_with_its_remedy_and_again_at_the_next_start(launch, pensyve_home):
    launcher = launch()  # There is no uv on its PATH.

    text, is_error = launcher.call("pensyve_status")

    assert is_error
    assert "uv is not on the PATH" in text
    assert str(pensyve_home) in text
    assert "launch.py' install" in text
    assert [launcher.hook(), launcher.hook()] == [{"systemMessage": text}, {}]
    next_launcher = launch()
    assert [next_launcher.hook(), next_launcher.hook()] == [{"systemMessage": text}, {}]


def test_a_failed_install_is_tried_again_in_the_same_session(launch, install):
    launcher = launch(PAUSE_SECONDS=0)
    assert launcher.call("pensyve_status")[1]

    install()

    assert not launcher.call("pensyve_status")[1]


def test_a_home_that_cannot_be_made_is_named(launch, pensyve_home):
    pensyve_home.parent.mkdir()
    pensyve_home.touch()

    text, is_error = launch().call("pensyve_status")

    assert is_error
    assert f"{pensyve_home} is writable" in text


def test_edited_source_gets_its_own_environment_and_litter_does_not(plugin, environment_folder):
    before = environment_folder()
    (plugin / "server/pensyve/__pycache__").mkdir()
    (plugin / "server/pensyve/__pycache__/errors.pyc").touch()
    (plugin / "skills/.DS_Store").touch()
    assert environment_folder() == before

    with (plugin / "server/pensyve/errors.py").open("a", encoding="utf-8") as file:
        file.write("# edited\n")
    assert environment_folder() != before


def test_the_command_stays_with_the_latest_version_that_is_installed(plugin, variables, install, pensyve_home):
    def start(version):
        (plugin / ".claude-plugin/plugin.json").write_text(json.dumps({"version": version}), encoding="utf-8")
        folder = install()
        subprocess.run([sys.executable, plugin / "plugin/launch.py", "install"], env=variables, check=True)
        return folder

    def command():
        return (pensyve_home / "bin/pensyve").read_text(encoding="utf-8")

    start("1.2.0")
    latest = start("1.10.0")
    start("1.9.0")
    assert latest.name in command()

    shutil.rmtree(latest)
    assert start("1.8.0").name in command()
