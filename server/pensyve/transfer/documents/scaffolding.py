"""What in a Markdown file is scaffolding rather than text: comments, and tags or lines that label what follows."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from pensyve.text.private import CODE
from pensyve.transfer.documents import leads

COMMENT = r"<!--(?:(?!<!--)(?s:.))*?-->|(?<!\S)%%(?:(?!%%)(?s:.))*+%%(?!\S)"
_TAG = r"<(/?)([^\W\d][\w:-]*+)((?:\s[^<>\n]*+)?/?)>"
_SUMMARY = r"<summary>(?P<summary>[^\n]{1,200}?)</summary>"
_TAG_LINE = rf"(?m:^[ \t]*+(?:(?:{_SUMMARY}|{_TAG})[ \t]*+)++$)"
_COMMENT_LINE = r"(?m:^//[^\n]*+(?:\n//[^\n]*+)*+)"
_HTML_HEADING = r"(?m:^ {0,3}<h(?P<level>[1-6])(?:\s[^<>\n]*+)?>(?P<heading>[^\n]{1,200}?)</h[1-6]>[ \t]*+$)"
_CALLOUT = r"(?m:^:{3,}+(?P<callout>[^\n]{0,200}+)$)"
_SCAFFOLDING = re.compile(
    rf"{CODE}|(?P<comment>{COMMENT})|{_HTML_HEADING}|(?P<tags>{_TAG_LINE})|(?P<slashes>{_COMMENT_LINE})|{_CALLOUT}"
)
_SLASH_LABEL = re.compile(r"//+ *+([^\n]{1,80})")
_LIST_NEXT = re.compile(r"\s{1,4}(?:[-*+]|\d+\.) ")
_LAYOUT = "a br center div figure hr img p picture source span sub sup table tbody td th thead tr ul ol video"


@dataclass(frozen=True)
class Label:
    kind: Literal["open", "close", "title"]
    """A title lasts until the next one, or the next heading."""
    name: str
    text: str = ""


def without_scaffolding(text: str, skipped: Counter[str]) -> tuple[str, dict[int, list[Label]]]:
    """The text, with every line still in its place, and the labels by line.

    A line of labels becomes a thematic break, which ends whatever list or paragraph is open.
    """
    labels: dict[int, list[Label]] = {}
    line = position = 0

    def replaced(found: re.Match[str]) -> str:
        nonlocal line, position
        if found["comment"]:
            if len(found[0]) < 80 and leads.forbids(found[0]) and _LIST_NEXT.match(text, found.end()):
                return found[0]
            skipped["a comment"] += 1
            return "\n" * found[0].count("\n")
        if found["heading"]:
            return f"{'#' * int(found['level'])} {re.sub(_TAG, '', found['heading'])}"
        line, position = line + text.count("\n", position, found.start()), found.start()
        if found["slashes"] and (title := _SLASH_LABEL.fullmatch(found[0])):
            labels[line] = [Label("title", "", title[1].strip(" /=-"))]
        elif found["callout"] is not None:
            name = " ".join(re.sub(r"[][{}]", " ", found["callout"]).split())
            labels[line] = [Label("open" if name else "close", ":::", name)]
        elif found["tags"] and (tags := _tags(found[0])) is not None:
            labels[line] = tags
        else:
            return found[0]
        return "***" if labels[line] else ""

    return _SCAFFOLDING.sub(replaced, text), labels


def _tags(line: str) -> list[Label] | None:
    """None if the line is content, as an example of markup is."""
    labels = []
    for tag in re.finditer(f"{_SUMMARY}|{_TAG}", line):
        if tag["summary"]:
            labels.append(Label("open", "summary", re.sub(_TAG, "", tag["summary"])))
        elif (name := tag[3].lower()) in (*_LAYOUT.split(), "details"):
            if line.startswith(("    ", "\t")) and name != "img":
                return None
            labels += [Label("close", "summary")] if name == "details" and tag[2] else []
        elif tag[4].endswith("/"):
            return None
        else:
            labels.append(Label("close" if tag[2] else "open", name, tag[3] + tag[4]))
    return labels
