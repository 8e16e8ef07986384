"""Anchors in a real repository: what is captured, and how it survives renames, branches and merges."""

import os
import subprocess
import sys

import pytest

from pensyve.errors import InvalidInput
from pensyve.models.anchor import Anchor
from pensyve.workspace.anchors import WorkingTree, capture

AUTH = """\
TOKEN_TTL = 900

def login(user):
    check(user)
    return issue(user, TOKEN_TTL)

def refresh_token(token):
    return renew(token)

class Session:
    def close(self):
        self.open = False
"""


def git(root, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def commit(root):
    git(root, "add", "--all")
    git(root, "commit", "--message", "Change")


def edit(path, old, new):
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def state(root, anchors):
    return WorkingTree(root).state(anchors)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "my prøject"
    (root / "src").mkdir(parents=True)
    (root / "src/auth.py").write_text(AUTH, encoding="utf-8")
    (root / "my notes.md").write_text("Notes\n", encoding="utf-8")
    (root / ".gitignore").write_text(".env\n", encoding="utf-8")
    (root / ".env").write_text("DEBUG=1\n", encoding="utf-8")
    git(root, "init", "--initial-branch", "main")
    commit(root)
    return root


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Auth lives in src/auth.py.", ["src/auth.py"]),
        ("See (./src/auth.py:12), or src\\auth.py", ["src/auth.py"]),
        ("auth.py has no tests", ["src/auth.py"]),
        ("src/auth.py handles login and must close files", ["src/auth.py"]),
        ("refresh_token in src/auth.py never retries", ["src/auth.py::refresh_token"]),
        ("The login function in `src/auth.py` ignores TOKEN_TTL", ["src/auth.py::login", "src/auth.py::TOKEN_TTL"]),
        ("src/auth.py::login checks first", ["src/auth.py::login"]),
        ("`Session` in src/auth.py leaks unless close() is called", ["src/auth.py::Session.close"]),
        ("Read `my notes.md` first", ["my notes.md"]),
        ("All code is under src/", ["src"]),
        ("Use and/or, e.g. src/absent.py, ../outside.py, /etc/hosts, .env or https://example.com/src/auth.py", []),
    ],
)
def test_paths_and_symbols_named_in_the_text(root, text, expected):
    assert [str(anchor) for anchor in capture(root, [], text)] == expected


def test_an_explicit_reference_wins_over_the_text_and_holds_no_source(root):
    [anchor] = capture(root, [f"{root}/src/../src/auth.py::close"], "refresh_token in src/auth.py")
    assert str(anchor) == "src/auth.py::Session.close"
    assert "self.open" not in anchor.model_dump_json()
    assert Anchor.model_validate_json(anchor.model_dump_json()) == anchor


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ("../outside.py", "outside the project"),
        ("{outside}", "outside the project"),
        ("link.py", "outside the project"),
        ("src/absent.py", "no readable file"),
        ("x" * 5000, "no readable file"),
        ("src/auth.py::logout", "defines no 'logout'"),
        ("src/auth.py::check", "defines no 'check'"),
        ("", "empty"),
    ],
)
def test_a_bad_reference_is_refused(root, reference, reason):
    outside = root.parent / "outside.py"
    outside.write_text(AUTH, encoding="utf-8")
    (root / "link.py").symlink_to(outside)
    with pytest.raises(InvalidInput, match=reason):
        capture(root, [reference.format(outside=outside)], "")


def test_an_anchor_from_elsewhere_cannot_reach_outside_the_project(root):
    [anchor] = capture(root, ["src/auth.py"], "")
    outside = root.parent / "outside.py"
    (root / "src/auth.py").rename(outside)
    (root / "link.py").symlink_to(outside)
    os.mkfifo(root / "pipe.py")
    for path in ("../outside.py", str(outside), "link.py", "pipe.py", "a\0b", "--output=x"):
        assert state(root, [anchor.model_copy(update={"path": path})]) == "missing"


