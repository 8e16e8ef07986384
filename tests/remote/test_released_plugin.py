"""The code of release 1.0.0, taken from git and run as its plugin runs it, against a gateway of this build."""

import io
import json
import subprocess
import sys
import tomllib
import uuid
import zipfile
from pathlib import Path

import pytest

from tests.capture.transcripts import Claude, Codex
from tests.support.network import free_port
from tests.support.product import Product, ToolFailed
from tests.support.programs import unavailable
from tests.support.served import Served

pytestmark = pytest.mark.slow

COMMIT = "d1457cd"
FACT = "The staging database listens on port 6543"
QUESTION = "which port does the staging database listen on?"
RULE = "Run the migrations check before pushing."
ERROR = "Traceback:\n  File \"app.py\", line 3\nModuleNotFoundError: No module named 'yaml'"


class Released(Product):
    """It borrows this build's third-party packages, so those that the release imports must stay installed."""

    def __init__(self, root, source, **variables):
        super().__init__(root, **variables)
        self.source = source

    def command(self, name):
        scripts = tomllib.loads((self.source / "pyproject.toml").read_text(encoding="utf-8"))["project"]["scripts"]
        module, function = scripts[name].split(":")
        folder = ascii(str(self.source / "server"))
        choose = f"import sys; sys.path.insert(0, {folder}); import pensyve; assert {folder} in pensyve.__file__"
        return [sys.executable, "-c", f"{choose}; from {module} import {function}; {function}()"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    command = ["git", "archive", "--format=zip", COMMIT, "server", "pyproject.toml"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        unavailable(f"this copy lacks commit {COMMIT}, which is release 1.0.0; use a clone with the whole history")
    folder = tmp_path_factory.mktemp("release")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    return folder


@pytest.fixture(scope="module")
def operator(source, tmp_path_factory, encoder):
    return Product(tmp_path_factory.mktemp("operator"))


@pytest.fixture(scope="module")
def url(operator):
    with Served(operator) as served:
        yield served.url


@pytest.fixture
def old(tmp_path, source, operator, url):
    """A workstation on release 1.0.0, with a namespace of its own on the gateway."""
    key = operator.cli("keys", "create", "alice", "--role", "admin", "--namespace", uuid.uuid4().hex)["key"]
    hosts = {"CLAUDE_CONFIG_DIR": str(tmp_path / "claude"), "CODEX_HOME": str(tmp_path / "codex")}
    old = Released(tmp_path, source, PENSYVE_URL=url, PENSYVE_API_KEY=key, PENSYVE_CAPTURE="true", **hosts)
    yield old
    assert not (old.home / "memory.db").exists()


def on(writer):
    """The fields by which an event names its conversation."""
    return {"session_id": writer.session, "transcript_path": str(writer.path)}


def transcript(host, product):
    """Release 1.0.0 knows Codex by the name of its transcript."""
    writer = host(product.root, product.project)
    if host is Codex:
        writer.path = writer.path.rename(writer.path.with_name(f"rollout-{writer.path.name}"))
    return writer


def assert_healthy(server):
    """A hook swallows its failures, so they show only here."""
    status = server.call("status")
    assert status["mode"] == "remote"
    assert not status.get("problems")


def test_its_eight_tools_work(old):
    with old.mcp() as server:
        stored = server.call("remember", entity="database", fact=FACT)
        assert stored["status"] == "created"
        assert stored["author"] == "alice"
        assert server.recall_ids(QUESTION) == [stored["id"]]

        moved = server.call("remember", entity="database", fact=FACT.replace("6543", "7654"), supersedes=stored["id"])
        history = server.call("inspect", memory_id=moved["id"])["history"]
        assert {version["id"] for version in history} == {stored["id"], moved["id"]}

        episode = server.call("episode_start", participants=["alice"])["episode_id"]
        seen = server.call("observe", episode_id=episode, about_entity="billing", content="Refunds are half done")
        assert server.call("episode_end", episode_id=episode, outcome="success")["memories_created"] == 1
        assert [memory["id"] for memory in server.call("inspect", entity="billing")["memories"]] == [seen["id"]]

        assert server.call("forget", memory_id=moved["id"])["forgotten_count"] == 1
        assert moved["id"] not in server.recall_ids(QUESTION)
        with pytest.raises(ToolFailed, match="no memory has the id"):
            server.call("inspect", memory_id="0" * 8)
        assert server.call("status")["stats"]["total_memories"] == 1
        assert_healthy(server)


def test_its_hooks_brief_answer_a_prompt_and_show_a_rule_before_its_command(old):
    with old.mcp() as server:
        server.call("remember", entity="git", fact=RULE, pinned=True, trigger="git push")
        server.call("remember", entity="database", fact=FACT)
        assert RULE in server.injected("SessionStart", "first", source="startup")
        assert FACT in server.injected("UserPromptSubmit", "second", prompt=QUESTION)
        assert RULE in server.injected("PreToolUse", "third", tool_name="Bash", tool_input={"command": "git push"})
        assert_healthy(server)


@pytest.mark.parametrize("host", [Claude, Codex])
def test_its_hooks_capture_a_conversation_and_bring_back_its_fix(old, host):
    prompt, answer = "Why does the invoice export skip refunded orders?", "It filters on status, and refunds differ."
    first = transcript(host, old).prompt(prompt)
    first.run("python app.py", ERROR, 1).run("uv add pyyaml").run("python app.py", "hello").answer(answer)
    second = transcript(Claude, old).run("python app.py", ERROR, 1)
    failure = {"tool_name": "Bash", "tool_input": {"command": "python app.py"}, "error": f"Exit code 1\n{ERROR}"}
    with old.mcp() as server:
        assert server.hook("Stop", **on(first)) == {}
        found = json.dumps(server.call("recall", query="invoice export and refunded orders")["memories"])
        assert prompt in found
        assert answer in found
        assert "uv add pyyaml" in server.injected("PostToolUseFailure", **on(second), **failure)
        assert_healthy(server)


@pytest.mark.parametrize(
    ("name", "loaded_by", "injected_on"),
    [("CLAUDE.md", "claude", [Codex]), ("AGENTS.md", "both", []), ("notes.md", None, [Claude, Codex])],
)
def test_what_it_imports_is_not_injected_on_a_host_that_loads_the_file(old, name, loaded_by, injected_on):
    (old.project / name).write_text(f"{FACT}\n", encoding="utf-8")
    assert old.cli("import", name)["imported"] == 1
    records = [json.loads(line) for line in old.run("export").stdout.splitlines()]
    assert [record.get("loaded_by") for record in records if record.get("content") == FACT] == [loaded_by]
    with old.mcp() as server:
        replies = {
            host: server.injected("UserPromptSubmit", **on(transcript(host, old)), prompt=QUESTION)
            for host in (Claude, Codex)
        }
        assert [host for host, reply in replies.items() if FACT in reply] == injected_on
        assert_healthy(server)


def test_a_write_that_it_queued_is_delivered_once_by_this_build(tmp_path, source, encoder):
    operator, port = Product(tmp_path / "operator"), free_port()
    key = operator.cli("keys", "create", "alice")["key"]
    old = Released(tmp_path / "old", source, PENSYVE_URL=f"http://127.0.0.1:{port}", PENSYVE_API_KEY=key)
    with old.mcp() as server:
        assert server.call("remember", entity="database", fact=FACT)["status"] == "queued"
        assert server.call("observe", about_entity="billing", content="Refunds are half done")["status"] == "queued"
    assert len(list(old.home.glob("outbox/*/*.json"))) == 2

    upgraded = Product(tmp_path / "new")
    upgraded.env = old.env
    with Served(operator, port), upgraded.mcp(cwd=old.project) as server:
        assert server.call("recall", query=QUESTION)["memories"][0]["content"] == FACT
        assert server.call("status")["stats"]["total_memories"] == 2
        assert_healthy(server)
    assert list(old.home.glob("outbox/*/*.json")) == []
