"""Holds the parsers to the compilers' own headers, and to Intel's disassembler.

    python benchmarks/oracle.py [--target T ...] [--toolchain X ...] [SOURCE ...]

With no sources, every bundled kernel, on every target and toolchain. For each listing:
- no line is unparsed, and the counts agree with the header;
- the size of registers inferred from the text is the target's;
- every instruction reads and writes what `iga64 -Xprint-deps` says of its binary. iga64 assembles IGC's
  text itself, and Mesa prints its bytes with INTEL_DEBUG=hex;
- iga64's spelling of the binary parses to the same opcodes, messages, values, marks and branch targets.

Exits with 1 on any difference other than those that `excuse` names.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from isatool.apis.vulkan.compile_job import compile_shader
from isatool.base.errors import DriverCrash, InputError
from isatool.case.build_options import BuildOptions
from isatool.compilers.intel import mesa
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import TARGETS
from isatool.isa.model import Instruction, Kind, Program, RegisterFile, Space, file_of
from isatool.isa.read import read_programs
from isatool.languages.spirv.front_end import load_shader
from isatool.toolchain.components import iga64
from isatool.toolchain.resolve import resolve
from isatool.worker.pool import borrow

ROOT = Path(__file__).resolve().parent.parent
PLATFORMS = {
    "skl": ("gen9", "9"),
    "icl": ("gen11", "11"),
    "tgl": ("gen12", "12p1"),
    "dg1": ("gen12", "12p1"),
    "dg2": ("xe-hpg", "12p71"),
    "mtl": ("xe-hpg", "12p71"),
    "lnl": ("xe2", "2"),
    "bmg": ("xe2", "2"),
    "ptl": ("xe3", "3"),
}
FILES = {"r": 0, "acc": 1024, "f": 2048, "a": 3072, "s": 4096}
OTHER_SIZES = {"f": 4, "a": 32}
HEX = re.compile(r"^((?:[\da-f]{2} ){8}(?:(?:[\da-f]{2} ){8})?)", re.MULTILINE)
SET = re.compile(r"([ds])[\w-]*:\{([^}]*)\}")
MEMBER = re.compile(r"([a-z]+)(\d+)(?::(\d+))?(?:\[([^\]]*)\])?")
LENGTHS = re.compile(r"wr:(\d+)h?\+(\d+), rd:(\d+)")
LOST_DESTINATION = "Mesa 25.0 prints some Gen11 destinations as null"

Bytes = set[tuple[int, int]]


class Refused(Exception):
    """iga64 cannot read the code."""


def run_iga(target: str, *arguments: str) -> str:
    # The newest no longer knows Gen9 well.
    environment, program = iga64("1.0" if target in ("skl", "icl") else "latest")
    command = environment.command(str(program), "-p", PLATFORMS[target][1], *arguments)
    done = subprocess.run(
        command, env=environment.applied_to(dict(os.environ)), capture_output=True, text=True
    )
    if done.returncode:
        raise Refused(done.stderr[:300])
    return done.stdout


def mesa_binary(source: Path, toolchain: str, target: str) -> bytes:
    environment = resolve(toolchain, "mesa").environment + stand_in(TARGETS[target]) + mesa.dump_environment()
    with borrow(environment.with_variables(INTEL_DEBUG="cs,hex"), toolchain) as worker:
        worker.call(compile_shader, load_shader(source, BuildOptions()))
        return bytes.fromhex("".join(HEX.findall(worker.output().rpartition("Native code for")[2])))


def disassembly(source: Path, text: str, toolchain: str, target: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        assembly, binary = Path(folder, "kernel.asm"), Path(folder, "kernel.bin")
        if toolchain.startswith("mesa"):
            binary.write_bytes(mesa_binary(source, toolchain, target))
        else:
            assembly.write_text(text)
            run_iga(target, "-a", "-Xforce-no-compact", str(assembly), "-o", str(binary))
        return run_iga(target, "-d", "-Xprint-deps", "-Xprint-hex-floats", str(binary))


def stated_bytes(lines: list[str], line: int, size: int) -> dict[str, Bytes]:
    """From the comments above an instruction: `d` for what it writes, and `s` for what it reads."""
    stated: dict[str, Bytes] = {"d": set(), "s": set()}
    while lines[(line := line - 1) - 1].startswith("//"):
        for side, members in SET.findall(lines[line - 1]):
            for name, number, count, ranges in MEMBER.findall(members):
                whole = f"0-{OTHER_SIZES.get(name, size) - 1}"
                runs = [run.split("-") for run in (ranges or whole).split(",")]
                first = FILES[name] + int(number)
                stated[side] |= {
                    (register, byte)
                    for register in range(first, first + int(count or 1))
                    for run in runs
                    for byte in range(int(run[0]), int(run[-1]) + 1)
                }
    return stated


def splits_addresses(send: Instruction) -> bool:
    stated = re.search(r"(?:wr:|mlen |src0_len = )(\d+)", send.text)
    return bool(stated) and int(stated[1]) != len(send.sources[0].footprint)


def lost_destination(instruction: Instruction) -> bool:
    result = instruction.destination
    return result is not None and result.indirect and not result.footprint


def excuse(instruction: Instruction, file: RegisterFile, ours: Bytes, theirs: Bytes) -> str | None:
    """The known reason, if any, for which iga64 and the model differ in one register file."""
    opcode, message, result, text = (
        instruction.opcode,
        instruction.message,
        instruction.destination,
        instruction.text,
    )
    general, address = file is RegisterFile.GENERAL, file is RegisterFile.ADDRESS
    accumulator, flag = file is RegisterFile.ACCUMULATOR, file is RegisterFile.FLAG
    indirect = any(source.indirect for source in instruction.sources)
    reasons = {
        "iga64 does not track control and state registers": file is RegisterFile.SPECIAL,
        "iga64 gives an integer product 8 bytes of accumulator": (
            accumulator and opcode in ("mul", "mach", "macl") and set() < ours < theirs
        ),
        "iga64 has subb read the accumulator, which it only writes": accumulator
        and opcode == "subb"
        and not ours,
        "iga64 has csel write the flag, which it leaves alone": flag and opcode == "csel" and not ours,
        "iga64 leaves out the other lanes that any and all look at": (
            flag and re.search(r"\.(any|all)\d", text) and theirs < ours
        ),
        "iga64 takes a return address for a full vector": opcode in ("call", "ret") and ours < theirs,
        "iga64 halves the subregister of a descriptor": address and message and len(ours) >= len(theirs) > 0,
        "iga64 leaves out the address of an indirect destination": address
        and result
        and result.indirect
        and not theirs,
        "iga64 does not follow an indirect read to its vector": general and indirect and theirs < ours,
        "iga64 does not follow a gather to its registers": message
        and re.search(r"s0\b", text)
        and theirs <= ours,
        "iga64 assumes that the first payload holds the addresses and nothing else": (
            general
            and message
            and message.registers_sent == len(dict(ours))
            and splits_addresses(instruction)
        ),
        "iga64 has only the used bytes of a message's registers": general and message and theirs < ours,
        "iga64 has one byte for a reply of no registers": (
            general and message and message.registers_returned == 0 and not ours and len(theirs) == 1
        ),
        LOST_DESTINATION: lost_destination(instruction) and not ours,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def compare_bytes(instruction: Instruction, stated: dict[str, Bytes]) -> list[tuple[str | None, str]]:
    found = []
    for side, footprint in (("s", instruction.reads), ("d", instruction.writes)):
        modelled = {(at, byte) for at, mask in footprint for byte in range(64) if mask >> byte & 1}
        for file in {file_of(register) for register, _ in modelled ^ stated[side]}:
            ours, theirs = (
                {each for each in all if file_of(each[0]) is file} for all in (modelled, stated[side])
            )
            verb = "reads" if side == "s" else "writes"
            counts = [dict(Counter(register for register, _ in each)) for each in (ours, theirs)]
            detail = f"{verb} {file.name} {counts[0]}, not {counts[1]}"
            found.append((excuse(instruction, file, ours, theirs), detail))
    return found


def meaning(instruction: Instruction) -> dict[str, object]:
    names = ["opcode", "lane_offset", "predicated", "condition", "message", "targets", "falls_through"]
    if instruction.kind not in (Kind.WAIT, Kind.BRANCH):
        names += ["width", "all_lanes"]
    return {name: getattr(instruction, name) for name in names} | {
        "footprints": [
            sorted(pair for pair in footprint if pair[0] < RegisterFile.SPECIAL)
            for footprint in (instruction.reads, instruction.writes)
            if not any(each.indirect for each in instruction.sources)
        ],
        # iga64 leaves out a pipe that is the instruction's own.
        "sync": instruction.sync._replace(distance_pipe=""),
        "sources": [(each.immediate or each.type, each.modifier) for each in instruction.sources],
    }


def compare_meaning(ours: Instruction, theirs: Instruction, scoreboard: bool) -> list[tuple[str | None, str]]:
    first, second = meaning(ours), meaning(theirs)
    if ours.message and (lengths := LENGTHS.search(theirs.text)):
        first["lengths"] = ours.message.registers_sent, ours.message.registers_returned
        second["lengths"] = int(lengths[1]) + int(lengths[2]), int(lengths[3])
    reasons = {}
    if "Half Float IMM" in ours.text:
        reasons["sources"] = "Mesa 22.3 does not print half-float values"
    if lost_destination(ours):
        reasons["footprints"] = LOST_DESTINATION
    if ours.opcode == "sync.bar" and ours.predicated:
        reasons |= dict.fromkeys(["predicated", "footprints"], "iga64 does not print the predicate of a sync")
    if not scoreboard:
        reasons["sync"] = "Mesa 26.2 prints marks for GPUs that have no scoreboard"
    return [
        (reasons.get(name), f"{name} {first[name]}, not {second.get(name)}")
        for name in first
        if first[name] != second.get(name)
    ]


def header_problems(program: Program, text: str, toolchain: str) -> list[str]:
    instructions, reported = program.instructions, program.reported
    problems = [f"unparsed: {text.splitlines()[line - 1]}" for line in program.unparsed_lines]
    # Mesa's count leaves out some of its nops, but its size before compaction has everything.
    size = re.search(r"Compacted (\d+) to", text)
    total = int(size[1]) // 16 if size else reported.instructions
    if len(instructions) != total or program.fragment:
        problems.append(f"count: {len(instructions)} instructions, but the header has {total}")
    if toolchain.startswith("mesa"):
        sends = [each.message for each in instructions if each.message]
        spilled = (reported.spills or 0) + (reported.fills or 0)
        if len(sends) - spilled != reported.sends:
            problems.append(f"sends: {len(sends)} with {spilled} spills and fills, not {reported.sends}")
        if sum(message.space is Space.SCRATCH for message in sends) < spilled:
            problems.append("scratch: fewer messages than spills and fills")
    return problems


def check(source: Path, toolchain: str, target: str) -> tuple[Counter[str], list[str]]:
    """The tally of instructions by outcome, and the differences that have no excuse."""
    generation = PLATFORMS[target][0]
    text = compile_offline(source, BuildOptions(), toolchain, target).text
    (program,) = read_programs(text, generation)
    problems = header_problems(program, text, toolchain)
    (unaided,) = read_programs(text)
    if unaided.register_bytes != program.register_bytes:
        problems.append(f"generation: inferred {unaided.generation}")
    tally: Counter[str] = Counter()
    if unaided.generation != generation:
        tally[f"listings for {generation} that read as {unaided.generation} with no hint"] += 1

    try:
        spelled = disassembly(source, text, toolchain, target)
    except Refused as error:
        if "inconvertible align16" in str(error):
            return Counter(["listings in align16 forms that iga64 cannot print"]), problems
        return Counter(), [*problems, f"iga64 refused: {error}"]
    (again,), lines = read_programs(spelled, generation), spelled.split("\n")
    problems += [f"unparsed from iga64: {lines[line - 1]}" for line in again.unparsed_lines]
    if len(again.instructions) != len(program.instructions):
        return Counter(), [*problems, f"length: iga64 shows {len(again.instructions)} instructions"]
    for ours, theirs in zip(program.instructions, again.instructions, strict=True):
        differences = compare_bytes(ours, stated_bytes(lines, theirs.line, program.register_bytes))
        differences += compare_meaning(ours, theirs, generation not in ("gen9", "gen11"))
        problems += [f"{ours.opcode} {detail}: {ours.text}" for reason, detail in differences if not reason]
        tally.update({reason or "differ" for reason, _ in differences} or {"agree to the byte"})
        tally["instructions"] += 1
    return tally, problems


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", nargs="*", type=Path)
    parser.add_argument("--target", action="append", choices=PLATFORMS)
    parser.add_argument("--toolchain", action="append")
    arguments = parser.parse_args()
    sources = arguments.sources or sorted([*ROOT.glob("cl_kernels/*.cl"), *ROOT.glob("shaders/*.comp")])
    total: Counter[str] = Counter()
    by_kind = defaultdict(list)
    for target in arguments.target or PLATFORMS:
        for toolchain in TARGETS[target].toolchains:
            for source in sources:
                suits = (source.suffix == ".cl") == toolchain.startswith("igc")
                if not suits or toolchain not in (arguments.toolchain or [toolchain]):
                    continue
                try:
                    tally, problems = check(source, toolchain, target)
                except (InputError, DriverCrash):
                    total["kernels that did not compile"] += 1
                    continue
                total += tally + Counter(listings=1)
                for problem in problems:
                    by_kind[toolchain, *problem.split()[:2]].append(
                        f"{source.name} {target} {toolchain}: {problem}"
                    )
    for name, count in total.most_common():
        print(f"{count:>9,}  {name}")
    for problems in by_kind.values():
        print(f"{len(problems):>9,}  like {problems[0]}")
    return 1 if by_kind or not total["listings"] else 0


if __name__ == "__main__":
    sys.exit(main())
