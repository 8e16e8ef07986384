"""The files that an import reads: those named, those in named folders, what they include, or the hosts' own."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pensyve.capture.transcript import Transcript
from pensyve.errors import InvalidInput
from pensyve.files import local_path, printable
from pensyve.transfer import host_files
from pensyve.transfer.formats import JSON_SUFFIXES, NOTE_SUFFIXES
from pensyve.workspace.project import workspace_at

_NOT_ENTERED = {"node_modules", "vendor", "venv", "site-packages", "__pycache__", "target", "dist", "build"}
_HIDDEN_BUT_ENTERED = {".claude", ".codex", ".agents", ".cursor", ".github"}


@dataclass(frozen=True)
class ImportFile:
    path: Path
    found: Literal["named", "nearby", "host"]
    """`nearby` is in a named folder or included by a named file. A host's file goes into its own project."""
    folder: Path | None = None
    """For a host's file, the project that it is about, if its content does not say."""


def named(paths: Sequence[Path], skipped: Counter[str]) -> list[ImportFile]:
    if missing := [path for path in paths if not path.exists()]:
        raise InvalidInput(f"there is no file or folder {printable(missing[0])}; check the path. Nothing was imported")
    sources = [ImportFile(path, "named") for path in paths if not path.is_dir()]
    sources += [ImportFile(file, "nearby") for path in paths if path.is_dir() for file in _walk(path, skipped)]
    return _unique(sources + [included for source in sources for included in _included(source, skipped)])


def of_hosts(skipped: Counter[str]) -> list[ImportFile]:
    """Memory files come first: they hold the most for their size, should the import be cut short."""
    sources = [ImportFile(path, "host") for path in (*host_files.personal_instructions(), *host_files.codex_memories())]
    sources += [ImportFile(path, "host") for source in list(sources) for path in host_files.includes(source.path)]
    folders: dict[Path, Path | None] = {}
    for path in host_files.claude_memories():
        projects = host_files.claude_home() / "projects"
        own = projects / path.relative_to(projects).parts[0]
        if own not in folders:
            folders[own] = _folder_of(own)
        if folder := folders[own]:
            sources.append(ImportFile(path, "host", folder))
        else:
            skipped["a memory file whose project is no longer there"] += 1
    return _unique(sources + [ImportFile(path, "host") for path in host_files.transcripts()])


def _folder_of(claude_project: Path) -> Path | None:
    for path in sorted(claude_project.glob("*.jsonl")):
        with suppress(OSError):
            if (transcript := Transcript.open(path)) and transcript.cwd:
                return local_path(transcript.cwd)
    return host_files.folder_of_slug(claude_project.name)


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
        for target in host_files.includes(path):
            if host_files.is_personal(path.parent.resolve()) or target.is_relative_to(workspace_at(path.parent).root):
                yield ImportFile(target, "nearby")
            else:
                skipped["an included file outside the repository; name it to import it"] += 1


def _unique(sources: list[ImportFile]) -> list[ImportFile]:
    first: dict[Path, ImportFile] = {}
    for source in sources:
        first.setdefault(source.path.resolve(), source)
    return list(first.values())
