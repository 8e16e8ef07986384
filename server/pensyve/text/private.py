"""The `<private>` spans that users mark, and the Markdown code in which such a tag is only mentioned."""

import re
from bisect import bisect_right

CODE = (
    r"(?m:^[ \t]*+(?P<fence>`{3,}+(?![^`\n]*+`)|~{3,}+)(?s:.*?)(?:\n[ \t]*+(?P=fence)[`~]*+[ \t\r]*+$|(?P<open>\Z)))"
    r"|``[^`\n]*+(?:`[^`\n]++){0,8}+``|`[^`\n]++`"
)
"""A fenced block or an inline span. It never scans far and then fails, so a search is linear."""

_TAG = re.compile(r"<\s*+(/?)\s*+private\b[^<>]{0,80}+>", re.IGNORECASE)


def without_private(text: str) -> str:
    """`text` without its `<private>` spans. One that is never closed runs to the end."""
    return split_private(text)[0]


def split_private(text: str) -> tuple[str, list[str]]:
    """The public text, and the private spans."""
    public: list[str] = []
    private: list[str] = []
    depth = position = 0
    for tag in _marks(text):
        (private if depth else public).append(text[position : tag.start()])
        depth, position = max(0, depth - 1) if tag[1] else depth + 1, tag.end()
    (private if depth else public).append(text[position:])
    return "".join(public), private


def _marks(text: str) -> list[re.Match[str]]:
    """The tags that mark a span. One inside code is text, unless it pairs up around something, as in a pasted log."""
    tags = list(_TAG.finditer(text))
    if not tags:
        return []
    edges = [edge for code in re.finditer(CODE, text) if code["open"] is None for edge in code.span()]
    # An odd number of edges before a tag puts it inside code, and equal numbers put two tags in the same code.
    places = [bisect_right(edges, tag.start()) for tag in tags]
    marks = {number for number, place in enumerate(places) if place % 2 == 0}
    for number in range(len(tags) - 1):
        (first, second), (here, there) = tags[number : number + 2], places[number : number + 2]
        is_mention = text[first.start() - 1 : first.start()] == "`" == text[second.end() : second.end() + 1]
        is_pair = not first[1] and second[1] and (here == there or not is_mention)
        if is_pair and any(map(str.isalnum, text[first.end() : second.start()])):
            marks |= {number, number + 1}
    return [tags[number] for number in sorted(marks)]
