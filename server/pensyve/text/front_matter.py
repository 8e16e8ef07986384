"""The YAML or TOML block at the top of a Markdown file."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import yaml

_LONGEST = 64 * 1024
_MOST_VALUES = 5_000
_DEEPEST = 20

_BLOCK = re.compile(r"\A\s*+---[ \t]*+\n(?P<fields>(?:[^\n]*+\n){0,2000}?)(?:---|\.\.\.)[ \t]*+(?:\n|\Z)")
# A name, its value with any indented lines that go on with it, and the items of its list.
_FIELD = re.compile(
    r"^[ \t]*+([\w-]++):(?!\S)(.*+(?:\n[ \t]++(?![\w-]++:(?!\S)|- |#).*+)*+)((?:\n[ \t]*+- .*+)*+)", re.MULTILINE
)
# TOML of one line for each value, which is all that is read. Any other stays in the text.
_TOML_BLOCK = re.compile(r"\A\+\+\+ *+\n(?P<fields>(?:(?:[\w-]++ *+=.*+|[\[#].*+)?\n){0,200}+)\+\+\+ *+(?:\n|\Z)")
_TOML_FIELD = re.compile(r"^([\w-]++) *+=(.*+)", re.MULTILINE)


class PastLimit(ValueError):
    """The front matter is past a limit, which the message names."""


class SplitFile(NamedTuple):
    fields: dict[str, Any]
    """By lower-case name, with every scalar as text."""
    body: str
    is_malformed: bool = False


def split(text: str) -> SplitFile:
    if toml := _TOML_BLOCK.match(text[:_LONGEST]):
        named = {name.lower(): _unquoted(value) for name, value in _TOML_FIELD.findall(toml["fields"])}
        return SplitFile(named, text[toml.end() :])
    block = _BLOCK.match(text)
    if not block:
        return SplitFile({}, text)
    try:
        _check_size(block["fields"])
        # With only comments, it is a heading between two rules.
        fields = yaml.load(block["fields"], yaml.BaseLoader) if block["fields"].strip() else {}
    except yaml.YAMLError:
        return _split_loosely(block["fields"], text[block.end() :]) or SplitFile({}, text)
    if not isinstance(fields, dict):
        return SplitFile({}, text)
    return SplitFile({str(name).lower(): value for name, value in fields.items()}, text[block.end() :])


def joined(fields: dict[str, Any], body: str) -> str:
    head = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10_000)
    return f"---\n{head}---\n" + (f"\n{body}\n" if body else "")


def _check_size(source: str) -> None:
    """An alias counts as all that it stands for: a few lines of them can stand for millions of values."""
    if len(source) > _LONGEST:
        raise PastLimit(f"its front matter is past the limit of {_LONGEST // 1024} KB; shorten it")
    values, sizes, opened = 0, dict[str | None, int](), list[tuple[str | None, int]]()
    for event in yaml.parse(source, yaml.BaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100
            values += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 1)
        if values > _MOST_VALUES or len(opened) > _DEEPEST:
            raise PastLimit(
                f"its front matter is past the limit of {_MOST_VALUES:,} values, with aliases written out, or of"
                f" {_DEEPEST} levels; simplify it"
            )


def _split_loosely(source: str, body: str) -> SplitFile | None:
    """People and models write `description: note: mind this` and `globs: *.py`, which YAML forbids.

    A line that is no field and no comment stays in the text.
    """
    fields = {name.lower(): _loose(value, items) for name, value, items in _FIELD.findall(source)}
    strays = re.sub(r"(?m)^[ \t]*+#.*+", "", _FIELD.sub("", source)).strip()
    return SplitFile(fields, f"{strays}\n\n{body}" if strays else body, is_malformed=True) if fields else None


def _loose(value: str, items: str) -> str | list[str]:
    listed = [_unquoted(item.strip()[2:]) for item in items.split("\n")[1:]]
    lines = [line.strip() for line in re.sub(r"\A *+[>|][+-]? *+\n", "", value).split("\n")]
    return _unquoted(" ".join(lines)) or listed or ""


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if re.fullmatch(r""""[^"]*"|'[^']*'""", value) else value
