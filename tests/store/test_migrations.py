import sqlite3
from contextlib import closing

import pytest

from pensyve.errors import StoreCorrupt
from pensyve.store.migrations import Migration, migrations
from pensyve.store.sqlite import schema
from pensyve.store.sqlite.driver import sqlite

ALL = migrations("sqlite")


def made(file, *stages):
    schema.create_private(file)
    for stage in stages:
        schema.prepare(file, stage, wait=1)
    return file


def layout(file):
    with closing(sqlite3.connect(file)) as connection:
        ledger = connection.execute("SELECT name FROM migrations").fetchall()
        return sorted(connection.execute("SELECT name, sql FROM sqlite_master")), ledger


@pytest.mark.parametrize("start", range(1, len(ALL)))
def test_an_upgraded_schema_equals_a_fresh_one_and_was_backed_up_first(tmp_path, start):
    upgraded = made(tmp_path / "old" / "memory.db", ALL[:start], ALL)
    assert layout(upgraded) == layout(made(tmp_path / "fresh.db", ALL))
    [backup] = schema.upgrade_backups(upgraded).iterdir()
    assert layout(backup) == layout(made(tmp_path / "before.db", ALL[:start]))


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
