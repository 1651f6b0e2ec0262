"""Puts one of its operands, or a constant, in the place of an expression."""

from collections.abc import Iterator

from tree_sitter import Node

from isatool.shrinking.cuts.folding import value_of
from isatool.shrinking.guards import Guards
from isatool.shrinking.source import Cut, Source, Span, in_place_of, statement_of
from isatool.tuning.syntax.grammar import CUDA, SHADERS, part_of, text_of

_TESTS = frozenset({"<", "<=", ">", ">=", "==", "!="})


def values(source: Source) -> Iterator[Cut]:
    """Makes a constant of what is assigned, which frees all that it was computed from."""
    guards, cuts = Guards(source), []
    for variable in source.uses:
        value, kind = variable.value, text_of(variable.type)
        if value and not variable.wrappers and not _is_plain(value) and guards.may_change(value):
            digit = str(int(variable.name in guards.nonzero))
            cuts.append(in_place_of(value, _constant(source, kind, digit)))
    for variable, uses in source.uses.items():
        for use in uses:
            value = part_of(use.assignment, "right")
            if use.is_store and value and not _is_plain(value) and guards.may_change(value):
                is_whole = use.access.type != "field_expression"
                kind = text_of(variable.type) if is_whole and source.language in SHADERS else "int"
                cuts.append(in_place_of(value, _constant(source, kind, "1")))
    return ((each,) for each in sorted(cuts, reverse=True))


def _is_plain(value: Node) -> bool:
    """True for a number, also inside a cast, a constructor or a call such as `get_global_id`."""
    inner = part_of(value, "arguments") or part_of(value, "value") or value
    while len(inner.named_children) == 1 and inner.type in ("argument_list", "parenthesized_expression"):
        inner = inner.named_children[0]
    return inner.type in ("number_literal", "true", "false", "initializer_list")


def _constant(source: Source, kind: str, digit: str) -> str:
    if kind == "bool":
        return "true"
    if source.language in SHADERS:
        is_vector = "vec" in kind or "mat" in kind or kind.endswith("_t")
        return f"{kind}({digit})" if is_vector and "<" not in kind else digit
    return "{}" if source.language == CUDA and kind[-1:] in "234" else digit


def operands(source: Source) -> Iterator[Cut]:
    """What is kept stays where it is, so that other cuts can still be made in it. Larger cuts come first."""
    guards, cuts = Guards(source), []
    kinds = ("binary_expression", "conditional_expression", "call_expression", "cast_expression")
    for node in source.nodes(*kinds, "unary_expression"):
        statement = statement_of(node)
        is_code = statement != node and statement.parent != source.root and node.parent != statement
        if (is_code or statement.type == "return_statement") and _may_cut(node, guards):
            cuts += [
                (Span(node.start_byte, each.start_byte, opener), Span(each.end_byte, node.end_byte, closer))
                for each in _operands(node)
                for opener, closer in [("(", ")") if _needs_parentheses(each, node) else ("", "")]
            ]
    return iter(sorted(cuts, key=lambda cut: sum(each.start - each.end for each in cut)))


def _may_cut(node: Node, guards: Guards) -> bool:
    is_size = bool(node.parent and node.parent.type == "array_declarator")
    return not is_size and value_of(node) is None and guards.may_change(node)


def _operands(node: Node) -> list[Node]:
    """Making a constant of a term or of a call is left to `values`."""
    if node.type == "conditional_expression":
        return node.named_children[1:]
    if text_of(part_of(node, "operator")) in _TESTS:
        return []
    arguments = part_of(node, "arguments")
    parts = [part_of(node, name) for name in ("left", "right", "value", "argument")]
    found = arguments.named_children if arguments else filter(None, parts)
    return [each for each in found if each.type != "number_literal"]


def _needs_parentheses(operand: Node, node: Node) -> bool:
    return node.type == "call_expression" and operand.type in ("binary_expression", "conditional_expression")
