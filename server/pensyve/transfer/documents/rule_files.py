"""Coding agents' rule files: where they are kept, which paths they apply to, and the JSON that some are written in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from pensyve.hosts.table import HOSTS

_AGENTS = "agent agents aiassistant amazonq augment clinerules continue cursor github junie kilocode kiro"
_AGENTS += " openhands qwen roo serena trae windsurf"
FOLDERS = frozenset({*(f".{name}" for name in _AGENTS.split()), *(host.files().folder_name for host in HOSTS)})
"""The hidden folders that hold rules or memories."""

_FILE = re.compile(
    r"\.(?:cursor|cline|windsurf|roo|continue|kilocode|)rules(?:-\w+)?|\.goosehints|\.augment-guidelines"
)
_FOLDER = re.compile(r"\.clinerules|rules(?:-\w+)?")
_PER_FOLDER = "|".join(["agents", "qwen", *(host.files().instruction_name for host in HOSTS)])
_INSTRUCTIONS = re.compile(rf"(?:{_PER_FOLDER})(?:[._]\w+)?(?:\.md)?", re.IGNORECASE)
_AGENT_NAMES = "|".join([*_AGENTS.split(), *(host.name for host in HOSTS)])
_FOR_ALL_WORK = re.compile(
    rf"(?i)\b(?:{_PER_FOLDER}|{_AGENT_NAMES}|cline|ai|assistant|project|repo(?:sitory)?|workspace"
    r"|development|contribut\w+)(?:rules)?\b"
)
_PATH_FIELDS = ("globs", "paths", "applyto", "filematchpattern")
FIELDS = (*_PATH_FIELDS, "alwaysapply", "trigger")
"""The front matter that says where a file's rules apply."""
_GLOB = re.compile(r"(?:\{[^{}]*+\}|[^,\n])++")
_EVERYTHING = ("*", "**", "**/*", "**/*.*", "*.*", ".", "")
_JSON_KEYS = re.compile(rb'(?i)"(?:\w*rules|instructions|guidelines|conventions)"\s*+:')
_DEEPEST = 12


def is_rule_file(path: Path) -> bool:
    """Whether it is one by its name or place alone, whatever its suffix says."""
    in_rules = not FOLDERS.isdisjoint(path.parts[-4:-1]) and any(map(_FOLDER.fullmatch, path.parts[-4:-1]))
    return bool(_FILE.fullmatch(path.name)) or (in_rules and path.suffix in ("", ".txt", ".json"))


def is_instructions(name: str) -> bool:
    """Whether a file or a title is named for the agent that reads it, and so says nothing of its subject."""
    return bool(_INSTRUCTIONS.fullmatch(name) or _FILE.fullmatch(name)) or name.lower() == "memory"


def instructs_an_agent(path: Path) -> bool:
    """A host's `MEMORY.md` is named for no subject either, but holds what it has learnt."""
    is_named_so = is_instructions(path.stem) and path.stem.lower() != "memory"
    return is_named_so or is_rule_file(path) or path.name.endswith((".mdc", ".instructions.md"))


def names_a_subject(title: str) -> bool:
    """A title such as "Commit message rules" limits all under it. "Shop" and "Notes for agents" do not."""
    is_one_word = title.isascii() and " " not in title
    return not (is_one_word or _FOR_ALL_WORK.search(title))


def has_json_rules(head: bytes) -> bool:
    return bool(_JSON_KEYS.search(head))


def applies_to(fields: dict[str, Any], place: PurePosixPath | None) -> list[str]:
    """The globs or the folder that a file's rules are limited to. `place` is its path in the project."""
    base = _base(place) if place else ""
    is_always = str(fields.get("alwaysapply")).lower() == "true" or fields.get("trigger") == "always_on"
    given = [] if is_always else [fields[name] for name in _PATH_FIELDS if name in fields]
    texts = [str(each) for value in given for each in (value if isinstance(value, list) else [value])]
    globs = [_unwrapped(glob) for text in texts for glob in _GLOB.findall(text) if glob.strip(" []\"'")]
    if not globs or any(glob in _EVERYTHING for glob in globs) or globs in (["null"], ["~"]):
        return [base] if base else []
    return list(dict.fromkeys(glob if glob.startswith(("!", base)) else base + glob for glob in globs))


def _base(place: PurePosixPath) -> str:
    """Instructions in a subfolder are for that folder."""
    hidden = next((number for number, name in enumerate(place.parts[:-1]) if name in FOLDERS), None)
    is_local = hidden is not None or _INSTRUCTIONS.fullmatch(place.stem) or _FILE.fullmatch(place.name)
    return "".join(f"{name}/" for name in place.parts[: -1 if hidden is None else hidden]) if is_local else ""


def _unwrapped(glob: str) -> str:
    """A list that YAML could not read still has its brackets and quotes."""
    glob = glob.strip()
    if glob.count("[") != glob.count("]") or glob.startswith(('["', "['", "[*")):
        glob = glob.removeprefix("[").removesuffix("]")
    return glob.strip(" \"'").removeprefix("./").lstrip("/")


def as_markdown(value: Any, depth: int = 1) -> Iterator[str]:
    """Rules in JSON, line by line. Each key becomes a label, so that `"forbidden": [...]` keeps its sense."""
    if isinstance(value, list) and depth < _DEEPEST:
        for item in value:
            yield from as_markdown(item, depth + isinstance(item, list))
    elif isinstance(value, dict) and depth < _DEEPEST and not _is_one_rule(value):
        for key, item in value.items():
            # A tag nests to any depth, and ends where its value does.
            name = "-".join(re.findall(r"\w+", key))
            if isinstance(item, list | dict) and re.match("[a-zA-Z]", name):
                yield from (f"<{name} >", *as_markdown(item, depth + 1), f"</{name}>")
            else:
                yield f"- {_inline({key: item})}"
    else:
        yield f"- {_inline(value)}"


def _is_one_rule(fields: dict[str, Any]) -> bool:
    return not {"description", "rule", "text", "message"}.isdisjoint(fields) and len(str(fields)) < 1_000


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        plain = ("name", "title", "description", "rule", "text")
        return "; ".join(_inline(item) if key in plain else f"{key}: {_inline(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_inline, value))
    return str(value).strip().replace("\n", "\n  ")
