"""Time to diff IGC's and Mesa's builds of one large kernel, beside difflib on their opcodes alone.

    python benchmarks/diff_speed.py [--keep FOLDER]

The kernel is a matrix product, unrolled in the source. Compiling it takes a few minutes, so `--keep` saves
the listings for the next run. difflib is quadratic, and is run only on the smallest size.
"""

import argparse
import difflib
import tempfile
import time
from pathlib import Path

from isatool.analysis.analyse import analyse_as_stated
from isatool.analysis.diff import diff_programs
from isatool.case.build_options import BuildOptions
from isatool.compilers.offline import compile_offline
from isatool.isa.read import read_programs

TARGET_SECONDS, TARGET_SPEED_UP = 2, 5
ROWS = 4
# Loops, and steps unrolled in each. A step is about 90 instructions.
SHAPES = ((1, 116), (11, 10), (28, 10), (55, 10))
OPENCL = """\
__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void product(global const float4 *a, global const float4 *b, global float4 *c, int n) {
  int col = get_global_id(0), row = get_group_id(1);
"""
GLSL = """\
#version 450
#define float4 vec4
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer A { vec4 a[]; };
layout(binding = 1) readonly buffer B { vec4 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };
layout(push_constant) uniform P { int n; };
void main() {
  int col = int(gl_GlobalInvocationID.x), row = int(gl_WorkGroupID.y);
"""
SIDES = {"igc-2.40": (".cl", OPENCL), "mesa-25.0": (".comp", GLSL)}


def body(loops: int, steps: int) -> str:
    lines = [f"float4 sum{row} = a[col + {row}];" for row in range(ROWS)]
    for loop in range(loops):
        lines.append(f"for (int k = {loop}; k < n; k += {steps}) {{")
        for step in range(steps):
            lines.append("{")
            lines += [f"float4 y{part} = b[(k + {step}) * 4096 + {1024 * part} + col];" for part in range(4)]
            for row in range(ROWS):
                lines.append(f"float4 x{row} = a[row * 4096 + {1024 * row + step} + k];")
                lines += [f"sum{row} += x{row}.{name} * y{part};" for part, name in enumerate("xyzw")]
            lines.append("}")
        lines.append("}")
    lines += [f"c[(row * {ROWS} + {row}) * n + col] = sum{row};" for row in range(ROWS)]
    return "\n".join([*lines, "}"])


def listing(folder: Path, toolchain: str, loops: int, steps: int) -> str:
    suffix, head = SIDES[toolchain]
    source = folder / f"product_{loops}x{steps}{suffix}"
    saved = source.with_suffix(f".{toolchain}.txt")
    if not saved.exists():
        source.write_text(head + body(loops, steps))
        saved.write_text(compile_offline(source, BuildOptions(simd=16), toolchain, "tgl", deadline=1800).text)
    return saved.read_text()


def measure(texts: list[str], shape: str) -> None:
    start = time.process_time()
    left, right = (analyse_as_stated(read_programs(text, "gen12")[0]) for text in texts)
    analysed = time.process_time()
    diff = diff_programs(left, right)
    end = time.process_time()
    if diff.gap is None:
        raise SystemExit(f"{shape}: {diff.conclusion}")
    sizes = [len(side.program.instructions) for side in (left, right)]
    paired = sum(partner is not None for partner in diff.alignment.left_partner) / min(sizes)
    row = (
        f"{shape:10} {sizes[0]:7,} {sizes[1]:7,} {paired:7.0%} {analysed - start:15.2f} {end - analysed:6.2f}"
    )
    row += f" {end - start:6.2f}"
    if max(sizes) < 15_000:
        opcodes = [[each.opcode for each in side.program.instructions] for side in (left, right)]
        before = time.process_time()
        difflib.SequenceMatcher(None, *opcodes, autojunk=False).get_opcodes()
        baseline = time.process_time() - before
        row += f" {baseline:8.1f} {baseline / (end - start):8.1f}x"
    print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    keep = parser.parse_args().keep
    print(f"Target at 10,000: {TARGET_SECONDS} s in all, and {TARGET_SPEED_UP}x difflib. CPU seconds:")
    print("loops          IGC    Mesa  paired  read + analyse   diff  total  difflib  speed-up")
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for loops, steps in SHAPES:
            measure([listing(folder, toolchain, loops, steps) for toolchain in SIDES], f"{loops} x {steps}")


if __name__ == "__main__":
    main()
