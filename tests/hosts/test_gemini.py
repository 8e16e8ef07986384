"""What the real Gemini CLI has no event for: a subagent's start, and an automatic compression."""

import json
import sys

from tests.hosts.test_by_hand import FACT, INSTALL
from tests.support.hosts import Gemini

CAUTION = "Never push on a Friday."


def test_a_subagent_is_briefed_and_so_is_the_model_after_an_automatic_compression(machine, plugin_folder):
    gemini = machine.add(Gemini)
    machine.run(sys.executable, "-c", INSTALL, plugin_folder)
    machine.pensyve("remember", "staging", FACT)
    machine.pensyve("remember", "git", CAUTION, "--pinned")
    task = {"agent_name": "generalist", "prompt": "Which port does the staging database listen on?"}
    report = {"tool": "complete_task", "args": {"result": {"response": "Found it."}}}
    script = [{"tool": "invoke_agent", "args": task}, report, gemini.shell("seq 3000")]

    turn = gemini.ask("go on", script, flags=gemini.SHELL_FLAGS)

    assert turn.saw(FACT, request=1) and not turn.saw(FACT, request=0)

    # Only what came before a prompt is compressed, so this takes a second one.
    script = [gemini.shell("true") | {"tokens": 900_000}, gemini.shell("true")]

    turn = gemini.ask("go on", script, flags=(*gemini.SHELL_FLAGS, "--resume", "latest"))

    _, compressed, after = (json.dumps(request).count(CAUTION) for request in turn.requests)
    assert turn.saw("Found it.", request=0) and not turn.saw("Found it.", request=1)
    assert after == compressed + 1
