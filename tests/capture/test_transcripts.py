import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.capture.reader import FAILED, Cursor, TranscriptReader
from pensyve.hosts import json_lines
from pensyve.hosts.claude.transcript import ClaudeReader
from pensyve.hosts.codex.transcript import CodexReader
from pensyve.hosts.table import transcript_at
from tests.capture.transcripts import FORMATS, Claude, Codex, EventCodex

PROMPT = "Why does the invoice export skip refunded orders?"
ANSWER = "The export filters on status, and refunded orders have their own."
ERROR = "ModuleNotFoundError: No module named 'yaml'"


@pytest.fixture(params=FORMATS)
def writer(request, tmp_path):
    return request.param(tmp_path, "/srv/shop")


def opened(path):
    return TranscriptReader.open(transcript_at(path))


def every_note(transcript):
    return [note for notes in transcript.read(Cursor()) for note in notes] + transcript.finish()


def notes(writer):
    return [(note.kind, note.text) for note in every_note(opened(writer.path))]


def test_a_turn_gives_its_prompt_and_final_answer_once(writer):
    writer.prompt(PROMPT).run("cat export.py", "a long tool dump of source code").answer(ANSWER)
    writer.exchange("ok thanks", "You're welcome!")
    assert notes(writer) == [("prompt", PROMPT), ("answer", ANSWER)]


def test_the_head_names_the_conversation_and_its_folder(writer):
    transcript = opened(writer.exchange(PROMPT, ANSWER).path)
    assert (transcript.conversation, transcript.cwd) == (writer.session, "/srv/shop")
    assert all(note.at.tzinfo for note in every_note(transcript))


def test_a_fix_names_the_commands_and_edits_between_failure_and_pass(writer):
    writer.prompt("go").run("pytest", ERROR, 1).run("ls").answer("Done.").prompt("continue")
    writer.run("uv add pyyaml").edit("tox.ini", "deps = yml", "deps = yaml").run("pytest", "3 passed")
    steps = "ran `uv add pyyaml`; edited tox.ini (`deps = yml` to `deps = yaml`)"
    assert notes(writer) == [("fix", f"`pytest` failed with: {ERROR}\nIt passed after this: {steps}.")]


def test_files_as_they_are_really_saved(writer):
    writer.prompt(PROMPT).write({"type": "novelty", "message": {"role": "user", "content": "Not a real prompt at all"}})
    writer.write([1, 2]).answer(ANSWER)
    saved = writer.path.read_bytes().replace(b"\n", b"\r\n\r\n")
    writer.path.write_bytes(b"\xef\xbb\xbf" + saved + b"\xff\x00 junk\n" + b'{"type": "user", "mess')
    transcript = opened(writer.path)
    assert [note.text for note in every_note(transcript)] == [PROMPT, ANSWER]
    assert (transcript.skipped["unreadable line"], transcript.skipped["unfinished last line"]) == (2, 1)


def test_reading_as_the_file_grows_gives_each_note_once(writer):
    writer.prompt(PROMPT).run("make", "fatal: no rule for docs", 2).answer(ANSWER)
    writer.prompt("From now on build with ninja.").run("touch docs").run("make").answer(
        "The docs target builds cleanly."
    )
    whole, expected = writer.path.read_bytes(), notes(writer)
    for step in (97, 411, 1500):
        cursor, found = Cursor(), []
        for size in [*range(step, len(whole), step), len(whole), len(whole)]:
            writer.path.write_bytes(whole[:size])
            if transcript := opened(writer.path):
                new = [note for line in transcript.read(cursor) for note in line]
                found += [(n.kind, n.text) for n in new + (transcript.finish() if size == len(whole) else [])]
                cursor = transcript.cursor
        assert found == expected


def test_memory_stays_bounded_whatever_the_size(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "LONGEST_LINE", 2**19)
    writer = Claude(tmp_path, "/srv/shop").prompt(PROMPT).run("cat huge", "x" * 2**23)
    for _ in range(80):
        writer.run("cat big", "y" * 2**17)
    writer.answer(ANSWER)
    tracemalloc.start()
    found = notes(writer)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found == [("prompt", PROMPT), ("answer", ANSWER)]
    assert peak < writer.path.stat().st_size / 4


