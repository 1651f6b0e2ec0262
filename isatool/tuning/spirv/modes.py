"""A module's execution modes: its float controls, and the size of its workgroup."""

from isatool.languages.spirv.module import Decoration, Op, SpvInstruction
from isatool.languages.spirv.rewriter import Rewriter
from isatool.tuning.spirv.code import WORKGROUP_SIZE, Code

_LOCAL_SIZE, _LOCAL_SIZE_ID = 17, 38
_MODES = (Op.EXECUTION_MODE, Op.EXECUTION_MODE_ID)
_FLOAT_MODES = {
    4459: "DenormPreserve",
    4461: "SignedZeroInfNanPreserve",
    4462: "RoundingModeRTE",
    4463: "RoundingModeRTZ",
    6028: "FPFastMathDefault",
}
_FLOAT_DECORATIONS: dict[int, str] = {
    Decoration.NO_CONTRACTION: "NoContraction",
    Decoration.FP_FAST_MATH_MODE: "FPFastMathMode",
}


def float_controls(code: Code) -> list[str]:
    """Returns the names of those that hold the compiler to more than Vulkan's default."""
    return [*dict.fromkeys(filter(None, map(_control_of, code.spirv.preamble)))]


def without_float_controls(module: bytes) -> bytes:
    spirv = Rewriter(module)
    spirv.preamble = [each for each in spirv.preamble if not _control_of(each)]
    return spirv.finish()


def _control_of(instruction: SpvInstruction) -> str | None:
    op, operands = instruction
    table = _FLOAT_MODES if op in _MODES else _FLOAT_DECORATIONS if op == Op.DECORATE else None
    return table.get(operands[1]) if table else None


def with_group_width(module: bytes, width: int) -> bytes:
    """The module has one entry point, whose code does not read the size."""
    spirv = Rewriter(module)
    constant = spirv.constant(width)
    for at, (op, operands) in enumerate(spirv.preamble):
        if op in _MODES and operands[1] in (_LOCAL_SIZE, _LOCAL_SIZE_ID):
            extent = width if operands[1] == _LOCAL_SIZE else constant
            spirv.preamble[at] = SpvInstruction(op, (*operands[:2], extent, *operands[3:]))
        elif op == Op.DECORATE and operands[1:] == (Decoration.BUILT_IN, WORKGROUP_SIZE):
            type_id, old = spirv.module.constants[operands[0]]
            size = spirv.constant(constant, *old.operands[1:], type_id=type_id, op=old.op)
            spirv.preamble[at] = SpvInstruction(op, (size, *operands[1:]))
    return spirv.finish()
