"""The YAML block at the top of a Markdown file."""

from __future__ import annotations

import re
from typing import Any

import yaml

_BLOCK = re.compile(r"\A\s*---[ \t]*\n(?P<fields>(?:[^\n]*\n){0,2000}?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"^[ \t]*([\w-]+):[ \t]+(.*\S)", re.MULTILINE)


def split(text: str) -> tuple[dict[str, Any], str]:
    """The fields, by lower-case name and with every scalar as text, and the rest of the file."""
    block = _BLOCK.match(text)
    if not block:
        return {}, text
    try:
        fields = yaml.load(block["fields"], yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError):
        # People and models write `description: note: mind this`, which YAML forbids.
        fields = dict(_FIELD.findall(block["fields"])) or None
    if not isinstance(fields, dict):
        return {}, text
    return {str(name).lower(): value for name, value in fields.items()}, text[block.end() :]


def joined(fields: dict[str, Any], body: str) -> str:
    head = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10_000)
    return f"---\n{head}---\n" + (f"\n{body}\n" if body else "")
