"""Terminal escapes, control characters and whatever else a reader would not see."""

import json
from collections.abc import Callable

from pensyve.text.patterns import regex

# Colours and cursor moves, then titles and links. One of those that is never closed ends with its line.
_ANSI = regex(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)")
_CONTROL = regex(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_UNSTORABLE = regex(r"[\r\ud800-\udfff\ufeff]")
# Controls, and all that Unicode says to draw as nothing: a model reads these, and tags can spell a whole sentence.
_INVISIBLE = (
    r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    r"\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    r"\U000e0000-\U000e0fff"
)
# One joiner or emoji selector shapes the character before it, as in Persian, a family emoji or a keycap.
_SHAPED = rf"[^\x00-\u036f\s{_INVISIBLE}](?:[\ufe0e\ufe0f]\u200d?|[\u200c\u200d])|[©®]\ufe0f|[#*0-9]\ufe0f\u20e3"
_UNSEEN = regex(rf"{_SHAPED}|([{_INVISIBLE}])")


def without_ansi(text: str, replacement: str = "") -> str:
    return _ANSI.sub(replacement, text)


def without_controls(text: str) -> str:
    """`text` without terminal escapes, and without control characters other than tabs and line ends."""
    return _CONTROL.sub("", without_ansi(text))


def storable(text: str) -> str:
    """`without_controls`, and without carriage returns, byte order marks and broken surrogates too."""
    return _UNSTORABLE.sub("", without_controls(text))


def replace_unseen(text: str, shown_as: Callable[[str], str]) -> str:
    if text.isascii() and not _CONTROL.search(text):
        return text
    return _UNSEEN.sub(lambda found: shown_as(found[1]) if found[1] else found[0], text)


def without_unseen(text: str) -> str:
    """What a model is given: no more than a person who reviews the text can read."""
    return replace_unseen(text, lambda _: "")


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def readable_json(value: object, indent: int | None = None) -> str:
    """JSON that loses nothing and is safe on a terminal. Many line readers break at U+2028, so it is escaped too."""
    text = replace_unseen(json.dumps(value, ensure_ascii=False, indent=indent), lambda each: json.dumps(each)[1:-1])
    return text.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
