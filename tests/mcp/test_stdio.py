"""The server as a process."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.product import Product, ToolFailed, context_of, git


def test_with_no_model_writes_succeed_recall_goes_by_words_and_vectors_come_later(product):
    with_model = dict(product.env)
    with product.without_model().mcp() as server:
        stored = server.call("remember", entity="db", fact="Migrations need a lock timeout")
        found = server.call("recall", query="lock timeout")
        status = server.call("status")
    assert "words only" in stored["notice"]
    assert "words only" in found["notice"]
    assert [memory["id"] for memory in found["memories"]] == [stored["id"]]
    assert status["health"] == "degraded"
    assert status["stats"]["pending_vectors"] == 1
    product.env = with_model
    assert [memory["id"] for memory in product.cli("recall", "schema change blocks")["memories"]] == [stored["id"]]
    assert product.cli("status")["stats"]["pending_vectors"] == 0


def test_eight_servers_start_one_new_store_and_lose_nothing(product):
    def write(writer):
        with product.mcp() as server:
            for n in range(50):
                server.call("remember", entity=f"writer {writer}", fact=f"Fact {n} of writer {writer}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    assert product.cli("status")["stats"]["total_memories"] == 400
    assert product.cli("audit", "--verify")["valid"]


def test_an_acknowledged_write_survives_kill_9_in_files_that_only_the_user_can_read(product):
    with product.mcp() as server:
        stored = server.call("remember", entity="db", fact="This was acknowledged")
        server.injected("SessionStart", source="startup")
        server.process.kill()
    assert [
        path.name for path in [product.home, *product.home.rglob("*")] if stat.S_IMODE(path.stat().st_mode) & 0o77
    ] == []
    assert product.cli("inspect", "--memory-id", stored["id"])["memories"][0]["content"] == "This was acknowledged"


def test_a_call_that_is_sent_just_before_the_input_ends_is_carried_out_and_answered(product):
    with product.mcp() as server:
        call = {"name": "pensyve_remember", "arguments": {"entity": "db", "fact": "These were the last words"}}
        server.process.stdin.write(json.dumps({"jsonrpc": "2.0", "id": "last", "method": "tools/call", "params": call}))
        server.process.stdin.close()
        [reply] = map(json.loads, server.process.stdout)
    assert json.loads(reply["result"]["content"][0]["text"])["status"] == "created"
    assert server.process.returncode == 0


def test_codex_names_the_project_in_each_call(product):
    other = product.repo("an other é")
    with product.mcp() as server:
        meta = {"codex/sandbox-state-meta": {"sandboxCwd": other.as_uri()}}
        stored = server.call("remember", _meta=meta, entity="db", fact="Only over there")
        assert server.recall_ids("over there") == []
    assert product.cli("recall", "over there", cwd=other)["memories"][0]["id"] == stored["id"]


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.slow
def test_spaces_and_other_scripts_work_under_any_locale_and_leave_the_repository_alone(tmp_path, encoder, locale):
    product = Product(tmp_path / "Пётр 山田 100%?#", LC_ALL=locale, PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    product.cli("remember", "café", "Le café ferme à midi", "--pinned")
    with product.mcp() as server:
        assert server.call("recall", query="café")["memories"][0]["content"] == "Le café ferme à midi"
        assert "ferme à midi" in server.injected("SessionStart", source="startup")
    assert "ferme à midi" in context_of(product.hook("SessionStart", source="startup"))
    assert git(product.project, "status", "--porcelain", "--ignored") == ""


def test_a_broken_config_is_an_answer_and_mending_it_needs_no_restart(product):
    product.home.mkdir()
    (product.home / "config.toml").write_text("inject = ", encoding="utf-8")
    with product.mcp() as server:
        with pytest.raises(ToolFailed, match=r"config\.toml"):
            server.call("status")
        (product.home / "config.toml").write_text("namespace = 'work'", encoding="utf-8-sig")
        assert server.call("status")["namespace"] == "work"
