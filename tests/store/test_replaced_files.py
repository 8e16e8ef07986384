"""The store's files deleted or replaced under running servers, and restoring a backup."""

import os
import re
import shlex
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import anyio
import pytest

from pensyve.errors import InvalidInput, Unavailable
from pensyve.models.status import Status
from pensyve.models.writes import Remember
from pensyve.problems import Problems
from tests.support.product import ToolFailed


@pytest.fixture
def product(product):
    return product.without_model()


@pytest.fixture
def store(product):
    return product.home / "memory.db"


def remember(server, *facts):
    for fact in facts:
        server.call("remember", entity=fact, fact=fact)


def facts(file):
    """As another program sees them, in a file that must be sound."""
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA integrity_check(memories)").fetchall() == [("ok",)]
        return {content for (content,) in connection.execute("SELECT content FROM memories")}


def told(*servers):
    replies = [server.hook("UserPromptSubmit", prompt="ok") for server in servers * 2]
    lines = [line for reply in replies for line in reply.get("systemMessage", "").splitlines()]
    # A server's own upkeep may have been at work at that very moment.
    return [line for line in lines if "the store" in line and "during this call" not in line]


def follow(product, advice):
    return product.cli(*shlex.split(re.search("`pensyve (.*?)`", advice)[1]))


def delete(store, pattern):
    for file in store.parent.glob(pattern):
        file.unlink()


@pytest.mark.parametrize("pattern", ["memory.db", "memory.db*", "memory.db-wal"])
def test_files_deleted_under_two_servers_are_put_back_and_told_once(product, store, pattern):
    with product.mcp() as one, product.mcp() as other:
        remember(one, "alpha")
        remember(other, "bravo")
        delete(store, pattern)
        remember(one, "charlie")
        remember(other, "delta")
        remember(one, "echo")
        assert other.recall_ids("echo")
        [message] = told(one, other)
    assert "put it back" in message
    assert facts(store) == {"alpha", "bravo", "charlie", "delta", "echo"}
    assert not (product.home / "replaced").exists()


@pytest.mark.parametrize("pattern", ["memory.db", "memory.db-*"])
def test_when_a_new_process_comes_first_the_server_saves_the_old_store_for_merging(product, store, pattern):
    with product.mcp() as server:
        remember(server, "alpha")
        server.call("status")
        server.process.send_signal(signal.SIGSTOP)
        delete(store, pattern)
        try:
            product.cli("remember", "bravo", "bravo")
        finally:
            server.process.send_signal(signal.SIGCONT)
        remember(server, "charlie")
        [advice] = [message for message in told(server) if "has saved" in message]
        follow(product, advice)
        assert server.recall_ids("alpha")
    assert facts(store) == {"alpha", "bravo", "charlie"}


@pytest.mark.parametrize("server_first", [True, False])
def test_deleting_what_look_like_stale_lock_files_loses_no_write(product, store, server_first):
    with product.mcp() as server:
        remember(server, "alpha")
        server.call("status")
        (product.home / "store.lock").unlink()
        delete(store, "memory.db-shm")
        if server_first:
            remember(server, "charlie")
        product.cli("remember", "bravo", "bravo")
        remember(server, "delta")
        for advice in told(server):
            if "has saved" in advice:
                follow(product, advice)
    assert facts(store) == {"alpha", "bravo", "delta"} | ({"charlie"} if server_first else set())


def test_a_server_that_only_exits_puts_the_store_back(product, store):
    with product.mcp() as server:
        remember(server, "alpha")
        store.unlink()
    assert facts(store) == {"alpha"}


async def test_closing_does_not_bring_back_a_home_that_is_gone(local, tmp_path):
    await local.call(Remember(entity="a", fact="Stored before"))
    local.settings.path.rename(tmp_path / "trash")
    await local.backend.store.close()
    assert not local.settings.path.exists()


@pytest.mark.parametrize(
    ("put", "then"), [*((shutil.copyfile, then) for then in ("writes", "exits", "is killed")), (shutil.move, "writes")]
)
def test_a_backup_copied_over_the_open_store_corrupts_and_loses_nothing(product, store, tmp_path, put, then):
    product.cli("remember", "alpha", "alpha")
    product.cli("backup", backup := tmp_path / "backup.db")
    with product.mcp() as server:
        remember(server, "bravo", "charlie")
        put(backup, store)
        if then == "writes":
            remember(server, "delta")
            assert len(told(server)) == 1
        elif then == "is killed":
            server.process.kill()
    product.cli("remember", "echo", "echo")
    assert facts(store) == {"alpha", "echo", *["delta"] * (then == "writes")}
    [saved] = (product.home / "replaced").glob("*.db")
    assert facts(saved) == {"alpha", "bravo", "charlie"}


