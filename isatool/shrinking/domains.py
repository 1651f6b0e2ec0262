"""Finds the code that keeps a shift's count, a divisor or a function's argument where it is defined.

Out of its domain, two compilers often still agree by chance. No test would then see that a kernel that was
miscompiled has become one that is undefined.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from isatool.shrinking.source import Source, callee_of, contains, names_in
from isatool.tuning.syntax.grammar import integer_of, part_of, text_of

_MASKS = {"<<": "&", ">>": "&", "/": "|", "%": "|"}
"""For each operator, one that makes any right operand valid, given a constant."""
_PARTIAL_FUNCTION = re.compile(
    r"(native_|half_|__)?(r?sqrt|inversesqrt|log(2|10|1p)?|powr?|a(sin|cos|cosh|tanh|tan2?)|f?mod|divide|recip)f?"
    r"|clamp|smoothstep|normalize|ldexp|bitfield(Extract|Insert)|m(ul|ad)24|v(load|store)\w*"
    r"|\w*([sS]huffle|[bB]roadcast|shfl|LaneAt)\w*"
)


class Domains:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._masks: set[Node] = set()
        self._operands: list[Node] = []
        self._names: set[str] = set()
        pending = [*self._restricted()]
        while pending:
            operand, mask = pending.pop()
            if masking := _masking(operand, mask):
                self._masks.add(masking)
            elif operand not in self._operands:
                self._operands.append(operand)
                names = names_in(operand) - self._names
                self._names |= names
                pending += [(each, mask) for each in self._sources_of(names)]

    def depend_on(self, node: Node) -> bool:
        """True if a cut of the expression, the statement or the branch could put an operand out of range."""
        if node in self._masks or any(contains(each, node.start_byte) for each in self._operands):
            return True
        if (condition := part_of(node, "condition")) is None or self._names.isdisjoint(names_in(condition)):
            return False
        return any(contains(node, each.start_byte) for each in self._operands)

    def feeds(self, statement: Node) -> bool:
        """True if it changes a variable that an operand outside it is made from, or guards that operand."""
        for variable, uses in self._source.uses.items():
            inside = [each for each in uses if contains(statement, each.start)]
            if variable.name in self._names and len(inside) < len(uses):
                is_exit = bool(re.search(r"\b(return|break|continue)\b", text_of(statement)))
                if any(each.assignment or is_exit for each in inside):
                    return True
        return False

    def _restricted(self) -> Iterator[tuple[Node, str]]:
        for node in self._source.nodes("binary_expression", "assignment_expression"):
            sign, right = text_of(part_of(node, "operator")).removesuffix("="), part_of(node, "right")
            yield from [(right, _MASKS[sign])] if right and sign in _MASKS else ()
        for call in self._source.nodes("call_expression"):
            if _PARTIAL_FUNCTION.fullmatch(callee_of(call)) and (arguments := part_of(call, "arguments")):
                yield from ((each, "") for each in arguments.named_children)

    def _sources_of(self, names: set[str]) -> Iterator[Node]:
        """Yields what the variables are given, and what the functions return."""
        source = self._source
        for variable, uses in source.uses.items():
            if variable.name in names:
                yield from filter(
                    None, [variable.value, *(part_of(each.assignment, "right") for each in uses)]
                )
        for function in source.parsed.functions:
            returns = (
                each for each in source.nodes("return_statement") if contains(function.body, each.start_byte)
            )
            if function.name in names:
                yield from (value for each in returns for value in each.named_children)
            for call in source.argument_lists(function):
                pairs = zip(source.parsed.parameters(function), call.named_children, strict=False)
                yield from (argument for parameter, argument in pairs if parameter.name in names)


def _masking(operand: Node, mask: str) -> Node | None:
    """Returns the `x & 31` or `x | 1` that the operand is, inside any parentheses and conversions."""
    while inner := _converted(operand):
        operand = inner
    is_masked = operand.type == "binary_expression" and text_of(part_of(operand, "operator")) == mask
    return operand if is_masked and integer_of(text_of(part_of(operand, "right"))) else None


def _converted(node: Node) -> Node | None:
    if re.fullmatch(r"u?int(\d+_t)?", callee_of(node)):
        node = part_of(node, "arguments") or node
    is_wrapper = node.type in ("parenthesized_expression", "argument_list") and node.named_children
    return node.named_children[0] if is_wrapper else part_of(node, "value")
