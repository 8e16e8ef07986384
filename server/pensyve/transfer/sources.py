"""The files that an import reads: those named, those in named folders, what they include, or the hosts' own."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pensyve.errors import InvalidInput
from pensyve.files import printable
from pensyve.hosts.files import MemoryFolder, includes
from pensyve.hosts.table import HOSTS
from pensyve.hosts.transcript import Transcript
from pensyve.transfer import tracking
from pensyve.transfer.documents import rule_files
from pensyve.transfer.encodings import STDIN
from pensyve.transfer.formats import JSON_SUFFIXES, NOTE_SUFFIXES
from pensyve.transfer.report import Tally
from pensyve.workspace.paths import GENERATED_FOLDERS
from pensyve.workspace.project import workspace_at


@dataclass(frozen=True)
class ImportFile:
    path: Path
    found: Literal["named", "nearby", "host"]
    """`nearby` is in a named folder or included by a named file. A host's file goes into its own project."""
    folder: Path | None = None
    """For a host's file, the project that it is about, if its content does not say."""
    transcript: Transcript | None = None
    """For a host's transcript, the conversation: one file may hold many."""
    is_ignored: bool = False
    """Git ignores it and nobody named it, so it was not meant for teammates."""


def named(paths: Sequence[Path], tally: Tally) -> list[ImportFile]:
    if missing := [path for path in paths if path != STDIN and not path.exists()]:
        raise InvalidInput(f"there is no file or folder {printable(missing[0])}; check the path. Nothing was imported")
    sources = [ImportFile(path, "named") for path in paths if not path.is_dir()]
    sources += [file for path in paths if path.is_dir() for file in _in_folder(path, tally)]
    return _unique(sources + [included for source in sources for included in _included(source, tally)])


def of_hosts(tally: Tally) -> list[ImportFile]:
    """Memory files, then the newest conversations: these hold the most, should the import be cut short."""
    hosts = [host.files() for host in sorted(HOSTS, key=lambda host: host.name)]
    paths = [path for files in hosts for path in files.user_files() if path.is_file()]
    sources = [ImportFile(path, "host") for path in (*paths, *(each for path in paths for each in includes(path)))]
    sources += [file for files in hosts for folder in files.memory_folders() for file in of_memories(folder, tally)]
    transcripts = [transcript for files in hosts for transcript in files.transcripts()]
    transcripts.sort(key=lambda transcript: _modified(transcript.path), reverse=True)
    return _unique(sources) + [ImportFile(each.path, "host", transcript=each) for each in transcripts]


def of_memories(folder: MemoryFolder, tally: Tally) -> list[ImportFile]:
    project = folder.find_project() if folder.find_project and folder.files else None
    if folder.find_project and not project:
        for path in folder.files:
            tally.skip_file("a memory file whose project is no longer there", path)
        return []
    return [ImportFile(path, "host", project) for path in folder.files]


def is_personal(path: Path) -> bool:
    """Whether the file was never meant for teammates."""
    return any(host.files().is_personal(path) for host in HOSTS)


def is_notes(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((*NOTE_SUFFIXES, ".txt")) or rule_files.is_rule_file(path)


def _in_folder(top: Path, tally: Tally) -> list[ImportFile]:
    paths = list(_walk(top, tally))
    ignored = tracking.ignored(top, paths)
    return [ImportFile(path, "nearby", is_ignored=path in ignored) for path in paths]


def _walk(top: Path, tally: Tally) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        tally.skip_file("a folder that cannot be read", Path(error.filename))

    for folder, children, names in os.walk(top, onerror=unreadable):
        entered = [n for n in children if n in rule_files.FOLDERS or not (n.startswith(".") or n in GENERATED_FOLDERS)]
        for name in sorted(set(children) - {*entered, ".git"}):
            tally.skip_file("a hidden, dependency or build folder", Path(folder, name))
        children[:] = sorted(entered)
        for link in filter(Path.is_symlink, (Path(folder, name) for name in children)):
            tally.skip_file("a link to a folder; name it to import it", link)
        for path in (Path(folder, name) for name in sorted(names)):
            unpacked = path.name.lower().removesuffix(".gz").removesuffix(".zst")
            if not (unpacked.endswith((*NOTE_SUFFIXES, *JSON_SUFFIXES)) or rule_files.is_rule_file(path.absolute())):
                tally.skip_file("a file in a folder that is neither Markdown nor JSON; name it to import it", path)
            elif not (path.is_file() and path.resolve().is_relative_to(top.resolve())):
                tally.skip_file("a link out of the folder, or a special file", path)
            else:
                yield path


def _included(source: ImportFile, tally: Tally) -> Iterator[ImportFile]:
    """A cloned repository's file must not be able to pull the user's other files into a store that a team reads."""
    path = source.path
    if path.suffix.lower() in NOTE_SUFFIXES:
        for target in includes(path):
            if is_personal(path.parent.resolve()) or target.is_relative_to(workspace_at(path.parent).root):
                is_ignored = source.is_ignored or bool(tracking.ignored(target.parent, [target]))
                yield ImportFile(target, "nearby", is_ignored=is_ignored)
            else:
                tally.skip_file("an included file outside the repository; name it to import it", target)


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _unique(sources: list[ImportFile]) -> list[ImportFile]:
    first: dict[Path, ImportFile] = {}
    for source in sources:
        first.setdefault(source.path.resolve(), source)
    return list(first.values())
