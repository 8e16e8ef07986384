"""Where Codex keeps transcripts and memory files, and which files it reads by itself."""

from __future__ import annotations

import re
from pathlib import Path

from pensyve.hosts.codex.transcript import LINE_FORMAT
from pensyve.hosts.files import HostFiles, MemoryFolder, MemoryGroup, home_folder
from pensyve.hosts.json_lines import JsonLinesTranscript
from pensyve.hosts.transcript import Transcript

# What Codex keeps beside its lessons so as to find them again.
_SECTIONS = ("rollout_summary_files", "keywords")
_FIELDS = re.compile(
    r"^(?:scope|applies_to|cwd|updated_at|rollout_path|rollout_summary_file|thread_id|keywords|task\w*):.*\n?",
    re.MULTILINE,
)
_FOLDER = re.compile(r"^(?:applies_to: *cwd=|cwd: *)`?(.+?)`?(?:;|, | and cwd=|$)", re.MULTILINE)
_GROUP = re.compile(r"^(?=# Task Group:|## Thread `)", re.MULTILINE)


class CodexFiles(HostFiles):
    folder_name = ".codex"

    @property
    def home(self) -> Path:
        return home_folder("CODEX_HOME", self.folder_name)

    def transcripts(self) -> list[Transcript]:
        """Codex compresses the rollouts that have gone unused."""
        places = [f"{name}/**/*.jsonl{end}" for name in ("sessions", "archived_sessions") for end in ("", ".zst")]
        paths = [path for place in places for path in self.home.glob(place)]
        return [JsonLinesTranscript(path, [LINE_FORMAT]) for path in sorted(paths)]

    def user_files(self) -> list[Path]:
        return [_agents_file(self.home)]

    def memory_folders(self) -> list[MemoryFolder]:
        paths = [self.home / "memories" / name for name in ("memory_summary.md", "MEMORY.md", "raw_memories.md")]
        return [MemoryFolder(self.home / "memories", [path for path in paths if path.is_file()])]

    def loaded_files(self, root: Path) -> set[Path]:
        paths = _agents_file(root), _agents_file(self.home), self.home / "memories" / "memory_summary.md"
        return {path.resolve() for path in paths}

    def memory_groups(self, text: str) -> list[MemoryGroup]:
        return [_memory_group(group) for group in _GROUP.split(text)] if _GROUP.search(text) else []


def _memory_group(group: str) -> MemoryGroup:
    place = _FOLDER.search(group)
    text = re.sub(r"\A(?:## Thread `.*|(# )Task Group: *)", r"\1", _FIELDS.sub("", group))
    return MemoryGroup(re.sub(r"(?m)^---$", "", text), place[1] if place else None, _SECTIONS)


def _agents_file(folder: Path) -> Path:
    override = folder / "AGENTS.override.md"
    return override if override.is_file() else folder / "AGENTS.md"
