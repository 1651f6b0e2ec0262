"""Finds the conversions of 8-bit and 16-bit integers to floats, and replaces them with arithmetic."""

import struct

from isatool.languages.spirv.instrument.rewriter import Rewriter
from isatool.languages.spirv.module import Decoration, Op, SpvInstruction

BIAS = 1.5 * 2**23
"""Near this float, one step of the bits is 1. So adding an integer to its bits adds that to its value."""
(BIAS_BITS,) = struct.unpack("<I", struct.pack("<f", BIAS))

_WIDENING = {Op.CONVERT_S_TO_F: Op.S_CONVERT, Op.CONVERT_U_TO_F: Op.U_CONVERT}


def converts_narrow_integers(spirv: Rewriter) -> bool:
    return any(_is_narrow_conversion(spirv, each) for each in spirv.code)


def without_narrow_conversions(module: bytes) -> bytes:
    spirv = Rewriter(module)
    for instruction in spirv.take_code():
        if not _is_narrow_conversion(spirv, instruction):
            spirv.code.append(instruction)
            continue
        floats, result, narrow = instruction.operands
        scalar, count = _parts(spirv, floats)
        words = spirv.uint if count == 1 else spirv.type(Op.TYPE_VECTOR, spirv.uint, count)
        wide = spirv.value(_WIDENING[Op(instruction.op)], words, narrow)
        bits = spirv.value(Op.I_ADD, words, wide, _bias(spirv, words, spirv.uint, count))
        biased = spirv.value(Op.BITCAST, floats, bits)
        spirv.do(Op.F_SUB, floats, result, biased, _bias(spirv, floats, scalar, count))
        # A compiler that moved the subtraction past a product would lose all precision.
        if Decoration.NO_CONTRACTION not in spirv.module.decorations[result]:
            spirv.decorate(result, Decoration.NO_CONTRACTION)
    return spirv.finish()


def _is_narrow_conversion(spirv: Rewriter, instruction: SpvInstruction) -> bool:
    if instruction.op not in _WIDENING or instruction.operands[2] not in spirv.type_of:
        return False
    floats, _, narrow = instruction.operands
    result, source = (spirv.module.types[_parts(spirv, each)[0]] for each in (floats, spirv.type_of[narrow]))
    return result == (Op.TYPE_FLOAT, (32,)) and source.op == Op.TYPE_INT and source.operands[0] <= 16


def _parts(spirv: Rewriter, type_id: int) -> tuple[int, int]:
    """Returns a vector's component type and their number."""
    op, operands = spirv.module.types[type_id]
    return (operands[0], operands[1]) if op == Op.TYPE_VECTOR else (type_id, 1)


def _bias(spirv: Rewriter, type_id: int, scalar: int, count: int) -> int:
    one = spirv.constant(BIAS_BITS, type_id=scalar)
    return one if count == 1 else spirv.constant(*[one] * count, type_id=type_id, op=Op.CONSTANT_COMPOSITE)
