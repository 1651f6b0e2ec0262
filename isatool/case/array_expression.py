"""Array expressions, for fills and expected outputs. Each step's cost is checked before it runs."""

import ast
import operator
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, ClassVar, get_args

import numpy as np

from isatool.case.arguments import MOST_ELEMENTS
from isatool.case.expression import Function, Interpreter
from isatool.case.host_memory import require_host_memory
from isatool.case.storage import Values, decoded, encoded, stored
from isatool.case.value_types import ElementType, bitcast_source, bits_of

_MOST_WORK = 2**34
# BLAS multiplies about this many times faster than numpy goes over the elements of an array.
_BLAS_SPEED_UP = 64
# What one call into numpy costs before it touches an element.
_CALL_WORK = 1024
_A_STEP = "A step of a `fill` or an `expect`, which is worked out in 64 bits,"
_BY_ELEMENT = "abs sqrt exp exp2 log log2 sin cos tanh floor ceil rint sign minimum maximum bitwise_count"
_LOGICAL = (operator.and_, operator.or_, operator.xor, operator.invert)
_REDUCTIONS = "sum prod mean var argmin argmax"


def widened(values: Any) -> Values:
    """Widens to 64 bits, so that the reference is more exact than the kernel."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise ValueError("it is not an array of numbers that fit in 64 bits.")
    if array.dtype == np.uint64:
        return array
    if array.itemsize < 8:
        require_host_memory(8 * array.size, _A_STEP)
    return array.astype(np.float64 if array.dtype.kind == "f" else np.int64, copy=False)


def _promoted(operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """Python's numbers stay as they are, for numpy gives them the type of the other operand."""
    wide = [x if isinstance(x, int | float) else widened(x) for x in operands]
    # numpy would take uint64 with int64 to float64, and lose the low bits.
    if {x.dtype.kind for x in wide if isinstance(x, np.ndarray)} == {"i", "u"}:
        return tuple(x.astype(np.uint64) if isinstance(x, np.ndarray) else x for x in wide)
    return tuple(wide)


def _by_element(function: Function, arity: int) -> Function:
    def apply(interpreter: "ArrayInterpreter", *operands: Any) -> Any:
        if len(operands) != arity:
            raise ValueError(f"{function.__name__} takes {arity} argument(s).")
        return interpreter.operate(function, *operands)

    return apply


def _reduction(function: Function) -> Function:
    return lambda _, x, axis=None, keepdims=False: function(x, axis=axis, keepdims=keepdims)


def _extreme(along_axis: Function, of_numbers: Function) -> Function:
    def apply(_: object, x: Any, *others: Any, **keywords: Any) -> Any:
        if np.ndim(x) == 0:
            return of_numbers(x, *others)
        return _reduction(along_axis)(_, x, *others, **keywords)

    return apply


def _conversion(element: str) -> Function:
    return lambda _, x: widened(stored(x, element))


def _bitcast(_: object, x: Any, target: str, source: str | None = None) -> Values:
    """Between types of different sizes, the last axis grows or shrinks."""
    values = widened(x)
    source = bitcast_source(target, source, values.dtype.kind == "f")
    cast = decoded(encoded(stored(values, source), source), target)
    return widened(
        cast.reshape(values.shape if bits_of(source) == bits_of(target) else (*values.shape[:-1], -1))
    )


