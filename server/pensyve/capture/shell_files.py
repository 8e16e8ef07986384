"""The files that a shell line reads or edits, as far as its words tell. A name may turn out to be no file."""

import posixpath
import re
from collections.abc import Iterator

from pensyve.capture.shell import Words, commands
from pensyve.hosts.events import FileEdit, FileRead
from pensyve.hosts.hook_format import patched_files

_PRINTERS = {"cat", "head", "tail", "nl", "bat", "batcat", "less", "more", "get-content"}
_SEARCH_OPTIONS = "-A -B -C -m --max-count --context --include --exclude"
# These take a pattern or a script before their files. Each has those of its other options that take a value.
_PATTERN_FIRST = {
    "sed": "",
    "awk": "-F -v",
    "grep": _SEARCH_OPTIONS,
    "egrep": _SEARCH_OPTIONS,
    "rg": f"{_SEARCH_OPTIONS} -g -t -T -M --glob --type",
}
_GIVES_PATTERN = ("-e", "-f", "--regexp", "--expression", "--file")
_IN_PLACE = re.compile(r"-[nErsz]*i|--in-place")


def files_of(line: str) -> tuple[FileRead, FileEdit]:
    """Each path is absolute, or relative to the folder in which the line starts."""
    read: list[str] = []
    edited: list[str] = []
    folder = ""
    for command in commands(line):
        program, arguments = command.program.lower(), command.words[1:]
        if program in ("cd", "pushd"):
            folder = _within(folder, next((word for word in arguments if not word.startswith("-")), "~"))
        elif program == "apply_patch":
            edited += [_within(folder, name) for name in patched_files(line)]
        elif program in _PRINTERS or program in _PATTERN_FIRST:
            writes = program == "sed" and any(map(_IN_PLACE.match, arguments))
            (edited if writes else read).extend(_within(folder, name) for name in _named(program, arguments))
    return FileRead(tuple(read)), FileEdit(tuple(edited))


def _named(program: str, arguments: Words) -> Iterator[str]:
    takes_pattern = program in _PATTERN_FIRST
    valued = (*_PATTERN_FIRST[program].split(), *_GIVES_PATTERN) if takes_pattern else ()
    awaits_pattern = takes_pattern and not any(word.partition("=")[0] in _GIVES_PATTERN for word in arguments)
    # The empty word is the backup suffix that sed takes on macOS.
    words = filter(None, arguments)
    for word in words:
        if word in valued:
            next(words, None)
        elif not word.startswith("-"):
            if not awaits_pattern:
                yield word
            awaits_pattern = False


def _within(folder: str, name: str) -> str:
    return name if name.startswith("~") else posixpath.join(folder, name)
