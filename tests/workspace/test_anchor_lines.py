import pytest

from pensyve.workspace.anchors import line_of, symbols_at

CART = """\
import math

class Cart:
    # In cents.
    @property
    def total(self):
        cents = 0
        return cents

    def clear(self):
        pass

def round_up(x):
    return math.ceil(x)
"""


@pytest.mark.parametrize(
    ("path", "text", "symbol", "line"),
    [
        ("cart.py", CART, "Cart.total", 4),
        ("cart.py", CART.replace("\n", "\r\n"), "round_up", 12),
        ("cart.py", CART, "gone", 0),
        ("cart.py", CART, "", 0),
        ("a.ts", "// é 用\n\n/** Docs. */\nexport const pay = () => 1;\n", "pay", 3),
        ("package.json", '{\n"test": 1,\n"scripts": {\n"pretest": "",\n"test": "x"}}', "scripts.test", 4),
        ("a.toml", "# tool: no\n[tool.mypy]\nx = 1\n[tool.ruff]\nx = 2\n", "tool.ruff.x", 4),
        ("a.yml", "on: push\njobs:\n  quick:\n    os: x\n", "jobs.quick", 2),
        ("a.md", "# Top\nSee Release.\n\n## Release\nTag it.\n", "Release", 3),
        ("A.kt", "package a\n\nfun pay() {\n}\n", "pay", 2),
    ],
)
def test_a_symbols_line(path, text, symbol, line):
    assert line_of(path, text, symbol) == line


@pytest.mark.parametrize(
    ("lines", "symbols"),
    [
        ((6, 7), ["Cart.total"]),
        ((7, 10), ["Cart"]),
        ((10, 13), ["Cart", "round_up"]),
        ((11, 13), ["round_up"]),
        ((0, 0), []),
    ],
)
def test_the_symbols_of_a_selection(lines, symbols):
    assert symbols_at("cart.py", CART, *lines) == symbols


def test_a_selection_of_many_definitions_or_with_no_grammar_is_the_whole_file():
    assert symbols_at("many.py", "".join(f"n{n} = 1\n" for n in range(11)), 0, 10) == []
    assert symbols_at("notes.txt", CART, 6, 7) == []


def test_the_line_after_a_macro_is_not_in_it():
    assert symbols_at("a.c", "#define A 1\nint b(void) {\n  return A;\n}\n", 1, 1) == ["b"]
