"""Reading the migration files.

A database lists the names that it has had, and is given the others in the order of their names. So a new file may take
any number, but can rely only on the files that sort before it. A database whose list is longer than ours is newer.
"""

from __future__ import annotations

from pathlib import Path
from typing import Literal, NamedTuple

Dialect = Literal["sqlite", "postgres"]

MIGRATIONS_TABLE = "CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY, applied_at TIMESTAMPTZ NOT NULL)"

# A number is never used twice, so that a cached or indexed `seq` cannot come to mean another row.
_SERIAL = {"sqlite": "INTEGER PRIMARY KEY AUTOINCREMENT", "postgres": "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"}


class Migration(NamedTuple):
    name: str
    sql: str


def migrations(dialect: Dialect) -> list[Migration]:
    return [
        Migration(file.name.split(".")[0], file.read_text(encoding="utf-8").replace("{serial}", _SERIAL[dialect]))
        for file in sorted(Path(__file__).parent.glob("*.sql"))
        if file.suffixes in ([".sql"], [f".{dialect}", ".sql"])
    ]
