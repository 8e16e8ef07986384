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

_FOLDERS = (".agents", ".claude-plugin", ".codex-plugin", "hooks", "plugin", "skills")
_FILES = ("AGENTS.md", "LICENSE", "README.md", "pyproject.toml")
_STAMP = ".generated"


def copy_plugin(target: Path) -> Path:
    """Replace `target` with the plugin's files and this package's source."""
    if target.exists() and not (target / _STAMP).exists():
        raise Unavailable(f"{target} is in the way and is not Pensyve's; move it, or choose another PENSYVE_PATH")
    litter = shutil.ignore_patterns("__pycache__", ".DS_Store")
    with tempfile.TemporaryDirectory(dir=private_folder(target.parent), prefix=".plugin-") as scratch:
        draft = private_folder(Path(scratch, "new"))
        shutil.copytree(bundle.PACKAGE, draft / "server/pensyve", ignore=litter)
        for name in _FOLDERS:
            shutil.copytree(bundle.FOLDER / name, draft / name, ignore=litter)
        for name in _FILES:
            shutil.copy(bundle.FOLDER / name, draft)
        (draft / _STAMP).write_text("`pensyve setup` replaces this folder whole.\n", encoding="utf-8")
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