@pytest.mark.parametrize("reference", ["src/auth.py", "src/auth.py::login"])
@pytest.mark.parametrize("how", ["plain", "staged", "committed", "twice"])
def test_a_rename_is_followed_and_a_later_edit_is_still_seen(root, reference, how):
    anchors = capture(root, [reference], "")
    moved = (root / "src/auth.py").rename(root / "sign in.py")
    if how == "staged":
        git(root, "add", "--all")
    elif how != "plain":
        commit(root)
    if how == "twice":
        moved = moved.rename(root / "src/again.py")
    assert state(root, anchors) is None
    edit(moved, "check(user)", "verify(user)")
    assert state(root, anchors) == "changed"
    moved.unlink()
    assert state(root, anchors) == "missing"


def test_a_rename_is_followed_in_a_clone_that_lacks_the_commit(root):
    anchors = [anchor.model_copy(update={"commit": "1" * 40}) for anchor in capture(root, ["src/auth.py"], "")]
    git(root, "mv", "src/auth.py", "src/login.py")
    commit(root)
    assert state(root, anchors) is None


def test_a_rename_is_followed_outside_git(tmp_path):
    (tmp_path / "auth.py").write_text(AUTH, encoding="utf-8")
    anchors = capture(tmp_path, ["auth.py::login"], "")
    (tmp_path / "auth.py").rename(tmp_path / "login.py")
    assert state(tmp_path, anchors) is None


def test_a_symbol_is_followed_to_another_file(root):
    anchors = capture(root, ["src/auth.py::refresh_token"], "")
    function = "def refresh_token(token):\n    return renew(token)\n"
    edit(root / "src/auth.py", function, "")
    assert state(root, anchors) == "missing"
    (root / "src/tokens.py").write_text(function, encoding="utf-8")
    assert state(root, anchors) is None


def test_an_older_copy_is_not_taken_for_a_rename(root):
    (root / "copy.py").write_text(AUTH, encoding="utf-8")
    commit(root)
    anchors = capture(root, ["src/auth.py::login"], "")
    (root / "src/auth.py").unlink()
    assert state(root, anchors) == "missing"


def test_a_folder_is_flagged_only_when_it_is_gone(root):
    anchors = capture(root, ["src"], "")
    edit(root / "src/auth.py", "900", "60")
    assert state(root, anchors) is None
    git(root, "mv", "src", "lib")
    assert state(root, anchors) is None
    git(root, "rm", "-rf", "lib")
    assert state(root, anchors) == "missing"


@pytest.mark.parametrize("merge", ["--no-ff", "--squash"])
def test_a_note_from_a_branch_is_flagged_on_main_until_the_merge(root, merge):
    git(root, "switch", "--create", "feature")
    edit(root / "src/auth.py", "check(user)", "check_twice(user)")
    (root / "src/mfa.py").write_text("def challenge():\n    return 6\n", encoding="utf-8")
    commit(root)
    edited, added = capture(root, ["src/auth.py::login"], ""), capture(root, ["src/mfa.py"], "")
    git(root, "switch", "main")
    edit(root / "src/auth.py", "self.open = False", "self.open = None")
    commit(root)
    assert state(root, edited) == "changed"
    assert state(root, added) == "missing"
    git(root, "merge", merge, "--no-commit", "feature")
    commit(root)
    git(root, "branch", "-D", "feature")
    assert state(root, edited) is None
    assert state(root, added) is None


def test_checking_an_untouched_file_loads_no_parser(root):
    [anchor] = capture(root, ["src/auth.py::login"], "")
    script = (
        "import sys, pathlib; from pensyve.models.anchor import Anchor; from pensyve.workspace.anchors import *;"
        "anchors = [Anchor.model_validate_json(sys.argv[1])];"
        "print(WorkingTree(pathlib.Path()).state(anchors), 'tree_sitter' in sys.modules)"
    )
    command = [sys.executable, "-c", script, anchor.model_dump_json()]
    assert subprocess.check_output(command, cwd=root, encoding="utf-8").split() == ["None", "False"]
