"""Records each access past the end of an array. Many drivers would drop it silently."""

from collections.abc import Iterator, Mapping, Sequence

from isatool.languages.protocol import Overrun, Place
from isatool.languages.spirv.module import Decoration, Op, Storage
from isatool.languages.spirv.pointers import ACCESS_CHAINS, Pointer, access_of, number_of, pointers_in
from isatool.languages.spirv.rewriter import Rewriter

_ARRAYS = (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY)


def check_bounds(spirv: Rewriter, sizes: Mapping[Place, Sequence[int]]) -> dict[Overrun, int]:
    """`sizes` has the bytes behind each descriptor. Returns the private variables that get an index too high.

    Such an access goes to the middle of the array instead. It then does no harm, and a result that depends
    on a read past the end changes.
    """
    old = spirv.take_code()
    pointers = pointers_in(spirv.module, old)
    # For each checked pointer, a value that is its index where that is too high, and else 0.
    beyond: dict[int, int] = {}
    notes: dict[Overrun, int] = {}

    def first_of(earlier: int, later: int) -> int:
        unset = spirv.with_number(Op.I_EQUAL, earlier, 0, spirv.bool)
        return spirv.value(Op.SELECT, spirv.uint, unset, later, earlier)

    for instruction in old:
        op, operands = instruction.op, list(instruction.operands)
        if op in ACCESS_CHAINS and (pointer := pointers.get(operands[1])):
            stray = beyond.get(operands[2])
            for depth, length in _lengths(spirv, pointer, sizes):
                # The base pointer's own indices were checked with it.
                if (position := len(operands) - len(pointer.indices) + depth) >= 3:
                    index = spirv.value(Op.BITCAST, spirv.uint, operands[position])
                    inside = spirv.value(Op.U_LESS_THAN, spirv.bool, index, length)
                    middle = spirv.with_number(Op.SHIFT_RIGHT_LOGICAL, length, 1)
                    operands[position] = spirv.value(Op.SELECT, spirv.uint, inside, index, middle)
                    own = spirv.value(Op.SELECT, spirv.uint, inside, spirv.constant(0), index)
                    stray = first_of(stray, own) if stray else own
            if stray:
                beyond[operands[1]] = stray
        elif (access := access_of(instruction)) and access.pointer in beyond:
            variable = pointers[access.pointer].variable
            name = spirv.module.names.get(variable) or "one of its own arrays"
            overrun = Overrun(_place(spirv, variable) or name, access.writes)
            if overrun not in notes:
                notes[overrun] = spirv.variable(spirv.uint, Storage.PRIVATE, spirv.constant(0))
            earlier = spirv.value(Op.LOAD, spirv.uint, notes[overrun])
            spirv.do(Op.STORE, notes[overrun], first_of(earlier, beyond[access.pointer]))
        spirv.do(op, *operands)
    return notes


def _place(spirv: Rewriter, variable: int) -> Place | None:
    decorations = spirv.module.decorations[variable]
    if Decoration.BINDING not in decorations:
        return None
    return decorations.get(Decoration.DESCRIPTOR_SET, 0), decorations[Decoration.BINDING]


def _lengths(
    spirv: Rewriter, pointer: Pointer, sizes: Mapping[Place, Sequence[int]]
) -> Iterator[tuple[int, int]]:
    """Yields the position of each index that can be checked, with the length of its array."""
    module = spirv.module
    if any(module.types[spirv.type_of[index]].operands[0] != 32 for index in pointer.indices):
        return
    if (place := _place(spirv, pointer.variable)) is None:
        for depth, (op, operands) in enumerate(module.types[each] for each in pointer.types[:-1]):
            if op == Op.TYPE_ARRAY and pointer.indices[depth] not in module.constants:
                yield depth, operands[1]
    elif place in sizes:
        yield from _buffer_length(spirv, pointer, sizes[place])


def _buffer_length(spirv: Rewriter, pointer: Pointer, sizes: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yields the length of the block's outermost array, as the bound buffer's size gives it."""
    module, (_, indices, types), offset = spirv.module, pointer, 0
    descriptors = module.types[types[0]].op in _ARRAYS
    for depth in range(descriptors, len(indices)):
        if module.types[types[depth]].op != Op.TYPE_STRUCT:
            break
        member = types[depth], number_of(module, indices[depth])
        offset += module.member_decorations[member][Decoration.OFFSET]
    else:
        return
    if stride := module.decorations[types[depth]].get(Decoration.ARRAY_STRIDE):
        # The last element may lack its padding, as in an array of vec3.
        lengths = [spirv.constant(min(max(-((offset - size) // stride), 1), 2**32 - 1)) for size in sizes]
        length = lengths[0]
        for element, other in enumerate(lengths):
            if other != lengths[0]:
                chosen = spirv.with_number(Op.I_EQUAL, indices[0], element, spirv.bool)
                length = spirv.value(Op.SELECT, spirv.uint, chosen, other, length)
        yield depth, length
