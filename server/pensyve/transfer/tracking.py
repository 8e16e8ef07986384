"""Which files git tracks, ignores, has seen deleted, or has only on other branches."""

from __future__ import annotations

from pathlib import Path

from pensyve.workspace import git
from pensyve.workspace.project import top_of


def is_tracked(path: Path) -> bool:
    """Whether the file, or a link on the way to it, may have come with a clone."""
    for place in {path.absolute(), path.resolve()}:
        in_repository = any((folder / ".git").exists() for folder in place.parents)
        # Git is asked for the opposite, so that a repository which it cannot read counts as tracking the file.
        if in_repository and not _names(place.parent, "ls-files", "--others", "--", place.name):
            return True
    return False


def deleted(root: Path, folder: str) -> set[str]:
    """The files that this branch once had in the folder and that someone deleted, committed or not."""
    only = ("--name-only", "--no-renames", "--diff-filter=D")
    uncommitted = _file_names(git.differences(root, *only, "HEAD", "--", folder, patient=True))
    return _names(root, "log", "--format=", *only, "HEAD", "--", folder) | uncommitted


def on_other_branches(root: Path, folder: str) -> set[str]:
    """The files added to the folder, or changed, by commits that this branch does not have."""
    only = ("--name-only", "--no-renames", "--diff-filter=AM")
    return _names(root, "log", "--format=", *only, "--branches", "--remotes", "--not", "HEAD", "--", folder)


def ignored(folder: Path, paths: list[Path]) -> set[Path]:
    """Those of the folder's files that git ignores. Each is asked of its own repository, which may be a nested one."""
    by_repository: dict[Path, dict[str, Path]] = {}
    for path in paths:
        real = folder.resolve() / path.relative_to(folder)
        if root := top_of(real.parent):
            by_repository.setdefault(root, {})[f"./{real.relative_to(root).as_posix()}"] = path
    return {names[name] for root, names in by_repository.items() for name in git.ignored(root, names, patient=True)}


def _names(folder: Path, command: str, *arguments: str) -> set[str]:
    """Nothing outside a repository, before its first commit, or without git."""
    return _file_names(git.output(folder, "--literal-pathspecs", command, "-z", *arguments, patient=True))


def _file_names(listing: bytes | None) -> set[str]:
    return {name for path in git.fields(listing) if (name := path.strip("\n").rpartition("/")[2])}
