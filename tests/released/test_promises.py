"""What each release offered and stored still works. A failure here is mended in the product, never in these files."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from tests.released.freeze import CODE, ERASED, surface

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/surface.txt"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@pytest.fixture
def app(product):
    product.env["PENSYVE_PROJECT"] = "app"
    (product.project / "auth.py").write_text(CODE, encoding="utf-8")
    return product


def assert_whole(app, release):
    """Every record of the release's export is still there with each of its fields, and still does its job."""
    then = [json.loads(line) for line in (release / "export.jsonl").read_text(encoding="utf-8").splitlines()[1:-1]]
    now = [json.loads(line) for line in app.run("export").stdout.splitlines()]
    assert len(then) > 15
    assert [record for record in then if not any(record.items() <= other.items() for other in now)] == []
    assert app.cli("audit", "--verify")["valid"]
    assert "pnpm" in app.cli("recall", "package manager")["memories"][0]["content"]
    assert "code" not in app.cli("inspect", "auth")["memories"][0]
    assert app.cli("remember", "misc", ERASED)["status"] == "blocked"


def test_the_api_tools_commands_settings_and_routes_are_all_still_there(release):
    assert set((release / "surface.txt").read_text(encoding="utf-8").splitlines()) - set(surface()) == set()


def test_its_store_opens_whole(app, release):
    app.home.mkdir()
    (app.home / "memory.db").write_bytes(gzip.decompress((release / "memory.db.gz").read_bytes()))
    assert_whole(app, release)


def test_its_export_imports_whole(app, release, tmp_path):
    # An export that git tracks is not trusted, and so would not be restored whole.
    app.cli("import", shutil.copy(release / "export.jsonl", tmp_path))
    assert_whole(app, release)


def test_its_shared_files_still_sync(app, release):
    shutil.copytree(release / "shared", app.project / ".pensyve/memories")
    app.cli("sync")
    [rule] = app.cli("inspect", "git")["memories"]
    assert (rule["content"], rule["trigger"], rule["review"]) == ("Never force-push to main", "git push", "pending")
