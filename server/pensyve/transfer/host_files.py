"""Where the two hosts keep transcripts and memory files, and which files each reads by itself."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pensyve.errors import InvalidInput
from pensyve.files import local_path
from pensyve.models.fields import Host
from pensyve.transfer import front_matter
from pensyve.transfer.encodings import decoded

CLAUDE_INDEX_LINES = 200
"""How much of its `MEMORY.md` Claude Code reads."""

_INCLUDE_DEPTH = 5
_INCLUDED_SUFFIXES = (".md", ".markdown", ".mdx", ".txt")
_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|`[^`\n]*`|<!--.*?(?:-->|\Z)", re.MULTILINE | re.DOTALL)
_INCLUDE = re.compile(r"(?<!\S)@((?:\\ |\S)+)")


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().resolve()


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().resolve()


def transcripts() -> list[Path]:
    found = [*claude_home().glob("projects/*/*.jsonl"), *claude_home().glob("projects/*/*/subagents/**/*.jsonl")]
    found += [path for name in ("sessions", "archived_sessions") for path in codex_home().glob(f"{name}/**/*.jsonl")]
    return sorted(found)


def claude_memories() -> list[Path]:
    return sorted(claude_home().glob("projects/*/memory/**/*.md"))


def codex_memories() -> list[Path]:
    paths = (codex_home() / "memories" / name for name in ("memory_summary.md", "MEMORY.md", "raw_memories.md"))
    return [path for path in paths if path.is_file()]


def personal_instructions() -> list[Path]:
    """The user's own rules, for every project."""
    paths = [claude_home() / "CLAUDE.md", *sorted(claude_home().glob("rules/**/*.md")), _agents_file(codex_home())]
    return [path for path in paths if path.is_file()]


def is_personal(path: Path) -> bool:
    """Whether the file was never meant for teammates."""
    return path.name == "CLAUDE.local.md" or any(path.is_relative_to(home) for home in (claude_home(), codex_home()))


def is_claude_index(path: Path) -> bool:
    return path.name == "MEMORY.md" and path.parent.name == "memory" and path.parent.parent.parent.name == "projects"


def loaded_files(root: Path) -> dict[Path, set[Host]]:
    """The instruction files that a host reads when it starts in this project, by their real paths."""
    claude = [path for name in ("CLAUDE.md", ".claude/CLAUDE.md") if (path := root / name).is_file()]
    claude = [*(claude or [root / "AGENTS.md"]), root / "CLAUDE.local.md", claude_home() / "CLAUDE.md"]
    rules = [*root.glob(".claude/rules/**/*.md"), *claude_home().glob("rules/**/*.md")]
    # A rule with `paths` is read only when such a file is.
    claude += [path for path in rules if "paths" not in front_matter.split(_text_of(path))[0]]
    codex = [_agents_file(root), _agents_file(codex_home()), codex_home() / "memories" / "memory_summary.md"]
    readers: dict[Path, set[Host]] = defaultdict(set)
    for path in codex:
        readers[path.resolve()].add("codex")
    for path in claude:
        for reached in (path.resolve(), *includes(path)):
            readers[reached].add("claude")
    return dict(readers)


def includes(path: Path) -> list[Path]:
    """The real paths of the notes that an instruction file pulls in with `@path`, however deep."""
    found, edge = [path.resolve()], [path]
    for _ in range(_INCLUDE_DEPTH):
        edge = list(dict.fromkeys(target for file in edge for target in _included_by(file) if target not in found))
        found += edge
    return found[1:]


def _included_by(path: Path) -> Iterator[Path]:
    for mention in _INCLUDE.findall(_CODE.sub("", _text_of(path))):
        name = mention.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)")
        with suppress(OSError, RuntimeError):
            target = (path.parent / local_path(name).expanduser()).resolve()
            if target.suffix.lower() in _INCLUDED_SUFFIXES and target.is_file():
                yield target


def folder_of_slug(slug: str) -> Path | None:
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


def _agents_file(folder: Path) -> Path:
    override = folder / "AGENTS.override.md"
    return override if override.is_file() else folder / "AGENTS.md"


def _text_of(path: Path) -> str:
    with suppress(OSError, InvalidInput):
        if path.is_file():
            with path.open("rb") as file:
                return decoded(file.read(2**20))
    return ""
