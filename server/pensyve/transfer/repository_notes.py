"""The decision records and rule files that a repository tracks, found by their names and places."""

from __future__ import annotations

import re
from pathlib import Path, PurePosixPath

from pensyve.hosts.files import text_of
from pensyve.transfer.documents import rule_files
from pensyve.transfer.formats import NOTE_SUFFIXES
from pensyve.workspace import git
from pensyve.workspace.paths import GENERATED_FOLDERS

_RECORD = re.compile(r"(?i)(?:^|/)(?:(?:\w+[-_])?(?:adrs?|decisions?)(?:[-_](?:records|log))?(?:/|\.\w+$)|adr[-_ ]?\d)")
_NO_RECORD = re.compile(r"(?i)template|^(?:readme|index)\.")
_RULES = re.compile(r"(?:^|/)(?:\.clinerules|rules(?:-\w+)?|steering)/|[.-]instructions\.md$|/guidelines\.md$")
_NOT_ITS_OWN = {"examples", "fixtures", "testdata", "third_party", "skills"}


def repository_notes(root: Path) -> list[Path]:
    """Their paths from the root. A link is left out: in a clone it could lead to any file of the user's."""
    names = map(PurePosixPath, git.fields(git.output(root, "ls-files", "-z", patient=True)))
    found = [Path(name) for name in names if _is_own(name) and (_is_rules(name) or _is_record(name))]
    return [path for path in found if (root / path).resolve() == root.resolve() / path and text_of(root / path).strip()]


def _is_own(name: PurePosixPath) -> bool:
    return (GENERATED_FOLDERS | _NOT_ITS_OWN).isdisjoint(name.parts[:-1])


def _is_rules(name: PurePosixPath) -> bool:
    if name.suffix not in NOTE_SUFFIXES:
        return rule_files.is_rule_file(Path(name))
    # A manual may have an `agents.md` too. The file that a host reads is in capitals.
    is_instructions = rule_files.is_instructions(name.stem) and name.stem.isupper()
    return is_instructions or (not rule_files.FOLDERS.isdisjoint(name.parts) and bool(_RULES.search(str(name))))


def _is_record(name: PurePosixPath) -> bool:
    return (
        name.suffix in (*NOTE_SUFFIXES, ".rst") and bool(_RECORD.search(str(name))) and not _NO_RECORD.search(name.name)
    )
