"""An unpacked archive brings its own git settings and hooks. None of their programs may run."""

import os

import pytest

from pensyve.models.reads import Recall
from pensyve.models.writes import Remember
from pensyve.transfer import tracking
from pensyve.transfer.commits import git_log
from pensyve.workspace.project import workspace_at
from tests.support.product import git

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the marker program is a shell script")

CODE = "".join(f"def step_{n}():\n    return {n}\n" for n in range(20))
PROGRAMS = [
    *("filter.a=b.clean", "filter.a=b.smudge", "filter.long.process", "diff.d.textconv", "diff.d.command"),
    *("diff.external", "core.fsmonitor", "core.pager", "pager.log", "gpg.program", "core.sshCommand"),
]


def committed(folder):
    (folder / "notes").mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    for name in ("old.py", "kept.py", "notes/a.md", "notes/b.md", "notes/c.txt"):
        (folder / name).write_text(f"# {name}\n{CODE}")
    git(folder, "add", ".")
    git(folder, "commit", "-q", "-m", "Start")
    return folder


def rig(folder, program):
    """The files' times change too, as in an archive, so that git has to read them."""
    (folder / ".git/info/attributes").write_text("* filter=a=b diff=d\n*.txt filter=long\n")
    for hook in ("post-index-change", "reference-transaction"):
        (folder / ".git/hooks" / hook).symlink_to(program)
    for name in PROGRAMS:
        git(folder, "config", name, program)
    git(folder, "config", "filter.a=b.required", "true")
    git(folder, "config", "log.showSignature", "true")
    for file in [*folder.glob("*.py"), *folder.glob("notes/*")]:
        os.utime(file, (1, 1))


@pytest.fixture
def marker(tmp_path):
    program = tmp_path / "program"
    program.write_text(f'#!/bin/sh\necho "$0 $*" >> {tmp_path}/ran\n')
    program.chmod(0o755)
    return program


async def test_recall_sync_and_import_run_no_program_of_the_repository(local, tmp_path, marker):
    root = committed(tmp_path / "archive")
    inner = committed(root / "inner")
    git(root, "add", "inner")
    git(root, "commit", "-q", "-m", "Add a submodule")
    signed = git(root, "cat-file", "commit", "HEAD").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1
    )
    (tmp_path / "commit").write_text(signed)
    git(root, "update-ref", "HEAD", git(root, "hash-object", "-w", "-t", "commit", tmp_path / "commit").strip())
    client = await local.acting(project=None).at(root)
    await client.call(Remember(entity="steps", fact="The steps are numbered", files=["old.py"]))
    git(root, "mv", "old.py", "new.py")
    (root / "new.py").write_text(f"{CODE}x = 1\n")
    (root / "notes/a.md").unlink()
    rig(inner, marker)
    rig(root, marker)

    [found] = (await client.call(Recall(query="steps numbered"))).memories
    assert found.code == "changed"
    assert tracking.deleted(root, ".") == {"a.md", "old.py"}
    assert tracking.on_other_branches(root, "notes") == set()
    assert tracking.is_tracked(root / "kept.py") and not tracking.ignored(root, [root / "kept.py"])
    assert len(git_log.changed_files(root, [commit.hash for commit in git_log.commits(root)])) == 2
    assert workspace_at(inner).checkout.parents
    assert not (tmp_path / "ran").exists(), (tmp_path / "ran").read_text()

    git(root, "-c", "filter.a=b.required=false", "-c", "filter.long.process=", "diff", "--ignore-submodules", "HEAD")
    assert (tmp_path / "ran").exists(), "git itself does run them"


def test_a_partial_clone_does_not_fetch_with_the_repositorys_program(tmp_path, marker):
    origin = committed(tmp_path / "origin")
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--no-checkout", "--filter=tree:0", origin.as_uri(), "clone")
    git(tmp_path / "clone", "config", "remote.origin.uploadpack", marker)
    assert tracking.deleted(tmp_path / "clone", "notes") == set()
    assert not (tmp_path / "ran").exists()
