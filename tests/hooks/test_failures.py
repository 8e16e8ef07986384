"""Whatever is wrong, a hook exits with 0 and the user is told once."""

import json
import sqlite3
from contextlib import closing

import pytest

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


def test_a_fault_that_was_mended_is_briefed_as_past(product, store):
    def briefing(format_number):
        with closing(sqlite3.connect(store)) as connection:
            connection.execute(f"PRAGMA user_version = {format_number}")
        return context_of(product.hook("SessionStart", source="startup"))

    with closing(sqlite3.connect(store)) as connection:
        [current] = connection.execute("PRAGMA user_version").fetchone()
    assert (broken := briefing(999)).count("Problem: ") > broken.count("Problem: earlier: ")
    assert (mended := briefing(current)).count("Problem: ") == mended.count("Problem: earlier: ") > 0
    assert product.cli("status")["health"] == "ok"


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
    message = product.hook("SessionStart", cwd="x" * 30_000)["systemMessage"]
    assert len(message) < 1100
    assert message.endswith("permissions")
