"""A section of SASS to a program: its branches, its gaps, and what the lines around it say."""

import re
from itertools import pairwise

from isatool.isa.body import Body
from isatool.isa.dialect import Hints, Section
from isatool.isa.dialects.nvidia.decoder import Decoder
from isatool.isa.dialects.nvidia.operands import LANES, REGISTER_BYTES
from isatool.isa.machines.nvidia import MACHINES, MOST_REGISTERS
from isatool.isa.model import Instruction, Kind, Program
from isatool.isa.source_marks import is_mark
from isatool.results.program import KnownLaunch, Reported

_INSTRUCTION_BYTES = 16
_NAME = re.compile(r"(?:Function : |\.text\.)([^\s,:]+)")
_ARCHITECTURE = re.compile(r"(?:\.target\s+sm_|EF_CUDA_SM|code for sm_|arch = sm_)(\d{2,3})")
_REGISTERS = re.compile(r"(?:SHI_REGISTERS=|Used )(\d{1,3})\b")
_SPILLED = re.compile(r"\b(\d{1,9}) bytes spill stores")
_LOCAL_MEMORY = re.compile(r"\b(\d{1,9}) bytes smem")
_HEX = re.compile(r"0x[\da-f]{1,16}")
# Each is first seen in that generation. They are tried in this order.
_SIGNS = {
    "sm_100": ("LDCU",),
    "sm_90": ("VIADD", "REDG", "GMMA", "SYNCS", "UBLK", "UTMA"),
    "sm_80": ("ULDC",),
}


def read_program(section: Section, hints: Hints) -> Program:
    decoder = Decoder()
    # cuobjdump ends a function with a row of dots.
    section.elisions = [line for line in section.elisions if line < section.statements[-1][0]]
    body = Body(section, decoder.decode, None)
    instructions = body.instructions
    linked = _link_branches(body, section, decoder)
    whole = _is_whole(body, decoder.addresses) and linked

    first_line = section.statements[0][0]
    header = "\n".join(text for line, text in section.notes if line < first_line and not is_mark(text))
    stated = _ARCHITECTURE.findall("\n".join(section.preamble))
    generation = f"sm_{stated[-1]}" if stated else hints.generation if hints.generation in MACHINES else None
    name, registers = _NAME.search(header), _number(_REGISTERS, header)
    program = Program(
        name=name[1] if name else hints.name,
        dialect=section.dialect.name,
        instructions=instructions,
        simd_width=LANES,
        generation=generation or _guess_generation(instructions),
        generation_inferred=generation is None,
        register_bytes=REGISTER_BYTES,
        register_limit=None,
        fragment=not whole,
        reported=Reported(registers=registers, spill_bytes=_number(_SPILLED, header)),
        unparsed_lines=body.unparsed_lines,
        stated_launch=KnownLaunch(local_memory_bytes=_number(_LOCAL_MEMORY, header)),
    )
    if (machine := MACHINES.get(program.generation or "")) and (registers or whole):
        # The compiler's count is two more than the code names.
        used = registers or body.registers_written + 2
        program.register_limit = min(
            machine.registers_at_same_occupancy(used, REGISTER_BYTES), MOST_REGISTERS
        )
    return program


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.search(text)
    return int(found[1]) if found else None


def _link_branches(body: Body, section: Section, decoder: Decoder) -> bool:
    """True if every jump lands in the listing. A call may go to another function."""
    lines = {address: line for line, address in decoder.addresses.items()}
    linked = True
    for line, places in decoder.jumps.items():
        branch = body.instructions[body.index_at(line)]
        found = [
            lines.get(int(each, 16)) if _HEX.fullmatch(each) else section.labels.get(each) for each in places
        ]
        targets = [
            index for index in map(body.index_at, filter(None, found)) if index < len(body.instructions)
        ]
        branch.targets = tuple(sorted(set(targets)))
        linked &= len(targets) == len(places) or branch.opcode == "call"
    return linked


def _is_whole(body: Body, addresses: dict[int, int]) -> bool:
    """Addresses show what is left out even where nothing marks it. This marks those gaps."""
    instructions = body.instructions
    last = next((each for each in reversed(instructions) if each.kind is not Kind.WAIT), None)
    closed = last is not None and not last.falls_through and not body.unparsed_lines
    if len(addresses) < len(instructions):
        return closed and not body.fragment
    whole = closed and addresses[instructions[0].line] == 0
    for instruction, (before, address) in zip(instructions[1:], pairwise(addresses.values()), strict=True):
        instruction.after_gap = address != before + _INSTRUCTION_BYTES
        whole &= not instruction.after_gap
    return whole


def _guess_generation(instructions: list[Instruction]) -> str:
    opcodes = " ".join({each.opcode for each in instructions}).upper()
    return next((name for name, signs in _SIGNS.items() if any(sign in opcodes for sign in signs)), "sm_70")
