"""Arithmetic over a case's parameters. The syntax is Python's, but nothing is ever run as code."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from isatool.base.errors import InputError
from isatool.base.spelling import suggestion
from isatool.case.model import Number
from isatool.case.value_types import bitcast_source, bits_of, from_bytes, is_float, to_bytes

Function = Callable[..., Any]

_MOST_CHARACTERS = 2000
_MOST_DEPTH = 50
_MOST_BITS = 128
CONSTANTS = {"pi": math.pi, "inf": math.inf, "nan": math.nan, "true": True, "false": False}
_OPERATORS: dict[type[ast.AST], Function] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def _bitcast(value: Number, target: str, source: str | None = None) -> Number:
    source = bitcast_source(target, source, isinstance(value, float))
    if (bits := bits_of(source)) != bits_of(target):
        raise ValueError(f"{source} and {target} differ in size.")
    if not is_float(source) and -(2 ** (bits - 1)) <= value < 2**bits:
        value, source = value % 2**bits, f"uint{bits}"
    return from_bytes(to_bytes(value, source), target)


class Interpreter:
    """Evaluates an allow-list of syntax nodes, and refuses every other."""

    functions: ClassVar[Mapping[str, Function]] = {
        "min": min,
        "max": max,
        "abs": abs,
        "ceil": math.ceil,
        "floor": math.floor,
        "sqrt": math.sqrt,
        "log2": math.log2,
        "cdiv": lambda dividend, divisor: -(-dividend // divisor),
        "bitcast": _bitcast,
    }

    def __init__(self, names: Mapping[str, Any]) -> None:
        self._names = {**CONSTANTS, **names}
        self._depth = 0

    def evaluate(self, text: str, key: str, finish: Function = lambda value: value) -> Any:
        """`key` says where the text stands, for messages."""
        if len(text) > _MOST_CHARACTERS:
            raise InputError(f"{key}: an expression may have at most {_MOST_CHARACTERS} characters.")
        try:
            return finish(self.value_of(ast.parse(" ".join(text.split()), mode="eval").body))
        except SyntaxError as error:
            raise InputError(f"{key}: cannot read {text!r}: {error.msg}.") from None
        except (ArithmeticError, LookupError, MemoryError, RecursionError, TypeError, ValueError) as error:
            raise InputError(f"{key}: cannot evaluate {text!r}: {error}") from None

    def value_of(self, node: ast.expr) -> Any:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise ValueError(f"it is nested more than {_MOST_DEPTH} deep.")
        value = self.visit(node)
        self._depth -= 1
        if isinstance(value, int) and value.bit_length() > _MOST_BITS:
            raise ValueError(f"it needs more than {_MOST_BITS} bits.")
        if isinstance(value, complex):
            raise ValueError("it is not a real number.")
        return value

    def visit(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as number):
                return number
            case ast.Name(name):
                if name not in self._names:
                    known = [known for known in self._names if known not in CONSTANTS]
                    raise ValueError(f"{name!r} is not known here. {suggestion(name, known)}")
                return self._names[name]
            case ast.UnaryOp(kind, operand) if type(kind) in _OPERATORS:
                return self.operate(_OPERATORS[type(kind)], self.value_of(operand))
            case ast.BinOp(left, kind, right) | ast.Compare(left, [kind], [right]) if (
                type(kind) in _OPERATORS
            ):
                return self.operate(_OPERATORS[type(kind)], self.value_of(left), self.value_of(right))
            case ast.IfExp(test, chosen, otherwise):
                return self.value_of(chosen if self.value_of(test) else otherwise)
            case ast.Call(ast.Name(name)):
                if name not in self.functions:
                    raise ValueError(f"there is no function {name!r}. {suggestion(name, self.functions)}")
                return self.call(self.functions[name], node)
        raise ValueError(f"{ast.unparse(node)!r} is not allowed in an expression.")

    def operate(self, function: Function, *operands: Any) -> Any:
        grows = function is operator.lshift or (function is operator.pow and isinstance(operands[0], int))
        if grows and isinstance(operands[1], int) and operands[1] > _MOST_BITS:
            raise ValueError(f"it needs more than {_MOST_BITS} bits.")
        return function(*operands)

    def call(self, function: Function, node: ast.Call) -> Any:
        if node.keywords:
            raise ValueError("these functions take no keywords.")
        if function is _bitcast and node.args:
            return function(self.value_of(node.args[0]), *map(_type_name, node.args[1:]))
        return function(*map(self.value_of, node.args))


def _type_name(node: ast.expr) -> str:
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        raise ValueError("bitcast takes the name of a type, in quotes.")
    return node.value


def number(value: Number | str, parameters: Mapping[str, Number], key: str) -> Number:
    result: Number = Interpreter(parameters).evaluate(value, key) if isinstance(value, str) else value
    return int(result) if isinstance(result, bool) else result


def count(value: Number | str, parameters: Mapping[str, Number], key: str, least: int = 1) -> int:
    """Evaluates a value that must be a whole number."""
    result = number(value, parameters, key)
    if not least <= result < 2**63 or result != int(result):
        shown = f"{value!r} is {result}, but" if isinstance(value, str) else f"{value} will not do:"
        raise InputError(f"{key}: {shown} it must be a whole number of at least {least}.")
    return int(result)
