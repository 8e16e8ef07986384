"""The host behind an alias in `~/.ssh/config`. The file is read, since `ssh -G` would run its `Match exec` commands."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

_DEEPEST_INCLUDE = 3
_WORD = re.compile(r'"([^"]*)"|([^\s="]+)')


def real_host(alias: str) -> str | None:
    alias, applies = alias.lower(), True
    for keyword, values in _lines(Path.home() / ".ssh" / "config", _DEEPEST_INCLUDE):
        if keyword in ("host", "match"):
            matching = [pattern for pattern in values if fnmatchcase(alias, pattern.lower().removeprefix("!"))]
            applies = keyword == "host" and bool(matching) and not any(each.startswith("!") for each in matching)
        elif keyword == "hostname" and applies:
            host = values[0].replace("%h", alias).lower()
            return host if re.fullmatch(r"[\w.-]{1,100}", host) else None
    return None


def _lines(file: Path, depth: int) -> Iterator[tuple[str, list[str]]]:
    try:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return
    for line in text.splitlines():
        match [quoted or bare for quoted, bare in _WORD.findall(line.partition("#")[0])]:
            case [keyword, *patterns] if keyword.lower() == "include" and depth:
                for pattern in patterns:
                    whole = Path.home() / ".ssh" / os.path.expanduser(pattern)  # noqa: PTH111
                    for name in sorted(glob.glob(str(whole))):  # noqa: PTH207 (Path.glob refuses an absolute pattern)
                        yield from _lines(Path(name), depth - 1)
            case [keyword, first, *others]:
                yield keyword.lower(), [first, *others]
