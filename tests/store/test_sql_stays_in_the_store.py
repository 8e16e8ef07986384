import ast
import re
from pathlib import Path

import pytest

import pensyve

PACKAGE = Path(pensyve.__file__).parent
STATEMENT = r"\bSELECT\b.+\bFROM\b|\bINSERT INTO\b|\bUPDATE \w+ SET\b|\bDELETE FROM\b"
FRAGMENT = r"\b(?:ORDER|GROUP) BY\b|\bIS (?:NOT )?NULL\b|(?:\bIN|BETWEEN|LIKE|[=<>]) :\w|^m\.\w+| DESC$"
SQL = re.compile(f"{STATEMENT}|{FRAGMENT}")
TAKES_SQL = re.compile(r"session\.run(_many)?|memories\.select|scope_sql")


def sql_in(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value):
            yield node.value
        elif isinstance(node, ast.Call) and TAKES_SQL.fullmatch(called := ast.unparse(node.func)):
            yield called


@pytest.mark.parametrize(
    "source",
    [
        'sql = "SELECT 1 FROM tombstones"',
        'condition = f"digest = :digest AND {more}"',
        'order = "m.seq"',
        'live = "forgotten_at IS NULL"',
        "session.run(sql)",
        "memories.select(session, None, condition)",
    ],
)
def test_statements_fragments_and_raw_calls_are_noticed(source):
    assert list(sql_in(source))


def test_no_module_outside_the_store_has_sql():
    outside = [path for path in PACKAGE.rglob("*.py") if not path.is_relative_to(PACKAGE / "store")]
    # That host keeps its conversations in a database of its own.
    outside.remove(PACKAGE / "hosts/opencode/transcript.py")
    found = {path.relative_to(PACKAGE).as_posix(): list(sql_in(path.read_bytes())) for path in outside}
    assert {name: sql for name, sql in found.items() if sql} == {}
