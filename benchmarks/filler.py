"""Varied, real technical prose to fill a store with: the docstrings and comments of this Python's libraries."""

import ast
import random
import re
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SHORTEST, LONGEST = 90, 380
_COMMENTS = re.compile(r"(?:^[ \t]*#.*\n)+", re.MULTILINE)


class Text(NamedTuple):
    entity: str
    content: str


def texts(count: int, seed: int = 0) -> list[Text]:
    """Distinct paragraphs of about 200 characters. Those of one module stay together, as a conversation's turns do."""
    roots = {Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib")}
    files = sorted(
        file for root in roots for file in root.rglob("*.py") if "site-packages" not in file.relative_to(root).parts
    )
    random.Random(seed).shuffle(files)
    found: dict[str, Text] = {}
    for file in files:
        for paragraph in _paragraphs(file):
            found.setdefault(
                paragraph.casefold(), Text(file.parent.name if "__" in file.stem else file.stem, paragraph)
            )
            if len(found) == count:
                return list(found.values())
    raise SystemExit(f"this environment has only {len(found):,} paragraphs; run with `uv run --group benchmarks`")


def _paragraphs(file: Path) -> Iterator[str]:
    try:
        source = file.read_text(encoding="utf-8")
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return
    documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
    blocks = [ast.get_docstring(node) or "" for node in ast.walk(tree) if isinstance(node, documented)]
    blocks += [re.sub(r"(?m)^[ \t]*#+", "", comment) for comment in _COMMENTS.findall(source)]
    for block in blocks:
        pending = ""
        for sentence in re.split(r"(?<=[.:])\s+|\n\s*\n", block):
            sentence = " ".join(sentence.split())
            if sum(map(str.isalpha, sentence)) > 0.65 * len(sentence) and sentence.isprintable():
                pending = f"{pending} {sentence}".strip()
            if len(pending) >= 160:
                yield pending[:LONGEST]
                pending = ""
        if len(pending) >= SHORTEST:
            yield pending