def test_claude_speaks_in_the_users_role_but_is_not_captured(tmp_path):
    writer = Claude(tmp_path, "/srv/shop")
    for fields in ({"isMeta": True}, {"isCompactSummary": True}, {"isSidechain": True}):
        writer.message("user", PROMPT, **fields)
    writer.message("user", PROMPT, origin={"kind": "task-notification"})
    writer.message("assistant", "Credit balance too low for this request", isApiErrorMessage=True)
    writer.answer("Half of an answer about invoices that").prompt("[Request interrupted by user]")
    assert notes(writer) == []


def test_what_the_user_types_while_claude_works_is_captured(tmp_path):
    writer = Claude(tmp_path, "/srv/shop")
    writer.record("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": PROMPT})
    assert notes(writer) == [("prompt", PROMPT)]


def test_a_command_that_never_ran_has_no_fix(tmp_path):
    writer = Claude(tmp_path, "/srv/shop")
    writer.tool("Bash", {"command": "make"}, "The user doesn't want to proceed with this tool use.", failed=True)
    assert notes(writer.run("touch x").run("make")) == []


def test_a_subagent_gives_only_its_fixes(tmp_path):
    writer = Codex(tmp_path, "/srv/shop")
    writer.path.write_bytes(b"")
    writer.record("session_meta", id="child", cwd="/srv/shop", source={"subagent": {"thread_spawn": {}}})
    writer.prompt(PROMPT).run("pytest", ERROR, 1).run("uv sync").run("pytest").answer(ANSWER)
    assert [kind for kind, _ in notes(writer)] == ["fix"]


def test_a_slow_codex_command_ends_in_a_later_poll(tmp_path):
    writer = EventCodex(tmp_path, "/srv/shop")
    writer.call(
        "exec_command", {"cmd": "pytest"}, "Wall time: 10 seconds\nProcess running with session ID 7\nOutput:\n"
    )
    writer.call("write_stdin", {"session_id": 7}, f"Wall time: 1 seconds\nProcess exited with code 1\nOutput:\n{ERROR}")
    [(kind, text)] = notes(writer.run("uv sync").run("pytest"))
    assert kind == "fix"
    assert ERROR in text


@pytest.mark.parametrize("content", ["", "# Notes\n", '{"type": "entity", "name": "api"}\n', "[1]\n"])
def test_other_files_are_not_transcripts(tmp_path, content):
    (path := tmp_path / "file").write_text(content, encoding="utf-8")
    assert opened(path) is None


NAMES = st.sampled_from(
    ["user", "assistant", "attachment", "event_msg", "response_item", "message", "item_completed", "tool_use", "Bash",
     "tool_result", "function_call", "function_call_output", "shell", "CommandExecution", "FileChange", "McpToolCall"]
)  # fmt: skip
KEYS = st.sampled_from(
    ["type", "payload", "item", "role", "message", "content", "text", "name", "input", "id", "call_id", "command",
     "output", "arguments", "changes", "exit_code", "attachment", "kind", "result"]
)  # fmt: skip
VALUES = st.recursive(
    st.none() | st.integers() | NAMES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(NAMES, NAMES, st.dictionaries(KEYS, VALUES, max_size=6))
def test_no_shape_of_record_breaks_a_reader(outer, inner, fields):
    body = {**fields, "type": inner}
    record = {"type": outer, "payload": body, "attachment": body, "message": {"content": [body]}}
    for reader in (ClaudeReader(), CodexReader()):
        for event in reader.steps(json.loads(json.dumps(record))):
            assert isinstance(getattr(event, "text", ""), str)


@pytest.mark.parametrize("depth", [150, 600, 100_000])
def test_a_line_that_nests_too_deep_is_skipped_and_counted(writer, depth):
    content = "[" * depth + '"a"' + "]" * depth
    with writer.path.open("a") as file:
        print(
            f'{{"type": "user", "role": "user", "content": {content}, "message": {{"content": {content}}}}}', file=file
        )
    transcript = opened(writer.exchange(PROMPT, ANSWER).path)
    assert [note.text for note in every_note(transcript)] == [PROMPT, ANSWER]
    assert transcript.skipped["unreadable line"] == 1


def test_a_step_that_fails_is_counted_and_the_rest_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("pensyve.capture.note_taker.work_in", lambda run: 1 / 0)
    transcript = opened(Claude(tmp_path, "/srv/shop").prompt(PROMPT).run("make").answer(ANSWER).path)
    assert [note.text for note in every_note(transcript)] == [PROMPT, ANSWER]
    assert transcript.skipped[FAILED] == 1
