"""Checks the SASS reader against the register life ranges that nvdisasm prints.

    python benchmarks/sass_oracle.py [CUBIN...]

With no cubins, nvcc builds sass_variety.cu for each architecture that it knows, and sass_asynchronous.cu
for those that have bulk copies.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from isatool.compilers.nvidia.cubin import programs
from isatool.isa.dialects.nvidia.vocabulary import FILES
from isatool.isa.model import Instruction
from isatool.isa.read import read_programs

ARCHITECTURES = ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120")
SOURCES = {"sass_variety": ARCHITECTURES, "sass_asynchronous": ("sm_90a", "sm_100a", "sm_120a")}
_TITLES = {"GPR": "R", "PRED": "P", "UGPR": "UR", "UPRED": "UP"}


def life_ranges(lines: list[str]) -> Iterator[tuple[int, set[int], set[int]]]:
    """For each instruction: its line, and the registers that nvdisasm marks as read and as written."""
    header: list[str] = []
    columns: dict[int, int] = {}
    for number, line in enumerate(lines, 1):
        code, _, chart = line.partition("// ")
        if chart.startswith("+"):
            columns, header = _columns(header) or columns, []
        elif chart.startswith("|") and not code.strip():
            header.append(chart)
        elif re.match(r"\s*/\*\w+\*/", code):
            yield (
                number,
                *({each for at, each in columns.items() if chart[at] in marks} for marks in ("vx", "^x")),
            )


def _columns(header: list[str]) -> dict[int, int]:
    """Register numbers are written downwards, under the name of their file."""
    columns = {}
    for cell in re.finditer(r"(?<=\|) *(\w+) *(?=\|)", header[0] if header else ""):
        for at in range(*cell.span()):
            digits = "".join(row[at] for row in header[1:]).strip()
            if digits.isdecimal() and cell[1] in _TITLES:
                columns[at] = FILES[_TITLES[cell[1]]][int(digits)]
    return columns


def disagreements(cubin: Path) -> tuple[int, list[int], list[Instruction]]:
    """The number of instructions, the lines that did not parse, and the instructions that differ."""
    command = [programs()[0], "--print-code", "--life-range-mode", "narrow", cubin]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    read = {each.line: each for program in read_programs(text) for each in program.instructions}
    marked = list(life_ranges(text.split("\n")))
    wrong = []
    for line, reads, writes in marked:
        # nvdisasm charges a call with what the subroutine uses, and P2R with no predicates.
        if (ours := read.get(line)) and ours.opcode not in ("call", "ret", "p2r"):
            # For sm_8x it marks the descriptor of a global access, but does not print it.
            if ours.message and "UR" not in ours.text:
                reads -= set(FILES["UR"])
            kept = writes if ours.predicated else set()
            if dict(ours.writes).keys() != writes or dict(ours.reads).keys() - kept != reads - kept:
                wrong.append(ours)
    return len(marked), [line for line, _, _ in marked if line not in read], wrong


def built_cubins(folder: Path) -> Iterator[Path]:
    for name, architectures in SOURCES.items():
        source = Path(__file__).with_name(f"{name}.cu")
        for architecture in architectures:
            cubin = folder / f"{name}.{architecture}.cubin"
            subprocess.run(["nvcc", "-cubin", "-w", f"-arch={architecture}", "-o", cubin, source], check=True)
            yield cubin


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for file in [*map(Path, sys.argv[1:])] or built_cubins(Path(scratch)):
            count, unparsed, differing = disagreements(file)
            opcodes = dict(Counter(each.opcode for each in differing))
            print(file.stem, count, "instructions,", len(unparsed), "unparsed, differing:", opcodes or 0)
