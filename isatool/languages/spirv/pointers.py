"""Follows the pointers in a SPIR-V module's code."""

from typing import NamedTuple

from isatool.languages.spirv.layout import pointee
from isatool.languages.spirv.module import (
    Module,
    Op,
    SpvInstruction,
    Words,
)

ACCESS_CHAINS = (Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN)

# The position of the pointer among the operands. Beside loads and stores there are atomics, memory copies,
# and the loads and stores of cooperative matrices.
_READS = {Op.LOAD: 2, 227: 2, 4457: 2}
_WRITES = {Op.STORE: 0, 63: 0, 228: 0, 4458: 0, **dict.fromkeys([*range(229, 243), 5614, 5615, 6035], 2)}


class Pointer(NamedTuple):
    variable: int
    indices: Words
    types: Words
    """The type that each index selects from, and then the one that the pointer leads to."""


class PointerUse(NamedTuple):
    pointer: int
    writes: bool


def access_of(instruction: SpvInstruction) -> PointerUse | None:
    position = _WRITES.get(instruction.op, _READS.get(instruction.op))
    return None if position is None else PointerUse(instruction.operands[position], instruction.op in _WRITES)


def pointers_in(module: Module, code: list[SpvInstruction]) -> dict[int, Pointer]:
    """A selected or loaded pointer is not followed. A function's parameter counts as a variable."""
    pointers = {id: Pointer(id, (), (pointee(module, each[0]),)) for id, each in module.variables.items()}
    for op, operands in code:
        declared = module.types.get(operands[0]) if op in (Op.VARIABLE, Op.FUNCTION_PARAMETER) else None
        if declared and declared.op == Op.TYPE_POINTER:
            pointers[operands[1]] = Pointer(operands[1], (), (pointee(module, operands[0]),))
        elif op in ACCESS_CHAINS and (base := pointers.get(operands[2])):
            types = base.types
            for index in operands[3:]:
                kind, parts = module.types.get(types[-1], (None, ()))
                if not parts:
                    break
                types += (parts[number_of(module, index) if kind == Op.TYPE_STRUCT else 0],)
            else:
                pointers[operands[1]] = Pointer(base.variable, base.indices + operands[3:], types)
    return pointers


def number_of(module: Module, constant: int) -> int:
    """A null constant has no operand."""
    return (*module.constants[constant][1].operands, 0)[0]
