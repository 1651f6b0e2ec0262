"""Finds the vector behind the indirect reads with which Mesa picks a lane."""

from msgspec.structs import replace

from isatool.isa.dialects.intel.operands import type_bytes
from isatool.isa.dialects.intel.sends import ADDRESS
from isatool.isa.footprints import merged, spread
from isatool.isa.model import Instruction, Kind, Program
from isatool.isa.patterns import pattern

_DISPLACEMENT = pattern(r"\[a0(?:\.0)?(?: (?:\+ )?(\d{1,4}))?\]")
_LOOK_BACK = 8


def bound_lane_reads(program: Program) -> None:
    """Adds the vector's registers to each such read, which could otherwise touch any register.

    `brw_broadcast` and `generate_shuffle` emit `shl a0, lane, log2(stride)`, then `add a0, a0, start` if the
    start does not fit in the operand, then the read. An index into an array starts with no shl into a0.
    """
    for index, instruction in enumerate(program.instructions):
        if "[a0" not in instruction.text or instruction.kind is not Kind.MOVE or not program.simd_width:
            continue
        source = instruction.sources[0]
        displacement = _DISPLACEMENT.search(source.text)
        recent = program.instructions[max(index - _LOOK_BACK, 0) : index + 1]
        if displacement and (address := _start_and_stride(recent)):
            start, stride = address
            register, offset = divmod(start + int(displacement[1] or 0), program.register_bytes)
            element = (1 << type_bytes(source.type)) - 1
            mask = sum(element << lane * stride for lane in range(program.simd_width)) << offset
            vector = spread(register, mask, program.register_bytes)
            instruction.sources = (replace(source, footprint=source.footprint + vector),)
            instruction.reads = merged(instruction.reads + vector)


def _start_and_stride(recent: list[Instruction]) -> tuple[int, int] | None:
    start = 0
    for each in reversed(recent):
        if each.kind is Kind.BRANCH:
            return None
        if any(register == ADDRESS and mask & 1 for register, mask in each.writes):
            value = each.sources[-1].immediate or ""
            if not value.isdigit():
                return None
            if each.opcode == "shl" and int(value) <= 5 and start < 1 << 14:
                return start, 1 << int(value)
            if each.opcode != "add" or ADDRESS not in dict(each.sources[0].footprint):
                return None
            start += int(value)
        if each.after_gap:
            return None
    return None
