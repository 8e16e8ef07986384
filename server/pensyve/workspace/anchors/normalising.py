"""Reduces a syntax tree to what a formatter cannot change.

The result holds the code's tokens and their nesting, but not the grammar's names for its nodes, which differ between
versions. Its hashes are stored, so any change here makes untouched symbols look changed.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_DEPTH = 200
_SCRIPTS = ("javascript", "typescript", "tsx")
_OPTIONAL_SEMICOLONS = (*_SCRIPTS, "python", "go", "ruby", "bash")
_STRINGS = {"string", "template_string", "concatenated_string"}
_HOLES = {"interpolation", "template_substitution"}
_IMPORTS = {"import_statement", "import_from_statement", "import_declaration", "use_declaration", "using_directive"}
_TUPLES = {"tuple", "expression_list", "pattern_list", "tuple_pattern"}
_OPTIONAL_PARENTHESES = {
    *_TUPLES,
    "parenthesized_expression",
    "parenthesized_type",
    "parenthesized_statements",
    "formal_parameters",
    "with_clause",
}


def text_of(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


class Normaliser:
    """The rules for one language."""

    def __init__(self, grammar: str) -> None:
        self._grammar = grammar
        self._imports: set[str] = set()

    def of(self, nodes: Sequence[Node]) -> str:
        code = " ".join(filter(None, (self._reduce(node, 0) for node in nodes)))
        return " ".join([*sorted(self._imports), code])

    def _reduce(self, node: Node, depth: int) -> str:
        kind = node.type
        if "comment" in kind or kind in ("line_continuation", "empty_statement") or node.is_missing:
            return ""
        if depth > _MAX_DEPTH:
            return "".join(text_of(node).split())
        if kind in _IMPORTS:
            # Formatters sort, merge and wrap imports, so only the names count.
            self._import(node)
            return ""
        if kind in _STRINGS and node.is_named and self._grammar != "bash":
            return self._string(node, depth)
        if not node.child_count or kind.endswith(("string_literal", "heredoc_body")):
            return self._token(node)
        children = node.children
        if self._grammar == "python" and kind == "expression_statement" and _is_docstring(children):
            return ""
        if self._grammar == "bash" and kind == "string":
            return text_of(node)
        parts = [part for child in children if (part := self._reduce(child, depth + 1))]
        parts = self._without_optional_marks(node, parts)
        return parts[0] if len(parts) == 1 else f"\x02{' '.join(parts)}\x03" if parts else ""

    def _token(self, node: Node) -> str:
        text, kind = text_of(node), node.type
        if kind in ("jsx_text", "preproc_arg"):
            return " ".join(re.sub(r"//.*", "", text).split() if kind == "preproc_arg" else text.split())
        if kind in ("integer", "float", "number"):
            number = re.sub(r"^\.", "0.", text.lower().replace("e+", "e"))
            return re.sub(r"\.$", ".0", re.sub(r"(?<=\.\d)0+$", "", number))
        if kind == ";" and self._grammar in _OPTIONAL_SEMICOLONS:
            return ""
        return text.strip() if not node.is_named else text

    def _without_optional_marks(self, node: Node, parts: list[str]) -> list[str]:
        kind = node.type
        if "," in parts:
            following = [*parts[1:], ")"]
            parts = [part for part, then in zip(parts, following, strict=True) if part != "," or then not in ")]}>"]
        is_bare_call = kind == "argument_list" and node.parent and node.parent.type == "class_definition"
        is_bare_call = is_bare_call or (kind == "arguments" and node.parent and node.parent.type == "new_expression")
        if kind in _OPTIONAL_PARENTHESES or is_bare_call:
            parts = [part for part in parts if part not in ("(", ")")]
        if kind in _TUPLES and self._grammar == "python" and any(child.type == "," for child in node.children):
            return [",", *parts]
        if kind == "tuple" and not parts:
            return ["()"]
        if kind in ("object_type", "interface_body", "match_arm"):
            return [part for part in parts if part != ","]
        if kind in ("union_type", "intersection_type") and parts and parts[0] in ("|", "&"):
            return parts[1:]
        if kind == "block" and node.parent and node.parent.type in ("match_arm", "closure_expression"):
            return parts[1:-1]
        if kind == "jsx_expression" and parts == ["{", '" "', "}"]:
            return []
        if kind in ("pair", "property_signature") and self._grammar in _SCRIPTS and parts:
            return [parts[0].strip('"'), *parts[1:]]
        return parts

    def _string(self, node: Node, depth: int) -> str:
        """A string's value, however it is quoted or split over lines."""
        pieces = node.named_children if node.type == "concatenated_string" else [node]
        prefixes: set[str] = set()
        value = ""
        for piece in pieces:
            if "comment" in piece.type or piece.type == "line_continuation":
                continue
            if piece.type not in _STRINGS:
                value += text_of(piece)
                continue
            prefixes |= set(re.findall(r"[br]", re.split(r"\W", text_of(piece)[:3])[0].lower()))
            for child in piece.children[1:-1]:
                if child.type in _HOLES:
                    value += "\x02" + "".join(self._reduce(inner, depth + 1) for inner in child.children)
                else:
                    value += text_of(child)
        value = re.sub(r"""\\(["'])|(\\.)""", lambda escape: escape[1] or escape[2], value)
        value = re.sub(r"\\x\w{2}|\\u\w{4}|\\U\w{8}", lambda escape: escape[0].lower(), value)
        return f'{"".join(sorted(prefixes))}"{value}"'

    def _import(self, node: Node) -> None:
        pending = [node]
        while pending:
            part = pending.pop()
            if "comment" in part.type or part.type == "line_continuation":
                continue
            pending += part.named_children
            if not part.named_child_count:
                self._imports.add(text_of(part))


def _is_docstring(statement: list[Node]) -> bool:
    return len(statement) == 1 and statement[0].type == "string"
