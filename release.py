"""Builds the wheel, the VS Code extension and the Codex plugin's archive: uv run release.py [FOLDER]"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from pensyve import __version__
from pensyve.hosts.plugin_copy import STAMP, copy_plugin

ROOT = Path(__file__).resolve().parent


def release(folder: Annotated[Path, typer.Argument()] = ROOT / "dist") -> None:
    folder = folder.resolve()
    extension = folder / f"pensyve-{__version__}.vsix"
    _run("uv", "build", "--wheel", "--out-dir", folder)
    _run("npm", "install", "--prefix", "clients/vscode", "--ignore-scripts", "--no-audit", "--no-fund")
    _run("npm", "run", "--prefix", "clients/vscode", "package", "--", "--out", extension)
    _archive_plugin(folder, f"pensyve-codex-plugin-v{__version__}")
    print(f"Release {__version__} is in {folder}")


def _archive_plugin(folder: Path, name: str) -> None:
    """The folder that `setup` gives the hosts, which is a marketplace by itself."""
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(folder / f"{name}.tar.gz", "w:gz") as archive:
        plugin = copy_plugin(Path(scratch, name))
        (plugin / STAMP).unlink()
        archive.add(plugin, name, filter=_for_anyone)


def _for_anyone(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.mode = 0o755 if member.isdir() else 0o644
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def _run(program: str, *arguments: str | Path) -> None:
    found = shutil.which(program) or sys.exit(f"{program} is not on PATH; install it, and run this again")
    if subprocess.run([found, *arguments], cwd=ROOT, check=False).returncode:
        sys.exit(f"`{program} {arguments[0]}` failed; its output is above")


if __name__ == "__main__":
    typer.run(release)
