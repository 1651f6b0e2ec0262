"""A section to a program, as far as that does not depend on the compiler's header."""

from isatool.isa.body import Body
from isatool.isa.dialect import Section
from isatool.isa.dialects.intel.branches import link_branches
from isatool.isa.dialects.intel.decoder import Decoder
from isatool.isa.dialects.intel.generations import REGISTER_BYTES, infer_generation
from isatool.isa.dialects.intel.syntax import Syntax
from isatool.isa.machines.intel import XE3_REGISTER_SIZES
from isatool.isa.model import Instruction, Kind, Program


def read_program(
    section: Section,
    syntax: Syntax,
    generation: str | None,
    promised: int | None,
    simd_width: int | None = None,
    registers: int | None = None,
) -> tuple[Program, Body]:
    inferred = generation not in REGISTER_BYTES
    if inferred:
        generation = infer_generation(section, syntax)
    size = REGISTER_BYTES[generation] if generation else 32
    decoder = Decoder(syntax, size)
    body = Body(section, decoder.decode, promised)
    link_branches(body, section, decoder.jumps, syntax.jumps_from_next)
    program = Program(
        name=None,
        dialect=section.dialect.name,
        instructions=body.instructions,
        simd_width=simd_width or _simd_width(body.instructions),
        generation=generation,
        generation_inferred=inferred,
        register_bytes=size,
        register_limit=_xe3_registers(body, registers) if generation == "xe3" else 128,
        fragment=body.fragment,
        unparsed_lines=body.unparsed_lines,
    )
    return program, body


def _xe3_registers(body: Body, reported: int | None) -> int:
    """A thread gets the smallest size that holds the registers it uses. An excerpt does not show them all."""
    most = XE3_REGISTER_SIZES[-1]
    used = reported or (most if body.fragment else body.registers_written)
    return next((size for size in XE3_REGISTER_SIZES if size >= used), most)


def _simd_width(instructions: list[Instruction]) -> int | None:
    """The highest lane that obeys the execution mask. IGC may print branches wider than the kernel."""
    masked = (each for each in instructions if not each.all_lanes and each.kind is not Kind.BRANCH)
    lanes = max({each.lane_offset + each.width for each in masked}, default=0)
    return next((width for width in (8, 16, 32) if lanes <= width), None) if lanes >= 8 else None
