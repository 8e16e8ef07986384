"""Where Gemini CLI keeps transcripts and memory files, and which files it reads by itself."""

from __future__ import annotations

import os
import sys
from functools import partial
from pathlib import Path

from pensyve.files import local_path
from pensyve.hosts.files import HostFiles, MemoryFolder, includes, text_of
from pensyve.hosts.gemini.transcript import GeminiTranscript
from pensyve.hosts.transcript import Transcript


class GeminiFiles(HostFiles):
    folder_name = ".gemini"
    instruction_name = "gemini"

    @property
    def home(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or "~", self.folder_name).expanduser().resolve()

    def transcripts(self) -> list[Transcript]:
        return [GeminiTranscript(path) for path in sorted(self.home.glob("tmp/*/chats/**/*.jsonl"))]

    def user_files(self) -> list[Path]:
        return [self.home / "GEMINI.md"]

    def memory_folders(self) -> list[MemoryFolder]:
        return [
            MemoryFolder(folder, sorted(folder.glob("*.md")), partial(_folder_of, folder.parent))
            for folder in sorted(self.home.glob("tmp/*/memory"))
        ]

    def loaded_files(self, root: Path) -> set[Path]:
        paths = [root / "GEMINI.md", *self.user_files()]
        return {reached for path in paths for reached in (path.resolve(), *includes(path))}

    def index_lines(self, path: Path) -> int | None:
        return sys.maxsize if path.parts[-4:-3] + path.parts[-2:] == ("tmp", "memory", "MEMORY.md") else None


def _folder_of(project: Path) -> Path | None:
    name = text_of(project / ".project_root").strip()
    return local_path(name) if name and local_path(name).is_dir() else None
