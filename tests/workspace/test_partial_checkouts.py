"""Code that a checkout leaves out on purpose is not missing."""

import pytest

from pensyve.workspace import anchors
from tests.support.product import git


def committed(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"def run():\n    return {name!r}\n")
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-q", "-m", "Start")
    return folder


def states(root, tied):
    return [anchors.WorkingTree(root).state([anchor]) for anchor in tied]


@pytest.mark.parametrize("mode", [["--cone"], ["--cone", "--sparse-index"], ["--no-cone"]])
def test_a_sparse_checkout(tmp_path, mode):
    root = committed(tmp_path / "app", "api/a.py", "web/deep/b.py")
    tied = anchors.capture(root, ["web/deep/b.py::run", "web/deep", "api/a.py"], "")
    git(root, "sparse-checkout", "set", *mode, "api")
    (root / "api/a.py").unlink()
    assert states(root, tied) == [None, None, "missing"]
    assert anchors.renew(root, tied) == tied[:2]


def test_a_submodule_that_is_not_initialised(tmp_path):
    library, root = committed(tmp_path / "library", "src/a.py"), committed(tmp_path / "app", "main.py")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor/library")
    git(root, "commit", "-q", "-m", "Add the library")
    tied = anchors.capture(root, ["vendor/library/src/a.py", "vendor/library/src"], "")
    git(tmp_path, "clone", "-q", root, "clone")
    assert states(tmp_path / "clone", tied) == [None, None]
    (root / "vendor/library/src/a.py").unlink()
    assert states(root, tied) == ["missing", None]
