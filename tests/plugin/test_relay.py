"""The launcher in front of the real server."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.programs import need

FACT = "Déploiement 部署 needs the VPN."


@pytest.fixture(autouse=True)
def _pgrep():
    need("pgrep")


def break_server(folder):
    for name in ("pensyve", "pensyve-mcp"):
        (folder / "bin" / name).unlink()
        script = '#!/bin/sh\necho x >> "$0.starts"\necho stray\necho "ImportError: no numpy" >&2\nexit 1\n'
        (folder / "bin" / name).write_text(script, encoding="utf-8")
        (folder / "bin" / name).chmod(0o700)


def command_hook(plugin, variables, event):
    command = [sys.executable, plugin / "plugin/launch.py", "hook"]
    return json.loads(subprocess.check_output(command, input=event, env=variables))


@pytest.mark.parametrize("older_protocol", [False, True])
def test_a_killed_server_is_replaced(install, launch, older_protocol):
    install()
    launcher = launch()
    if older_protocol:
        launcher.initialize()
    assert not launcher.call("pensyve_remember", entity="deploy", fact=FACT)[1]
    (server,) = launcher.children()

    os.kill(server, signal.SIGSTOP)
    launcher.send("tools/call", name="pensyve_status", arguments={})
    launcher.request("ping")
    os.kill(server, signal.SIGKILL)

    assert "stopped (signal 9)" in launcher.read()["result"]["content"][0]["text"]
    recalled, _ = launcher.call("pensyve_recall", query="VPN")
    assert json.loads(recalled)["memories"][0]["content"] == FACT


def test_a_hung_server_costs_one_notice_and_is_replaced(install, launch):
    install()
    launcher = launch(HOOK_SECONDS=0.1)
    launcher.call("pensyve_status")
    (server,) = launcher.children()
    os.kill(server, signal.SIGSTOP)

    assert "too slow" in launcher.hook()["systemMessage"]
    assert launcher.call("pensyve_hook", prompt="more than a pipe holds " * 20_000) == ("{}", False)

    # The first call may still have gone to the server that was being ended.
    assert not launcher.call("pensyve_status")[1] or not launcher.call("pensyve_status")[1]
    with pytest.raises(ProcessLookupError):
        os.kill(server, 0)


@pytest.mark.parametrize("missed_by", ["the command hook", "a slow server"])
def test_a_start_that_the_launcher_answered_alone_is_briefed_with_the_next_prompt(
    install, launch, plugin, variables, missed_by
):
    start = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "one"}
    if missed_by == "the command hook":
        assert command_hook(plugin, variables, json.dumps(start).encode()) == {}
    install()
    if missed_by == "a slow server":
        slow = launch(HOOK_SECONDS=0.1)
        slow.call("pensyve_status")
        (server,) = slow.children()
        os.kill(server, signal.SIGSTOP)
        assert "too slow" in slow.call("pensyve_hook", **start)[0]
        os.kill(server, signal.SIGCONT)
        slow.close()
    launcher = launch()
    launcher.call("pensyve_remember", entity="deploy", fact="Deploys need the VPN.", pinned=True)

    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "go on"}
    first, second = (launcher.call("pensyve_hook", **prompt)[0] for _ in range(2))

    assert "Deploys need the VPN." in first
    assert "additionalContext" not in second


def test_a_server_that_cannot_start_is_tried_a_few_times_and_told_once(install, launch):
    folder = install()
    break_server(folder)
    launcher = launch()

    first, *later = [launcher.hook() for _ in range(10)]
    text, is_error = launcher.call("pensyve_status")

    assert "ImportError: no numpy" in first["systemMessage"]
    assert later == [{}] * 9
    assert is_error
    assert f"delete {folder} to reinstall" in text
    assert len((folder / "bin/pensyve-mcp.starts").read_bytes().split()) == 3


@pytest.mark.parametrize("ending", ["closed input", "SIGTERM", "closed input, hung server"])
def test_nothing_is_left_when_the_host_ends(install, launch, ending):
    install()
    launcher = launch()
    launcher.call("pensyve_status")
    for _ in range(50):
        launcher.hook()
    (server,) = launcher.children()

    if ending == "SIGTERM":
        launcher.process.terminate()
        launcher.process.wait(30)
    elif "hung" in ending:
        os.kill(server, signal.SIGSTOP)
    launcher.close()

    assert launcher.process.returncode == 0
    with pytest.raises(ProcessLookupError):
        os.kill(server, 0)


def test_the_command_in_the_home_briefs_and_finds_that_home_from_any_shell(
    install, launch, plugin, variables, pensyve_home, tmp_path
):
    install()
    launch().call("pensyve_remember", entity="deploy", fact=FACT, scope="user", pinned=True)
    event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "one", "cwd": str(tmp_path)}

    briefing = command_hook(plugin, variables, json.dumps(event).encode())
    del variables["PENSYVE_PATH"]
    status = subprocess.check_output([pensyve_home / "bin/pensyve", "status", "--json"], env=variables, cwd=tmp_path)

    assert FACT in briefing["hookSpecificOutput"]["additionalContext"]
    assert json.loads(status)["stats"]["total_memories"] == 1
    assert not list(plugin.rglob("__pycache__"))


def test_the_command_hook_succeeds_with_no_server_or_a_broken_one(install, plugin, variables):
    assert command_hook(plugin, variables, b"") == {}

    break_server(install())

    assert "ImportError: no numpy" in command_hook(plugin, variables, b"{}")["systemMessage"]
