"""The transcripts of Gemini CLI, OpenCode and Copilot CLI, in the shapes that the real ones write."""

import html
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.hosts import table
from pensyve.hosts.copilot.transcript import CopilotReader
from pensyve.hosts.events import HookOutput
from pensyve.hosts.gemini.transcript import GeminiReader
from pensyve.hosts.opencode.transcript import database_path
from pensyve.hosts.transcript import START, Answer, Edit, Prompt, Run, Shown, Working
from pensyve.note_format import framed
from pensyve.transfer.importer import import_files

NOTES = framed("- [3f2a9c1e, 2026-01-02, agent] db: Use List<int> here")
PROMPT, ANSWER = (
    "Why does the invoice export skip refunded orders?",
    "It filters on status, and refunds have their own.",
)
STORY = [Prompt(PROMPT), Run("make", "no rule", 2, "c1"), Edit("a.py", "old", "new"), Answer(ANSWER)]


def write_lines(path, records):
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


def gemini(tmp_path, folder):
    context = f"<hook_context>{html.escape(NOTES)}</hook_context>"
    failed = (
        f"<untrusted_context>\nOutput: no rule\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>\n\n{context}"
    )
    shell = {"id": "c1", "name": "run_shell_command", "args": {"command": "make"}}
    edit = {"id": "c2", "name": "replace", "args": {"file_path": "a.py", "old_string": "old", "new_string": "new"}}

    def done(call, **response):
        return call | {"status": "success", "result": [{"functionResponse": {"response": response}}]}

    calls = [[], [shell], [done(shell, output=failed), edit], [done(shell, output=failed), done(edit, output="ok")]]
    records = [
        {"sessionId": "one", "projectHash": "ab"},
        {"id": "1", "type": "user", "content": [{"text": f"{context}\n\n{PROMPT}"}, {"text": context}]},
        {"$set": {"lastUpdated": "2026-01-02T03:04:05Z"}},
        *({"id": "2", "type": "gemini", "content": "", "toolCalls": each} for each in calls),
        *[{"id": "3", "type": "gemini", "content": ANSWER}] * 2,
    ]
    write_lines(tmp_path / "gemini/.gemini/tmp/shop/chats/session-1.jsonl", records)
    (tmp_path / "gemini/.gemini/tmp/shop/.project_root").write_text(str(folder), encoding="utf-8")


def copilot(tmp_path, folder):
    def event(kind, agent=None, **data):
        return {"type": kind, "data": data, "parentId": None, "agentId": agent}

    def call(key, tool, arguments, output):
        yield event("tool.execution_start", toolCallId=key, toolName=tool, arguments=arguments)
        yield event("tool.execution_complete", toolCallId=key, success=True, result={"content": output})

    records = [
        event("session.start", sessionId="one", context={"cwd": str(folder)}),
        event("hook.end", output={"additionalContext": NOTES}),
        event("user.message", content=PROMPT, transformedContent=f"{PROMPT}\n{NOTES}"),
        event("system.message", content="You are running in non-interactive mode"),
        event("user.message", content="Follow this skill", source="skill-pdf"),
        event("user.message", "helper", content="A subagent's task"),
        *call("c1", "bash", {"command": "make"}, f"no rule\n<shellId: 0 completed with exit code 2>\n\n{NOTES}"),
        *call("c3", "bash", {"command": "serve"}, "<command with shellId: 1 is still running>"),
        *call("c2", "edit", {"path": "a.py", "old_str": "old", "new_str": "new"}, "updated"),
        event("assistant.message", "helper", content="A subagent's answer"),
        event("assistant.message", content=ANSWER),
    ]
    write_lines(tmp_path / "copilot/session-state/one/events.jsonl", records)


def in_database(*statements):
    database_path().parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(database_path())) as connection, connection:
        for statement, *values in statements:
            connection.execute(statement, [json.dumps(each) if isinstance(each, dict) else each for each in values])


def part(key, message, **data):
    return "INSERT OR REPLACE INTO part VALUES (?, ?, 'one', 1767323045000, ?)", key, message, data


