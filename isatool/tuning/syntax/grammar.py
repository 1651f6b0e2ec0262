"""One grammar for all four languages: tree-sitter's for CUDA, with the others' qualifiers blanked.

No grammar for C takes OpenCL's address spaces, and that for GLSL loses its way at `layout(...) in;`.
"""

import operator
import re
from collections.abc import Callable, Iterator
from functools import cache

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

OPENCL, GLSL, HLSL, CUDA = "OpenCL C", "GLSL", "HLSL", "CUDA"
"""The registry's titles of the languages."""
SHADERS = (GLSL, HLSL)

PARENTHESES = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))*+\)"
ARGUMENT = re.compile(rf"(?:[^(),]|{PARENTHESES})+")
HLSL_ATTRIBUTE = (
    r"\[\s*(?i:numthreads|unroll|loop|fastopt|allow_uav_condition|branch|flatten|WaveSize|RootSignature)"
    rf"\s*(?:{PARENTHESES})?\s*\]"
)
_ATTRIBUTES = rf"\b(?:__attribute__|_Pragma)\s*{PARENTHESES}|\[\[[^\[\]]*\]\]"
_QUALIFIERS = {
    OPENCL: r"\b(?:(?:__)?(?:kernel|global|local|constant|private|generic|read_only|write_only|read_write)"
    r"|(?:__)?restrict(?:__)?)\b",
    GLSL: rf"\blayout\s*{PARENTHESES}|\b(?:in|out|inout|shared|readonly|writeonly|restrict|\w*coherent"
    r"|precise|highp|mediump|lowp|nonprivate)\b|\buniform\b(?!\s+\w+\s*\{)",
    HLSL: rf"(?<![\w\]]){HLSL_ATTRIBUTE}|:\s*(?:(?:register|packoffset)\s*{PARENTHESES}|(?i:SV_\w+))"
    r"|\b(?:in|out|inout|uniform|groupshared|precise|globallycoherent|row_major|column_major)\b",
    CUDA: rf"\b__(?:launch_bounds|align|maxnreg|cluster_dims|block_size)__\s*{PARENTHESES}",
}
_BLOCK = re.compile(r"\b(?:c?buffer|uniform)\b(?=\s+\w+\s*[{;])")
_INTEGER = re.compile(r"(-?)(0[xX][0-9a-fA-F]+|0[0-7]*|[1-9]\d*)[uUlL]*")
_MOST_SHIFT = 64
_UNARY: dict[str, Callable[[int], int]] = {
    "!": operator.not_,
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.inv,
}
_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: int(a / b),
    "%": lambda a, b: a - b * int(a / b),
    "<<": lambda a, b: a << min(b, _MOST_SHIFT),
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
}


def blanked(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def as_cpp(code: str, language: str) -> str:
    """Keeps every offset. An interface block becomes a struct."""
    code = re.sub(f"{_ATTRIBUTES}|{_QUALIFIERS[language]}", lambda each: blanked(each[0]), code)
    return _BLOCK.sub(lambda each: "struct".ljust(len(each[0])), code) if language in SHADERS else code


def parse(ascii_code: str) -> Node:
    return Parser(_language()).parse(ascii_code.encode()).root_node


def parse_expression(expression: str) -> Node | None:
    root = parse(f"int _ = ({expression});")
    found = None if root.has_error else next(descendants(root, "parenthesized_expression"), None)
    return found.named_children[0] if found else None


def part_of(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


@cache
def _language() -> Language:
    return Language(tree_sitter_cuda.language())


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def descendants(node: Node, *types: str) -> Iterator[Node]:
    """Yields in the order of the text, the node itself included."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type in types:
            yield node
        pending += reversed(node.named_children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def integer_of(literal: str) -> int | None:
    if not (found := _INTEGER.fullmatch(literal)):
        return None
    digits = found[2].lower()
    return int(found[1] + digits, 16 if "x" in digits else 8 if digits[0] == "0" else 10)


def evaluate(expression: str, value_of: Callable[[str], int | None]) -> int | None:
    """Returns None unless it is an expression of integers, and `value_of` knows the names that decide it."""
    found = parse_expression(expression)
    try:
        return _value(found, value_of) if found else None
    except (ArithmeticError, ValueError, RecursionError):
        return None


def _value(node: Node, value_of: Callable[[str], int | None]) -> int | None:
    if node.type in ("number_literal", "true", "false"):
        return integer_of({"true": "1", "false": "0"}.get(node.type, text_of(node)))
    if node.type in ("identifier", "field_expression"):
        return value_of(text_of(node))
    operands = [_value(child, value_of) for child in node.named_children]
    sign = text_of(node.child_by_field_name("operator"))
    if sign == "&&" and 0 in operands:
        return 0
    if sign == "||" and any(operands):
        return 1
    known = [each for each in operands if each is not None]
    if len(known) < len(operands):
        return None
    match node.type, known:
        case "parenthesized_expression", [only]:
            return only
        case "unary_expression", [only] if sign in _UNARY:
            return int(_UNARY[sign](only))
        case "binary_expression", [left, right] if sign in _BINARY:
            return int(_BINARY[sign](left, right))
        case "conditional_expression", [condition, chosen, other]:
            return chosen if condition else other
    return None
