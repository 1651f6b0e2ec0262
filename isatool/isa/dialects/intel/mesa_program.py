"""What Mesa says around a listing, which is the same in both of its syntaxes."""

import re

from isatool.isa.dialect import Hints, Section
from isatool.isa.dialects.intel.mesa_vectors import bound_lane_reads
from isatool.isa.dialects.intel.program import read_program
from isatool.isa.dialects.intel.syntax import Syntax
from isatool.isa.model import Program
from isatool.isa.patterns import pattern
from isatool.results.program import KnownLaunch, Reported

OPENING = pattern(r"Native code for |(?:[A-Z]{2,5} )?SIMD\d+ shader: \d+ inst")

_TITLE = pattern(
    r"Native code for (.*?) ?\b(\w{1,30}(?: control| evaluation)?) shader ?(.*?) ?"
    r"(?:\((?:src_hash|sha1|blake3) (\w+)|$)"
)
_NUMBER = r"(?<!\d)(\d{1,12})"
_REGISTERS = rf"GRF registers: {_NUMBER}"
_SCHEDULER = pattern(r"scheduled with mode ([\w-]+)")
_WORKGROUP = pattern(r"workgroup[-_]size: (\d{1,5}), (\d{1,5}), (\d{1,5})(?! \(variable)\b")

# `pre_modes` in brw_allocate_registers: the first that allocates with no spill is kept.
_MODES = ["top-down", "non-lifo", "none", "lifo"]
# On Xe3, Mesa 26 picks among these by estimated throughput, so none of them is a fallback.
_XE3_CHOICES = ["latency-sensitive", "top-down", "non-lifo"]


def read_mesa_program(section: Section, syntax: Syntax, hints: Hints) -> Program:
    first_line = section.statements[0][0]
    header = [text for line, text in section.notes if line < first_line]
    statistics = next((text for text in reversed(header) if " shader: " in text), "")
    # The count of instructions leaves out some nops, but the size before compaction has all at 16 bytes.
    size = _number(rf"[cC]ompacted {_NUMBER} to", statistics)
    promised = size // 16 if size else _number(rf"{_NUMBER} inst", statistics)
    # Only Xe3 has this scheduler. Before it, a thread has 128 registers and must use one of the last 16.
    registers = _number(_REGISTERS, statistics)
    on_xe3 = "latency-sensitive" in statistics or not 112 < (registers or 128) <= 128
    generation = hints.generation or ("xe3" if on_xe3 else None)
    width = _number(rf"SIMD{_NUMBER}", statistics)
    program, _ = read_program(section, syntax, generation, promised, width, registers)

    program.generation_inferred |= hints.generation is None
    bound_lane_reads(program)
    program.name = _name(header, hints.name)
    program.reported = _reported(statistics, program.generation)
    if section.has_header:
        _read_nir_header(program, "\n".join(section.preamble))
    return program


def _number(form: str, text: str) -> int | None:
    found = re.search(form, text)
    return int(found[1]) if found else None


def _name(header: list[str], given: str | None) -> str | None:
    title = next(filter(None, map(_TITLE.match, reversed(header))), None)
    if not title:
        return given
    label, stage, name, digest = title.groups("")
    stated = next((each for each in (label, name) if each not in ("", "unnamed", "(null)")), None)
    return stated or given or f"{stage} shader {digest.removeprefix('0x')[:8]}".strip()


def _reported(statistics: str, generation: str | None) -> Reported:
    scheduler = found[1] if (found := _SCHEDULER.search(statistics)) else None
    registers = _number(_REGISTERS, statistics)
    return Reported(
        instructions=_number(rf"{_NUMBER} inst", statistics),
        sends=_number(rf"{_NUMBER} sends", statistics),
        cycles=_number(rf"{_NUMBER} cycles", statistics),
        spills=_number(rf"{_NUMBER}:\d+ spills", statistics),
        fills=_number(rf"{_NUMBER} spills:fills", statistics),
        scheduler=scheduler,
        schedulers_passed_over=_passed_over(scheduler, generation == "xe3" and registers is not None),
        registers=registers,
    )


def _passed_over(scheduler: str | None, picks_by_throughput: bool) -> list[str] | None:
    if picks_by_throughput and scheduler in _XE3_CHOICES:
        return []
    order = [_XE3_CHOICES[0], *_MODES] if picks_by_throughput else _MODES
    return order[: order.index(scheduler)] if scheduler in order else None


def _read_nir_header(program: Program, preamble: str) -> None:
    """INTEL_DEBUG prints the shader's NIR just above its listing."""
    start = preamble.rfind("shader: MESA_SHADER_")
    if start >= 0 and (size := _WORKGROUP.search(preamble, start)):
        x, y, z = map(int, size.groups())
        program.stated_launch = KnownLaunch(
            workgroup_size=(x, y, z) if x * y * z else None,
            local_memory_bytes=_number(rf"shared[-_]size: {_NUMBER}", preamble[start:]) or 0,
        )
