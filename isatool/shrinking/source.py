"""A flattened source as a tree, with the uses of each variable, and the cuts that shorten its text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from isatool.case.variant import Variant
from isatool.tuning.syntax.grammar import ancestors, descendants, part_of, text_of
from isatool.tuning.syntax.source import Declaration, Function, ParsedSource

LOOPS = ("for_statement", "while_statement", "do_statement")
BLOCK = "compound_statement"

_NAME = re.compile(r"(?<![\w.])(?<!->)[A-Za-z_]\w*")
_HINTS = re.compile(r"(?:^[ \t]*#pragma[ \t]+(?:no)?unroll.*\n\s*)+\Z", re.MULTILINE)
_LONGEST_HINTS = 200
_ACCESSES = ("subscript_expression", "field_expression")
_LOCAL_MEMORY = frozenset({"shared", "local", "groupshared"})
_INTERFACE = frozenset({"buffer", "uniform", "cbuffer", "extern", "device", "constant", "out", "inout"})


class Span(NamedTuple):
    start: int
    end: int
    text: str = ""
    """What takes the place of the range."""


Cut = tuple[Span, ...]
"""Spans that are replaced together. They do not overlap."""


class Use(NamedTuple):
    start: int
    end: int
    access: Node
    """The variable with its subscripts and members."""
    assignment: Node | None
    """The assignment or increment that changes it here."""

    @property
    def is_store(self) -> bool:
        return text_of(part_of(self.assignment, "operator")) == "="


class Source:
    def __init__(self, text: str, template: Variant, entry: str, must_run: bool = False) -> None:
        """`template` gives the language. `entry` is the kernel's name, with any namespace or arguments.

        With `must_run`, what the kernel computes has to stay defined, and not only what it compiles to.
        """
        self.text, self.entry, self.must_run = text, entry, must_run
        self.parsed = ParsedSource(replace(template, content=text.encode()))
        self.file = self.parsed.files[0]
        self.root, self.language = self.file.root, self.parsed.language

    def nodes(self, *types: str) -> Iterator[Node]:
        return (each for each in self._nodes if each.type in types)

    @cached_property
    def _nodes(self) -> list[Node]:
        nodes, pending = [], [self.root]
        while pending:
            nodes.append(node := pending.pop())
            pending += reversed(node.named_children)
        return nodes

    @cached_property
    def uses(self) -> dict[Declaration, list[Use]]:
        """It goes by the text, since the tree lacks qualifiers and directives, which may name a constant."""
        uses: dict[Declaration, list[Use]] = {each: [] for each in self.parsed.declarations}
        declared = {each.identifier.start_byte for each in uses}
        for name in _NAME.finditer(self.text):
            start, end = name.span()
            if start not in declared and (variable := self.parsed.resolve(name[0], self.file, start)):
                node = self.root.named_descendant_for_byte_range(start, end) or self.root
                uses[variable].append(Use(start, end, *_access_of(node)))
        return uses

    def argument_lists(self, function: Function) -> list[Node]:
        calls = (each for each in self.nodes("call_expression") if callee_of(each) == function.name)
        return [arguments for each in calls if (arguments := part_of(each, "arguments"))]

    def is_local_memory(self, variable: Declaration) -> bool:
        return not variable.qualifiers.isdisjoint(_LOCAL_MEMORY)

    def is_own_storage(self, variable: Declaration) -> bool:
        """True if what is stored to it can be seen only by reading it, unlike a buffer or a pointer's."""
        if variable.is_member or any(each.type != "array_declarator" for each in variable.wrappers):
            return False
        if variable.node.type != "declaration":
            return False
        is_resource = bool(re.search("Buffer|Texture|image", text_of(variable.type)))
        return not is_resource and variable.qualifiers.isdisjoint(_INTERFACE)

    def of(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    def span(self, node: Node, text: str = "") -> Span:
        """Takes in the qualifiers, attributes and hints before the node."""
        start = self.file.start_of(node)
        hints = _HINTS.search(self.text, max(start - _LONGEST_HINTS, 0), start)
        return Span(hints.start() if hints else start, node.end_byte, text)

    def whole(self, node: Node) -> str:
        """Returns the text of `span`, on a new line if that starts with a directive."""
        start, end, _ = self.span(node)
        return "\n" * self.text[start:end].lstrip().startswith("#") + self.text[start:end]

    def removal(self, statement: Node) -> Span:
        """The body of a loop or of a branch must stay a statement."""
        parent = statement.parent
        is_body = parent and parent.type in (*LOOPS, "if_statement", "else_clause", "labeled_statement")
        return self.span(statement, ";" if is_body else "")

    def removal_from_list(self, node: Node, siblings: list[Node]) -> Span:
        """Takes a comma along."""
        at, start = siblings.index(node), self.file.start_of(node)
        if at + 1 < len(siblings):
            return Span(start, self.file.start_of(siblings[at + 1]))
        return Span(self.text.rfind(",", 0, start) if at else start, node.end_byte)


def _access_of(node: Node) -> tuple[Node, Node | None]:
    while (parent := node.parent) and parent.type in _ACCESSES and part_of(parent, "argument") == node:
        node = parent
    is_target = parent and (parent.type == "update_expression" or part_of(parent, "left") == node)
    return node, parent if parent and is_target and parent.type != "binary_expression" else None


def callee_of(call: Node | None) -> str:
    return text_of(part_of(call, "function"))


def in_place_of(node: Node, text: str) -> Span:
    return Span(node.start_byte, node.end_byte, text)


def contains(outer: Node, offset: int) -> bool:
    return outer.start_byte <= offset < outer.end_byte


def statement_of(node: Node) -> Node:
    """Returns the innermost statement or declaration around the node."""
    kinds = ("statement", "declaration")
    return next((each for each in (node, *ancestors(node)) if each.type.endswith(kinds)), node)


def names_in(node: Node | None) -> set[str]:
    return {text_of(each) for each in descendants(node, "identifier")} if node else set()


def overlap(cut: Cut, spans: Iterable[Span]) -> bool:
    return any(ours.start < theirs.end and theirs.start < ours.end for theirs in spans for ours in cut)


def applied(text: str, spans: Iterable[Span]) -> str:
    """A space goes wherever two words or two operators would otherwise touch."""
    pieces, done = [], 0
    for start, end, new in sorted(spans):
        pieces += [text[done:start], new]
        done = end
    result = ""
    for piece in filter(None, [*pieces, text[done:]]):
        result += " " * bool(re.fullmatch(r"\w\w|[-+*/&|<>=]{2}", result[-1:] + piece[0])) + piece
    return result
