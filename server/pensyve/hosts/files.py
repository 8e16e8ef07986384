"""What a host keeps on disk for an import to read, and the `@path` includes of instruction files."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from pensyve.errors import InvalidInput
from pensyve.files import decoded, local_path
from pensyve.hosts.transcript import Transcript

_INCLUDE_DEPTH = 5
_INCLUDED_SUFFIXES = (".md", ".markdown", ".mdx", ".txt")
_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|`[^`\n]*`|<!--.*?(?:-->|\Z)", re.MULTILINE | re.DOTALL)
_INCLUDE = re.compile(r"(?<!\S)@((?:\\ |\S)+)")


@dataclass(frozen=True)
class MemoryGroup:
    """The part of a host's memory file that is about one task, as plain Markdown."""

    text: str
    folder: str | None
    bookkeeping: tuple[str, ...]
    """The headings of the sections that hold no lessons."""


@dataclass(frozen=True)
class MemoryFolder:
    """Where a host writes memories of its own."""

    path: Path
    files: list[Path]
    find_project: Callable[[], Path | None] | None = None
    """If they are about one project, this looks on the disk for its folder."""


class HostFiles(ABC):
    folder_name: ClassVar[str]
    """Its hidden folder, in a project and in the user's home."""
    instruction_name: ClassVar[str] = "agents"
    """The name of its instruction file, in lower case and without the suffix."""

    @property
    @abstractmethod
    def home(self) -> Path: ...

    @abstractmethod
    def transcripts(self) -> list[Transcript]: ...

    @abstractmethod
    def user_files(self) -> list[Path]:
        """Where it reads the user's rules for every project. They need not exist."""

    @abstractmethod
    def loaded_files(self, root: Path) -> set[Path]:
        """The real paths of the instruction files that it reads when it starts in this project."""

    def memory_folders(self) -> list[MemoryFolder]:
        """This reads no file, since hooks ask."""
        return []

    def index_lines(self, path: Path) -> int | None:
        """If this file is the index of its memories, how many lines of it the host reads."""
        return None

    def memory_groups(self, text: str) -> list[MemoryGroup]:
        """The parts of a file in the host's own memory format. Any other text has none."""
        return []

    def is_personal(self, path: Path) -> bool:
        """Whether the file was never meant for teammates."""
        return path.is_relative_to(self.home)


def home_folder(variable: str, name: str) -> Path:
    return Path(os.environ.get(variable) or f"~/{name}").expanduser().resolve()


def includes(path: Path) -> list[Path]:
    """The real paths of the notes that an instruction file pulls in with `@path`, however deep."""
    found, edge = [path.resolve()], [path]
    for _ in range(_INCLUDE_DEPTH):
        edge = list(dict.fromkeys(target for file in edge for target in _included_by(file) if target not in found))
        found += edge
    return found[1:]


def _included_by(path: Path) -> Iterator[Path]:
    for mention in _INCLUDE.findall(_CODE.sub("", text_of(path))):
        name = mention.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)")
        with suppress(OSError, RuntimeError):
            target = (path.parent / local_path(name).expanduser()).resolve()
            if target.suffix.lower() in _INCLUDED_SUFFIXES and target.is_file():
                yield target


def text_of(path: Path) -> str:
    with suppress(OSError, InvalidInput):
        if path.is_file():
            with path.open("rb") as file:
                return decoded(file.read(2**20))
    return ""
