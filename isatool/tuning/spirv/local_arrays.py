"""A module's arrays in local memory, and padding for them."""

from typing import NamedTuple

from isatool.languages.spirv.layout import pointee
from isatool.languages.spirv.module import Op, SpvInstruction, Storage, Words
from isatool.languages.spirv.pointers import ACCESS_CHAINS, number_of
from isatool.tuning.spirv.code import Code, redeclare

_ELEMENT_ACCESSES = {Op.LOAD, Op.STORE, *range(227, 243)}


class LocalArray(NamedTuple):
    variable: int
    element: int
    lengths: tuple[int, ...]
    """The ids of their constants, the outermost first."""


def paddable_arrays(code: Code) -> list[LocalArray]:
    """Returns those that are only ever used one element at a time, so that their layout cannot be seen."""
    found = []
    for variable in code.local_variables:
        element, lengths = pointee(code.module, code.module.variables[variable][0]), list[int]()
        while code.module.types[element].op == Op.TYPE_ARRAY:
            element, length = code.module.types[element].operands
            lengths.append(length)
        chains = code.users[variable]
        is_indexed = all(op in ACCESS_CHAINS and len(operands) >= 3 + len(lengths) for op, operands in chains)
        if (
            not lengths
            or not is_indexed
            or any(_may_run_past_row(code, each.operands[3 : 3 + len(lengths)]) for each in chains)
            or any(each.op not in _ELEMENT_ACCESSES for _, each in code.accesses(variable))
        ):
            continue
        types = {code.spirv.type_of[id] for id in (lengths[-1], *(each.operands[3] for each in chains))}
        is_initialised = any(
            op == Op.VARIABLE and each[1] == variable and each[3:] for op, each in code.spirv.declarations
        )
        if not is_initialised and all(code.module.types[each].operands[0] == 32 for each in types):
            found.append(LocalArray(variable, element, tuple(lengths)))
    return found


def _may_run_past_row(code: Code, indices: Words) -> bool:
    """`tile[0][i]` is a common way to reach every element, though SPIR-V does not allow it."""
    constants = code.module.constants
    is_first_row = len(indices) > 1 and indices[-2] in constants and not number_of(code.module, indices[-2])
    return is_first_row and indices[-1] not in constants


def padded(module: bytes, array: LocalArray, shift: int) -> bytes:
    """Rows get one more element. An array of one dimension gets one after every `1 << shift`."""
    code = Code(module)
    spirv, (*outer, length) = code.spirv, array.lengths

    def computed(op: int, *operands: int) -> int:
        return spirv.constant(op, *operands, op=Op.SPEC_CONSTANT_OP)

    extra = spirv.constant(1) if outer else computed(Op.SHIFT_RIGHT_LOGICAL, length, spirv.constant(shift))
    type_id = array.element
    for each in (computed(Op.I_ADD, length, extra), *reversed(outer)):
        type_id = spirv.type(Op.TYPE_ARRAY, type_id, each)
    pointer = spirv.type(Op.TYPE_POINTER, Storage.WORKGROUP, type_id)
    redeclare(
        spirv, array.variable, SpvInstruction(Op.VARIABLE, (pointer, array.variable, Storage.WORKGROUP))
    )
    for op, operands in spirv.take_code():
        if not outer and op in ACCESS_CHAINS and operands[2] == array.variable:
            gaps = spirv.with_number(Op.SHIFT_RIGHT_LOGICAL, operands[3], shift)
            operands = (*operands[:3], spirv.value(Op.I_ADD, spirv.uint, operands[3], gaps), *operands[4:])
        spirv.do(op, *operands)
    return spirv.finish()
