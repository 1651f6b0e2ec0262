"""The types of cooperative matrix that a module declares."""

from typing import Literal

from isatool.case.interface import Matrix
from isatool.languages.spirv.constants import Value
from isatool.languages.spirv.module import Instruction, Module, Op

_SUBGROUP_SCOPE = 3
_USES: tuple[Literal["A", "B", "accumulator"], ...] = ("A", "B", "accumulator")
_BFLOAT16_ENCODING = 0


def matrices_of(module: Module, values: dict[int, Value]) -> tuple[Matrix, ...]:
    matrices = []
    for op, operands in module.types.values():
        if op == Op.TYPE_COOPERATIVE_MATRIX:
            match tuple(map(values.get, operands[1:])):
                case (scope, int(rows), int(columns), int(use)) if scope == _SUBGROUP_SCOPE:
                    matrices.append(Matrix(_USES[use], rows, columns, _element(module.types[operands[0]])))
    return tuple(matrices)


def _element(declaration: Instruction) -> str | None:
    bits, *rest = declaration.operands
    if declaration.op == Op.TYPE_INT:
        return f"int{bits}"
    if not rest:
        return f"float{bits}"
    return "bfloat16" if rest == [_BFLOAT16_ENCODING] else None
