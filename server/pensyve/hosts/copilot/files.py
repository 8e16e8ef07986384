"""Where GitHub Copilot CLI keeps transcripts and instructions, and which files it reads by itself."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from pensyve.files import local_path
from pensyve.hosts.copilot.transcript import CopilotTranscript
from pensyve.hosts.files import HostFiles, home_folder
from pensyve.hosts.json_lines import as_object, as_text
from pensyve.hosts.transcript import Transcript


class CopilotFiles(HostFiles):
    folder_name = ".copilot"
    instruction_name = "copilot-instructions"

    @property
    def home(self) -> Path:
        return home_folder("COPILOT_HOME", self.folder_name)

    def transcripts(self) -> list[Transcript]:
        return [CopilotTranscript(path) for path in sorted(self.home.glob("session-state/*/events.jsonl"))]

    def user_files(self) -> list[Path]:
        return [self.home / "copilot-instructions.md", *sorted(self.home.glob("instructions/**/*.instructions.md"))]

    def loaded_files(self, root: Path) -> set[Path]:
        paths = root / "AGENTS.md", root / ".github/copilot-instructions.md", self.home / "copilot-instructions.md"
        return {path.resolve() for path in paths}


def recorded_folder(session: Path) -> Path | None:
    """Where a session works. This file is there before the transcript is."""
    import yaml

    with suppress(OSError, yaml.YAMLError):
        if folder := as_text(as_object(yaml.safe_load((session / "workspace.yaml").read_bytes())).get("cwd")):
            return local_path(folder)
    return None
