"""A file that an agent named, as a path from its project's root. No program is run, and the file may be gone."""

from __future__ import annotations

import os
import re
from pathlib import Path

from pensyve.files import local_path, printable
from pensyve.models.anchor import LONGEST_PATH, ROOT
from pensyve.workspace.project import top_of

GENERATED_FOLDERS = {"node_modules", "vendor", "venv", "site-packages", "__pycache__", "target", "dist", "build"}
"""These hold dependencies or a build's output, and not the project's own files."""
# Where hosts and people keep worktrees inside a project. One that has been removed is known only by this.
_NESTED_WORKTREE = re.compile(r"\A\.(?:[\w-]+/)?worktrees/[^/]+/")
# No system has longer paths, and resolving one takes quadratic time.
_LONGEST_NAME = 8_192


def project_path(folder: str, name: str) -> str | None:
    """`name` is absolute, or relative to `folder`. None if it is in no worktree of the folder's project."""
    if len(folder) + len(name) > _LONGEST_NAME:
        return None
    folder, name = folder.replace("\\", "/"), name.replace("\\", "/")
    try:
        # A transcript may be from another kind of system, whose absolute paths are not absolute here.
        start = Path(os.path.realpath(Path("/") / local_path(folder)))
        file = Path(os.path.realpath(start / local_path(name.removeprefix(f"{folder}/")).expanduser()))
        root, own = top_of(start) or start, top_of(file.parent)
        if own and own != root and _git_folder(own) == _git_folder(root):
            root = own
        path = printable(file.relative_to(root).as_posix())
    except (OSError, ValueError, RuntimeError):
        return None
    path = _NESTED_WORKTREE.sub("", path)
    is_foreign = re.search(r"(?:^|/)(?:\.git|[A-Za-z]:)(?:/|$)", path)
    return None if is_foreign or path == ROOT or len(path) > LONGEST_PATH else path


def _git_folder(root: Path) -> Path:
    """The one that all the worktrees of a repository share."""
    git = root / ".git"
    if not git.is_file():
        return git.resolve()
    own = (root / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()).resolve()
    return own.parent.parent if own.parent.name == "worktrees" else own
