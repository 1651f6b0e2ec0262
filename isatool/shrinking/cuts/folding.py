"""Folds constants, and clears away what other cuts leave behind. No result changes."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from isatool.shrinking.source import BLOCK, LOOPS, Cut, Source, Span, contains, in_place_of
from isatool.tuning.syntax.grammar import descendants, evaluate, integer_of, part_of, text_of

PRIMARY = frozenset(
    "identifier number_literal true false call_expression subscript_expression field_expression "  # noqa: SIM905
    "parenthesized_expression".split()
)
_FOLDED = ("binary_expression", "conditional_expression", "unary_expression")
_TESTS = frozenset({"<", "<=", ">", ">=", "==", "!=", "&&", "||", "!"})
_CONSTANT = re.compile(r"(?:\b(?:\d\w*|true|false)\b|[^\w.])+")
_LARGEST = 2**31 - 1
_NEUTRAL = {"+": "0", "|": "0", "^": "0", "*": "1", "&&": "true", "||": "false"}
_NEUTRAL_ON_THE_RIGHT = _NEUTRAL | {"-": "0", "<<": "0", ">>": "0", "/": "1"}
_ABSORBING = {"*": "0", "&": "0", "&&": "false", "||": "true"}
_ABSORBING_ON_THE_LEFT = _ABSORBING | {"/": "0", "%": "0", "<<": "0", ">>": "0"}
_BINDING = {"*": 2, "/": 2, "%": 2, "+": 1, "-": 1, **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 0)}
_TAKE_ANY_EXPRESSION = (
    "argument_list",
    "subscript_argument_list",
    "init_declarator",
    "array_declarator",
    "initializer_list",
    "return_statement",
    "condition_clause",
    "parenthesized_expression",
    "assignment_expression",
)


def constants(source: Source) -> Iterator[Cut]:
    for node in source.nodes(*_FOLDED):
        if (folded := _folded(source, node)) is not None and folded != source.of(node):
            yield (in_place_of(node, folded),)


def _folded(source: Source, node: Node) -> str | None:
    sign, value = text_of(part_of(node, "operator")), value_of(node)
    if node.type == "conditional_expression":
        condition = value_of(part_of(node, "condition"))
        arm = part_of(node, "consequence" if condition else "alternative")
        return None if condition is None or arm is None else source.of(arm)
    if value is not None and sign in _TESTS:
        return "true" if value else "false"
    if value is not None and 0 <= value <= _LARGEST:
        return f"{value}{'u' * bool(re.search(r'[0-9][uU]', text_of(node)))}"
    left, right = part_of(node, "left"), part_of(node, "right")
    if not (left and right):
        return None
    first, second = (text_of(each).rstrip("uU") for each in (left, right))
    if first == _NEUTRAL.get(sign) or second == _ABSORBING.get(sign):
        return source.of(right)
    if second == _NEUTRAL_ON_THE_RIGHT.get(sign) or first == _ABSORBING_ON_THE_LEFT.get(sign):
        return source.of(left)
    return _regrouped(source, left, sign, integer_of(second))


def _regrouped(source: Source, left: Node, sign: str, second: int | None) -> str | None:
    """Makes `x * 8` of `x * 4 * 2`."""
    inner, first = part_of(left, "left"), integer_of(text_of(part_of(left, "right")))
    if sign not in "+*" or text_of(part_of(left, "operator")) != sign or not (inner and first and second):
        return None
    value = first + second if sign == "+" else first * second
    return f"{source.of(inner)} {sign} {value}" if 0 <= value <= _LARGEST else None


def value_of(node: Node | None) -> int | None:
    text = text_of(node)
    return evaluate(text, lambda _: None) if _CONSTANT.fullmatch(text) else None


def parentheses(source: Source) -> Iterator[Cut]:
    for node in source.nodes("parenthesized_expression"):
        if node.parent and len(node.named_children) == 1 and _needs_none(node.named_children[0], node):
            yield Span(node.start_byte, node.start_byte + 1), Span(node.end_byte - 1, node.end_byte)


def _needs_none(inner: Node, node: Node) -> bool:
    """OpenCL's `(float4)(x)` may have been parsed as a call, and `(uint) -x` as a difference."""
    parent = node.parent
    assert parent is not None
    if parent.type in ("call_expression", "do_statement", "sizeof_expression"):
        return False
    if parent.type == "cast_expression" or inner.type == "comma_expression":
        return inner.type == "parenthesized_expression"
    if inner.type in PRIMARY or parent.type in _TAKE_ANY_EXPRESSION:
        return inner.type != "number_literal" or parent.type != "field_expression"
    if (inner.type, parent.type) != ("binary_expression",) * 2:
        return False
    ours, theirs = (_BINDING.get(text_of(part_of(each, "operator"))) for each in (inner, parent))
    if ours is None or theirs is None:
        return False
    return ours > theirs or (ours == theirs == 1 and part_of(parent, "left") == node)


def dead_statements(source: Source) -> Iterator[Cut]:
    """Removes what is empty, and the arms of a branch that a constant rules out."""
    for node in source.nodes("if_statement", "else_clause", "expression_statement", BLOCK, *LOOPS):
        is_in_block = bool(node.parent and node.parent.type == BLOCK)
        if node.type == "if_statement" and (condition := value_of(part_of(node, "condition"))) is not None:
            arms = arms_of(node)[not condition :]
            yield (source.span(node, source.whole(arms[0])) if arms else source.removal(node),)
        elif _is_empty(node) and (is_in_block or node.type not in ("expression_statement", BLOCK)):
            yield (source.span(node) if node.type == "else_clause" else source.removal(node),)
        elif node.type == BLOCK and is_in_block and not _hides_a_name(source, node):
            yield without_braces(node)


def arms_of(branch: Node) -> list[Node]:
    otherwise = part_of(branch, "alternative")
    return [*filter(None, [part_of(branch, "consequence")]), *(otherwise.named_children if otherwise else ())]


def without_braces(block: Node) -> Cut:
    return Span(block.start_byte, block.start_byte + 1), Span(block.end_byte - 1, block.end_byte)


def _is_empty(node: Node) -> bool:
    if node.type == "if_statement":
        return all(map(_is_empty, arms_of(node)))
    if node.type in LOOPS:
        return all(map(_is_empty, node.children_by_field_name("body")))
    if node.type in ("else_clause", BLOCK):
        return all(map(_is_empty, node.named_children))
    changes = ("call_expression", "assignment_expression", "update_expression", "gnu_asm_expression", "ERROR")
    return node.type == "expression_statement" and not any(descendants(node, *changes))


def _hides_a_name(source: Source, block: Node) -> bool:
    """True if one of the block's variables would meet another of its name, once the braces are gone."""
    own = {each.name for each in source.uses if each.scope == block}
    assert block.parent is not None
    others = (each for each in source.uses if each.name in own and each.scope != block)
    return any(contains(each.scope, block.start_byte) or each.scope.parent == block.parent for each in others)
