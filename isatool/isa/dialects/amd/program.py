"""A section of AMDGCN to a program: its wave size, its branches, and what the lines around it say."""

import re

from isatool.isa.body import Body
from isatool.isa.dialect import Hints, Section
from isatool.isa.dialects.amd.counters import mark_waits
from isatool.isa.dialects.amd.decoder import Decoder
from isatool.isa.dialects.amd.masking import mark_masked
from isatool.isa.machines.amd import MACHINES, MOST_REGISTERS, is_gcn
from isatool.isa.model import Kind, Program
from isatool.isa.source_marks import is_mark
from isatool.results.program import KnownLaunch, Reported

_NAME = re.compile(r"^(?:; Kernel: |\.type |[\da-f]{16} <)([^\s,>]+)", re.MULTILINE)
_PROCESSOR = re.compile(r"(?:\.amdgcn_target|; Processor:).*\b(gfx[\da-f]{3,4})\b")
_FIGURE = re.compile(r"^(?:; )?([A-Za-z ]+): (\d{1,9})\b", re.MULTILINE)
_WAVE32 = re.compile(r"\.amdhsa_wavefront_size32 ([01])")
_MASK_HALF = re.compile(
    r"saveexec_b32|_b32 exec_lo|^v_dual_|^v_(?:cmp|cndmask|\w+_co_).*vcc_lo", re.MULTILINE
)
_MASK_WHOLE = re.compile(r"saveexec_b64|\b(?:exec|vcc)\b")
_REPEAT = re.compile(r"\(then repeated (\d{1,2}) times\)")
# objdump gives a branch a distance, and each line its address.
_ADDRESS = re.compile(r" // ([\dA-F]{12}):")
_SIGNS = {
    "gfx1201": re.compile("s_wait_"),
    "gfx1100": re.compile(r"s_delay_alu|v_dual_|_load_b\d"),
    "gfx1030": re.compile("_nc_|s_clause|_co_ci_|vcc_lo|vscnt"),
}


def read_program(section: Section, hints: Hints) -> Program:
    notes = "\n".join(text for _, text in section.notes if not is_mark(text))
    around = "\n".join([*section.preamble, notes])
    code = "\n".join(text for *_, text in section.statements)
    figures = {name: int(value) for name, value in _FIGURE.findall(notes)}
    stated = _PROCESSOR.findall(around)
    named = stated[-1] if stated else hints.generation if hints.generation in MACHINES else None
    generation = named or next((name for name, sign in _SIGNS.items() if sign.search(code)), "gfx906")
    lanes = _wave_size(figures, notes, code, generation)

    _expand_repeats(section)
    # In an HSA kernel all else goes through pointers.
    decoder = Decoder(lanes or 64, buffers_are_scratch="amdhsa" in around)
    body = Body(section, decoder.decode, None)
    instructions = body.instructions
    linked = _link_branches(body, section, decoder)
    mark_waits(instructions, decoder.operations, stores_count_as_loads=is_gcn(generation))
    mark_masked(instructions, lanes or 64)

    name = _NAME.search(notes)
    registers = figures.get("VGPRs", figures.get("TotalNumVgprs", figures.get("NumVgprs")))
    spills = figures.get("Spilled VGPRs", 0 if figures.get("ScratchSize") == 0 else None)
    program = Program(
        name=name[1] if name else hints.name,
        dialect=section.dialect.name,
        instructions=instructions,
        simd_width=lanes,
        generation=generation,
        generation_inferred=named is None,
        register_bytes=4 * (lanes or 64),
        register_limit=None,
        fragment=not (linked and _is_whole(body, section))
        or len(instructions) < figures.get("Instructions", 0),
        reported=Reported(
            instructions=figures.get("Instructions"),
            spills=spills,
            fills=0 if spills == 0 else None,
            registers=registers,
        ),
        unparsed_lines=body.unparsed_lines,
        stated_launch=KnownLaunch(local_memory_bytes=figures.get("LDSByteSize", figures.get("LDS size"))),
    )
    if generation in MACHINES and lanes and (registers or not program.fragment):
        used = registers or body.registers_written
        limit = MACHINES[generation].registers_at_same_occupancy(used, program.register_bytes)
        program.register_limit = min(limit, max(MOST_REGISTERS, used))
    return program


def _wave_size(figures: dict[str, int], notes: str, code: str, generation: str) -> int | None:
    """Returns None for code that has no header and no execution masks."""
    if figures.get("Wave size") in (32, 64):
        return figures["Wave size"]
    if stated := _WAVE32.search(notes):
        return 32 if stated[1] == "1" else 64
    if is_gcn(generation) or _MASK_WHOLE.search(code):
        return 64
    return 32 if _MASK_HALF.search(code) else None


def _expand_repeats(section: Section) -> None:
    """RADV prints a run of equal instructions once."""
    repeats = {line - 1: int(count[1]) for line, text in section.notes if (count := _REPEAT.match(text))}
    if repeats:
        statements = section.statements
        section.statements = [each for each in statements for _ in range(1 + repeats.get(each[0], 0))]


def _link_branches(body: Body, section: Section, decoder: Decoder) -> bool:
    """True if every branch lands in the listing."""
    found = ((line, _ADDRESS.search(text)) for line, _, _, text in section.statements if " // " in text)
    addresses = {line: int(address[1], 16) for line, address in found if address}
    lines = {address: line for line, address in addresses.items()}
    linked = True
    for branch, operation in zip(body.instructions, decoder.operations, strict=True):
        if (place := operation.place) is None:
            continue
        line = section.labels.get(place)
        if branch.line in addresses and re.fullmatch("[0-9]{1,5}", place):
            words = (int(place) + 0x8000 & 0xFFFF) - 0x8000
            line = lines.get(addresses[branch.line] + 4 + 4 * words)
        if line is None or (target := body.index_at(line)) == len(body.instructions):
            linked = False
        else:
            branch.targets = (target,)
    return linked


def _is_whole(body: Body, section: Section) -> bool:
    """RADV's listing has no header, but it labels its first block."""
    last = next((each for each in reversed(body.instructions) if each.kind is not Kind.WAIT), None)
    gaps = body.unparsed_lines or any(each.after_gap for each in body.instructions)
    started = (
        section.has_header or section.labels.get("BB0", section.statements[0][0]) < section.statements[0][0]
    )
    return started and not gaps and last is not None and not last.falls_through