def opencode(tmp_path, folder):
    failed = {"input": {"command": "make"}, "output": f"no rule\n\n{NOTES}", "metadata": {"exit": 2}}
    edit = {"input": {"filePath": "a.py", "oldString": "old", "newString": "new"}}
    unattended = '[{"permission":"question","pattern":"*","action":"deny"}]'
    in_database(
        ["CREATE TABLE session (id, parent_id, directory, permission, time_created, time_updated)"],
        ["CREATE TABLE message (id, session_id, data)"],
        ["CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, data)"],
        ["INSERT INTO session VALUES ('one', NULL, ?, ?, 1, 2)", str(folder), unattended],
        ["INSERT INTO message VALUES ('u', 'one', ?), ('a', 'one', ?)", {"role": "user"}, {"role": "assistant"}],
        part("1", "u", type="text", text=PROMPT),
        ["INSERT INTO part VALUES ('x', 'u', 'another', 1, ?)", {"type": "text", "text": "Another session's"}],
        part("2", "u", type="text", text=NOTES, synthetic=True),
        part("3", "a", type="tool", tool="bash", callID="c1", state=failed | {"status": "completed"}),
        part("4", "a", type="tool", tool="edit", state=edit | {"status": "completed"}),
        part("5", "a", type="text", text=ANSWER, time={"end": 1}),
    )


def host_named(name):
    return table.read_event({"host": name}, {})[0]


def steps_of(transcript, start=START):
    return [step for entry in transcript.entries(start) for step in entry.steps]


@pytest.mark.parametrize("write", [gemini, opencode, copilot])
async def test_each_step_is_read_once_without_what_was_injected_and_is_imported(write, local, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    write(tmp_path, shop)
    [transcript] = host_named(write.__name__).files().transcripts()

    header, steps = transcript.header(), steps_of(transcript)

    assert (header.conversation, header.cwd, header.scripted) == ("one", str(shop), True)
    assert [step for step in steps if not isinstance(step, Shown | Working)] == STORY
    assert Shown(NOTES) in steps
    assert [(await import_files(local, [], hosts=True)).imported for _ in range(2)] == [2, 0]


def test_a_part_that_opencode_still_writes_waits_and_an_undone_one_breaks_the_seal(tmp_path):
    opencode(tmp_path, tmp_path)
    [transcript] = host_named("opencode").files().transcripts()
    read = transcript.end()
    seal = transcript.seal(read)

    in_database(part("6", "a", type="text", text="Half", time={}))
    assert steps_of(transcript, read) == []
    in_database(part("6", "a", type="text", text="Half and the rest", time={"end": 1}))
    assert steps_of(transcript, read) == [Answer("Half and the rest")]
    assert transcript.seal(read) == seal
    in_database(["DELETE FROM part WHERE id = '5'"])
    assert transcript.seal(read) != seal


async def test_a_damaged_database_is_reported_and_the_other_hosts_are_imported(local, tmp_path):
    copilot(tmp_path, tmp_path)
    database_path().parent.mkdir()
    database_path().write_text("not a database " * 100)

    report = await import_files(local, [], hosts=True)

    assert report.imported == 2
    assert "sessions cannot be read" in str(report.notices)


def test_what_gemini_would_drop_before_a_command_comes_with_its_result():
    def reply(name, context):
        host, event = table.read_event({"host": "gemini", "hook_event_name": name, "session_id": "one"}, {})
        return host.reply(event, HookOutput(context)).get("hookSpecificOutput", {}).get("additionalContext")

    events = [("BeforeTool", "early"), ("AfterTool", "late"), ("AfterTool", "")]
    assert [reply(*event) for event in events] == [None, "early\nlate", None]


KEYS = "id type data content toolCalls result args name success toolName toolCallId arguments path command tool_name"
KEYS += " tool_input tool_response llmContent tool_result session_id file_path filePath hook_event_name output"
WORDS = "user gemini user.message tool.execution_start tool.execution_complete bash run_shell_command edit Output:"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(WORDS.split()) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5),
    max_leaves=12,
)


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=8))
def test_no_shape_of_a_record_or_an_event_is_an_error(record):
    steps = [*GeminiReader().steps(record), *CopilotReader().steps(record)]

    assert all(isinstance(step.text, str) for step in steps if isinstance(step, Prompt | Answer | Shown))
    for name in ("gemini", "opencode", "copilot"):
        assert table.read_event(record | {"host": name}, {})[0].name == name
