"""Intel's opcodes as neutral operations."""

from isatool.isa.model import Instruction, Program
from isatool.isa.operations import Operation, by_opcode

_OPERATIONS = by_opcode(
    COPY="mov",
    CONVERT="fcvt",
    PACK="bfe bfi2",
    ADD="add add3",
    ADD_CARRY="addc subb",
    MULTIPLY="mul macl",
    MULTIPLY_ADD="mad mac madm",
    MULTIPLY_HIGH="mach",
    MULTIPLY_WIDE="mullh",
    DOT_PRODUCT="dp4a",
    DIVIDE_INTEGERS="math.intdiv math.intmod math.intdivmod",
    LOGIC="and or xor not bfn",
    SHIFT="shl shr asr",
    LEADING_ZEROS="lzd fbh",
    COMPARE="cmp cmpn",
    SELECT="sel csel",
    ROUND="rndd rnde rndu rndz",
    RECIPROCAL="math.inv math.invm",
    ROOT="math.sqrt math.rsq math.rsqrtm",
    EXPONENTIAL="math.exp",
    LOGARITHM="math.log",
    CALL="call calla",
    RETURN="ret",
)


def operation(instruction: Instruction, program: Program) -> Operation:
    opcode = instruction.opcode
    if opcode == "mov" and instruction.destination:
        result, source = instruction.destination.type, instruction.sources[0]
        if result != source.type and "f" in result + source.type and source.footprint:
            return Operation.CONVERT
    elif opcode == "sel" and instruction.condition not in ("", "sat"):
        return Operation.MIN_MAX
    elif opcode == "mach" and program.register_bytes == 32 and "AccWrEn" not in instruction.text:
        # Before Xe2, macl is encoded as a mach that leaves the accumulator alone.
        return Operation.MULTIPLY
    return _OPERATIONS.get(opcode, Operation.OTHER)
