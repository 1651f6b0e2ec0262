"""SASS's mnemonics as neutral operations."""

from functools import lru_cache

from isatool.isa.dialects.nvidia.opcodes import OPCODES
from isatool.isa.model import Instruction, Program
from isatool.isa.operations import Operation, by_opcode

_OPERATIONS = by_opcode(
    COPY="mov imad.mov hfma2.mov r2ur",
    CONVERT="f2f f2i i2f i2i f2fp f2ip i2fp i2ip hadd2.f32",
    PACK="prmt sgxt",
    ADD="fadd dadd hadd2 fadd2 iadd iadd3 viadd imad.iadd lea",
    MULTIPLY="fmul dmul hmul2 fmul2 imul",
    MULTIPLY_ADD="ffma dfma hfma2 ffma2 imad",
    DOT_PRODUCT="idp idp4a",
    LOGIC="lop lop3 plop3 psetp",
    SHIFT="shf shl shr imad.shl",
    LEADING_ZEROS="flo",
    COMPARE="isetp fsetp dsetp hsetp2 fset hset2 fchk",
    SELECT="sel fsel",
    MIN_MAX="imnmx vimnmx vimnmx3 viaddmnmx fmnmx fmnmx3 hmnmx2 dmnmx",
    ROUND="frnd",
    CALL="call",
    RETURN="ret",
)
_BY_MODIFIER = {
    "mufu": by_opcode(RECIPROCAL="RCP RCP64H", ROOT="RSQ RSQ64H SQRT", EXPONENTIAL="EX2", LOGARITHM="LG2"),
    "imad": by_opcode(MULTIPLY_HIGH="HI", MULTIPLY_WIDE="WIDE", ADD_CARRY="X"),
    "isetp": by_opcode(COMPARE_WIDE="EX"),
    "shf": by_opcode(SHIFT_WIDE="U64 S64"),
    **dict.fromkeys(("iadd", "iadd3", "imad.iadd", "lea"), by_opcode(ADD_CARRY="X")),
}


def operation(instruction: Instruction, _program: Program) -> Operation:
    first, _, rest = instruction.text.partition(" ")
    return _operation(instruction.opcode, rest.partition(" ")[0] if first[0] == "@" else first)


@lru_cache(maxsize=1 << 12)
def _operation(opcode: str, mnemonic: str) -> Operation:
    name, *modifiers = mnemonic.split(".")
    if OPCODES[name].uniform:
        opcode = opcode.removeprefix("u")
    special = _BY_MODIFIER.get(opcode, {})
    found = (special[each] for each in modifiers if each in special)
    return next(found, _OPERATIONS.get(opcode, Operation.OTHER))
