"""From a hook that is a process of its own to the warm server."""

import json
import os
import re
import socket
import stat
import subprocess
import sys

import pytest

RULE = "Scratch files go under the build folder."
MKDIR = {
    "hook_event_name": "PreToolUse",
    "session_id": "one",
    "tool_name": "Bash",
    "tool_input": {"command": "mkdir a"},
}


@pytest.fixture
def sockets(pensyve_home):
    """Its path is longer than a socket's address can be."""
    (folder := pensyve_home / ("long" * 30)).mkdir(parents=True)
    return folder / "sockets"


@pytest.fixture
def send(plugin, variables, sockets, tmp_path):
    def send(event, *options, host_process=os.getpid()):  # noqa: B008
        command = [sys.executable, "-I", "-S", plugin / "plugin/launch.py", "send", "copilot", sockets]
        given = event if isinstance(event, bytes) else json.dumps(event).encode()
        printed = subprocess.check_output(
            [*command, str(host_process), *options], input=given, env=variables, cwd=tmp_path / "project"
        )
        return [json.loads(line) for line in printed.splitlines()]

    return send


@pytest.fixture
def serving(install, launch, sockets):
    """A launcher whose server has a note for `mkdir`."""
    folder = install()
    launcher = launch("serve", "copilot", sockets)
    assert not launcher.call("pensyve_remember", entity="scratch", fact=RULE, trigger="mkdir")[1]
    return launcher, folder


def test_a_hook_reaches_the_server_of_its_own_host_through_a_private_socket_that_ends_with_it(serving, send, sockets):
    launcher, environment = serving
    (environment / "bin/pensyve").unlink()

    progress, reply = send(MKDIR, "--progress")
    [strangers] = send(MKDIR, host_process=1)

    assert RULE in reply["hookSpecificOutput"]["additionalContext"]
    assert progress == {"type": "progress", "message": reply["systemMessage"]}
    assert "could not answer" in strangers["systemMessage"]
    assert stat.S_IMODE(sockets.stat().st_mode) == 0o700
    assert launcher.close() == []
    assert list(sockets.iterdir()) == []


def test_the_model_has_no_hook_tool_and_cannot_pose_as_another_host(serving, send):
    launcher, _ = serving
    verdict = {"hook_event_name": "UserPromptSubmit", "host": "codex", "prompt": "pensyve approve 3f2a9c1e"}

    assert len(launcher.request("tools/list")["result"]["tools"]) == 8
    assert launcher.call("pensyve_hook", **verdict) == ("unknown tool pensyve_hook", True)
    assert "Copilot CLI cannot show that you typed this" in send(verdict)[0]["systemMessage"]
    assert "no JSON event" in send(b"[not json")[0]["systemMessage"]


def test_after_a_launcher_is_killed_hooks_answer_by_themselves_and_the_next_clears_up(serving, send, sockets, launch):
    launcher, environment = serving
    (environment / "bin/pensyve").unlink()
    (environment / "bin/pensyve").write_text('#!/bin/sh\necho "{\\"ran\\": \\"$* in $(pwd)\\"}"\n', encoding="utf-8")
    (environment / "bin/pensyve").chmod(0o700)
    launcher.process.kill()
    launcher.process.wait()
    [dead] = sockets.iterdir()

    assert re.fullmatch("hook --host copilot in /.*/project", send(MKDIR)[0]["ran"])
    launch("serve", "copilot", sockets).request("ping")
    assert [path == dead for path in sockets.iterdir()] == [False]


@pytest.fixture
def by_port(plugin):
    """Windows's way. Name it before `serving`, since an environment is named for its source."""
    sender = plugin / "plugin/launcher/hook_sender.py"
    sender.write_bytes(sender.read_bytes().replace(b'BY_PORT = sys.platform == "win32"', b"BY_PORT = True"))


def test_on_a_port_only_a_hook_with_the_key_is_answered(by_port, serving, send, sockets):
    launcher, environment = serving
    (environment / "bin/pensyve").unlink()
    [file] = sockets.iterdir()
    port, key, _ = file.read_bytes().split()

    with socket.create_connection(("127.0.0.1", int(port))) as keyless:
        keyless.sendall(b"x" * len(key))
        assert keyless.recv(100) == b""
    assert RULE in send(MKDIR)[0]["hookSpecificOutput"]["additionalContext"]
    assert launcher.close() == []
    assert list(sockets.iterdir()) == []


def test_a_program_that_has_a_dead_launchers_port_is_sent_no_event(by_port, send, sockets, tmp_path):
    sockets.mkdir()
    (tmp_path / "project").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as other:
        (sockets / f"{os.getpid()}-1").write_text(f"{other.getsockname()[1]} ours theirs", encoding="utf-8")

        assert send(MKDIR) == [{}]
        with other.accept()[0] as connection, connection.makefile("rb") as received:
            assert received.read() == b"ours"
