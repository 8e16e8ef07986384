"""Finds the files and symbols that a memory's text names."""

import os
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from pensyve.workspace import git
from pensyve.workspace.anchors import sources, syntax
from pensyve.workspace.anchors.repository import Repository

_MAX_CANDIDATES = 200
_MAX_PATHS = 12
_REFERENCE = r"`([^`\n ]{1,200}+ [^`\n]{1,200}+)`|((?:[A-Za-z]:(?=[\\/]))?[\w./\\@+~\[\]-]++(?:(?:::|#|:)[\w.$]++)*+)"
_BARE_NAMES = ("Makefile", "Dockerfile", "Justfile", "Gemfile", "Rakefile", "Procfile", "Jenkinsfile")
_KINDS = r"(?:function|func|fn|def|method|class|struct|interface|trait|enum|type|constant|component|helper|handler)"


def split(reference: str) -> tuple[str, str | None]:
    """The path and the symbol of `path::symbol`. A line number after the path is dropped."""
    path, _, symbol = reference.partition("::")
    return re.sub(r"(?::\d+(?:[:-]\d+)?|#L\d+(?:-L?\d+)?)$", "", path), symbol.strip() or None


def paths(repository: Repository, text: str) -> dict[str, list[str]]:
    """The project's paths in the text, each with the symbols written straight after it. Ignored files are left out."""
    found: dict[str, list[str]] = {}
    for reference in _candidates(text)[:_MAX_CANDIDATES]:
        name, symbol = split(reference)
        if not symbol and (joined := re.fullmatch(r"(.+\.\w+)[:#]([A-Za-z_][\w.]*)", name)):
            name, symbol = joined.groups()
        if (path := _existing(repository, name)) and (path in found or len(found) < _MAX_PATHS):
            found.setdefault(path, []).extend([symbol] if symbol else [])
    ignored = git.ignored(repository.root, found)
    return {path: symbols for path, symbols in found.items() if path not in ignored}


def symbols(definitions: Sequence[str], path: str, text: str) -> list[str]:
    """The definitions that the text names as code. A plain word that happens to be a name does not count."""
    file_name = PurePosixPath(path).name
    text = re.sub(rf"(?<![\w./-])[\w./-]{{0,300}}{re.escape(file_name)}", "\0", text)
    named: list[str] = []
    for match in re.finditer(r"(?<![\w$/-])[A-Za-z_$][\w$]*+(?:(?:\.|::|#)[A-Za-z_][\w$]*+)*+", text):
        word = re.sub(r"::|#", ".", match[0])
        before, after = text[max(0, match.start() - 12) : match.start()], text[match.end() : match.end() + 16]
        if _is_code(word, before, after):
            exact = [name for name in definitions if name == word]
            named += exact or [name for name in definitions if name.endswith(f".{word}")]
    # With both a class and its method named, the memory is about the method.
    return [name for name in dict.fromkeys(named) if not any(other.startswith(f"{name}.") for other in named)]


def _is_code(word: str, before: str, after: str) -> bool:
    return bool(
        re.search(r"[_.$\d]|.[A-Z]", word)
        or after.startswith(("(", "`"))
        or re.search(rf"(?:`|\b{_KINDS} )$", before)
        or re.match(rf" (?:{_KINDS}\b|\(?in `?\0|\(`?\0)", after)
    )


def _candidates(text: str) -> list[str]:
    candidates: dict[str, None] = {}
    for match in re.finditer(_REFERENCE, text):
        words = [match[2]] if match[2] else [match[1], *(word[2] for word in re.finditer(_REFERENCE, match[1]))]
        for word in words:
            word = word.rstrip(".")
            word = word[1:-1] if word.startswith("[") and word.endswith("]") else word
            if len(word) <= 500 and (re.search(r"\w[/\\]|\.[A-Za-z]", word) or word in _BARE_NAMES):
                candidates[word] = None
    return list(candidates)


def _existing(repository: Repository, name: str) -> str | None:
    """A name as a path from the root: given in full, or as the end of exactly one source file's path."""
    root = repository.root
    path = sources.locate(root, name)
    if path is None or path == root or ".git" in path.relative_to(root).parts:
        return None
    if not os.path.exists(path):  # noqa: PTH110
        # Node.js and its kin are not files.
        if not syntax.grammar(name) or re.fullmatch(r"[A-Z][a-z]+\.js", name):
            return None
        endings = [file for file in repository.files if file.endswith(f"/{name}")]
        path = sources.locate(root, endings[0]) if len(endings) == 1 else None
    return path.relative_to(root).as_posix() if path else None
