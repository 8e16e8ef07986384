"""A section cut into passages that make sense alone: a rule, a paragraph with its example, a list of steps."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it.tree import SyntaxTreeNode

from pensyve.text.splitting import document_pieces
from pensyve.transfer.documents import leads

# Three memories share a prompt's 1,500 characters, so short blocks are packed only this far.
_PACKED = 500
_LONGEST = 2_000
_STANDS_ALONE = 24

_MARKER = re.compile(r"\s*(?:[-*+•]|\d+[.)])(?:\s+|$)")
_IMAGE = re.compile(r"\[!\[[^\[\]]*\]\([^()]*\)\]\([^()]*\)|!\[[^\[\]]*\]\([^()]*\)")
_TABLE = re.compile(r"(?m)^[^\n|]*+\|.*+\n(?=[ :-]*+\|)[ |:]*+-[ |:-]*+$")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
# A line that starts with a label, a bullet of any kind or a quote's sign was not wrapped there.
_SOFT_BREAK = re.compile(r"(?<![.!?:;。|])\n(?![\w*-]{1,30}:\**\s|[•@>\u2600-\u27bf\U0001f300-\U0001faff]|//|\*\*)")
_OWN_LINE = re.compile(r"[a-z][.)] |[\u2500-\u257f]")
_NARROWEST_WRAP = 60
_NESTED = re.compile(r"\n[ \t]*+(?:[-*+•]|\d++[.)]|```|\n)")


@dataclass
class Block:
    parts: list[str]
    line: int
    """Where it starts, from 0."""
    steps: bool = False
    separators: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(gap + part for gap, part in zip(["", *self.separators], self.parts, strict=True))

    @property
    def size(self) -> int:
        return sum(map(len, self.parts)) + sum(map(len, self.separators))

    @property
    def quotes(self) -> list[str]:
        return [part[marker.end() :] if (marker := _MARKER.match(part)) else part for part in self.parts]

    def add(self, part: str, separator: str) -> None:
        self.parts.append(part)
        self.separators.append(separator)


def unlinked(text: str) -> str:
    return " ".join(_LINK.sub(r"\1", _IMAGE.sub("", text)).split())


class Passages:
    """The paragraph before a list, a table or code leads it, whatever its words, and each piece repeats that lead."""

    def __init__(self, lines: list[str], skipped: Counter[str], whole_lists: bool) -> None:
        self._lines, self._skipped, self._whole_lists = lines, skipped, whole_lists
        self.blocks: list[Block] = []
        self._lead = ""
        self._waits = False
        """Whether the last block ends in the lead, with nothing under it yet."""
        self._ban = ""
        """A prohibition that stands over paragraphs or labelled groups, as "Never:" over "**Git**" and "**SQL**"."""
        self._listed: list[Block] = []

    def add(self, node: SyntaxTreeNode) -> None:
        line = node.map[0] if node.map else 0
        if node.type in ("bullet_list", "ordered_list"):
            self._add_list(node)
            return
        text = self._source(node).strip("\n")
        table = _TABLE.search(text)
        if node.type != "paragraph":
            if self._has_words(text):
                self._add_figure(text, line, is_table=False)
        elif table:
            self._add_paragraph(text[: table.start()], line)
            self._add_figure(text[table.start() :], line, is_table=True)
        else:
            self._add_paragraph(text, line)

    def end_lead(self) -> None:
        if not self._waits:
            self._lead, self._ban, self._listed = "", "", []

    def open_lead(self) -> str:
        return self._lead if self._waits and leads.introduces(self._lead) else ""

    def _add_paragraph(self, source: str, line: int) -> None:
        if not self._has_words(text := _unwrapped(_IMAGE.sub("", source)), source):
            return
        listed, self._listed = self._listed, []
        is_led, introduces = bool(self.open_lead()), leads.introduces(text)
        if listed and not leads.is_label(text) and not text.endswith(":") and leads.rules_out_the_above(text):
            for block in listed:
                block.add(text, "\n\n")
            self._lead, self._waits = text, True
            return
        is_group = leads.is_label(text) and not leads.takes_a_side(text)
        is_item = self._waits and not introduces and not leads.opens_with_a_side(text)
        if is_led and (leads.forbids(self._lead) if is_group else is_item and leads.bans_all_below(self._lead)):
            self._ban = self._ban or self._lead
        elif not (is_group or is_item) or self._is_next_title(text):
            self._ban = ""
        context = self._lead if is_led or (listed and leads.goes_on(text)) else self._ban
        last = self.blocks[-1] if self.blocks else None
        if last and (is_led or leads.leans_back(text)) and last.size + len(text) <= _LONGEST:
            last.add(text, "\n\n")
            context = context or (self._lead if self._waits or introduces else "")
        else:
            self._add_long_paragraph(text, line, context)
        self._lead, self._waits = leads.reminder(f"{context}\n{text}".strip()), True

    def _is_next_title(self, text: str) -> bool:
        """Bare titles have no levels, so one ends another that has had its text."""
        return leads.is_title(text) and leads.is_title(self._ban) and not leads.is_title(self._lead.split("\n")[-1])

    def _add_long_paragraph(self, text: str, line: int, context: str) -> None:
        """Lines under a lead may be a list that has no markers."""
        first = text.partition("\n")[0]
        again = leads.reminder(first) if first != text and (leads.introduces(first) or leads.forbids(first)) else ""
        size, ban = _LONGEST if len(text) <= 2 * _PACKED else _PACKED, ""
        for number, piece in enumerate(document_pieces(text, size)):
            self._start([context, (again or ban) if number else "", piece], line)
            ban = leads.ban_left_open(piece) or ban

    def _add_figure(self, text: str, line: int, *, is_table: bool) -> None:
        """Code belongs to whatever stands before it. A long table is cut, and each piece has its header."""
        last = self.blocks[-1] if self.blocks else None
        header = "\n".join(text.split("\n")[:2]) + "\n" if is_table else ""
        header = header if len(header) < _PACKED else ""
        size = _PACKED if is_table and len(text) > 2 * _PACKED else _LONGEST
        for number, piece in enumerate(list(document_pieces(text[len(header) :], size)) or [""]):
            whole = (header + piece).strip("\n")
            header = header if is_table else leads.verdict_in(whole) + "\n"
            fits = last and (last.size + len(whole) <= _LONGEST or (self._waits and last.text == self._lead))
            if last and fits and not number and (self._waits or not is_table):
                last.add(whole, "\n\n")
            else:
                self._start([self._lead, whole], line)
        # A lead that has had its example, as "Wrong:" has, says nothing of a list after that.
        self._lead, self._waits = self._lead if self._listed else "", False

    def _add_list(self, node: SyntaxTreeNode) -> None:
        run: list[tuple[str, int]] = []
        for text, line, is_lead in self._items(node):
            if is_lead:
                self._add_items(run, is_ordered=node.type == "ordered_list")
                self._add_paragraph(text, line)
                run = []
            else:
                run.append((text, line))
        self._add_items(run, is_ordered=node.type == "ordered_list")

    def _items(self, node: SyntaxTreeNode) -> Iterator[tuple[str, int, bool]]:
        """Each item, and each lead that Markdown takes for an item or for the last line of one."""
        for child in node.children:
            is_last = child is node.children[-1]
            start, end = child.map or (0, 0)
            lines = "\n".join(self._lines[start:end]).rstrip().split("\n")
            tail = lines[-1] if len(lines) > 1 and not lines[-1][0].isspace() else ""
            is_lead = leads.introduces(tail) or (not is_last and tail and not tail[0].islower())
            source = textwrap.dedent("\n".join(line.rstrip() for line in (lines[:-1] if is_lead else lines)))
            is_plain = all(each.type == "paragraph" for each in child.children)
            text = _unwrapped(_IMAGE.sub("", source)) if is_plain else source.strip()
            bare = text[marker.end() :] if (marker := _MARKER.match(text)) else text
            if self._has_words(bare, source if is_plain else ""):
                heads = node.type == "bullet_list" and not is_last and leads.heads_items(bare)
                yield (bare if heads else text), start, heads
            if is_lead:
                yield tail, start + len(lines) - 1, True

    def _add_items(self, items: list[tuple[str, int]], *, is_ordered: bool) -> None:
        steps = is_ordered and len(items) > 1
        terse = sum(len(text) for text, _ in items) < _STANDS_ALONE * len(items)
        room = _LONGEST if steps else _PACKED if self._whole_lists or self._lead or terse else 0
        current: Block | None = None
        for item, line in items:
            bare = item[marker.end() :] if (marker := _MARKER.match(item)) else item
            for piece in _item_pieces(bare if room == 0 else item if is_ordered else f"- {bare}"):
                if self._waits and self.blocks[-1].size <= _LONGEST:
                    current = self.blocks[-1]
                    current.add(piece, "\n")
                elif current and current.size + len(piece) <= (_LONGEST if leads.leans_back(bare) else room):
                    current.add(piece, "\n")
                    continue
                else:
                    current = self._start([self._lead, piece], line)
                current.steps, self._waits = steps, False
                self._listed.append(current)

    def _start(self, parts: list[str], line: int) -> Block:
        parts = [part for part in parts if part]
        self.blocks.append(Block(parts, line, separators=["\n"] * (len(parts) - 1)))
        return self.blocks[-1]

    def _has_words(self, text: str, source: str = "") -> bool:
        has_words = any(map(str.isalnum, text))
        whole = (source or text).strip()
        left_out = _IMAGE.search(source) if has_words else whole and not _MARKER.fullmatch(whole)
        self._skipped["a picture, or a line with no words"] += bool(left_out)
        return has_words

    def _source(self, node: SyntaxTreeNode) -> str:
        start, end = node.map or (0, 0)
        return textwrap.dedent("\n".join(line.rstrip() for line in self._lines[start:end]))


def _item_pieces(item: str) -> Iterator[str]:
    """The pieces of an item with a long list inside it each start with the item's own words."""
    own, *nested = _NESTED.split(item, maxsplit=1)
    again = leads.reminder(_unwrapped(own))
    for number, piece in enumerate(document_pieces(item, _LONGEST)):
        yield f"{again}\n  {piece}" if number and nested else piece


def _unwrapped(text: str) -> str:
    paragraphs = "\n".join(line.strip() for line in text.strip().split("\n")).split("\n\n")
    return "\n\n".join(_SOFT_BREAK.sub(_line_end, paragraph) for paragraph in paragraphs)


def _line_end(found: re.Match[str]) -> str:
    """A short line before a capital was ended on purpose, as in a list with no markers. So was a line of a tree."""
    text, at = found.string, found.start()
    is_short = at < _NARROWEST_WRAP or "\n" in text[at - _NARROWEST_WRAP : at]
    is_whole = text[at + 1 : at + 2].isupper() and not leads.breaks_off(text[max(0, at - _NARROWEST_WRAP) : at])
    return "\n" if (is_short and is_whole) or _OWN_LINE.match(text, at + 1) else " "
