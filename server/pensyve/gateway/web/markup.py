"""Stored text as HTML. Every character stays text; the only tags are the ones that are added here."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from markupsafe import Markup, escape

# A model reads these and a person would not see them: controls, direction overrides, zero-width spaces and tags.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_WORD = re.compile(r"`[^`\n]+`|\w+|\s+|.", re.DOTALL)
_MOST_WORDS = 400
_LEAST_LIKENESS = 0.5


def visible(text: str) -> Markup:
    return Markup(_UNSEEN.sub(lambda found: f'<span class="unseen">U+{ord(found[0]):04X}</span>', str(escape(text))))


def prose(text: str, limit: int | None = None) -> Markup:
    """With what stands between backticks set as code. The backticks stay, so that a copy is exact."""
    shown = text if limit is None or len(text) <= limit else f"{text[:limit].rstrip()}…"
    return Markup(_CODE.sub(r"<code>`\1`</code>", str(visible(shown))))


def marked_against(text: str, other: str) -> Markup:
    """With the words that the other text lacks marked, when the two are alike enough for that to help."""
    words, others = _WORD.findall(text), _WORD.findall(other)
    if max(len(words), len(others)) > _MOST_WORDS or _likeness(words, others) < _LEAST_LIKENESS:
        return prose(text)
    html = ""
    for change, start, end, _, _ in SequenceMatcher(None, words, others, autojunk=False).get_opcodes():
        part = "".join(words[start:end])
        html += f"<mark>{prose(part)}</mark>" if change != "equal" and part.strip() else str(prose(part))
    return Markup(html.replace("</mark> <mark>", " "))


def _likeness(words: list[str], others: list[str]) -> float:
    return SequenceMatcher(None, list(filter(str.strip, words)), list(filter(str.strip, others))).quick_ratio()
