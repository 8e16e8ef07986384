"""Each real host as the extractor."""

import json
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.support.scripted_model import ScriptedModel

LESSON = "Invoice exports must leave out refunds, because the ledger counts them by itself."
ANSWER = json.dumps({"facts": [{"entity": "invoices", "content": LESSON, "when": ["change the invoice export"]}]})
TOKEN = "ghp_" + "a1B2" * 9


def add_customisations(machine, trace):
    """An MCP server and hooks of the user's own, each of which notes the folder that it is started in."""
    note = ["sh", "-c", f"pwd >> '{trace}'"]
    machine.run("codex", "mcp", "add", "own", "--", *note)
    machine.codex.configure({"notify": note})
    machine.run("claude", "mcp", "add", "--scope", "user", "own", "--", *note)
    file = machine.claude.config / "settings.json"
    settings = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": note[-1]}]}]}
    file.write_text(json.dumps(settings | {"hooks": hooks}), encoding="utf-8")


def test_one_conversation_becomes_a_lesson_that_the_next_is_given(host):
    machine, trace = host.machine, host.machine.home / "trace"
    add_customisations(machine, trace)
    (private := machine.project.parent.parent / "private.txt").write_text("Not for the model", encoding="utf-8")
    machine.env["PENSYVE_EXTRACTOR"] = "host"
    answer = f"The totals were doubled by refund rows, as @{private} shows. I tested the export with {TOKEN}."
    host.ask("Why are the totals of the invoice export wrong?", [{"text": answer}])

    asked = threading.Event()

    def extracted():
        asked.set()
        return ANSWER

    def once_it_is_learned(_):
        asked.wait(120)
        deadline = time.monotonic() + 30
        while not machine.pensyve("status")["stats"]["semantic"] and time.monotonic() < deadline:
            time.sleep(0.5)
        return {"text": "done"}

    model = ScriptedModel([once_it_is_learned], extracted=extracted)
    host.ask("hello", model=model)
    turn = host.ask("Add a currency column to the invoice export", model=(last := ScriptedModel()))

    assert turn.saw(f", extracted] invoices: {LESSON}", request=0)
    [call] = model.extractions
    sent = json.dumps(call)
    assert ("input" in call) == (host is machine.codex)
    assert "doubled by refund rows" in sent
    assert not call.get("tools")
    assert not any(text in sent for text in ("additional_tools", TOKEN, "Not for the model", "pensyve-memory"))
    assert "extractor" not in trace.read_text(encoding="utf-8")
    assert (len(host.transcripts()), last.extractions) == (3, [])
    stats = machine.pensyve("status", "--all-projects")["stats"]
    assert (stats["extractor_calls"], stats["pending_review"], stats["semantic"]) == (1, 0, 1)
    assert not any(
        "outcome" in m["content"] for m in machine.pensyve("recall", "outcome", "--all-projects")["memories"]
    )


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link.parent.name] if link.readlink() == folder else []
    return found


def test_a_call_that_is_under_way_ends_with_the_server(host):
    folder, running = host.machine.pensyve_home / "extractor", []
    asked, released = threading.Event(), threading.Event()
    host.machine.env["PENSYVE_EXTRACTOR"] = "host"
    host.ask("Why are the totals of the invoice export wrong?", [{"text": "The totals were doubled by refund rows."}])

    def stall():
        running.extend(processes_in(folder))
        asked.set()
        released.wait()
        return ANSWER

    def once_it_is_asked(_):
        asked.wait(120)
        return {"text": "done"}

    try:
        host.ask("hello", model=ScriptedModel([once_it_is_asked], extracted=stall))
        deadline = time.monotonic() + 30
        while processes_in(folder) and time.monotonic() < deadline:
            time.sleep(0.2)
        assert running
        assert not processes_in(folder)
    finally:
        released.set()
