"""Where the pointers in a shader's code lead, and which instructions go through them."""

from typing import NamedTuple

from isatool.compilers.spirv.module import Instruction, Module, Op, Words
from isatool.compilers.spirv.parameters import pointee

ACCESS_CHAINS = (Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN)

# The position of the pointer among the operands. Beside loads and stores there are atomics, memory copies,
# and the loads and stores of cooperative matrices.
_READS = {Op.LOAD: 2, 227: 2, 4457: 2}
_WRITES = {Op.STORE: 0, 63: 0, 228: 0, 4458: 0, **dict.fromkeys([*range(229, 243), 5614, 5615, 6035], 2)}


class Pointer(NamedTuple):
    variable: int
    indices: Words = ()


class Access(NamedTuple):
    pointer: int
    writes: bool


def access_of(instruction: Instruction) -> Access | None:
    position = _WRITES.get(instruction.op, _READS.get(instruction.op))
    return None if position is None else Access(instruction.operands[position], instruction.op in _WRITES)


def pointers_in(module: Module, code: list[Instruction]) -> dict[int, Pointer]:
    """Those into global variables. One that is selected, or passed to a function, is not followed."""
    pointers = {id: Pointer(id) for id in module.variables}
    for op, operands in code:
        if op in ACCESS_CHAINS and (base := pointers.get(operands[2])):
            pointers[operands[1]] = Pointer(base.variable, base.indices + operands[3:])
    return pointers


def types_along(module: Module, pointer: Pointer) -> list[int]:
    """The type that each index selects from, and then the one that the pointer leads to."""
    types = [pointee(module, module.variables[pointer.variable][0])]
    for index in pointer.indices:
        op, operands = module.types[types[-1]]
        types.append(operands[number_of(module, index) if op == Op.TYPE_STRUCT else 0])
    return types


def number_of(module: Module, constant: int) -> int:
    """A null constant has no operand."""
    return (*module.constants[constant][1].operands, 0)[0]
