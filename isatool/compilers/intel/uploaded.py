"""Disassembles the kernel that a driver uploaded, and proves that it is the one in a listing.

The binary has what a listing leaves out, such as relocations. IGA spells it in one syntax for all compilers.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from isatool.emulation.intel.surfaces import AddressSpace
from isatool.emulation.threads import NotEmulated
from isatool.isa.model import Instruction, Kind, Program
from isatool.isa.read import read_programs
from isatool.toolchain.components import iga64

_PLATFORMS = {"gen12": "12p1", "xe-hpg": "12p71", "xe2": "2", "xe3": "3"}
GENERATIONS = tuple(_PLATFORMS)
_FULL_BYTES, _COMPACT_BYTES, _COMPACT_BIT = 16, 8, 0x20
_ALIGNMENT, _LONGEST_PROLOGUE = 64, 512
_PADDING = re.compile(r"^\s*illegal\b.*\n", re.MULTILINE)


def uploaded_code(space: AddressSpace, program: Program, deadline: float) -> tuple[str, int]:
    """Returns the text, with an instruction for each of the program's, and the index of the first to run."""
    entry, listed = space.walker.kernel, program.instructions
    # Where the hardware makes the local ids, Intel's runtime starts after the code that loads them.
    skips = range(0, _LONGEST_PROLOGUE + 1, _ALIGNMENT) if space.walker.generated_ids else [0]
    found = []
    for skipped in skips:
        try:
            binary = space.read(entry - skipped, _FULL_BYTES * len(listed) + _LONGEST_PROLOGUE).tobytes()
        except NotEmulated:
            break
        starts, end = _instruction_starts(binary, len(listed))
        if len(starts) == len(listed) and skipped in starts:
            compacted = (bool(binary[start + 3] & _COMPACT_BIT) for start in starts)
            unlike = sum(
                each != ("ompacted" in other.text) for each, other in zip(compacted, listed, strict=True)
            )
            found.append((unlike, starts.index(skipped), binary[:end]))
    if not found:
        raise NotEmulated("The driver submitted shorter code than the listing has.")
    _, first, binary = min(found)
    text = _disassemble(binary, program, deadline)
    _require_same(text, program)
    return text, first


def _instruction_starts(binary: bytes, count: int) -> tuple[list[int], int]:
    """Returns the offsets of that many instructions, and where they end. Zeros are padding."""
    starts: list[int] = []
    at = 0
    while len(starts) < count and at + _COMPACT_BYTES <= len(binary):
        starts += [at] if binary[at] & 0x7F else []
        at += _COMPACT_BYTES if binary[at + 3] & _COMPACT_BIT else _FULL_BYTES
    return starts, at


def _disassemble(binary: bytes, program: Program, deadline: float) -> str:
    environment, iga = iga64()
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "kernel.bin")).write_bytes(binary)
        options = "-p", _PLATFORMS[str(program.generation)], "-d", "-Xprint-hex-floats", str(file)
        done = subprocess.run(
            environment.command(str(iga), *options),
            env=environment.applied_to(dict(os.environ)),
            capture_output=True,
            text=True,
            timeout=deadline,
        )
    if done.returncode:
        raise NotEmulated("Intel's disassembler cannot read the code that the driver submitted.")
    return _PADDING.sub("", done.stdout)


def _require_same(text: str, program: Program) -> None:
    programs = read_programs(text, program.generation)
    uploaded = [instruction for each in programs for instruction in each.instructions]
    if len(uploaded) != len(program.instructions):
        raise NotEmulated("The driver submitted code of another length than the listing's.")
    for ours, theirs in zip(program.instructions, uploaded, strict=True):
        # Mesa 22.3 does not print a half immediate.
        is_printed = all(each.immediate != "?" for each in ours.sources)
        if _essence(ours, is_printed) != _essence(theirs, is_printed):
            raise NotEmulated(f"In place of line {ours.line}, the driver submitted `{theirs.text}`.")


def _essence(instruction: Instruction, with_immediates: bool) -> tuple[object, ...]:
    """Leaves out what syntaxes print in their own ways, and the immediates that a driver may patch."""
    if instruction.kind is Kind.WAIT:
        return (instruction.opcode,)
    if instruction.kind is Kind.BRANCH:
        return instruction.opcode, instruction.predicated, instruction.targets
    may_be_patched = instruction.opcode == "mov" or (instruction.opcode == "add" and instruction.all_lanes)
    immediates = [each.immediate for each in instruction.sources if each.immediate]
    operands = instruction.destination, *instruction.sources
    return (
        instruction.opcode,
        instruction.width,
        instruction.predicated,
        instruction.condition,
        [each.footprint[0][0] for each in operands if each and each.footprint],
        immediates if with_immediates and not may_be_patched else [],
    )
