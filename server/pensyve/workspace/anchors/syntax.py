"""Parses source code with tree-sitter, and finds what it defines."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from pensyve.workspace.anchors.normalising import Normaliser, text_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_NAME = 512

_SUFFIXES = {
    "python": ".py .pyi .pyw",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
    "c": ".c",
    "cpp": ".h .cc .cpp .cxx .hh .hpp .hxx",
    "ruby": ".rb .rake .gemspec",
    "c_sharp": ".cs",
    "bash": ".sh .bash",
}
_GRAMMARS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

_NAMED = re.compile(
    r".*_(?:definition|declaration|item|spec|signature|declarator|specifier)|class|module|method|singleton_method"
    r"|preproc_def|preproc_function_def|enumerator|enum_variant|enum_constant|enum_assignment|variable_assignment"
    r"|type_alias|method_elem|internal_module"
)
_NOT_DEFINITIONS = re.compile(r".*(?:import|export|parameter|package|using|file_scoped).*")
_FUNCTIONS = re.compile(r"(?!function_declarator)(?:.*function.*|.*method.*|constructor_.*|lambda.*|func_literal)")
# What stands around a definition and belongs to it: decorators, `export`, the type and modifiers of a field.
_WRAPPERS = re.compile(
    r"decorated_definition|export_statement|template_declaration|(?:lexical|variable|field|constant)_declaration"
)
_PREFIXES = ("attribute_item", "decorator")


def grammar(file_name: str) -> str | None:
    return _GRAMMARS.get(PurePath(file_name).suffix.lower())


class Span(NamedTuple):
    """A definition's lines, from 0."""

    name: str
    first: int
    last: int


class Code:
    """A parsed file."""

    def __init__(self, grammar: str, text: str) -> None:
        from tree_sitter import Parser

        self._grammar = grammar
        self._tree = Parser(_language(grammar)).parse(text.encode("utf-8", "replace"))

    def names(self) -> list[str]:
        return list(self._definitions)

    def spans(self) -> list[Span]:
        """Outer ones first, and without the comments above them. A name has one for each overload."""
        return [
            # A C macro ends at the start of the next line.
            Span(name, node.start_point.row, node.end_point.row - (node.end_point.column == 0))
            for name, nodes in self._definitions.items()
            for node in nodes
            if node.type not in _PREFIXES and "comment" not in node.type
        ]

    def normalised(self, symbol: str | None) -> str | None:
        """The symbol's code, or the file's, without comments and layout. Overloads count as one symbol."""
        nodes = self._definitions.get(symbol) if symbol else [self._tree.root_node]
        return Normaliser(self._grammar).of(nodes) if nodes else None

    @cached_property
    def _definitions(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        pending = [(self._tree.root_node, "", False)]
        while pending:
            node, scope, in_function = pending.pop()
            is_function = _is(_FUNCTIONS, node.type)
            # A function's variables are its own business; the functions and classes inside it can be named.
            names = _names(node) if not in_function or is_function or "class" in node.type else []
            for name in names:
                if len(scope + name) <= MAX_NAME:
                    found.setdefault(scope + name, []).extend(_extent(node))
            inner = f"{scope}{names[0]}."[: MAX_NAME + 1] if names else scope
            pending += [
                (child, inner, in_function or is_function)
                for child in reversed(node.named_children)
                if child.child_count and "parameter" not in child.type
            ]
        return found


@cache
def _language(grammar: str) -> Language:
    from tree_sitter import Language

    if grammar in ("typescript", "tsx"):
        return Language(getattr(importlib.import_module("tree_sitter_typescript"), f"language_{grammar}")())
    return Language(importlib.import_module(f"tree_sitter_{grammar}").language())


@cache
def _is(pattern: re.Pattern[str], node_type: str) -> bool:
    return pattern.fullmatch(node_type) is not None


def _names(node: Node) -> list[str]:
    """What a node defines, if anything."""
    field = node.child_by_field_name
    targets: list[Node | None]
    if node.type in ("assignment", "assignment_expression", "type_alias_statement"):
        left = field("left")
        targets = [*left.named_children] if left and left.type.endswith(("_list", "_pattern")) else [left]
    elif node.type == "pair":
        targets = [field("key")]
    elif node.type == "impl_item":
        targets = [field("type")]
    elif not _is_definition(node):
        return []
    elif node.type in ("function_definition", "declaration", "type_definition", "field_declaration"):
        declarators = [child for child in node.children_by_field_name("declarator") if "variable" not in child.type]
        targets = [*map(_declared, declarators), *node.children_by_field_name("name")]
    else:
        targets = [*node.children_by_field_name("name"), field("property")]
    names = [
        _dotted(text_of(target)) for target in targets if target and target.end_byte - target.start_byte < MAX_NAME
    ]
    if receiver := field("receiver"):
        owner = re.findall(r"\w+", re.sub(r"\[.*", "", text_of(receiver)))[-1:]
        names = [".".join([*owner, name]) for name in names]
    return [name for name in names if re.fullmatch(r"[\w$~?!=.:-]+", name)]


def _is_definition(node: Node) -> bool:
    if node.type.endswith("_specifier") and not node.child_by_field_name("body"):
        return False
    return _is(_NAMED, node.type) and not _is(_NOT_DEFINITIONS, node.type)


def _declared(declarator: Node) -> Node:
    """The name inside a C declarator, such as `*name(int)`."""
    while declarator.type.endswith("declarator") and declarator.named_children:
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[-1]
    return declarator


def _dotted(name: str) -> str:
    return re.sub(r"<.*>", "", name).replace("::", ".").strip("\"'#&")


def _extent(node: Node) -> Iterator[Node]:
    while (parent := node.parent) and _is(_WRAPPERS, parent.type):
        if sum(child.type == node.type for child in parent.named_children) > 1:
            break
        node = parent
    before = node.prev_named_sibling
    while before and (before.type in _PREFIXES or "comment" in before.type):
        yield before
        before = before.prev_named_sibling
    yield node
