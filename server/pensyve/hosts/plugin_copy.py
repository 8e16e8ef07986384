"""A clean copy of the plugin in the Pensyve home, for the hosts to install from.

Hosts copy a source folder whole, `.venv` included, and Claude Code goes on reading it. A wheel has no such folder.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from pensyve import bundle
from pensyve.errors import Unavailable
from pensyve.files import private_folder
from pensyve.hosts.programs import run
from pensyve.hosts.table import HOSTS

_FOLDERS = (*(name for host in HOSTS for name in host.manifest_folders), "hooks", "plugin", "skills")
_FILES = ("AGENTS.md", "LICENSE", "README.md", "pyproject.toml")
STAMP = ".generated"


def copy_plugin(target: Path) -> Path:
    """Replace `target` with the plugin's files and this package's source."""
    if target.exists() and not (target / STAMP).exists():
        raise Unavailable(f"{target} is in the way and is not Pensyve's; move it, or choose another PENSYVE_PATH")
    with tempfile.TemporaryDirectory(dir=private_folder(target.parent), prefix=".plugin-") as scratch:
        draft = private_folder(Path(scratch, "new"))
        _copy_files(bundle.PACKAGE, draft / "server/pensyve")
        for name in _FOLDERS:
            _copy_files(bundle.FOLDER / name, draft / name)
        for name in _FILES:
            shutil.copyfile(bundle.FOLDER / name, draft / name)
        (draft / STAMP).write_text("`pensyve setup` replaces this folder whole.\n", encoding="utf-8")
        if target.exists():
            target.rename(Path(scratch, "old"))
        return draft.rename(target)


def build_environment(plugin: Path, home: Path) -> None:
    """Do now what the launcher would do in the first conversation. It also writes `bin/pensyve` in the home."""
    command = [sys.executable, str(plugin / "plugin/launch.py"), "install"]
    try:
        run(command, None, {**os.environ, "PENSYVE_PATH": str(home)})
    except ChildProcessError as error:
        raise Unavailable(str(error)) from None


def _copy_files(source: Path, target: Path) -> None:
    """No litter and no empty folders: any difference between two copies makes Codex ask for approval again."""
    for path in source.rglob("*"):
        name = path.relative_to(source)
        if path.is_file() and "__pycache__" not in name.parts and not path.name.startswith("."):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / name)
