"""Files that have no grammar here: data files by their values, and other text by its words."""

import json
import re
import tomllib
from pathlib import PurePath

_SLASH_COMMENTS = (
    ".kt .kts .swift .scala .dart .php .gradle .groovy .proto .zig .m .mm .scss .less .jsonc .json .prisma"
)
_HASH_COMMENTS = (
    ".yaml .yml .toml .tf .hcl .ex .exs .pl .r .ps1 .zsh .fish .nix .cfg .ini .conf .env .mk .cmake .graphql"
    " .properties .dockerfile"
    " dockerfile makefile justfile gemfile rakefile procfile .gitignore .dockerignore requirements.txt"
)
_COMMENTS = (
    (_SLASH_COMMENTS, r"(?<!:)//[^\n]*|/\*.*?(?:\*/|\Z)"),
    (_HASH_COMMENTS, r"(?<!\S)#(?!!)[^\n]*"),
    (".sql .lua .hs", r"--[^\n]*|/\*.*?(?:\*/|\Z)"),
    (".css", r"/\*.*?(?:\*/|\Z)"),
    (".html .xml .vue .svelte .md .csproj", r"<!--.*?(?:-->|\Z)"),
)
_STRING = r""""(?:[^"\\\n]|\\.){0,2000}+"|(?<!\w)'(?:[^'\\\n]|\\.){0,2000}+'"""
_DECLARES = (
    r"\b(?:fun|func|function|fn|def|defp|defmodule|class|struct|enum|object|interface|protocol|trait|type|message"
)
_DECLARES += r"|model|val|var|let|const|sub|table|view|exists|resource)\b[^\n(=]{0,80}?"


class Text:
    """A file read without a grammar. A symbol is a dotted key, or the indented block that a name opens."""

    def __init__(self, file_name: str, text: str) -> None:
        self._kind = PurePath(file_name).suffix.lower() or file_name.lower()
        self._name = file_name.lower()
        self._text = text

    def names(self) -> list[str]:
        return []

    def normalised(self, symbol: str | None) -> str | None:
        data = self._data()
        if isinstance(data, dict | list):
            value = _lookup(data, symbol) if symbol else [data]
            return json.dumps(value, sort_keys=True, default=str) if value else None
        text = self._without_comments()
        block = self._block(text, symbol) if symbol else text
        if block is None:
            return None
        words = re.findall(r"\w+|\S", re.sub(r",(?=\s*+[)\]}])", "", block.replace("'", '"')))
        return " ".join(words)

    def line_of(self, symbol: str) -> int:
        """From 0. The data parsers keep no positions, so each part of a dotted key is looked for after the last."""
        if not isinstance(self._data(), dict | list):
            opening = self._opening(self._text, symbol)
            return self._text.count("\n", 0, opening.start()) if opening else 0
        at = 0
        for key in symbol.split("."):
            as_key = re.compile(rf"""(?m)^[^#\n]*?(?<![\w-])({re.escape(key)})["']?[ \t]*+[:=.\]]""")
            if found := as_key.search(self._text, self._text.rfind("\n", 0, at) + 1):
                at = found.start(1)
        return self._text.count("\n", 0, at)

    def _data(self) -> object:
        try:
            if self._kind == ".json":
                return json.loads(self._text)
            if self._kind == ".toml":
                return tomllib.loads(self._text)
            if self._kind in (".yaml", ".yml"):
                return _yaml(self._text)
        except (ValueError, RecursionError):
            pass  # A template or a half-finished edit is still text.
        return None

    def _without_comments(self) -> str:
        for kinds, comment in _COMMENTS:
            if self._kind in kinds.split() or self._name in kinds.split():
                return re.sub(f"({_STRING})|{comment}", lambda match: match[1] or "", self._text, flags=re.DOTALL)
        return self._text

    def _block(self, text: str, symbol: str) -> str | None:
        if not (opening := self._opening(text, symbol)):
            return None
        if self._kind == ".md":
            return opening[0]
        first, *rest = text[text.rfind("\n", 0, opening.start()) + 1 :].split("\n")
        return "\n".join([first, *_indented(first, rest)])

    def _opening(self, text: str, symbol: str) -> re.Match[str] | None:
        """Where the symbol is declared. In Markdown, its whole section."""
        name = re.escape(symbol.rpartition(".")[2]) + r"(?![\w-])"
        if self._kind == ".md":
            return re.search(rf"(?ms)^(#{{1,6}}) +{name}.*?(?=^(?!\1#)#+ |\Z)", text)
        openings = (rf"(?i:{_DECLARES})\b{name}", rf"(?m)^[ \t]*+[\[.#]?{name}", rf"\b{name} ?\([^\n]{{0,200}}\{{")
        return next(filter(None, (re.search(opening, text) for opening in openings)), None)


def _indented(first: str, rest: list[str]) -> list[str]:
    """The lines that belong to the one that opens a block."""
    margin = len(first) - len(first.lstrip())
    is_section = first.startswith("[")
    for count, line in enumerate(rest):
        is_outer = line.strip() and len(line) - len(line.lstrip()) <= margin and line.lstrip()[0] not in "{})]"
        if line.startswith("[") if is_section else is_outer:
            rest = rest[:count]
            break
    return [line for line in rest if len(line) - len(line.lstrip()) >= margin]


def _lookup(data: object, symbol: str) -> list[object]:
    """The values under a dotted key, looked for from the top and then at any depth."""
    level = [data]
    while level:
        found = level
        for key in symbol.split("."):
            found = [table[key] for table in found if isinstance(table, dict) and key in table]
        if found := found or [table[symbol] for table in level if isinstance(table, dict) and symbol in table]:
            return found
        tables = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)]
        level = [value for table in tables for value in table]
    return []


def _yaml(text: str) -> object:
    """YAML as strings, lists and mappings. Aliases are not expanded: a small file can hold billions of copies."""
    import yaml

    stack: list[list[object]] = [[]]
    try:
        for event in yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append([])
                if len(stack) > 100:
                    return None
            elif isinstance(event, yaml.CollectionEndEvent):
                items = stack.pop()
                is_mapping = isinstance(event, yaml.MappingEndEvent)
                stack[-1].append(dict(zip(map(str, items[::2]), items[1::2], strict=True)) if is_mapping else items)
            elif isinstance(event, yaml.ScalarEvent):
                stack[-1].append(f"{event.tag or ''}{event.value}")
            elif isinstance(event, yaml.AliasEvent):
                stack[-1].append(f"*{event.anchor}")
    except yaml.YAMLError:
        return None
    return stack[0]
