"""Finds the loads of push constants, and replaces them with values."""

import struct
from collections.abc import Iterator, Mapping

from isatool.languages.spirv.module import Decoration, Op, SpvInstruction, Storage
from isatool.languages.spirv.pointers import number_of
from isatool.tuning.spirv.code import Code
from isatool.tuning.spirv.loops import loops_of

_DIVISIONS = (134, 135, 137, 138, 139)


def loaded_offsets(code: Code) -> dict[int, int]:
    """Maps the result of each load of a 32-bit integer in the push constants to its offset."""
    return dict(_loads(code))


def sizing_offsets(code: Code) -> list[int]:
    """Returns those of the push constants that end a loop, and then of those that divide."""
    loads = loaded_offsets(code)
    divisors = [operands[3] for op, operands in code.instructions if op in _DIVISIONS]
    conditions = [each.condition for each in loops_of(code) if each.condition and not each.is_constant]
    ids = (id for values in (conditions, divisors) for id in sorted(code.sources_of(values)))
    return [*dict.fromkeys(loads[id] for id in ids if id in loads)]


def with_values(module: bytes, values: Mapping[int, bytes]) -> bytes:
    """`values` are by offset."""
    code = Code(module)
    loads = {id: values[offset] for id, offset in _loads(code) if offset in values}
    for at, (op, operands) in enumerate(code.instructions):
        if op == Op.LOAD and operands[1] in loads:
            constant = code.spirv.constant(*struct.unpack("<I", loads[operands[1]]), type_id=operands[0])
            code.instructions[at] = SpvInstruction(Op.COPY_OBJECT, (*operands[:2], constant))
    return code.spirv.finish()


def _loads(code: Code) -> Iterator[tuple[int, int]]:
    module = code.module
    for variable in code.variables_in(Storage.PUSH_CONSTANT):
        for id, (op, operands) in code.accesses(variable):
            _, indices, (*outer, last) = code.pointers[id]
            is_word = module.types[last].op == Op.TYPE_INT and module.types[last].operands[0] == 32
            if op == Op.LOAD and is_word and all(module.types[each].op == Op.TYPE_STRUCT for each in outer):
                members = zip(outer, (number_of(module, index) for index in indices), strict=True)
                yield operands[1], sum(module.member_decorations[each][Decoration.OFFSET] for each in members)
