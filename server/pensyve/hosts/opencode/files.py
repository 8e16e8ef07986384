"""Where OpenCode keeps conversations and instructions, and which files it reads by itself."""

from __future__ import annotations

import os
from pathlib import Path

from pensyve.hosts.files import HostFiles, home_folder
from pensyve.hosts.opencode.transcript import SessionTranscript, database_path, sessions
from pensyve.hosts.transcript import Transcript


class OpenCodeFiles(HostFiles):
    folder_name = ".opencode"

    @property
    def home(self) -> Path:
        if os.environ.get("OPENCODE_CONFIG_DIR"):
            return home_folder("OPENCODE_CONFIG_DIR", "")
        return home_folder("XDG_CONFIG_HOME", ".config") / "opencode"

    def transcripts(self) -> list[Transcript]:
        path = database_path()
        try:
            return list(sessions(path)) if path.is_file() else []
        except OSError:
            # Reading this one fails in the same way, which the import then reports beside its other files.
            return [SessionTranscript(path, "")]

    def user_files(self) -> list[Path]:
        return [self.home / "AGENTS.md"]

    def loaded_files(self, root: Path) -> set[Path]:
        return {path.resolve() for path in (root / "AGENTS.md", *self.user_files())}
