"""doctor, reindex and backup."""

import json
import shlex
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from pensyve.embedding.model_files import locate
from pensyve.store.sqlite.driver import sqlite
from tests.support.product import ToolFailed


@pytest.fixture
def store(product, tmp_path):
    # Only git is on the PATH, so that doctor finds none of the developer's own hosts.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    product.env["PATH"] = str(tmp_path / "bin")
    product.cli("remember", "db", "Migrations need a lock timeout")
    return product.home / "memory.db"


def faults(product):
    done = product.run("doctor", "--json")
    report = json.loads(done.stdout)
    assert done.returncode == (not report["ok"])
    return {finding["check"]: finding.get("fix") for finding in report["checks"] if not finding["ok"]}


def found_by_meaning(product):
    reply = product.cli("recall", "schema change blocks")
    return len(reply["memories"]) == 1 and "notice" not in reply


def scribble(store, table):
    with closing(sqlite.connect(store)) as connection:
        [page] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()
        [size] = connection.execute("PRAGMA page_size").fetchone()
    with store.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


@pytest.mark.parametrize(
    "damage", ["search_keys", "search_words_data", "DROP TABLE search_words_config", "DELETE FROM search_keys"]
)
def test_doctor_finds_a_damaged_index_and_reindex_rebuilds_it_from_the_rows(product, store, damage):
    if " " in damage:
        with closing(sqlite.connect(store, isolation_level=None)) as connection:
            connection.execute(damage)
    else:
        scribble(store, damage)
    assert faults(product) == {"index": "pensyve reindex"}
    assert product.cli("reindex") == {"indexed": 1, "pending_vectors": 0}
    assert faults(product) == {}
    assert found_by_meaning(product)


def test_after_a_change_of_model_recall_says_so_until_reindex(product, store, encoder, tmp_path):
    files = locate(encoder.name, download=False, progress=False)
    folder = shutil.copytree(Path(files.tokenizer).parent, tmp_path / "own model")
    product.env["PENSYVE_MODEL"] = str(tmp_path / "mistyped")
    with pytest.raises(ToolFailed, match="cannot load the model"):
        product.cli("reindex")
    product.env["PENSYVE_MODEL"] = str(folder)
    assert "reindex" in product.cli("recall", "lock")["notice"]
    assert faults(product) == {"model": "pensyve reindex"}
    product.cli("reindex")
    assert found_by_meaning(product)


def test_a_backup_taken_while_a_server_runs_mends_a_corrupt_store_by_doctors_command(product, store, tmp_path):
    backup = tmp_path / "my backup.db"
    with product.mcp() as server:
        server.call("remember", entity="db", fact="This is still in the log")
        product.cli("backup", backup)
    with pytest.raises(ToolFailed, match="new file"):
        product.cli("backup", backup)
    scribble(store, "memories")
    with pytest.raises(ToolFailed, match="damaged"):
        product.cli("reindex")
    kept = Path(product.cli(*shlex.split(faults(product)["store"])[1:])["replaced"])
    assert b"\xff" * 8192 in kept.read_bytes()
    assert product.cli("status")["stats"]["total_memories"] == 2


def test_doctor_names_a_mistyped_setting_and_a_recent_failure(product, store):
    (product.home / "config.toml").write_text("injekt = 'off'", encoding="utf-8")
    product.run("hook")
    assert set(faults(product)) == {"settings", "recent failure"}
    product.run("doctor", "--clear")
    assert set(faults(product)) == {"settings"}
