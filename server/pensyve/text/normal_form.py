"""The form in which two memories' texts count as the same."""

import unicodedata

from pensyve.text.patterns import regex

FULL_STOPS = (".", "。")

_FLAG = regex(r"(-(?<![\w-]-)-?[A-Za-z][A-Za-z0-9-]*)")
# A dot after a space, a slash or another dot is an argument, as in `git add .` or `go test ./...`.
_CLOSING_STOP = regex(r"(?<=[^ ./\\。])[.。]\Z")


def normal_form(text: str) -> str:
    """Spacing, a closing full stop and case do not count, except for the case of a flag: `-V` is not `-v`."""
    line = " ".join(unicodedata.normalize("NFC", text).split())
    line = line[:-2] + _CLOSING_STOP.sub("", line[-2:])
    return "".join(part if at % 2 else part.casefold() for at, part in enumerate(_FLAG.split(line)))


def has_flag(text: str) -> bool:
    return bool(_FLAG.search(text))
