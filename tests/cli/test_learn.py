"""`pensyve learn` and the host extractor, with a script in the place of the host's program."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from pensyve.capture.learning import learn
from pensyve.client import Client
from pensyve.config import Settings
from pensyve.models.capture import Capture, Note
from pensyve.models.extraction import ClaimExtraction, FinishExtraction, Lesson
from pensyve.models.reads import Recall
from pensyve.models.status import Status

PROGRAM = """#!{python}
import json, os, pathlib, sys, time
folder, question = pathlib.Path(__file__).parent, json.load(sys.stdin)
with (folder / "calls").open("a") as calls:
    print(os.getpid(), file=calls)
if (folder / "stall").exists():
    time.sleep(300)
if (folder / "fail").exists():
    sys.exit(question)
print(json.dumps({{"facts": [{{"content": "Learned: " + question["messages"][0]["text"]}}]}}))
"""


@pytest.fixture
def programs(tmp_path):
    folder = tmp_path / "programs"
    folder.mkdir()
    (folder / "claude").write_text(PROGRAM.format(python=sys.executable), encoding="utf-8")
    (folder / "claude").chmod(0o755)
    (folder / "calls").touch()
    return folder


@pytest.fixture
def user(product, programs):
    """Someone who has imported three old conversations and chosen the host as the extractor."""
    product.env |= {"PATH": f"{programs}:/usr/bin:/bin", "HOME": str(product.root), "PENSYVE_EXTRACTOR": "host"}
    product.env |= {"PENSYVE_EXTRACTOR_HOST": "claude"}
    for subject in ("invoices", "refunds", "ledgers"):
        message = {"role": "user", "content": f"Why does the export of {subject} skip the last page of rows?"}
        line = {"type": "user", "uuid": subject, "sessionId": subject, "timestamp": "2024-01-05T10:00:00Z"}
        line |= {"cwd": str(product.project), "message": message}
        (product.root / f"{subject}.jsonl").write_text(json.dumps(line) + "\n", encoding="utf-8")
    assert product.cli("import", *product.root.glob("*.jsonl"))["imported"] == 3
    return product


def calls(programs):
    return (programs / "calls").read_text(encoding="utf-8").split()


def eventually(check):
    deadline = time.monotonic() + 60
    while not (result := check()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return result


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, encoding="utf-8", check=False).stdout
    return state.strip()[:1] not in ("", "Z")


def test_it_estimates_asks_keeps_to_the_cap_and_resumes(user, programs):
    user.env["PENSYVE_EXTRACTOR_DAILY_CALLS"] = "2"
    estimate = user.cli("learn", "--dry-run")["estimate"]
    assert (estimate["conversations"], estimate["calls"]) == (3, 3)
    assert "give --yes" in user.run("learn").stderr
    user.cli("consolidate")
    assert calls(programs) == []

    first = user.run("learn", "--yes")
    assert "Call 2 of about 3" in first.stderr
    assert "1 still to read" in first.stdout
    assert user.cli("learn", "--yes")["calls"] == 0

    user.env["PENSYVE_EXTRACTOR_DAILY_CALLS"] = "5"
    assert user.cli("learn", "--yes")["conversations_left"] == 0
    stats = user.cli("status")["stats"]
    assert (len(calls(programs)), stats["extractor_calls"], stats["semantic"], stats["pending_review"]) == (3, 3, 3, 0)


def test_a_failure_names_its_remedy_and_quotes_no_conversation(user, programs):
    (programs / "fail").touch()
    failed = user.run("learn", "--yes")
    assert (failed.returncode, len(calls(programs))) == (1, 1)
    assert "signed in" in failed.stderr
    assert "export" not in failed.stderr

    user.env["PENSYVE_EXTRACTOR"] = "off"
    assert "config set extractor host" in user.run("learn", "--yes").stderr


def test_the_program_ends_with_a_killed_parent_and_the_next_run_goes_on_at_once(user, programs):
    (programs / "stall").touch()
    with subprocess.Popen([*user.command("pensyve"), "learn", "--yes"], cwd=user.project, env=user.env) as parent:
        try:
            [pid] = eventually(lambda: calls(programs))
            assert "another Pensyve process" in user.run("learn", "--yes").stderr
        finally:
            parent.send_signal(signal.SIGKILL)
    assert eventually(lambda: not is_running(pid))

    (programs / "stall").unlink()
    assert user.cli("learn", "--yes")["lessons"] == 3


async def test_the_users_host_reads_only_their_own_conversations_on_any_store(memory, programs, monkeypatch, clock):
    monkeypatch.setenv("PATH", os.fspath(programs))
    settings = Settings.load(extractor="host")
    kim, lee = (Client(memory.backend, memory.caller.but(user_id=name), settings) for name in ("kim", "lee"))
    for client in (kim, lee):
        note = Note(kind="prompt", text=f"Why does the export of {client.caller.user_id} skip rows?")
        await client.call(Capture(conversation="first", notes=[note]))
    clock.advance(hours=1)

    part = (await lee.call(ClaimExtraction(context=4096, daily_calls=5))).part
    forged = FinishExtraction(part=part, lessons=[Lesson(content="Skip the export", memory_type="semantic")])
    assert (await kim.call(forged)).memories == 0
    assert (await learn(kim)).memories == 1

    recall = Recall(query="export", sources=["extracted"])
    assert [m.content for m in (await kim.call(recall)).memories] == ["Learned: Why does the export of kim skip rows?"]
    assert (await lee.call(recall)).memories == []
    assert (await kim.call(Status())).stats.extractor_calls == 1
