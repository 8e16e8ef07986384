"""Replays conversations to an installed Pensyve as Claude Code would, in a scratch home.

No recorded command is run: it is only written into the transcript and shown to the hooks, with its output. A file that
was read or edited is a one-line stand-in. The replayed agent never reacts to a note.
"""

import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TypedDict

from benchmarks.real.projects import Conversation
from benchmarks.real.transcripts import COMPACTED, Record, Step, Turn, as_typed, file_of
from tests.support.product import Product, Server, context_of


class Given(TypedDict):
    """What the hooks gave in one turn: at its prompt, and at each of its steps."""

    path: str
    n: int
    injected: str
    at_tools: list[str]


class Trace(TypedDict):
    briefings: list[str]
    turns: list[Given]
    notices: list[str]
    # By the start of each lesson's id: the path and the turn that stored it, and whether it met a conflict.
    lessons: dict[str, tuple[str, int, bool]]
    lifted: list[Record]


class Session:
    """One conversation's transcript file and hooks."""

    def __init__(self, server: Server, cwd: str, notices: list[str]) -> None:
        self.server, self.cwd, self.notices = server, cwd, notices
        self.project: Path = server.cwd
        self.id = str(uuid.uuid4())
        self.transcript = self.project.parent / f"{self.id}.jsonl"
        self.transcript.touch()

    def start(self, source: str) -> str:
        briefing = self._hook("SessionStart", source=source)
        self._show(briefing)
        return briefing

    def prompt(self, turn: Turn) -> str:
        if turn["prompt"].startswith(COMPACTED):
            self._hook("PreCompact", trigger="auto")
            self.start("compact")
        context = "" if turn["kind"] == "host" else self._hook("UserPromptSubmit", prompt=as_typed(turn))
        self._say("user", turn["prompt"])
        self._show(context)
        return context

    def step(self, step: Step) -> str:
        call = f"toolu_{uuid.uuid4().hex}"
        name, given = self._tool_call(step)
        self._say("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}])
        output, failed = step.get("output", "ok"), bool(step.get("code"))
        about = {"tool_name": name, "tool_input": given, "tool_use_id": call}
        before = self._hook("PreToolUse", **about)
        if failed:
            output = f"Exit code {step['code']}\n{output}"
            after = self._hook("PostToolUseFailure", error=output, **about)
        else:
            after = self._hook("PostToolUse", tool_response=json.dumps({"stdout": output, "stderr": ""}), **about)
        context = "\n".join(filter(None, [before, after]))
        self._say("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}])
        self._show(context)
        return context

    def remember(self, lesson: Record, accepted: set[str]) -> Record:
        """Only the `accepted` arguments are sent, so that an older release can be measured too."""
        lesson = lesson | {"files": [path for path in lesson.get("files", []) if self._stand_in(path)]}
        return self.server.call("remember", **{k: v for k, v in lesson.items() if v and k in accepted})

    def stop(self, answer: str) -> None:
        if answer:
            self._say("assistant", [{"type": "text", "text": answer}])
        self._hook("Stop", last_assistant_message=answer)

    def _tool_call(self, step: Step) -> tuple[str, dict[str, str]]:
        if "run" in step:
            return "Bash", {"command": step["run"]}
        path = str(self._stand_in(file_of(step, self.cwd)) or "/elsewhere")
        if "read" in step:
            return "Read", {"file_path": path}
        return "Edit", {"file_path": path, "old_string": step["old"], "new_string": step["new"]}

    def _stand_in(self, relative: str) -> Path | None:
        """None if the path lies outside the project, or cannot be a file there."""
        file = (self.project / relative).resolve()
        if not file.is_relative_to(self.project.resolve()) or ".git" in file.parts:
            return None
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{relative}\n", encoding="utf-8")
        except OSError:
            return None
        return file

    def _hook(self, event: str, **fields: object) -> str:
        where = {"session_id": self.id, "cwd": str(self.project), "transcript_path": str(self.transcript)}
        reply = self.server.call("hook", hook_event_name=event, **where, **fields)
        self.notices += filter(None, [reply.get("systemMessage")])
        return context_of(reply)

    def _say(self, role: str, content: object) -> None:
        self._write(role, message={"role": role, "content": content})

    def _show(self, context: str) -> None:
        if context:
            self._write("attachment", attachment={"type": "hook_additional_context", "content": [context]})

    def _write(self, kind: str, **fields: object) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        record = {"type": kind, "sessionId": self.id, "uuid": str(uuid.uuid4()), "isSidechain": False}
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps(record | {"cwd": str(self.project), "timestamp": now, **fields}), file=file)


def replay(bin_folder: Path, conversations: list[Conversation], lessons: list[Record]) -> Trace:
    """What Pensyve said at each hook, and what it had lifted from prompts by the end."""
    trace = Trace(briefings=[], turns=[], notices=[], lessons={}, lifted=[])
    with _scratch_server(bin_folder) as server:
        server.call("recall", query="wait until the model is loaded")
        tools = {tool["name"]: tool for tool in server.request("tools/list")["tools"]}
        accepted = set(tools["pensyve_remember"]["inputSchema"]["properties"])
        # An empty conversation comes last, so that whatever waits for the next start is done.
        for conversation in [*conversations, Conversation(path="", at="", cwd="", turns=[])]:
            path, session = conversation["path"], Session(server, conversation["cwd"], trace["notices"])
            trace["briefings"].append(session.start("startup"))
            for turn in conversation["turns"]:
                injected = session.prompt(turn)
                at_tools = [session.step(step) for step in turn["steps"]]
                for lesson in lessons:
                    if (lesson["path"], lesson["turn"]) == (path, turn["n"]):
                        stored = session.remember(lesson, accepted)
                        if "id" in stored:
                            trace["lessons"][stored["id"][:8]] = (path, turn["n"], bool(stored.get("conflicts")))
                session.stop(turn["answer"])
                trace["turns"].append(Given(path=path, n=turn["n"], injected=injected, at_tools=at_tools))
        for entity in ("instructions", "corrections", "decisions"):
            trace["lifted"] += _memories(server, entity)
    return trace


@contextmanager
def _scratch_server(bin_folder: Path) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        # The model's cache is shared. Only git is on the PATH, so that no real host can be handed the conversations.
        cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        programs = Path(root, "programs")
        product = Product(root, HOME=root, XDG_CACHE_HOME=cache, PATH=str(programs), PYTHONDONTWRITEBYTECODE="1")
        programs.mkdir()
        (programs / "git").symlink_to(str(shutil.which("git")))
        command = [bin_folder.resolve() / "pensyve-mcp", "--stdio", "--hooks"]
        with Server(command, product.project, product.env) as server:
            yield server


def _memories(server: Server, entity: str) -> Iterator[Record]:
    onward: dict[str, str] = {}
    while True:
        page = server.call("inspect", entity=entity, limit=50, **onward)
        yield from page.get("memories", [])
        if not page.get("next_cursor"):
            return
        onward = {"cursor": page["next_cursor"]}
