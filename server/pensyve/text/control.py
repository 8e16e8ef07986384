"""Taking terminal escapes and control characters out of text."""

import re

# Colours and cursor moves, then titles and links. One of those that is never closed ends with its line.
_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_UNSTORABLE = re.compile(r"[\r\ud800-\udfff\ufeff]")


def without_ansi(text: str, replacement: str = "") -> str:
    return _ANSI.sub(replacement, text)


def without_controls(text: str) -> str:
    """`text` without terminal escapes, and without control characters other than tabs and line ends."""
    return _CONTROL.sub("", without_ansi(text))


def storable(text: str) -> str:
    """`without_controls`, and without carriage returns, byte order marks and broken surrogates too."""
    return _UNSTORABLE.sub("", without_controls(text))
