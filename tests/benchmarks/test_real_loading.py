import json

import pytest

from benchmarks import corpora
from benchmarks.real import projects, specstory, transcripts
from tests.support.product import git


def claude(role, content, at="2026-01-01T10:00:00Z", **more):
    record = {"type": role, "sessionId": "s", "cwd": "/home/a/app", "timestamp": at, "message": {"content": content}}
    return record | more


def tool(name, given, output, **result):
    return [
        claude("assistant", [{"type": "tool_use", "id": "t", "name": name, "input": given}]),
        claude("user", [{"type": "tool_result", "tool_use_id": "t", "content": output, **result}]),
    ]


def codex(kind, **payload):
    return {"type": "event_msg", "timestamp": "2026-01-01T10:00:00Z", "payload": {"type": kind, **payload}}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_a_claude_turn_has_its_finished_steps_and_its_last_words():
    transcript = lines(
        claude("user", "Caveat: The messages below are local"),
        claude("user", "mend the build"),
        claude("assistant", "Looking."),
        *tool("Bash", {"command": "make"}, "Exit code 2\nno rule", is_error=True),
        *tool("Bash", {"command": "rm -r out"}, "The user refused", is_error=True),
        *tool("Read", {"file_path": "Makefile"}, "all:"),
        claude("user", "a subagent's task", isSidechain=True),
        claude("assistant", "Mended."),
    )
    cwd, [turn] = transcripts.read(transcript + '{"cut sho')
    assert (cwd, turn["prompt"], turn["answer"]) == ("/home/a/app", "mend the build", "Mended.")
    assert turn["steps"] == [{"run": "make", "code": 2, "output": "no rule"}, {"read": "Makefile"}]


def test_prompts_are_told_apart_by_who_wrote_them():
    command = "<command-name>/review</command-name><command-args>12</command-args>"
    prompts = ["hello", command, "Implement the following plan: x", f"{transcripts.COMPACTED} from before"]
    _, turns = transcripts.read(lines(*(claude("user", prompt) for prompt in prompts)))
    assert [turn["kind"] for turn in turns] == ["typed", "command", "plan", "host"]
    assert transcripts.as_typed(turns[1]) == "/review 12"


def test_a_codex_turn_has_its_commands_and_patches_unless_a_subagent_ran_it():
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-x = 1\n+x = 2\n*** End Patch"
    work = [
        codex("user_message", message="raise x"),
        codex("function_call", name="exec_command", call_id="c", arguments='{"cmd": "pytest"}'),
        codex("function_call_output", call_id="c", output="Process exited with code 1\nOutput:\n1 failed"),
        codex("custom_tool_call", name="apply_patch", input=patch),
        codex("agent_message", message="Raised."),
    ]
    cwd, [turn] = transcripts.read(lines({"type": "session_meta", "payload": {"cwd": "/app"}}, *work))
    assert (cwd, turn["answer"]) == ("/app", "Raised.")
    assert turn["steps"] == [
        {"run": "pytest", "output": "1 failed", "code": 1},
        {"edit": "a.py", "old": "x = 1", "new": "x = 2"},
    ]
    assert transcripts.read(lines({"type": "session_meta", "payload": {"source": "subagent"}}, *work)) == ("", [])


def test_a_specstory_answer_is_what_follows_the_last_tool():
    parts = ["_**User**_\n\nmend it", "_**Assistant**_\n\nLooking.", "Read file: /src/a.py", "<think>Hm</think>Mended."]
    session, [turn] = specstory.read("<!-- Session abc -->\n" + "\n\n---\n\n".join(parts), "2026-01-01T10:00:00Z")
    assert (session, turn["prompt"], turn["answer"]) == ("abc", "mend it", "Mended.")
    assert [transcripts.file_of(step, cwd="") for step in turn["steps"]] == ["/src/a.py"]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.setenv("CLONES", str(tmp_path))
    spec = {"repo": "owner/app", "commit": "main", "format": "entire", "one_person": True}
    monkeypatch.setitem(projects.PROJECTS, "app", spec)
    folder = tmp_path / "owner+app" / "repo"
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    return folder


def test_one_persons_turns_are_loaded_once_each_in_time_order_and_keep_their_numbers(clone):
    one, two, three = (claude("user", f"prompt {n}", at=f"2026-01-0{n}T10:00:00Z") for n in (1, 2, 3))
    checkpoints = {
        "a": ("first", [one]),
        "b": ("first", [one, two]),
        "0": ("resumed", [two, three]),
        "d": ("a colleague's", [claude("user", "other work", cwd="/home/b/app")]),
    }
    for name, (session, records) in checkpoints.items():
        (clone / name).mkdir()
        (clone / name / "full.jsonl").write_text(lines(*records))
        (clone / name / "metadata.json").write_text(json.dumps({"session_id": session}))
    git(clone, "add", ".")
    git(clone, "commit", "-qm", "Checkpoints")
    assert list(projects.turns_of(projects.load("app"))) == [
        ("b/full.jsonl", 1),
        ("b/full.jsonl", 2),
        ("0/full.jsonl", 2),
    ]


def test_a_missing_commit_clone_or_variable_names_its_remedy(clone, monkeypatch):
    with pytest.raises(SystemExit, match=r"lacks commit main\. Run: git -C .* fetch"):
        projects.load("app")
    monkeypatch.setenv("CLONES", str(clone / "empty"))
    with pytest.raises(SystemExit, match=r"Run: git clone .*owner\+app"):
        projects.load("app")
    monkeypatch.delenv("CLONES")
    with pytest.raises(SystemExit, match=r"CLONES is not set\. Set it"):
        projects.load("app")


@pytest.mark.parametrize("project", projects.PROJECTS)
def test_the_labels_hold_what_the_scorer_reads(project):
    labels = projects.labels(project).values()
    assert {"earlier", "nothing"} <= {label.get("needs") for label in labels}
    for label in labels:
        assert label.get("durable") not in ("rule", "decision") or label["spans"]
        assert label.get("needs") != "earlier" or label["helps"]
        assert label.get("needs") != "nothing" or label["form"]


@pytest.mark.parametrize("path", corpora.PROJECTS, ids=lambda path: path.stem)
def test_every_fictional_lesson_has_one_to_three_cues(path):
    lessons = corpora.with_cues(corpora.read(path), path.stem)["memories"]
    assert {len(lesson["when"]) for lesson in lessons} <= {1, 2, 3}
