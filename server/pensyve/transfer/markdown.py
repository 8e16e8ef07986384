"""Markdown cut into passages that make sense alone: a rule, a paragraph with its example, a list of steps."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from pensyve.text.splitting import document_pieces

# Three memories share a prompt's 1,500 characters, so short blocks are packed only this far.
_PACKED = 500
_LONGEST = 2_000
_STANDS_ALONE = 24

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_MARKER = re.compile(r"\s*(?:[-*+•]|\d+[.)])(?:\s+|$)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_TAG_LINE = re.compile(r"^(?:[ \t]*</?[a-zA-Z][^<>\n]*>)+[ \t]*$\n?", re.MULTILINE)
_IMAGE = re.compile(r"\[!\[[^\[\]]*\]\([^()]*\)\]\([^()]*\)|!\[[^\[\]]*\]\([^()]*\)")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_SOFT_BREAK = re.compile(r"(?<![.!?:;。|])\n(?![\w*-]{1,30}:\**\s|[•@])")
_LEANS_BACK = re.compile(
    r"[*_]*(?:this|that|these|those|it|they|so|otherwise|why|how to apply|then|but)\b", re.IGNORECASE
)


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
    def quotes(self) -> list[str]:
        return [part[marker.end() :] if (marker := _MARKER.match(part)) else part for part in self.parts]

    def add(self, part: str, separator: str) -> None:
        self.parts.append(part)
        self.separators.append(separator)


@dataclass
class Section:
    headings: list[str]
    """From the outermost to its own."""
    passages: list[Block] = field(default_factory=list)


def sections(text: str, *, whole_lists: bool = False) -> list[Section]:
    """With `whole_lists`, a bullet is one point of an argument, not a rule by itself."""
    lines = text.split("\n")
    found, above = [Section([])], dict[int, str]()
    for node in SyntaxTreeNode(_PARSER.parse(text)).children:
        if node.type == "heading":
            level = int(node.tag[1])
            above = {depth: name for depth, name in above.items() if depth < level}
            above[level] = unlinked(node.children[0].content).strip("*_: ")
            found.append(Section([name for name in above.values() if name]))
        elif node.type in ("bullet_list", "ordered_list"):
            _add_list(found[-1].passages, node, lines, whole_lists)
        elif node.type != "hr":
            _add_block(found[-1].passages, node, lines)
    return found


def unlinked(text: str) -> str:
    return " ".join(_LINK.sub(r"\1", _IMAGE.sub("", text)).split())


def _add_block(passages: list[Block], node: SyntaxTreeNode, lines: list[str]) -> None:
    text, is_code = _source(node, lines), node.type in ("fence", "code_block")
    if not is_code:
        text = _COMMENT.sub("", text)
        text = _TAG_LINE.sub("", text) if node.type == "html_block" else _IMAGE.sub("", text)
    if not any(character.isalnum() for character in text):
        return
    text = _unwrapped(text) if node.type == "paragraph" else text.strip("\n")
    last = passages[-1] if passages else None
    belongs = is_code or _LEANS_BACK.match(text) or (last and _introduces(last))
    if last and belongs and len(last.text) + len(text) <= _LONGEST:
        last.add(text, "\n\n")
        return
    header = "\n".join(text.split("\n")[:2]) + "\n" if node.type == "table" else ""
    header = header if len(header) < _PACKED else ""
    size = _LONGEST if is_code or (len(text) <= 2 * _PACKED) else _PACKED
    passages += [Block([header + piece], _line(node)) for piece in document_pieces(text[len(header) :], size)]


def _add_list(passages: list[Block], node: SyntaxTreeNode, lines: list[str], whole: bool) -> None:
    items = [(_item(child, lines), _line(child)) for child in node.children]
    items = [(text, line) for text, line in items if any(character.isalpha() for character in text)]
    steps = node.type == "ordered_list" and len(items) > 1
    lead = passages.pop() if items and passages and _introduces(passages[-1]) else None
    terse = sum(len(text) for text, _ in items) < _STANDS_ALONE * len(items)
    room = _LONGEST if steps else _PACKED if whole or lead or terse else 0
    current: Block | None = None
    for item, line in items:
        marker = _MARKER.match(item)
        bare = item[marker.end() :] if marker else item
        for piece in document_pieces(bare if room == 0 else item if steps else f"- {bare}", _LONGEST):
            if current and len(current.text) + len(piece) <= room:
                current.add(piece, "\n")
                continue
            if lead:
                # Only its last part introduces the list, so only that is said again.
                start = Block(lead.parts[-1:], line) if current else lead
                current = Block(list(start.parts), start.line, steps, list(start.separators))
                current.add(piece, "\n")
            else:
                current = Block([piece], line, steps)
            passages.append(current)


def _item(node: SyntaxTreeNode, lines: list[str]) -> str:
    text = _source(node, lines)
    if all(child.type == "paragraph" for child in node.children):
        return _unwrapped(_IMAGE.sub("", _COMMENT.sub("", text)))
    return text.strip()


def _introduces(passage: Block) -> bool:
    last = passage.parts[-1]
    is_label = last.startswith("**") and last.endswith("**") and len(last) < 60
    return is_label or last.rstrip("*_").endswith((":", "："))


def _source(node: SyntaxTreeNode, lines: list[str]) -> str:
    start, end = node.map or (0, 0)
    return textwrap.dedent("\n".join(line.rstrip() for line in lines[start:end]))


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] if node.map else 0


def _unwrapped(text: str) -> str:
    paragraphs = "\n".join(line.strip() for line in text.strip().split("\n")).split("\n\n")
    return "\n\n".join(_SOFT_BREAK.sub(" ", paragraph) for paragraph in paragraphs)
