import pytest

from pensyve import bundle
from pensyve.errors import Unavailable
from pensyve.hosts.plugin_copy import copy_plugin


def test_a_new_copy_replaces_the_last_and_takes_no_litter(tmp_path, monkeypatch):
    target = copy_plugin(tmp_path / "copy")
    package = tmp_path / "package"
    (package / "removed/__pycache__").mkdir(parents=True)
    for name in ("removed/__pycache__/old.pyc", ".DS_Store", "kept.py"):
        (package / name).touch()
    monkeypatch.setattr(bundle, "PACKAGE", package)

    copy_plugin(target)

    assert [path.name for path in (target / "server/pensyve").rglob("*")] == ["kept.py"]


def test_a_folder_of_the_users_is_never_replaced(tmp_path):
    (tmp_path / "notes.txt").touch()

    with pytest.raises(Unavailable, match="is in the way"):
        copy_plugin(tmp_path)

    assert (tmp_path / "notes.txt").exists()
