"""A shader in which every built-in function is as far off as its specification allows.

The direction of each error is a hash of the result and a seed, so equal results stay equal. Its size varies
between 1 and 1.25 times the bound, so that the errors of two calls seldom cancel.
"""

import struct

from msgspec.structs import replace

from isatool.languages.precision import VULKAN, ErrorBound, error_salt, in_half_precision
from isatool.languages.spirv.module import Decoration, Op, string_of
from isatool.languages.spirv.rewriter import Rewriter
from isatool.languages.spirv.shader import Shader

_F_ABS, _F_SIGN = 4, 6
_GLSL_FUNCTIONS = {
    **dict(enumerate(["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"], start=13)),
    **dict(enumerate(["asinh", "acosh", "atanh", "atan2", "pow", "exp", "log", "exp2", "log2"], start=22)),
    31: "sqrt",
    32: "rsqrt",
    66: "length",
    67: "distance",
    69: "normalize",
}
"""The keys are instruction numbers in GLSL.std.450."""


def shader_with_errors(shader: Shader, seed: int) -> Shader | None:
    """Returns None if it calls no inexact function."""
    spirv = Rewriter(shader.spirv)
    imports = (each.operands for each in spirv.preamble if each.op == Op.EXT_INST_IMPORT)
    glsl = next((operands[0] for operands in imports if string_of(operands[1:]) == "GLSL.std.450"), None)
    old = spirv.take_code()
    for op, operands in old:
        name = _GLSL_FUNCTIONS.get(operands[3]) if op == Op.EXT_INST and operands[2] == glsl else None
        if name is None or (floats := _Floats(spirv, operands[0], operands[2])).bits > 32:
            spirv.do(op, *operands)
            continue
        type_id, result, *call = operands
        coarse = floats.bits < 32 or Decoration.RELAXED_PRECISION in spirv.module.decorations[result]
        bound = in_half_precision(VULKAN[name]) if coarse else VULKAN[name]
        floats.add_error(spirv.value(op, type_id, *call), result, bound, error_salt(name, seed))
    return replace(shader, spirv=spirv.finish()) if len(spirv.code) > len(old) else None


class _Floats:
    """Arithmetic in single precision, on as many components as a type has."""

    def __init__(self, spirv: Rewriter, type_id: int, glsl: int) -> None:
        self._spirv, self._type, self._glsl = spirv, type_id, glsl
        declared = spirv.module.types[type_id]
        element, self._lanes = declared.operands if declared.op == Op.TYPE_VECTOR else (type_id, 1)
        self.bits = spirv.module.types[element].operands[0]

    def add_error(self, exact: int, result: int, bound: ErrorBound, salt: int) -> None:
        spirv, single = self._spirv, self._vector(self._spirv.type(Op.TYPE_FLOAT, 32))

        def compute(op: int, *operands: int | float) -> int:
            ids = (self._float(each) if isinstance(each, float) else each for each in operands)
            return spirv.value(op, single, *ids)

        wide = exact if self.bits == 32 else compute(Op.F_CONVERT, exact)
        unit = compute(Op.F_MUL, compute(Op.CONVERT_S_TO_F, self._hashed(wide, salt)), 2.0**-33)
        direction = compute(Op.F_ADD, compute(Op.EXT_INST, self._glsl, _F_SIGN, unit), unit)
        magnitude = compute(Op.EXT_INST, self._glsl, _F_ABS, wide)
        share = compute(Op.F_ADD, compute(Op.F_MUL, magnitude, float(bound.quadratic)), float(bound.relative))
        most = compute(Op.F_ADD, compute(Op.F_MUL, magnitude, share), float(bound.absolute))
        error = compute(Op.F_MUL, most, direction)
        if self.bits == 32:
            spirv.do(Op.F_ADD, single, result, wide, error)
        else:
            spirv.do(Op.F_CONVERT, self._type, result, compute(Op.F_ADD, wide, error))

    def _hashed(self, value: int, salt: int) -> int:
        spirv, words = self._spirv, self._vector(self._spirv.uint)

        def mixed(op: int, operand: int, number: int) -> int:
            return spirv.value(op, words, operand, self._splat(spirv.uint, number))

        bits = mixed(Op.I_MUL, mixed(Op.I_ADD, spirv.value(Op.BITCAST, words, value), salt), 0x9E3779B1)
        folded = spirv.value(Op.BITWISE_XOR, words, bits, mixed(Op.SHIFT_RIGHT_LOGICAL, bits, 15))
        return mixed(Op.I_MUL, folded, 0x85EBCA6B)

    def _float(self, number: float) -> int:
        return self._splat(
            self._spirv.type(Op.TYPE_FLOAT, 32), *struct.unpack("<I", struct.pack("<f", number))
        )

    def _splat(self, element: int, word: int) -> int:
        one = self._spirv.constant(word, type_id=element)
        if self._lanes == 1:
            return one
        return self._spirv.constant(
            *[one] * self._lanes, type_id=self._vector(element), op=Op.CONSTANT_COMPOSITE
        )

    def _vector(self, element: int) -> int:
        return element if self._lanes == 1 else self._spirv.type(Op.TYPE_VECTOR, element, self._lanes)
