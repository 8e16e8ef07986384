"""What a short-lived process must do without, since importing is most of its time."""

import json

import pytest

HEAVY = {"numpy", "onnxruntime", "mcp", "pensyve.memory.handlers", "pensyve.memory.write.writing"}


def imported(product, *arguments, stdin=""):
    product.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = product.run(*arguments, stdin=stdin)
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_a_briefing_loads_no_model_no_write_path_and_no_other_hook(product):
    event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "s", "cwd": str(product.project)}
    modules = imported(product, "hook", "--host", "claude", stdin=json.dumps(event))
    assert "pensyve.store.listings" in modules
    assert not modules & {*HEAVY, "typer", "rich", "pensyve.hooks.handlers", "pensyve.capture.reader"}


@pytest.mark.parametrize("command", ["status", "inspect"])
def test_a_command_that_needs_no_model_loads_none(product, encoder, command):
    modules = imported(product, command)
    assert "pensyve.store.listings" in modules
    assert not modules & HEAVY
