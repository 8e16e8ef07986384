"""What the hooks say when the agent reads or edits a file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.capture.shell_files import files_of
from pensyve.memory.encoder import Encoder
from pensyve.models.reads import Recall
from pensyve.models.writes import Remember
from pensyve.workspace.paths import project_path
from tests.capture import transcripts
from tests.support.product import Product, context_of, git

CODE = "def drain(queue):\n    while queue:\n        queue.pop()\n\n\ndef size(queue):\n    return len(queue)\n"
LESSON = "Do not simplify this loop: a clear() drops the items that arrive meanwhile."
PATCH = "*** Begin Patch\n*** Update File: src/jobs.py\n@@\n-a\n+b\n*** End Patch"
PRE, POST = "PreToolUse", "PostToolUse"


@pytest.fixture
def root(tmp_path):
    root = Product(tmp_path).project
    (root / "src").mkdir()
    for name in ("src/jobs.py", "src/other.py"):
        (root / name).write_text(CODE, encoding="utf-8")
    git(root, "add", ".")
    git(root, "commit", "-m", "Add jobs")
    return root


@pytest.fixture
async def here(local, root):
    here = await local.at(root)
    await here.call(Remember(entity="jobs", fact=LESSON, files=["src/jobs.py::drain"]))
    return here


@pytest.fixture
def use(send, here, root):
    """What the model is told of one tool call. `change` runs between its events, as the tool would."""

    async def use(tool, arguments=None, events=(PRE, POST), change=None, **fields):
        arguments = arguments or {"file_path": str(root / "src/jobs.py")}
        fields |= {"tool_name": tool, "tool_input": arguments, "cwd": str(root)}
        said = []
        for event in events:
            if change and event != PRE:
                file = root / "src/jobs.py"
                file.write_text(file.read_text(encoding="utf-8").replace(*change), encoding="utf-8")
            said.append(context_of(await send(here, event, **fields)))
        assert all(len(text) <= 800 for text in said)
        return "".join(said)

    return use


@pytest.mark.parametrize("events", [(PRE,), (POST,), (PRE, POST)], ids="+".join)
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", None),
        ("Write", None),
        ("NotebookEdit", {"file_path": "", "notebook_path": "src/jobs.py"}),
        ("apply_patch", {"command": PATCH}),
        ("Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}),
        ("Bash", {"command": "cd src && nl -ba jobs.py | sed -n '1,40p'"}),
    ],
)
async def test_a_lesson_comes_with_the_first_look_at_its_file_and_only_then(use, tool, arguments, events):
    said = await use(tool, arguments, events)
    assert said.count(LESSON) == 1
    assert "at drain" in said
    assert await use("Read") == ""


async def test_it_comes_again_after_compaction_and_to_each_subagent(use, send, here):
    assert LESSON in await use("Read")
    assert LESSON in await use("Read", agent_id="helper")
    await send(here, "SessionStart", source="resume")
    assert await use("Read") == ""
    await send(here, "SessionStart", source="compact")
    assert LESSON in await use("Read")


async def test_a_failed_read_or_a_file_elsewhere_gets_nothing(use, here, root):
    await here.call(Remember(entity="style", fact="Python files need a docstring.", files=["*.py"]))
    (root.parent / "outside.py").write_text(CODE, encoding="utf-8")
    for name in ("../outside.py", "src/absent.py", "x" * 5000, "~nobody-here/a.py"):
        assert await use("Read", {"file_path": name}) == ""
    assert await use("Read", events=["PostToolUseFailure"], error="Too large") == ""
    assert await use("Bash", {"command": "cat src/jobs.py"}, ["PostToolUseFailure"], error="Exit code 1") == ""
    assert await use("Bash", {"command": "echo 'cat src/jobs.py'; ls src/jobs.py"}) == ""
    assert "docstring" in await use("Write", {"file_path": "src/new.py"})


async def test_a_file_with_no_notes_starts_no_program_and_embeds_nothing(use, send, here, monkeypatch):
    await send(here, "UserPromptSubmit", prompt="rename the size helper")
    started = []
    monkeypatch.setattr("subprocess.Popen", lambda *arguments, **_: started.append(arguments))
    monkeypatch.setattr(Encoder, "__getattribute__", lambda _, name: started.append(name))
    said = [await use(tool, {"file_path": "src/other.py"}) for tool in ("Read", "Edit")]
    monkeypatch.undo()
    assert said == ["", ""]
    assert started == []
    assert here.problems.take_untold() == []


async def test_the_lesson_that_bears_on_the_task_comes_first_within_the_budget(use, send, here):
    subjects = ["Log lines are JSON", "Metrics go to statsd", "Retries back off with jitter", "Names are snake case"]
    for subject in subjects:
        fact = f"{subject}. " + "It was settled at length by the team, for reasons that still hold. " * 6
        await here.call(Remember(entity=subject.split()[0], fact=fact, files=["src/"]))
    await send(here, "UserPromptSubmit", prompt="add jitter to the retries")
    # A subagent has its parent's task, and has been shown nothing.
    assert "Retries" in (await use("Read", agent_id="helper")).splitlines()[2]


@pytest.mark.parametrize(("repeats", "given"), [(1, 3), (3, 2)])
async def test_a_third_lesson_comes_only_if_all_three_fit_whole(use, here, repeats, given):
    subjects = ["Log lines are JSON", "Metrics go to statsd", "Retries back off with jitter"]
    facts = [
        each + ". It was settled at length by the team, for reasons that still hold" * repeats for each in subjects
    ]
    for fact in facts:
        await here.call(Remember(entity=fact.split()[0], fact=fact, files=["src/other.py"]))
    said = await use("Read", {"file_path": "src/other.py"})
    assert sum(fact in said for fact in facts) == said.count("\n- [") == given


@pytest.mark.parametrize("events", [(POST,), (PRE, POST)], ids="+".join)
async def test_an_edit_that_changes_a_lessons_code_says_so_once(use, events):
    await use("Read")
    assert await use("Edit", events=events, change=("len(queue)", "queue.count")) == ""
    assert await use("Edit", events=events, change=("queue.pop()", "queue.pop()  # One at a time.")) == ""
    said = await use("Edit", events=events, change=("while queue", "if queue"))
    assert "changed the code" in said
    assert LESSON in said
    assert "supersedes" in said
    for change in (("if queue", "while queue"), ("while queue", "if not queue")):
        assert await use("Edit", events=events, change=change) == ""


async def test_code_that_had_changed_before_is_not_blamed_on_the_edit(use, root):
    await use("Read")
    (root / "src/jobs.py").write_text(CODE.replace("pop()", "pop(0)"), encoding="utf-8")
    assert await use("Edit", change=("while", "if")) == ""


@pytest.mark.parametrize("writer", transcripts.FORMATS)
async def test_an_answer_is_tied_to_the_files_that_its_own_turn_edited(here, send, root, tmp_path, writer):
    answers = ["The worker now drains the queue in batches.", "The size helper counts only the waiting jobs."]
    chat = writer(tmp_path, root / "src").prompt("Batch the worker's queue").edit("jobs.py", "a", "b")
    chat.edit("../README.md", "a", "b").edit("../../elsewhere.py", "a", "b").answer(answers[0])
    await send(here, "Stop", chat.exchange("What does the size helper count?", answers[1]))
    found = (await here.call(Recall(query="worker queue size helper", limit=10))).memories
    files = {memory.content: memory.files for memory in found}
    assert [files[answer] for answer in answers] == [["src/jobs.py", "README.md"], None]


async def test_a_turn_gets_one_exchange_that_changed_a_file_for_a_like_task(here, send, use, root, tmp_path):
    answers = {
        "src/a.py": "Uploads timed out because the retry delay of the uploader was longer than the socket's timeout.",
        "src/b.py": "Uploads timed out because the uploader's retry opened a new socket without the timeout.",
    }
    for path, answer in answers.items():
        (root / path).write_text(CODE, encoding="utf-8")
        chat = transcripts.Claude(tmp_path, root).prompt("Why do uploads time out on a retry?").edit(path, "a", "b")
        await send(here, "Stop", chat.answer(answer))

    async def given(session, task):
        hook = {"session_id": session}
        await send(here, "UserPromptSubmit", prompt=task, **hook)
        # The prompt brings the exchanges too, and nothing is given twice.
        await send(here, "SessionStart", source="clear", **hook)
        return [await use("Read", {"file_path": str(root / path)}, **hook) for path in answers]

    first, second = await given("one", "uploads time out whenever the uploader has to retry")
    assert answers["src/a.py"] in first
    assert second == ""
    assert await given("two", "translate the settings page into French") == ["", ""]


async def test_a_long_list_of_changes_is_not_given_at_a_file(here, send, use, root, tmp_path):
    changes = "\n".join(f"- Added retry {n} to the uploader, with a timeout for its uploads" for n in range(12))
    chat = transcripts.Claude(tmp_path, root).prompt("Why do uploads time out on a retry?")
    await send(here, "Stop", chat.edit("src/other.py", "a", "b").answer(changes))
    task = "uploads time out whenever the uploader has to retry"
    assert "Added retry" in context_of(await send(here, "UserPromptSubmit", prompt=task, session_id="one"))
    await send(here, "SessionStart", source="clear", session_id="one")
    assert await use("Read", {"file_path": str(root / "src/other.py")}, session_id="one") == ""


async def test_a_turn_too_long_to_read_again_keeps_its_files(here, send, root, tmp_path):
    chat = transcripts.Claude(tmp_path, root).prompt("Batch the worker's queue").edit("src/other.py", "a", "b")
    for _ in range(10):
        chat.tool("Read", {}, "x" * 500_000)
    await send(here, "PreCompact", chat)
    await send(here, "Stop", chat, last_assistant_message="The worker now drains the queue in batches.")
    [found] = (await here.call(Recall(query="worker", files=["src/other.py"]))).memories
    assert found.content.endswith("in batches.")


def test_a_path_in_any_worktree_counts_from_that_worktrees_root(root):
    git(root, "worktree", "add", "../feature")
    git(root, "worktree", "add", "trees/inner")
    for name in ("../feature/src/a.py", "trees/inner/src/a.py", ".tool/worktrees/removed/src/a.py", "src/./a.py"):
        assert project_path(str(root), str(root / name)) == "src/a.py"
    assert project_path("C:\\work\\shop", "C:\\work\\shop\\src\\a.py") == "src/a.py"
    assert project_path("C:\\work\\shop", "C:\\other\\a.py") is None
    assert project_path(str(root), ".git/config") is None


@pytest.mark.parametrize(
    ("line", "read", "edited"),
    [
        ("cat a.py 'my notes.md' > out.txt", ["a.py", "my notes.md"], []),
        ("bash -lc 'cd x && cd y; tail -f z.log /a.py'", ["x/y/z.log", "/a.py"], []),
        ("sed -n '1,20p' a.py; sed -n -e 3p b.py", ["a.py", "b.py"], []),
        ("rg -n -g '*.py' -C 3 a.py b.py; grep -e a.py c.py", ["b.py", "c.py"], []),
        ("sed -i '' s/a/b/ a.py", [], ["a.py"]),
        ("cat > a.py <<EOF\ncat b.py\nEOF", [], []),
        (f"cd api && apply_patch <<'EOF'\n{PATCH}\nEOF", [], ["api/src/jobs.py"]),
    ],
)
def test_the_files_of_a_shell_line(line, read, edited):
    assert [list(call.paths) for call in files_of(line)] == [read, edited]


@given(st.text("abc ./_é$*", min_size=1).filter(str.strip), st.sampled_from(["cat", "less -N", "grep -n word"]))
def test_a_quoted_name_is_read_as_it_is(name, program):
    assert files_of(f"{program} '{name}'")[0].paths == (name,)
