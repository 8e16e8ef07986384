"""From a raw message to the words worth keeping."""

import re
import string

from pensyve.hosts.table import HOSTS
from pensyve.note_format import TAG, without_notes
from pensyve.text.control import storable
from pensyve.text.patterns import regex
from pensyve.text.private import without_private

# Elements that hosts, editors and hooks put into a message, and reasoning that some models write inline.
# Every host's apply to every message, since people paste from one into another.
_TAGS = "|".join(pattern for host in HOSTS for pattern in host.wrapper_tags)
_WRAPPER = regex(
    rf"<({TAG}|{_TAGS}|[a-z_-]+[-_](?:notification|instructions)|thinking|think|reasoning)(?:\s[^<>]{{0,300}})?>"
)
_WHOLE_ELEMENT = regex(r"\A<([a-z]+[_-][a-z_-]+)(?:\s[^<>]*)?>.*</\1>\Z", re.DOTALL)
_COMMANDS = r"[$/@]pensyve\b|/[\w:-]+\Z|`?pensyve +(?:approve|reject|restore) +[0-9a-f-]{4,36}\b.{0,16}\Z"
_BOILERPLATE = regex("|".join([*(pattern for host in HOSTS for pattern in host.boilerplate), _COMMANDS]))
_INSERTION = regex("|".join(pattern for host in HOSTS for pattern in host.insertions), re.MULTILINE)
_FENCED = regex(r"^ *(```|~~~)[^\n]*\n(.*?)(?:^ *\1 *$|\Z)", re.DOTALL | re.MULTILINE)


_TOKEN = string.ascii_letters + string.digits + string.punctuation
LONGEST_MESSAGE = 2**20
"""What lies past this is not read at all. A private span that the cut leaves open runs to the end."""
_LONGEST_SCAN = 200_000
_LONGEST_KEPT = 4_000
_LONGEST_BLOCK = 12


def clean(message: str) -> str:
    """What the speaker said: no private spans, host wrappers, injected memories or long pastes."""
    text = _without_wrappers(without_private(message[:LONGEST_MESSAGE])[:_LONGEST_SCAN])
    text = storable(_INSERTION.sub("", without_notes(text))).strip()
    if _BOILERPLATE.match(text) or _WHOLE_ELEMENT.match(text) or re.fullmatch(r'(?s)\[?\s*\{\s*".*[}\]]', text):
        return ""
    text = _FENCED.sub(lambda block: block[0] if block[2].count("\n") <= _LONGEST_BLOCK else "[…]", text)
    return _shortened(re.sub(r"\n{3,}", "\n\n", _without_dumps(text)))


def _without_wrappers(text: str) -> str:
    kept, position = [], 0
    last_closing = {tag[0]: tag.start() for tag in re.finditer(r"</[\w -]{1,60}>", text)}
    while tag := _WRAPPER.search(text, position):
        if last_closing.get(closing := f"</{tag[1]}>", -1) >= tag.end():
            kept.append(text[position : tag.start()])
            position = text.index(closing, tag.end()) + len(closing)
        elif text[tag.start() - 1 : tag.start()] in ("", "\n"):
            return "".join([*kept, text[position : tag.start()]])
        else:
            # An unclosed tag in the middle of a line is being talked about.
            kept.append(text[position : tag.end()])
            position = tag.end()
    return "".join([*kept, text[position:]])


def _without_dumps(text: str) -> str:
    """Keeps the two ends of a long run of lines that are not prose, such as a pasted log."""
    kept: list[str] = []
    run: list[str] = []
    for line in [*text.split("\n"), None]:
        if line is not None and line.strip() and not _is_prose(line):
            run.append(line)
            continue
        kept += run if len(run) <= _LONGEST_BLOCK + 2 else [*run[:2], "[…]", *run[-2:]]
        kept += [] if line is None else [line]
        run = []
    return "\n".join(kept)


def _is_prose(line: str) -> bool:
    if re.match(r"\s*(?:[-*•]|\d+[.)]) ", line):
        return True
    letters = sum(character.isalpha() or character in " ,.'" for character in line)
    return line[0].isalpha() and letters > 0.9 * len(line)


def _shortened(text: str) -> str:
    """A long message's start and end, where the request and the conclusion are. Cut between words."""
    if len(text) <= _LONGEST_KEPT:
        return text
    head, tail = text[: _LONGEST_KEPT * 3 // 4], text[-_LONGEST_KEPT // 4 :]
    return f"{head.rstrip(_TOKEN)}\n[…]\n{tail.lstrip(_TOKEN)}"


def without(text: str, parts: list[str]) -> str:
    """`text` with these exact parts taken out."""
    for part in parts:
        text = re.sub(re.escape(part) + " *", "", text, count=1)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^ *[-*•] *$", "", text)).strip() if parts else text
