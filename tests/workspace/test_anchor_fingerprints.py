"""For each language: which edits count as a change to the anchored code, and which do not."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.workspace.anchors import WorkingTree, capture

# File, symbol, the code, and the same code as a formatter or a commenter might leave it.
# In each, 41 lies inside the symbol and 77 outside it.
CASES = [
    (
        "a.py",
        "Cart.total",
        "import os, sys\nclass Cart():\n  @cached\n  def total(self,a):\n    x = {'k':a+41}\n    return x, 'it\\'s'\n"
        "  def other(self): return 77\n",
        "import sys\nimport os\n\n\nclass Cart:\n    @cached\n    def total(\n        self,\n        a,\n    ):\n"
        '        """Adds up."""\n        x = {\n            "k": (a + 41),  # why\n        }\n'
        '        return (x, "it\'s")\n\n    def other(self):\n        return 77\n',
    ),
    ("a.py", "LIMIT", "LIMIT=41\nOTHER=77\n", "# Limits\nLIMIT = (\n    41\n)\nOTHER = 77\n"),
    (
        "a.js",
        "total",
        "export const total = a => { return {'k': a+41, s: 'x'} }\nfunction other() { return 77 }\n",
        '/** Adds. */\nexport const total = (a) => {\n  return {\n    k: a + 41,\n    s: "x",\n  };\n};\n'
        "function other() {\n  return 77;\n}\n",
    ),
    (
        "a.ts",
        "Cart.total",
        "class Cart { total(a: 'x'|'y'): number { return f(a,41) }\n other = 77 }\n",
        'class Cart {\n  total(\n    a:\n      | "x"\n      | "y",\n  ): number {\n    return f(a, 41); // why\n  }\n'
        "  other = 77;\n}\n",
    ),
    (
        "a.tsx",
        "Total",
        "function Total() { return <b id='x' n={41}>some text</b> }\nconst other = 77\n",
        'function Total() {\n  return (\n    <b id="x" n={41}>\n      some\n      text\n    </b>\n  );\n}\n'
        "const other = 77;\n",
    ),
    (
        "a.go",
        "Cart.Total",
        "package a\nfunc (c *Cart) Total() int { x := f(1,41); return x }\nfunc Total() int { return 77 }\n",
        "package a\n\n// Total adds.\nfunc (c *Cart) Total() int {\n\tx := f(\n\t\t1,\n\t\t41,\n\t)\n\treturn x\n}\n\n"
        "func Total() int {\n\treturn 77\n}\n",
    ),
    (
        "a.rs",
        "Cart::total",
        "impl<T> Cart<T> { #[inline] fn total(&self)->u8 { match x { A=>f(41), B=>0 } } fn other() { 77; } }\n",
        "impl<T> Cart<T> {\n    /// Adds.\n    #[inline]\n    fn total(&self) -> u8 {\n        match x {\n"
        "            A => {\n                f(41)\n            }\n            B => 0,\n        }\n    }\n"
        "    fn other() {\n        77;\n    }\n}\n",
    ),
    (
        "A.java",
        "total",
        "class A { int total(int a) { return a+41; } int other = 77; }\n",
        "class A {\n  /** Adds. */\n  int total(int a)\n  {\n    return (a + 41);\n  }\n  int other = 77;\n}\n",
    ),
    (
        "A.java",
        "A.MAX",
        "class A { static int MAX=41; int b=77; }",
        "class A {\n static int MAX = 41;\n int b = 77;\n}",
    ),
    (
        "a.c",
        "total",
        "static int *total(int a){return a+41;}\n#define OTHER 77\n",
        "/* Adds. */\nstatic int*\ntotal(int a)\n{\n\treturn a + 41;\n}\n#define OTHER   77 // why\n",
    ),
    (
        "a.cpp",
        "Cart::total",
        "namespace n { int& Cart::total(){return f(41);} int other(){return 77;} }\n",
        "namespace n {\nint &Cart::total() {\n  return f(41);  // why\n}\nint other() { return 77; }\n}  // n\n",
    ),
    (
        "a.rb",
        "Cart#total",
        "class Cart\n def total; f('x',41); end\n OTHER=77\nend\n",
        'class Cart\n  # Adds.\n  def total\n    f(\n      "x",\n      41,\n    )\n  end\n  OTHER = 77\nend\n',
    ),
    (
        "A.cs",
        "Total",
        "namespace N { class A { int Total() => 41; int Other { get; } = 77; } }\n",
        "namespace N\n{\n    class A\n    {\n        /// Adds.\n        int Total() =>\n            41;\n"
        "        int Other { get; } = 77;\n    }\n}\n",
    ),
    (
        "a.sh",
        "total",
        'total() { echo "$1" 41; }\nOTHER=77\n',
        '# Adds.\ntotal() {\n  echo "$1" \\\n 41\n}\nOTHER=77\n',
    ),
    ("a.json", "scripts.test", '{"scripts":{"test":"t 41","b":"77"}}', '{\n "scripts": {"b": "77", "test": "t 41"}\n}'),
    ("a.toml", "tool.total", "[tool]\ntotal=['41']\nb=77\n", '[tool]\n# why\ntotal = [\n  "41",\n]\nb = 77\n'),
    ("a.yaml", "db", "services: {db: {port: '41'}, b: 77}\n", "services:\n  db:\n    port: 41 # why\n  b: 77\n"),
    (
        "a.kt",
        "total",
        "fun total(a: Int): Int {\n  return f(a,41)\n}\nfun other() = 77\n",
        "// Adds.\nfun total(\n    a: Int,\n): Int {\n    return f(a, 41)\n}\n\nfun other() = 77\n",
    ),
    ("Makefile", "test", "test:\n\trun 41\nother:\n\trun 77\n", "# Tests\ntest:\n\trun  41\n\nother:\n\trun 77\n"),
]


def state(root, anchors):
    return WorkingTree(root).state(anchors)


@pytest.mark.parametrize(("name", "symbol", "code", "reformatted"), CASES, ids=[f"{c[0]}::{c[1]}" for c in CASES])
def test_only_an_edit_to_the_anchored_code_is_flagged(tmp_path, name, symbol, code, reformatted):
    (tmp_path / name).write_bytes(code.encode())
    by_symbol, by_file = capture(tmp_path, [f"{name}::{symbol}"], ""), capture(tmp_path, [name], "")

    def states(text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return state(tmp_path, by_symbol), state(tmp_path, by_file)

    assert states(reformatted) == (None, None)
    assert states(reformatted.replace("\n", "\r\n"), "utf-8-sig") == (None, None)
    assert states(code, "utf-16") == (None, None)
    assert states(reformatted.replace("77", "78")) == (None, "changed")
    assert states(code.replace("41", "42")) == ("changed", "changed")
    assert states("") == ("missing", "changed")
    assert states(code) == (None, None)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.py", "x = (1,)", "x = (1)"),
        ("a.py", "x = (a + b) * c", "x = a + b * c"),
        ("a.py", "x = f()", "x = f"),
        ("a.py", "x = f((a, b))", "x = f(a, b)"),
        ("a.py", "x = 'a b'", "x = 'a  b'"),
        ("a.py", "x = 'a # b'", "x = 'a # c'"),
        ("a.py", "x = f'{a}'", "x = '{a}'"),
        ("a.py", "x = '1'", "x = 1"),
        ("a.py", "if a:\n  b()\n  c()", "if a:\n  b()\nc()"),
        ("a.py", "import json", "import orjson"),
        ("a.js", "x = `a${b}`", "x = `a${c}`"),
        ("a.js", "let x = 1", "const x = 1"),
        ("a.js", "x = a === b", "x = a == b"),
        ("a.rs", "fn f() { a }", "fn f() { a; }"),
        ("a.go", 'package a\nvar x = "a\\nb"', 'package a\nvar x = "a\\nc"'),
        ("a.sh", "echo '$a'", 'echo "$a"'),
        ("a.rb", 'x = "#{a}"', "x = '#{a}'"),
        ("a.yaml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
        ("a.kt", 'val u = "a//b"', 'val u = "a//c"'),
    ],
)
def test_a_small_edit_that_looks_like_layout_is_a_change(tmp_path, name, before, after):
    (tmp_path / name).write_text(before, encoding="utf-8")
    anchors = capture(tmp_path, [name], "")
    (tmp_path / name).write_text(after, encoding="utf-8")
    assert state(tmp_path, anchors) == "changed"


@pytest.mark.parametrize(
    "content",
    [
        b"\0\1\2" * 100,
        b"x = 1\n" * 400_000,
        b"y" * 20_000_000,
        b"x = " + b"[" * 5000 + b"]" * 5000,
        b"# caf\xe9\nx = 1",
    ],
    ids=["binary", "large", "huge", "deep", "latin-1"],
)
def test_unusual_files_are_anchored_too(tmp_path, content):
    (tmp_path / "a.py").write_bytes(content)
    anchors = capture(tmp_path, ["a.py"], "")
    assert state(tmp_path, anchors) is None
    (tmp_path / "a.py").write_bytes(content + b"\nz = 2\n")
    assert state(tmp_path, anchors) == "changed"


@settings(max_examples=60)
@given(st.sampled_from(CASES), st.integers(0, 200), st.integers(0, 20), st.text(max_size=8))
def test_a_half_finished_edit_never_raises(tmp_path_factory, case, at, cut, inserted):
    name, symbol, code, _ = case
    root = tmp_path_factory.mktemp("project")
    (root / name).write_bytes(code.encode())
    anchors = capture(root, [name, f"{name}::{symbol}"], "")
    (root / name).write_bytes((code[:at] + inserted + code[at + cut :]).encode())
    assert state(root, anchors) in (None, "changed", "missing")
    assert state(root, capture(root, [], f"`{symbol}` in {name} {inserted}")) is None
