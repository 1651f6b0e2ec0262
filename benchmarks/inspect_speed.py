"""Time and memory to inspect large listings of several shapes.

    python benchmarks/inspect_speed.py

The figures are for the whole of `isatool inspect --json`, its start included.
"""

import os
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from isatool.analysis.analyse import analyse_as_stated
from isatool.isa.read import read_programs

SIZES = (500, 10_000, 25_000, 50_000)
TARGET_SECONDS, TARGET_MEGABYTES = 3, 500
FLAGS = "{ align1 1H @1 };"


def step(turn: int) -> list[str]:
    """An address, a load that is waited on at once, and 16 mads: a row of a tiled matrix product."""
    data = 34 + 8 * (turn % 2)
    lines = [
        f"add(16) g120<1>D g118<8,8,1>D {16 * turn}D {FLAGS}",
        f"send(16) g{data}UD g120UD nullUD 0x048050fe 0x00000000\n    dp data 1 MsgDesc: (untyped surface "
        f"read, Surface = 254, SIMD16, Mask = 0x0) mlen 2 ex_mlen 0 rlen 8 {{ align1 1H @1 ${turn % 16} }};",
    ]
    for mad in range(16):
        total = 50 + 2 * ((4 * turn + mad // 4) % 28)
        first, second = data + 2 * (mad % 4), 2 + 2 * mad
        lines.append(f"mad(16) g{total}<1>F g{total}<8,8,1>F g{first}<8,8,1>F g{second}<1,1,1>F {FLAGS}")
    return lines


def in_loop(body: list[str], label: int) -> list[str]:
    return [
        f"LABEL{label}:",
        *body,
        f"add(16) g118<1>D g118<8,8,1>D 4D {FLAGS}",
        f"cmp.l.f0.0(16) null<1>D g118<8,8,1>D g1<0,1,0>D {FLAGS}",
        f"(+f0.0) while(16) JIP: LABEL{label} {FLAGS}",
    ]


def in_branch(body: list[str], label: int) -> list[str]:
    return [
        f"cmp.l.f0.0(16) null<1>D g116<8,8,1>D {label}D {FLAGS}",
        f"(+f0.0) if(16) JIP: LABEL{label} UIP: LABEL{label} {FLAGS}",
        *body,
        f"LABEL{label}:",
        f"endif(16) JIP: LABEL{label} {FLAGS}",
    ]


EXIT = [
    f"cmp.l.f0.0(16) null<1>D g50<8,8,1>D 0D {FLAGS}",
    f"(+f0.0) break(16) JIP: LABEL1 UIP: LABEL1 {FLAGS}",
]
SHAPES = {
    "straight": step,
    "one huge loop": step,
    "many loops": lambda turn: in_loop(step(turn), turn + 2),
    "many branches in a loop": lambda turn: in_branch(step(turn)[:9], turn + 2),
    "many exits from a loop": lambda turn: [*step(turn)[:4], *EXIT],
}


def listing(shape: str, size: int) -> str:
    turns = size // sum(";" in line for line in SHAPES[shape](0))
    body = [line for turn in range(turns) for line in SHAPES[shape](turn)]
    if shape.endswith("loop"):
        body = in_loop(body, 0)
        body.insert(-1, "LABEL1:")
    text = "\n".join(
        [
            f"mov(16) g118<1>UD 0x00000000UD {FLAGS}",
            *body,
            "send(16) nullUD g126UD nullUD 0x02000000 0x00000000",
            "    thread_spawner MsgDesc: mlen 1 ex_mlen 0 rlen 0 { align1 WE_all 1H @1 EOT };",
        ]
    )
    return (
        "Native code for unnamed compute shader (null)\n"
        f"SIMD16 shader: {text.count(';')} instructions. 0:0 spills:fills, scheduled with mode lifo.\n"
        f"{text}\n"
    )


def inspect(path: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    command = [sys.executable, "-m", "isatool", "inspect", "--json", str(path)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit("inspect failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def time_analysis(text: str) -> float:
    (program,) = read_programs(text)
    start = time.process_time()
    if analyse_as_stated(program).cost is None:
        raise SystemExit("A listing got no estimate, so its time would mean nothing.")
    return time.process_time() - start


def main() -> None:
    print(f"Target: 50,000 instructions in {TARGET_SECONDS} s and {TARGET_MEGABYTES} MB.")
    print(f"{'shape':24} instructions  CPU seconds    MB")
    with TemporaryDirectory() as folder:
        path = Path(folder, "listing.txt")
        for shape, size in product(SHAPES, SIZES):
            path.write_text(listing(shape, size))
            seconds, megabytes = inspect(path)
            print(f"{shape:24} {size:12,} {seconds:12.2f} {megabytes:5.0f}")
    for shape, size in product(SHAPES, SIZES[:2]):
        print(f"Analysis alone, {shape}, {size:,}: {1000 * time_analysis(listing(shape, size)):.0f} ms")


if __name__ == "__main__":
    main()
