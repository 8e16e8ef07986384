"""The seam between the hosts and everything else."""

import ast
import hashlib
import json
import re

import pytest

from pensyve import bundle
from pensyve.errors import Unavailable
from pensyve.hooks import dispatch
from pensyve.hosts import table
from pensyve.hosts.claude.adapter import Claude
from pensyve.hosts.events import FileEdit, FileRead
from pensyve.hosts.transcript import Answer, Entry, Header, Prompt
from pensyve.models.reads import Inspect
from tests.capture import transcripts

PROMPT = "Why does the invoice export skip refunded orders?"
ANSWER = "The export filters on status, and refunded orders have their own."
LATER = "Rename the tax rounding helper"


async def turns(client):
    return {memory.content for memory in (await client.call(Inspect(entity="conversation"))).memories}


def code_of(file):
    """Comments and docstrings may give a host as a reason."""
    tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def test_no_code_outside_a_hosts_folder_names_it():
    files = [path for path in bundle.PACKAGE.rglob("*") if path.suffix in (".py", ".html")]
    any_host = "(?i)" + "|".join(host.name for host in table.HOSTS)
    files = [path for path in files if re.search(any_host, path.read_text(encoding="utf-8"))]
    code = {path: code_of(path) if path.suffix == ".py" else path.read_text(encoding="utf-8") for path in files}
    naming = {
        path.relative_to(bundle.PACKAGE).as_posix()
        for path in files
        for host in table.HOSTS
        if path.parent.name != host.name and re.search(rf"(?i){host.name}(?![-_]mem\b)", code[path])
    }
    # A record says what release 1.0.0 meant by "both". The memory tool claude-mem is no host.
    assert naming == {"hosts/table.py", "models/record.py"}


@pytest.mark.parametrize(("manifest", "name"), [("hooks.json", "claude"), ("codex.json", "codex")])
def test_every_hook_in_a_manifest_names_its_host(manifest, name):
    events = json.loads((bundle.FOLDER / "hooks" / manifest).read_bytes())["hooks"]
    hooks = [hook for groups in events.values() for group in groups for hook in group["hooks"]]
    assert {hook["input"]["host"] for hook in hooks if "input" in hook} == {name}
    assert all(f"--host {name}" in hook["command"] for hook in hooks if "launch.py" in hook.get("command", ""))


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"host": "claude", "transcript_path": "/x/rollout-1.jsonl"}, "claude"),
        ({"host": "codex", "transcript_path": "/x/1.jsonl"}, "codex"),
        ({"transcript_path": "/x/rollout-1.jsonl"}, "codex"),
        ({"transcript_path": "/x/1.jsonl"}, "claude"),
        ({"hook_event_name": "PostToolUse", "tool_response": {"stdout": ""}}, "claude"),
        ({"hook_event_name": "PostToolUse", "tool_response": {"stdout": "", "exit_code": 1}}, "codex"),
        ({"host": ["no name"]}, "codex"),
    ],
)
def test_an_event_goes_to_the_host_that_it_names_or_else_to_the_one_that_recognises_it(fields, name, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    assert table.read_event(fields, {})[0].name == name


@pytest.mark.parametrize(
    ("tool", "arguments", "call"),
    [
        ("Read", {"file_path": "/a.py"}, FileRead(("/a.py",))),
        ("Edit", '{"file_path": "/a.py"}', FileEdit(("/a.py",))),
        ("apply_patch", {"command": "*** Update File: a.py\n*** Add File: b.py\n"}, FileEdit(("a.py", "b.py"))),
        ("WebFetch", {"command": "ls"}, None),
    ],
)
def test_a_tool_call_is_known_by_what_it_does(tool, arguments, call):
    fields = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}
    assert table.read_event(fields, {})[1].tool == call


async def test_a_place_that_release_1_0_0_saved_is_resumed(local, send, tmp_path):
    writer = transcripts.Claude(tmp_path, "/srv/shop").exchange(PROMPT, ANSWER)
    await send(local, "UserPromptSubmit", writer)
    [file] = local.settings.path.glob("**/transcripts/*/*.json")
    read = writer.path.read_bytes()
    saved = {"transcript": str(writer.path), "conversation": writer.session, "folder": "", "paused": False}
    saved |= {"cursor": {"replay": 0, "done": len(read)}, "read_size": len(read)}
    saved["seal"] = hashlib.sha256(repr((read[-1024:],)).encode()).hexdigest()[:24]
    file.write_text(json.dumps(saved), encoding="utf-8")
    await send(local, "Stop", writer.prompt(LATER), host="claude")
    assert await turns(local) == {LATER}


class Rows:
    """A transcript that is no file, and whose positions count rows."""

    def __init__(self, path, conversation, steps):
        self.path, self.conversation, self.steps, self.starts = path, conversation, steps, []

    def header(self):
        return Header(self.conversation)

    def entries(self, start):
        self.starts.append(start)
        for row in range(start, len(self.steps)):
            yield Entry(row, row + 1, [self.steps[row]])

    def distance(self, start, end):
        return (end - start) * 100

    def revision(self):
        return len(self.steps)

    def seal(self, position):
        return ""


async def test_a_further_host_needs_only_a_row_however_it_stores_conversations(local, send, tmp_path, monkeypatch):
    one = Rows(tmp_path / "all.db", "one", [Prompt("ok"), Prompt(PROMPT), Answer(ANSWER)])
    two = Rows(tmp_path / "all.db", "two", [Prompt(LATER)])

    class Third(Claude):
        name = "third"

        def transcript(self, path, conversation):
            return {"one": one, "two": two}[conversation]

    monkeypatch.setattr(table, "HOSTS", (*table.HOSTS, Third()))
    for session in ("one", "one", "two"):
        await send(local, "Stop", host="third", session_id=session, transcript_path=str(one.path))
    assert await turns(local) == {PROMPT, ANSWER, LATER}
    assert one.starts == [0, 1]


@pytest.mark.parametrize(("host", "briefed"), [("copilot", True), ("claude", False)])
async def test_where_no_start_follows_a_compaction_the_next_prompt_brings_the_briefing(local, send, host, briefed):
    await send(local, "PreCompact", host=host, session_id="one")
    replies = [await send(local, "UserPromptSubmit", host=host, session_id="one", prompt="go on") for _ in range(2)]
    assert ["Pensyve remembers" in json.dumps(reply) for reply in replies] == [briefed, False]


async def test_that_briefing_comes_though_the_compactions_hook_failed(local, send, jobs):
    async def down(folder):
        raise Unavailable("the store is locked")

    await dispatch.answer({"host": "gemini", "hook_event_name": "PreCompress", "session_id": "one"}, down, jobs.append)
    reply = await send(local, "BeforeAgent", host="gemini", session_id="one", prompt="go on")
    assert "Pensyve remembers" in json.dumps(reply)
