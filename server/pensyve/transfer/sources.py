"""The files that an import reads: those named, those in named folders, what they include, or the hosts' own."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pensyve.errors import InvalidInput
from pensyve.files import printable
from pensyve.hosts.files import includes
from pensyve.hosts.table import HOSTS
from pensyve.hosts.transcript import Transcript
from pensyve.transfer.formats import JSON_SUFFIXES, NOTE_SUFFIXES
from pensyve.workspace.project import workspace_at

_NOT_ENTERED = {"node_modules", "vendor", "venv", "site-packages", "__pycache__", "target", "dist", "build"}
_HIDDEN_BUT_ENTERED = {".agents", ".cursor", ".github", *(host.files().folder_name for host in HOSTS)}


@dataclass(frozen=True)
class ImportFile:
    path: Path
    found: Literal["named", "nearby", "host"]
    """`nearby` is in a named folder or included by a named file. A host's file goes into its own project."""
    folder: Path | None = None
    """For a host's file, the project that it is about, if its content does not say."""
    transcript: Transcript | None = None
    """For a host's transcript, the conversation: one file may hold many."""


def named(paths: Sequence[Path], skipped: Counter[str]) -> list[ImportFile]:
    if missing := [path for path in paths if not path.exists()]:
        raise InvalidInput(f"there is no file or folder {printable(missing[0])}; check the path. Nothing was imported")
    sources = [ImportFile(path, "named") for path in paths if not path.is_dir()]
    sources += [ImportFile(file, "nearby") for path in paths if path.is_dir() for file in _walk(path, skipped)]
    return _unique(sources + [included for source in sources for included in _included(source, skipped)])


def of_hosts(skipped: Counter[str]) -> list[ImportFile]:
    """Memory files come first: they hold the most for their size, should the import be cut short."""
    hosts = [host.files() for host in sorted(HOSTS, key=lambda host: host.name)]
    paths = [path for files in hosts for path in files.user_files() if path.is_file()]
    sources = [ImportFile(path, "host") for path in (*paths, *(each for path in paths for each in includes(path)))]
    for path, folder in (found for files in hosts for found in files.project_files()):
        if folder:
            sources.append(ImportFile(path, "host", folder))
        else:
            skipped["a memory file whose project is no longer there"] += 1
    transcripts = [transcript for files in hosts for transcript in files.transcripts()]
    return _unique(sources) + [ImportFile(each.path, "host", transcript=each) for each in transcripts]


def is_personal(path: Path) -> bool:
    """Whether the file was never meant for teammates."""
    return any(host.files().is_personal(path) for host in HOSTS)


def _walk(top: Path, skipped: Counter[str]) -> Iterator[Path]:
    def unreadable(_: OSError) -> None:
        skipped["a folder that cannot be read"] += 1

    for folder, children, names in os.walk(top, onerror=unreadable):
        entered = [n for n in children if n in _HIDDEN_BUT_ENTERED or not (n.startswith(".") or n in _NOT_ENTERED)]
        skipped["a hidden, dependency or build folder"] += len(set(children) - {*entered, ".git"})
        children[:] = sorted(entered)
        for path in (Path(folder, name) for name in sorted(names)):
            if not path.name.lower().removesuffix(".gz").endswith((*NOTE_SUFFIXES, *JSON_SUFFIXES)):
                skipped["a file in a folder that is neither Markdown nor JSON; name it to import it"] += 1
            elif not (path.is_file() and path.resolve().is_relative_to(top.resolve())):
                skipped["a link out of the folder, or a special file"] += 1
            else:
                yield path


def _included(source: ImportFile, skipped: Counter[str]) -> Iterator[ImportFile]:
    """A cloned repository's file must not be able to pull the user's other files into a store that a team reads."""
    path = source.path
    if path.suffix.lower() in NOTE_SUFFIXES:
        for target in includes(path):
            if is_personal(path.parent.resolve()) or target.is_relative_to(workspace_at(path.parent).root):
                yield ImportFile(target, "nearby")
            else:
                skipped["an included file outside the repository; name it to import it"] += 1


def _unique(sources: list[ImportFile]) -> list[ImportFile]:
    first: dict[Path, ImportFile] = {}
    for source in sources:
        first.setdefault(source.path.resolve(), source)
    return list(first.values())
