"""Finds the loads that every pass of a loop makes, at addresses that are known before the pass runs."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from isatool.case.c_tokens import DIRECTIVE
from isatool.tuning.syntax.buffers import Buffer
from isatool.tuning.syntax.effects import BARRIER, Use, any_match
from isatool.tuning.syntax.grammar import ancestors, descendants, part_of, text_of
from isatool.tuning.syntax.loops import Counter, Loop, is_fixed
from isatool.tuning.syntax.source import Declaration

_PLAIN_TYPE = re.compile(r"(float|u?int)[234]?|[iu]?vec[234]|unsigned( int)?")
_SIMPLE_STATEMENTS = ("declaration", "expression_statement")
_MOST_LOADS = 8


class Load(NamedTuple):
    node: Node
    type: str


class EarlyLoads(NamedTuple):
    loads: list[Load]
    declarations: list[Node]
    """Those of the body that their subscripts need."""


def early_loads(loop: Loop, counter: Counter, buffers: Sequence[Buffer]) -> EarlyLoads | None:
    """The buffers are never written by their own names. Whether others overlap them is not looked into."""
    file, source, body = loop.function.file, loop.kernel.source, loop.part("body")
    code = file.code[loop.header_end : loop.node.end_byte]
    hidden = loop.kernel.effects.macro_words(code)
    own = [
        x
        for x in source.declarations
        if x.file is file and loop.header_end <= x.node.start_byte < loop.node.end_byte
    ]
    if not body or DIRECTIVE.search(code) or any_match(BARRIER, loop.words) or re.search(r"\breturn\b", code):
        return None
    if {"return", "continue", counter.name, *(each.name for each in own)} & hidden:
        return None
    readable = [
        name for each in buffers if each.uses == {Use.READ} and _is_plain(each) for name in each.names
    ]
    # A name that means one thing in a subscript and another before it could not be moved.
    if any(source.resolve(each.name, file, loop.header_end) for each in own):
        return None
    loads, needed = list[Load](), set[Declaration]()
    for node in _unconditional_subscripts(loop, body):
        array = source.resolve(text_of(part_of(node, "argument")), file, node.start_byte)
        if array not in readable or not array or len(array.wrappers) != 1:
            continue
        inputs = _inputs(loop, counter, node.named_children[-1].named_children[0], own)
        if inputs is not None and _PLAIN_TYPE.fullmatch(source.type_name(array)):
            loads.append(Load(node, text_of(array.type)))
            needed |= inputs
    declarations = [each.node for each in own if each in needed]
    return EarlyLoads(loads[:_MOST_LOADS], declarations) if loads else None


def _is_plain(buffer: Buffer) -> bool:
    return not {"volatile", "coherent"} & buffer.qualifiers


def _unconditional_subscripts(loop: Loop, body: Node) -> Iterator[Node]:
    macros = loop.kernel.source.preprocessor.macros
    for statement in body.named_children if body.type == "compound_statement" else [body]:
        if any(descendants(statement, "continue_statement")):
            return
        # A macro may stand for an operator or a condition, and so keep its neighbours from running.
        expanded = loop.kernel.source.preprocessor.expanded(text_of(statement))
        if statement.type in _SIMPLE_STATEMENTS and not re.search(r"\?|&&|\|\||sizeof", expanded):
            calls = {text_of(part_of(each, "function")) for each in descendants(statement, "call_expression")}
            yield from descendants(statement, "subscript_expression") if calls.isdisjoint(macros) else ()


def _inputs(loop: Loop, counter: Counter, index: Node, own: list[Declaration]) -> set[Declaration] | None:
    """Returns the body's declarations that the index needs, or None if it depends on what a pass does."""
    file, needed, varying = loop.function.file, set[Declaration](), {counter.name}
    for name in descendants(index, "identifier"):
        found = loop.kernel.source.resolve(text_of(name), file, name.start_byte)
        if not found or found not in own:
            continue
        is_alone = len(found.node.children_by_field_name("declarator")) == 1 and not found.wrappers
        is_integer = re.fullmatch(r"u?int|unsigned( int)?", loop.kernel.source.type_name(found))
        is_changed = loop.kernel.effects.may_change(
            found.name, file, found.identifier.end_byte, loop.node.end_byte
        )
        if (
            not (is_alone and is_integer and found.value)
            or is_changed
            or found.value in (index, *ancestors(index))
        ):
            return None
        if (earlier := _inputs(loop, counter, found.value, own)) is None:
            return None
        needed |= {found, *earlier}
        varying.add(found.name)
    rest = re.sub(r"(?<![\w.])\w+", lambda word: "1" if word[0] in varying else word[0], text_of(index))
    return needed if is_fixed(loop, rest, counter.name) else None