def _softmax(_: object, x: Values, axis: int = -1) -> Any:
    powers = np.exp(x - np.max(x, axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)


def _arange(interpreter: "ArrayInterpreter", *bounds: float) -> Values:
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    interpreter.spend(int(max(0, (stop - start) / step)))
    return np.arange(start, stop, step)


def _joining(function: Function) -> Function:
    def join(interpreter: "ArrayInterpreter", parts: Sequence[Values], axis: int = 0) -> Any:
        interpreter.spend(_elements(parts))
        return function(parts, axis=axis)

    return join


def _pad(interpreter: "ArrayInterpreter", x: Values, width: Any, mode: str = "constant") -> Values:
    if mode not in ("constant", "edge", "wrap", "reflect"):
        raise ValueError(f"the mode {mode!r} is not one of constant, edge, wrap and reflect.")
    widths = np.broadcast_to(width, (np.ndim(x), 2)).tolist()
    interpreter.spend(prod(size + sum(pair) for size, pair in zip(np.shape(x), widths, strict=True)))
    padded: Values = np.pad(x, widths, mode=mode)  # type: ignore[call-overload]
    return padded


def _bincount(interpreter: "ArrayInterpreter", x: Values, length: int) -> Values:
    interpreter.spend(length)
    if np.max(x) >= length:
        raise ValueError(f"bincount met {np.max(x)}, which does not fit a length of {length}.")
    return np.bincount(np.ravel(x), minlength=length)


def _correlate(interpreter: "ArrayInterpreter", x: Values, weights: Any, mode: str = "valid") -> Values:
    x, weights = widened(x), widened(weights)
    if weights.ndim != x.ndim:
        raise ValueError("the weights need as many dimensions as the array. Reshape them.")
    if mode != "valid":
        x = _pad(interpreter, x, [(size // 2, (size - 1) // 2) for size in weights.shape], mode)
    windows = np.lib.stride_tricks.sliding_window_view(x, weights.shape)
    interpreter.spend(x.size, work=windows.size + _CALL_WORK * weights.size)
    total = np.zeros(windows.shape[: x.ndim], np.result_type(x, weights))
    for tap, weight in np.ndenumerate(weights):
        total += weight * windows[(..., *tap)]
    return total


class ArrayInterpreter(Interpreter):
    """Its functions take the interpreter first, so that they can charge their cost to its budget."""

    functions: ClassVar[Mapping[str, Function]] = {
        **{name: _by_element(getattr(np, name), getattr(np, name).nin) for name in _BY_ELEMENT.split()},
        **{name: _reduction(getattr(np, name)) for name in _REDUCTIONS.split()},
        **{name: _conversion(name) for name in get_args(ElementType)},
        "cdiv": _by_element(Interpreter.functions["cdiv"], 2),
        "bitcast": _bitcast,
        "clip": _by_element(np.clip, 3),
        "where": _by_element(np.where, 3),
        "min": _extreme(np.min, min),
        "max": _extreme(np.max, max),
        "cumsum": lambda _, x, axis=None: np.cumsum(x, axis),
        "sort": lambda _, x, axis=-1: np.sort(x, axis),
        "flip": lambda _, x, axis=None: np.flip(x, axis),
        "softmax": _softmax,
        "reshape": lambda _, x, shape: np.reshape(x, shape),
        "transpose": lambda _, x, axes=None: np.transpose(x, axes),
        "roll": lambda _, x, shift, axis=None: np.roll(x, shift, axis),
        "concatenate": _joining(np.concatenate),
        "stack": _joining(np.stack),
        "pad": _pad,
        "arange": _arange,
        "bincount": _bincount,
        "correlate": _correlate,
        "convolve": lambda self, x, weights, mode="valid": _correlate(self, x, np.flip(weights), mode),
    }

    def __init__(self, names: Mapping[str, Any]) -> None:
        super().__init__(names)
        self._work = 0

    def array(self, text: str, key: str) -> Values:
        with np.errstate(all="ignore"):
            result: Values = self.evaluate(text, key, widened)
        return result

    def spend(self, elements: int, work: int = 0) -> None:
        if elements > MOST_ELEMENTS:
            raise ValueError(f"it needs an array of more than {MOST_ELEMENTS:,} elements.")
        self._work += max(elements, work, 0)
        if self._work > _MOST_WORK:
            raise ValueError("it is too much work for numpy. Use smaller sizes, or leave `expect` out.")
        require_host_memory(8 * elements, _A_STEP)

    def visit(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() | None as word):
                return word
            case ast.List(parts) | ast.Tuple(parts):
                values = tuple(map(self.value_of, parts))
                self.spend(_elements(values))
                return values
            case ast.Attribute(operand, "T"):
                return np.transpose(self.value_of(operand))
            case ast.BinOp(left, ast.MatMult(), right):
                return self._product(widened(self.value_of(left)), widened(self.value_of(right)))
            case ast.Subscript(operand, index):
                parts = index.elts if isinstance(index, ast.Tuple) else [index]
                return self._pick(widened(self.value_of(operand)), tuple(map(self._index, parts)))
            case ast.Name():
                value = super().visit(node)
                return widened(value) if isinstance(value, np.ndarray) else value
        return super().visit(node)

    def operate(self, function: Function, *operands: Any) -> Any:
        if function not in _LOGICAL or any(np.asarray(x).dtype != bool for x in operands):
            operands = _promoted(operands)
        self.spend(prod(np.broadcast_shapes(*map(np.shape, operands))))
        return super().operate(function, *operands)

    def call(self, function: Function, node: ast.Call) -> Any:
        operands = [self.value_of(operand) for operand in node.args]
        keywords = {str(keyword.arg): self.value_of(keyword.value) for keyword in node.keywords}
        self.spend(0, work=_elements(operands))
        result = function(self, *operands, **keywords)
        return result.item() if isinstance(result, np.generic) else result

    def _index(self, node: ast.expr) -> Any:
        match node:
            case ast.Slice(start, stop, step):
                return slice(*(part and self.value_of(part) for part in (start, stop, step)))
            case ast.Constant(value) if value is Ellipsis:
                return value
        index = self.value_of(node)
        return np.asarray(index) if isinstance(index, tuple) else index

    def _pick(self, array: Values, indices: tuple[Any, ...]) -> Any:
        gathers = [index for index in indices if isinstance(index, np.ndarray) and index.dtype != bool]
        if gathers:
            one_each = tuple(0 if any(index is gather for gather in gathers) else index for index in indices)
            self.spend(array[one_each].size * prod(np.broadcast_shapes(*map(np.shape, gathers))))
        picked = array[indices]
        return picked.item() if isinstance(picked, np.generic) else picked

    def _product(self, left: Values, right: Values) -> Any:
        stacks = prod(np.broadcast_shapes(left.shape[:-2], right.shape[:-2]))
        columns = right.shape[-1] if right.ndim > 1 else 1
        elements = stacks * prod(left.shape[-2:-1]) * columns
        inner = left.shape[-1]
        whole = np.result_type(left, right).kind != "f"
        # Integers go through BLAS too while every partial sum is exact in a double.
        fast = not whole or float(abs(left).max()) * float(abs(right).max()) * inner < 2**53
        self.spend(elements, work=elements * inner // (_BLAS_SPEED_UP if fast else 1))
        if fast and whole:
            return (left.astype(np.float64) @ right.astype(np.float64)).astype(np.int64)
        # Without BLAS, numpy walks down each column of the right factor, so those are made contiguous.
        return left @ (right if fast or right.ndim < 2 else np.ascontiguousarray(right.mT).mT)


def _elements(value: Any) -> int:
    return sum(map(_elements, value)) if isinstance(value, tuple | list) else int(np.size(value))
