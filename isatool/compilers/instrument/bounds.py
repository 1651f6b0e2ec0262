"""Notes each access past the end of a storage buffer. Many drivers would drop it and say nothing."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from isatool.compilers.instrument.pointers import (
    ACCESS_CHAINS,
    Pointer,
    access_of,
    number_of,
    pointers_in,
    types_along,
)
from isatool.compilers.instrument.rewriter import PRIVATE, Rewriter
from isatool.compilers.spirv.module import Decoration, Op

Place = tuple[int, int]
"""A descriptor's set and binding."""
_ARRAYS = (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY)


class Overrun(NamedTuple):
    place: Place
    writes: bool


def check_bounds(spirv: Rewriter, sizes: Mapping[Place, Sequence[int]]) -> dict[Overrun, int]:
    """`sizes` has the bytes behind each descriptor. Returns the private variables that get an index too high.

    Such an access goes to the middle of the array instead. It then does no harm, and a result that depends
    on a read past the end changes.
    """
    old = spirv.take_code()
    pointers = pointers_in(spirv.module, old)
    beyond: dict[int, int] = {}
    """For each checked pointer, a value that is its index where that is too high, and else 0."""
    notes: dict[Overrun, int] = {}
    for instruction in old:
        op, operands = instruction
        if op in ACCESS_CHAINS and (pointer := pointers.get(operands[1])):
            if operands[2] in beyond:
                beyond[operands[1]] = beyond[operands[2]]
            elif found := _bounded_index(spirv, pointer, sizes.get(_place(spirv, pointer), ())):
                depth, length = found
                position = len(operands) - len(pointer.indices) + depth
                index = spirv.value(Op.BITCAST, spirv.uint, operands[position])
                inside = spirv.value(Op.U_LESS_THAN, spirv.bool, index, length)
                middle = spirv.with_number(Op.SHIFT_RIGHT_LOGICAL, length, 1)
                safe = spirv.value(Op.SELECT, spirv.uint, inside, index, middle)
                beyond[operands[1]] = spirv.value(Op.SELECT, spirv.uint, inside, spirv.constant(0), index)
                operands = (*operands[:position], safe, *operands[position + 1 :])
        elif (access := access_of(instruction)) and access.pointer in beyond:
            overrun = Overrun(_place(spirv, pointers[access.pointer]), access.writes)
            if overrun not in notes:
                notes[overrun] = spirv.variable(spirv.uint, PRIVATE, spirv.constant(0))
            index, earlier = beyond[access.pointer], spirv.value(Op.LOAD, spirv.uint, notes[overrun])
            first = spirv.with_number(Op.I_EQUAL, earlier, 0, spirv.bool)
            spirv.do(Op.STORE, notes[overrun], spirv.value(Op.SELECT, spirv.uint, first, index, earlier))
        spirv.do(op, *operands)
    return notes


def _place(spirv: Rewriter, pointer: Pointer) -> Place:
    decorations = spirv.module.decorations[pointer.variable]
    return decorations.get(Decoration.DESCRIPTOR_SET, 0), decorations.get(Decoration.BINDING, -1)


def _bounded_index(spirv: Rewriter, pointer: Pointer, sizes: Sequence[int]) -> tuple[int, int] | None:
    """Which index selects from the block's outermost array, and how many elements the buffer holds."""
    if not sizes:
        return None
    module, indices = spirv.module, pointer.indices
    types, offset = types_along(module, pointer), 0
    descriptors = module.types[types[0]].op in _ARRAYS
    for depth in range(descriptors, len(indices)):
        if module.types[types[depth]].op != Op.TYPE_STRUCT:
            break
        offset += module.member_decorations[types[depth], number_of(module, indices[depth])][
            Decoration.OFFSET
        ]
    else:
        return None
    stride = module.decorations[types[depth]].get(Decoration.ARRAY_STRIDE)
    used = (indices[0], indices[depth]) if descriptors else (indices[depth],)
    if not stride or any(module.types[spirv.type_of[index]].operands[0] != 32 for index in used):
        return None
    # The last element may lack its padding, as in an array of vec3.
    lengths = [spirv.constant(min(max(-((offset - size) // stride), 1), 2**32 - 1)) for size in sizes]
    length = lengths[0]
    for element, other in enumerate(lengths):
        if other != lengths[0]:
            chosen = spirv.with_number(Op.I_EQUAL, indices[0], element, spirv.bool)
            length = spirv.value(Op.SELECT, spirv.uint, chosen, other, length)
    return depth, length
