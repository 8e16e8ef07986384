"""Whatever is wrong, a hook exits with 0 and the user is told once."""

import json
import sqlite3
from contextlib import closing

import anyio
import pytest

from pensyve.models.writes import Remember
from pensyve.problems import summary
from tests.support.product import ToolFailed, context_of


def told(product):
    replies = [product.hook("SessionStart", source="startup"), product.hook("UserPromptSubmit", prompt="what port?")]
    return [reply.get("systemMessage", "") for reply in replies]


@pytest.fixture
def store(product):
    product.cli("remember", "api", "Lunch is at noon")
    return product.home / "memory.db"


def test_a_corrupt_store_is_told_once_and_left_as_it_is(product, store):
    store.write_bytes(b"not a database" * 1000)
    first, second = told(product)
    assert "corrupt" in first
    assert second == ""
    assert store.read_bytes() == b"not a database" * 1000


def test_a_store_that_is_locked_against_readers_is_told_once(product, store):
    with closing(sqlite3.connect(store, isolation_level=None)) as holder:
        holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        first, second = told(product)
    assert "locked" in first
    assert second == ""


def test_a_writer_that_holds_its_lock_does_not_stop_the_briefing(product, store):
    with closing(sqlite3.connect(store, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert "pensyve_recall" in context_of(product.hook("SessionStart", source="startup"))


def test_a_store_that_has_vanished_is_told_once(product, store):
    store.unlink()
    first, second = told(product)
    assert "was missing" in first
    assert second == ""


def test_a_home_that_cannot_be_made_is_told_once(product, tmp_path):
    product.env["TMPDIR"] = str(tmp_path)
    product.home.write_text("a file is in the way", encoding="utf-8")
    first, second = told(product)
    assert "PENSYVE_PATH" in first
    assert second == ""


def test_a_newer_store_is_read_and_not_written_and_the_failed_write_is_reported_at_the_next_start(product, store):
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version = 999")
    assert product.cli("recall", "lunch")["memories"]
    with pytest.raises(ToolFailed, match="newer Pensyve"):
        product.cli("remember", "api", "This cannot be stored")
    first, second = told(product)
    assert "a write failed" in first
    assert second == ""


def test_a_fault_is_briefed_while_it_lasts_and_once_if_nobody_saw_it(product, store):
    def set_format(number):
        with closing(sqlite3.connect(store)) as connection:
            connection.execute(f"PRAGMA user_version = {number}")

    def briefing():
        return context_of(product.hook("SessionStart", source="startup"))

    with closing(sqlite3.connect(store)) as connection:
        [current] = connection.execute("PRAGMA user_version").fetchone()
    set_format(999)
    with pytest.raises(ToolFailed):
        product.cli("remember", "api", "This cannot be stored")
    set_format(current)
    assert briefing().count("Problem: earlier: ") == 1
    assert "Problem" not in briefing()
    set_format(999)
    assert ["Problem: " in text and "Problem: earlier" not in text for text in (briefing(), briefing())] == [True] * 2
    set_format(current)
    assert "Problem" not in briefing()
    assert product.cli("status")["health"] == "ok"


def test_a_briefing_that_a_locked_store_stopped_comes_with_the_next_prompt(product, store):
    product.cli("remember", "git", "Never force-push", "--pinned")
    with closing(sqlite3.connect(store, isolation_level=None)) as holder:
        holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        assert "locked" in product.hook("SessionStart", source="startup", session_id="one")["systemMessage"]
    first, second = (product.hook("UserPromptSubmit", prompt="go on", session_id="one") for _ in range(2))
    assert "Never force-push" in context_of(first)
    assert second == {}
    assert "locked" not in json.dumps([first, product.hook("SessionStart", source="startup", session_id="two")])


async def test_a_briefing_that_ran_out_of_time_comes_with_the_prompts_own_notes(local, send, monkeypatch):
    await local.acting(source="user").call(Remember(entity="git", fact="Never force-push to main", pinned=True))
    await local.call(Remember(entity="database", fact="The staging database listens on port 6543"))
    with monkeypatch.context() as patch:
        patch.setattr("pensyve.hooks.dispatch.DEADLINE", 0.5)
        patch.setattr(local.backend.store, "problems", anyio.sleep_forever)
        assert "out of time" in (await send(local, "SessionStart", source="startup"))["systemMessage"]
    text = context_of(await send(local, "UserPromptSubmit", prompt="which port does the staging database listen on?"))
    assert [text.count(part) for part in ("force-push", "6543", "Problem")] == [1, 1, 0]


@pytest.mark.parametrize("stdin", ["", "[1]", "{broken"])
def test_stdin_that_is_no_event_is_told_once(product, stdin):
    first, second = (product.run("hook", stdin=stdin) for _ in range(2))
    assert first.returncode == 0
    assert second.returncode == 0
    assert "stdin" in json.loads(first.stdout)["systemMessage"]
    assert json.loads(second.stdout) == {}


def test_the_hook_tool_takes_unknown_empty_and_null_fields_and_a_huge_prompt(product):
    with product.mcp() as server:
        assert server.call("hook") == {}
        assert server.call("hook", hook_event_name="Later", extra=[1]) == {}
        assert server.call("hook", hook_event_name="UserPromptSubmit", prompt=None, cwd="", session_id=7) == {}
        assert server.hook("UserPromptSubmit", prompt="é\0 log line\n" * 100_000) == {}


def test_an_overlong_path_makes_no_overlong_message(product):
    assert "systemMessage" not in product.hook("SessionStart", cwd="x" * 30_000)
    with pytest.raises(OSError, match="too long") as raised:
        (product.project / ("x" * 30_000)).stat()
    message = summary(raised.value)
    assert len(message) < 1100
    assert message.endswith("permissions")
