"""Finds the conversions of four bytes to floats, and has two of each four take a way through halves."""

import struct
from typing import NamedTuple

from isatool.languages.spirv.module import Decoration, Op, SpvInstruction, string_of
from isatool.languages.spirv.rewriter import Rewriter


class Bias(NamedTuple):
    """From 1024 to 2047 a half counts in ones. So a byte in its lowest bits is added to its value."""

    bits: int
    """They are combined with a pair of bytes by exclusive or, which also makes a signed byte unsigned."""
    value: float


EVEN_BYTES = 0x00FF00FF
UNSIGNED, SIGNED = Bias(0x64006400, 1024.0), Bias(0x64806480, 1152.0)

_BIASES: dict[int, Bias] = {Op.CONVERT_U_TO_F: UNSIGNED, Op.CONVERT_S_TO_F: SIGNED}
_UNPACK_HALVES = 62


def converts_four_bytes(spirv: Rewriter) -> bool:
    return _library(spirv) is not None and any(_is_of_four_bytes(spirv, each) for each in spirv.code)


def with_shared_conversions(module: bytes) -> bytes:
    spirv = Rewriter(module)
    library, single = _library(spirv), spirv.type(Op.TYPE_FLOAT, 32)
    assert library is not None
    pair = spirv.type(Op.TYPE_VECTOR, single, 2)
    for instruction in spirv.take_code():
        if not _is_of_four_bytes(spirv, instruction):
            spirv.code.append(instruction)
            continue
        (floats, result, four), bias = instruction.operands, _BIASES[instruction.op]
        even = spirv.with_number(Op.BITWISE_AND, spirv.value(Op.BITCAST, spirv.uint, four), EVEN_BYTES)
        halves = spirv.with_number(Op.BITWISE_XOR, even, bias.bits)
        biased = spirv.value(Op.EXT_INST, pair, library, _UNPACK_HALVES, halves)
        one = spirv.constant(*struct.unpack("<I", struct.pack("<f", bias.value)), type_id=single)
        both = spirv.constant(one, one, type_id=pair, op=Op.CONSTANT_COMPOSITE)
        even = spirv.value(Op.F_SUB, pair, biased, both)
        # A compiler that moved the subtraction past a product would lose precision.
        spirv.decorate(even, Decoration.NO_CONTRACTION)
        spirv.do(
            Op.VECTOR_SHUFFLE, floats, result, even, spirv.value(instruction.op, floats, four), 0, 3, 1, 5
        )
    return spirv.finish()


def _library(spirv: Rewriter) -> int | None:
    imports = (operands for op, operands in spirv.preamble if op == Op.EXT_INST_IMPORT)
    return next((each[0] for each in imports if string_of(each[1:]) == "GLSL.std.450"), None)


def _is_of_four_bytes(spirv: Rewriter, instruction: SpvInstruction) -> bool:
    if instruction.op not in _BIASES or instruction.operands[2] not in spirv.type_of:
        return False
    types = spirv.module.types
    floats, integers = types[instruction.operands[0]], types[spirv.type_of[instruction.operands[2]]]
    if floats.op != Op.TYPE_VECTOR or floats.operands[1] != 4:
        return False
    return (types[floats.operands[0]].operands[0], types[integers.operands[0]].operands[0]) == (32, 8)
