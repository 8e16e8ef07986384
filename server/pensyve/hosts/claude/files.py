"""Where Claude Code keeps transcripts and memory files, and which files it reads by itself."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from pensyve.files import local_path
from pensyve.hosts.claude.transcript import LINE_FORMAT
from pensyve.hosts.files import HostFiles, MemoryFolder, home_folder, includes, text_of
from pensyve.hosts.json_lines import JsonLinesTranscript
from pensyve.hosts.transcript import Transcript

_INDEX_LINES = 200


class ClaudeFiles(HostFiles):
    folder_name = ".claude"
    instruction_name = "claude"

    @property
    def home(self) -> Path:
        return home_folder("CLAUDE_CONFIG_DIR", self.folder_name)

    def transcripts(self) -> list[Transcript]:
        paths = [*self.home.glob("projects/*/*.jsonl"), *self.home.glob("projects/*/*/subagents/**/*.jsonl")]
        return [JsonLinesTranscript(path, [LINE_FORMAT]) for path in sorted(paths)]

    def user_files(self) -> list[Path]:
        return [self.home / "CLAUDE.md", *sorted(self.home.glob("rules/**/*.md"))]

    def memory_folders(self) -> list[MemoryFolder]:
        return [
            MemoryFolder(folder, sorted(folder.glob("**/*.md")), partial(_folder_of, folder.parent))
            for folder in sorted(self.home.glob("projects/*/memory"))
        ]

    def loaded_files(self, root: Path) -> set[Path]:
        paths = [path for name in ("CLAUDE.md", ".claude/CLAUDE.md") if (path := root / name).is_file()]
        paths = [*(paths or [root / "AGENTS.md"]), root / "CLAUDE.local.md", self.home / "CLAUDE.md"]
        rules = [*root.glob(".claude/rules/**/*.md"), *self.home.glob("rules/**/*.md")]
        # A rule with `paths` is read only when such a file is.
        paths += [path for path in rules if not _has_paths(path)]
        return {reached for path in paths for reached in (path.resolve(), *includes(path))}

    def index_lines(self, path: Path) -> int | None:
        return _INDEX_LINES if path.parts[-4:-3] + path.parts[-2:] == ("projects", "memory", "MEMORY.md") else None

    def is_personal(self, path: Path) -> bool:
        return path.name == "CLAUDE.local.md" or super().is_personal(path)


def _has_paths(rule: Path) -> bool:
    # YAML is slow to import, and the briefing comes through this module.
    from pensyve.text import front_matter

    with suppress(front_matter.PastLimit):
        return "paths" in front_matter.split(text_of(rule)).fields
    return False


def _folder_of(project: Path) -> Path | None:
    for path in sorted(project.glob("*.jsonl")):
        with suppress(OSError):
            if (header := JsonLinesTranscript(path, [LINE_FORMAT]).header()) and header.cwd:
                return local_path(header.cwd)
    return _folder_of_slug(project.name)


def _folder_of_slug(slug: str) -> Path | None:
    """The folder that Claude Code named so. It writes every other character as `-`, so only the disk can tell."""

    def search(folder: Path, rest: str) -> Path | None:
        if not rest:
            return folder
        with suppress(OSError):
            for child in sorted(folder.iterdir()):
                name = "-" + re.sub(r"[^A-Za-z0-9]", "-", child.name)
                if f"{rest}-".startswith(f"{name}-") and child.is_dir() and (end := search(child, rest[len(name) :])):
                    return end
        return None

    drive = re.match(r"([A-Za-z])-(?=-)", slug)
    return search(Path(f"{drive[1]}:/"), slug[2:]) if drive else search(Path("/"), slug)
