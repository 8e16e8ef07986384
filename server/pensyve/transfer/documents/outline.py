"""A Markdown file's sections, each with the headings, tags and labels that it stands under."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.tree import SyntaxTreeNode

from pensyve.errors import InvalidInput
from pensyve.transfer.documents import leads
from pensyve.transfer.documents.passages import Block, Passages, unlinked
from pensyve.transfer.documents.scaffolding import Label, without_scaffolding

_LONGEST_HEADING = 2_000
_MOST_OPEN_TAGS = 8
_MOST_OPEN = 24
_TITLE_LEVEL = 7
_MOST_LINES = 200_000
# The parser holds all its tokens in memory, five for a list item.
_MOST_TOKENS = 250_000
_TOO_MUCH = (
    f"it is past the limit of {_MOST_LINES:,} lines, or about {_MOST_TOKENS // 5:,} items, for one file; split it"
)


def _check_size(state: StateBlock, *_: object) -> bool:
    if len(state.tokens) > _MOST_TOKENS:
        raise InvalidInput(_TOO_MUCH)
    return False


# The parser's quotes, link definitions and tables can take quadratic time, so these arrive as paragraphs.
_PARSER = MarkdownIt("commonmark").disable(["inline", "html_block", "blockquote", "reference"])
_PARSER.block.ruler.before("code", "size", _check_size)


@dataclass
class Section:
    headings: list[str]
    """From the outermost to its own."""
    passages: list[Block] = field(default_factory=list)


@dataclass
class _Heading:
    text: str
    level: float
    """A tag's is 0: only its closing tag ends it."""
    line: int
    tag: str = ""
    has_body: bool = False


def sections(text: str, skipped: Counter[str], *, whole_lists: bool = False) -> list[Section]:
    """With `whole_lists`, a bullet is one point of an argument, not a rule by itself."""
    if text.count("\n") > _MOST_LINES:
        raise InvalidInput(_TOO_MUCH)
    text, labels = without_scaffolding(text, skipped)
    outline = _Outline(text.split("\n"), skipped, whole_lists)
    closed = {label.name for line in labels.values() for label in line if label.kind == "close"}
    # A list that was copied from a page has bullets that Markdown does not know.
    for node in SyntaxTreeNode(_PARSER.parse(re.sub(r"(?m)^( *)•", r"\1*", text))).children:
        line = node.map[0] if node.map else 0
        if node.type == "heading":
            outline.enter(_Heading(node.children[0].content, int(node.tag[1]), line))
        elif node.type == "hr":
            if outline.passages:
                outline.passages.end_lead()
            for label in labels.get(line, []):
                outline.label(label, line, is_closed=label.name in closed)
        else:
            outline.add(node)
    outline.leave(outline.open)
    return outline.sections


class _Outline:
    def __init__(self, lines: list[str], skipped: Counter[str], whole_lists: bool) -> None:
        self._lines, self._skipped, self._whole_lists = lines, skipped, whole_lists
        self.passages: Passages | None = None
        self.open: list[_Heading] = []
        self.sections: list[Section] = []

    def add(self, node: SyntaxTreeNode) -> None:
        if self.passages is None:
            self.passages = Passages(self._lines, self._skipped, self._whole_lists)
            self._add_section(self.open, self.passages.blocks)
        self.passages.add(node)

    def enter(self, heading: _Heading) -> None:
        last = self.open[-1] if 0 < len(self.open) < _MOST_OPEN else None
        if last and last.level == heading.level and not last.has_body and leads.introduces(last.text):
            # People who take `#` for a comment sign write a lead and its items at one level.
            last.level -= 0.5
        elif last and 0 < last.level < heading.level and self.passages and (lead := self.passages.open_lead()):
            # "These work only on Linux:" may introduce the subsections, and then goes with them.
            self.open.append(_Heading(lead.strip("*_: "), last.level + 0.25, heading.line))
        elif heading.level:
            is_sibling = leads.takes_a_side(heading.text) or leads.introduces(heading.text)
            self._end(heading.level - 0.5 if is_sibling else heading.level)
        heading.text = unlinked(heading.text).strip("*_: ")
        self.open.append(heading)
        self.passages = None

    def label(self, label: Label, line: int, *, is_closed: bool) -> None:
        tags = [place for place, heading in enumerate(self.open) if heading.tag]
        if label.kind == "close":
            if places := [place for place in tags if self.open[place].tag == label.name]:
                self.leave(self.open[places[-1] :])
        elif is_closed and len(tags) < _MOST_OPEN_TAGS:
            # The line before a tag may govern it, as in "Never write this:" before `<example>`.
            lead = self.passages.open_lead() if self.passages else ""
            self.enter(_Heading(f"{lead} {label.text}", 0, line, label.name))
        else:
            self.enter(_Heading(label.text, _TITLE_LEVEL, line))

    def leave(self, ended: list[_Heading]) -> None:
        """A heading with nothing under it is kept if it says something, as "Never log card numbers" does."""
        if ended and not (last := ended[-1]).has_body:
            is_statement = len(last.text.split()) > 2 or leads.takes_a_side(last.text) or len(last.text.encode()) > 24
            if is_statement and not last.tag:
                above = [heading for heading in self.open if heading is not last]
                self._add_section(above, [Block([last.text[:_LONGEST_HEADING]], last.line)])
            else:
                self._skipped["a heading with nothing under it"] += 1
        self.open = [heading for heading in self.open if all(heading is not each for each in ended)]
        self.passages = None

    def _end(self, level: float) -> None:
        """Inside a tag, a heading ends only those that are inside it too."""
        inside = max((place + 1 for place, heading in enumerate(self.open) if heading.tag), default=0)
        self.leave([heading for heading in self.open[inside:] if heading.level >= level])

    def _add_section(self, above: list[_Heading], passages: list[Block]) -> None:
        for heading in above:
            heading.has_body = True
        self.sections.append(Section([heading.text for heading in above if heading.text], passages))