def test_a_home_that_is_copied_with_its_log_after_a_crash_keeps_the_log(product, tmp_path):
    with product.mcp() as server:
        remember(server, "alpha")
        server.process.kill()
    product.env["PENSYVE_PATH"] = str(shutil.copytree(product.home, tmp_path / "moved"))
    assert product.cli("status")["stats"]["total_memories"] == 1


def test_status_names_the_command_that_brings_a_backup_back_with_a_host_open(product, store, tmp_path):
    product.cli("remember", "alpha", "alpha")
    product.cli("backup", tmp_path / "my backup.db")
    store.unlink()
    with product.mcp() as server:
        remember(server, "bravo")
        [advice] = [problem for problem in product.cli("status")["problems"] if "was missing" in problem]
        follow(product, advice)
        assert server.recall_ids("alpha")
    assert facts(store) == {"alpha", "bravo"}


def test_restore_replaces_the_store_under_two_servers_and_keeps_the_old_one(product, store, tmp_path):
    with product.mcp() as one, product.mcp() as other:
        remember(one, "alpha")
        product.cli("backup", backup := tmp_path / "backup.db")
        before = backup.read_bytes()
        remember(other, "bravo")
        kept = Path(product.cli("restore", "--backup", backup)["replaced"])
        assert not one.recall_ids("bravo")
        remember(other, "charlie")
        assert one.recall_ids("charlie")
        assert told(one, other) == []
    assert facts(store) == {"alpha", "charlie"}
    assert list(kept.parent.iterdir()) == [kept]
    assert facts(kept) == {"alpha", "bravo"}
    assert backup.read_bytes() == before
    assert str(kept) in product.cli("erase", "--entity", "alpha", "--yes")["backups_not_reached"]
    with pytest.raises(ToolFailed, match="--backup"):
        product.cli("restore", backup)


@pytest.mark.parametrize("fault", ["missing", "empty", "text", "cut", "foreign", "newer"])
async def test_a_bad_backup_is_refused_and_changes_nothing(local, tmp_path, fault):
    await local.call(Remember(entity="a", fact="Stored before"))
    await local.backend.store.backup(backup := tmp_path / "backup.db")
    if fault == "missing":
        backup.unlink()
    elif pragma := {"foreign": "application_id = 1", "newer": "user_version = 999"}.get(fault):
        with closing(sqlite3.connect(backup)) as connection:
            connection.execute(f"PRAGMA {pragma}")
    else:
        backup.write_bytes({"empty": b"", "text": b"words " * 999, "cut": backup.read_bytes()[:50_000]}[fault])
    with pytest.raises(InvalidInput, match=r"backup\.db"):
        await local.backend.store.restore(backup)
    assert (await local.call(Status())).stats.total_memories == 1


async def test_a_write_whose_file_goes_before_its_commit_is_not_acknowledged(local):
    store = local.backend.store
    with pytest.raises(Unavailable, match="try again"):
        async with store.write("default"):
            store.file.unlink()
    await local.call(Remember(entity="a", fact="Stored after"))


async def test_a_read_in_the_middle_of_a_copy_does_not_call_the_store_corrupt(local):
    store = local.backend.store
    await local.call(Remember(entity="a", fact="Stored before"))
    await store.purge()
    with pytest.raises(Unavailable, match="try again"):
        async with store.read("default") as session:
            os.truncate(store.file, 8192)
            await session.run("SELECT * FROM memories")


async def test_an_earlier_plain_copy_of_the_same_file_is_told_from_a_checkpoint(local, tmp_path):
    async def store_and_checkpoint(fact):
        await local.call(Remember(entity=fact, fact=fact))
        await store.purge()

    store, problems = local.backend.store, Problems(local.settings.path)
    await store_and_checkpoint("alpha")
    await anyio.run_process(["cp", store.file, tmp_path / "plain.db"])
    await store_and_checkpoint("bravo")
    await local.call(Remember(entity="charlie", fact="charlie"))
    assert problems.recent() == []
    await anyio.run_process(["cp", tmp_path / "plain.db", store.file])
    await local.call(Remember(entity="delta", fact="delta"))
    assert await store.check() == []
    assert (await local.call(Status())).stats.total_memories == 2
    assert "overwritten" in problems.recent()[0]
