"""What the extension is told. tests/hosts/test_vscode.py has the extension itself."""

import json

import pytest

SOURCE = "RATE = 2\n\ndef charge(cents):\n    return cents * RATE\n"


@pytest.fixture
def ask(product):
    (product.project / "billing.py").write_text(SOURCE, encoding="utf-8")

    def ask(action, **fields):
        request = {"folder": str(product.project), "file": str(product.project / "billing.py"), **fields}
        done = product.run("editor", action, cwd=product.root, stdin=json.dumps(request))
        return done.stderr if done.returncode else json.loads(done.stdout)

    return ask


def test_a_selection_is_the_users_word_on_its_symbol_and_is_found_in_unsaved_text(ask, product):
    said = ask("remember", source=SOURCE, lines=[3, 3], text="--force is never\u202e right")["said"]
    product.cli("remember", "style", "Modules have no main block", "--files", ".")

    [lesson] = ask("lessons", source=f"\n\n{SOURCE}")["lessons"]
    assert said == "Remembered, at billing.py::charge."
    assert (lesson["text"], lesson["line"], lesson["stale"]) == ("--force is never<U+202E> right", 4, False)
    assert "from user" in lesson["facts"]
    best = ask("search", text="--force")["memories"][0]
    assert best["place"] == {"file": str((product.project / "billing.py").resolve()), "line": 2}


def test_a_decision_is_taken_once_and_can_be_undone(ask, product):
    product.cli("remember", "billing", "Never round a charge", "--pinned")
    [item] = ask("review")["items"]

    assert "nothing was changed" in ask("decide", id=item["id"], choice="e", text="Never round a charge")
    decided = ask("decide", id=item["id"], choice="a")
    assert product.cli("recall", "*")["memories"][0]["review"] == "approved"
    assert "no longer waits" in ask("decide", id=item["id"], choice="r")
    ask("undo", id=decided["undo"])
    assert ask("review")["items"] == [item]


def test_a_file_outside_the_project_has_no_lessons_and_takes_none(ask, product):
    outside = str(product.root / "other.py")
    assert ask("lessons", file=outside) == {"lessons": []}
    assert "outside the project" in ask("remember", file=outside, text="It is old")


def test_with_no_request_it_says_what_it_expects(product):
    assert "stdin must hold the extension's request" in product.run("editor", "review").stderr
