"""AMD's opcodes as neutral operations. The vector and scalar units name them alike."""

from isatool.isa.model import Instruction, Program
from isatool.isa.operations import Operation, by_opcode

_OPERATIONS = by_opcode(
    COPY="mov readfirstlane",
    PACK="perm pack bfe alignbyte",
    ADD="add add3 sub subrev add_co sub_co subrev_co add_lshl lshl_add xad dual_add",
    ADD_CARRY="addc subc subrev_co_ci subbrev_co",
    MULTIPLY="mul mul_lo dual_mul",
    MULTIPLY_ADD="fma mad dual_fma div_fmas",
    MULTIPLY_HIGH="mul_hi",
    LOGIC="and or xor not nand nor xnor andn1 andn2 orn2 or3 xor3 and_or bfi and_saveexec andn2_saveexec",
    SHIFT="lshl lshr ashr lshl_or alignbit",
    LEADING_ZEROS="ffbh flbit clz",
    COMPARE="cmp cmpx",
    SELECT="cndmask cselect",
    MIN_MAX="min max min3 max3 med3 minmax maxmin",
    ROUND="rndne trunc floor ceil",
    SCALE="frexp_mant frexp_exp ldexp div_scale div_fixup",
    RECIPROCAL="rcp rcp_iflag s_rcp",
    ROOT="sqrt rsq s_sqrt s_rsq",
    EXPONENTIAL="exp s_exp",
    LOGARITHM="log s_log",
    CALL="swappc call",
    RETURN="setpc",
)


def operation(instruction: Instruction, _program: Program) -> Operation:
    name = instruction.opcode[2:].removesuffix(".f64")
    if name.startswith("cvt"):
        return Operation.CONVERT
    if name.startswith("dot"):
        return Operation.DOT_PRODUCT
    found = _OPERATIONS.get(name, Operation.OTHER)
    result = instruction.destination
    if result and result.type in ("u64", "s64"):
        if found is Operation.MULTIPLY_ADD:
            return Operation.MULTIPLY_WIDE
        if found is Operation.SHIFT:
            return Operation.SHIFT_WIDE
    elif found is Operation.COMPARE and instruction.sources[0].type in ("u64", "s64"):
        return Operation.COMPARE_WIDE
    return found
