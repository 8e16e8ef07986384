import gzip
import sqlite3
from contextlib import AsyncExitStack, closing
from itertools import permutations
from pathlib import Path

import pytest

from pensyve.errors import StoreCorrupt, StoreReadOnly
from pensyve.store.migrations import Migration, migrations
from pensyve.store.sqlite import SqliteStore, backups, schema
from pensyve.store.sqlite.driver import sqlite

ALL = migrations("sqlite")
RELEASED = ("0001", "0002", "0003", "0005", "0006", "0007")
GAP = Migration("0004_gap", "CREATE TABLE gap (x);\n")


def made(file, *stages):
    backups.create_private(file)
    for stage in stages:
        schema.prepare(file, stage, wait=1)
    return file


def layout(file):
    with closing(sqlite3.connect(file)) as connection:
        applied = connection.execute("SELECT name FROM migrations ORDER BY name").fetchall()
        return sorted(connection.execute("SELECT name, sql FROM sqlite_master")), applied


def user_version(file):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("start", range(1, len(ALL)))
def test_an_upgraded_schema_equals_a_fresh_one_and_was_backed_up_first(tmp_path, start):
    upgraded = made(tmp_path / "old" / "memory.db", ALL[:start], ALL)
    assert layout(upgraded) == layout(made(tmp_path / "fresh.db", ALL))
    [backup] = upgraded.with_name("backups").iterdir()
    assert layout(backup) == layout(made(tmp_path / "before.db", ALL[:start]))


@pytest.mark.parametrize("names", list(permutations(["0000_first", "0004_gap", "9000_last"])))
def test_a_migration_may_take_any_number_and_arrive_in_any_order(tmp_path, names):
    added = [Migration(name, f"CREATE TABLE t{name} (x);\n") for name in names]
    stages = [sorted(ALL + added[:count]) for count in range(len(added) + 1)]
    upgraded = made(tmp_path / "old" / "memory.db", *stages)
    assert layout(upgraded) == layout(made(tmp_path / "fresh.db", stages[-1]))
    kept = {path.name for path in upgraded.with_name("backups").iterdir()}
    assert kept == {f"before-{name}.db" for name in names[-2:]}


def test_the_first_release_sees_a_file_with_a_filled_gap_as_newer(tmp_path):
    released = [migration for migration in ALL if migration.name[:4] in RELEASED]
    file = made(tmp_path / "memory.db", released)
    assert user_version(file) == 6
    schema.prepare(file, sorted([*released, GAP]), wait=1)
    assert user_version(file) == 7
    schema.prepare(file, released, wait=1)
    assert user_version(file) == 7


async def test_a_store_with_an_unknown_migration_is_read_and_not_written(tmp_path):
    made(tmp_path / "memory.db", sorted([*ALL, GAP]))
    store = SqliteStore(tmp_path)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(store.close)
        async with store.read("default") as session:
            assert await session.run("SELECT count(*) AS n FROM memories") == [{"n": 0}]
        with pytest.raises(StoreReadOnly, match="newer"):
            async with store.write("default"):
                pass


def test_a_migration_that_fails_halfway_leaves_no_trace(tmp_path):
    file = made(tmp_path / "memory.db", ALL)
    before = layout(file)
    with pytest.raises(sqlite.Error):
        schema.prepare(file, [*ALL, Migration("9999_bad", "CREATE TABLE a (x);\nCREATE TABLE a (x);\n")], wait=1)
    assert layout(file) == before


def test_another_programs_database_is_not_touched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "memory.db")) as connection:
        connection.execute("CREATE TABLE theirs (x)")
    before = (tmp_path / "memory.db").read_bytes()
    with pytest.raises(StoreCorrupt, match="another program"):
        schema.prepare(tmp_path / "memory.db", ALL, wait=1)
    assert (tmp_path / "memory.db").read_bytes() == before


def test_the_files_that_release_1_0_0_tied_memories_to_are_indexed(tmp_path):
    file = tmp_path / "memory.db"
    file.write_bytes(gzip.decompress((Path(__file__).parents[1] / "released/1.0.0/memory.db.gz").read_bytes()))
    schema.prepare(file, ALL, wait=1)
    with closing(sqlite3.connect(file)) as connection:
        tied = connection.execute("SELECT namespace, 'auth.py', seq FROM memories WHERE anchors NOT NULL").fetchall()
        assert connection.execute("SELECT namespace, path, seq FROM search_paths").fetchall() == tied != []


def test_the_hosts_that_load_a_memory_become_a_set():
    [migration] = [migration for migration in ALL if migration.name == "0010_loaded_by_hosts"]
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("CREATE TABLE memories (loaded_by TEXT)")
        connection.executemany("INSERT INTO memories VALUES (?)", [("both",), ("codex",), (None,)])
        connection.executescript(migration.sql)
        stored = connection.execute("SELECT loaded_by_hosts FROM memories").fetchall()
    assert stored == [('["claude","codex"]',), ('["codex"]',), (None,)]


def test_what_release_1_0_0_left_of_personal_memories_gets_its_owner(tmp_path):
    file = tmp_path / "memory.db"
    file.write_bytes(gzip.decompress((Path(__file__).parents[1] / "released/1.0.0/memory.db.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript("UPDATE memories SET user_id = 'alice'; UPDATE audit SET actor = 'agent:alice'")
    schema.prepare(file, ALL, wait=1)
    with closing(sqlite3.connect(file)) as connection:
        owners = set(connection.execute("SELECT cause = 'erased', user_id FROM tombstones"))
        erasers = connection.execute("SELECT DISTINCT user_id FROM audit WHERE action = 'erase'").fetchall()
    assert (owners, erasers) == ({(False, "alice"), (True, None)}, [("alice",)])
