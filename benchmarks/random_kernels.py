"""Emulates seeded random integer kernels, and holds their results against a CPU driver's.

Run it from the repository's root: python -m benchmarks.random_kernels [--count 2000] [--first SEED]

Each kernel has branches, loops and barriers, and is written in both GLSL and OpenCL C. The seeds take the
builds in turn. One that is not verified is shrunk, and printed with what both CPU drivers make of it.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from isatool.base.errors import IsatoolError
from isatool.case.load import load_case
from isatool.case.storage import Values
from isatool.case.variant import variant_of
from isatool.compilers.offline import OfflineCompiler
from isatool.engine.emulation.case import emulate_case
from isatool.engine.run.bench import open_bench
from isatool.results.emulation import Emulated

BUILDS = [
    ("tgl", "mesa-22.3"),
    ("dg2", "mesa-25.0"),
    ("bmg", "mesa-latest"),
    ("tgl", "igc-1.0"),
    ("ptl", "mesa-latest"),
    ("tgl", "mesa-25.0"),
    ("bmg", "igc-latest"),
]
GROUPS, WORDS, BATCH, DEADLINE = 3, 256, 63, 120.0
VARIABLES = "abcd"
OPERATIONS = [
    *(f"({{}} {operator} {{}})" for operator in "+-*^^+&|"),
    "({} << ({} & 31u))",
    "({} >> ({} & 31u))",
    "UNSIGNED(SIGNED({}) >> ({} & 31u))",
    "({} / ({} | 1u))",
    "({} % (({} & 255u) + 1u))",
    "min({}, {})",
    "UNSIGNED(max(SIGNED({}), SIGNED({})))",
    "(ONES({}) + {})",
    "(values[{} & 255u] ^ {})",
]
CONDITIONS = ["{} < {}", "SIGNED({}) >= SIGNED({})", "(({} ^ {}) & 3u) == 0u", "(({} + {}) & 16u) != 0u"]
HEADS = {
    ".comp": """#version 450
#define SIGNED(x) int(x)
#define UNSIGNED(x) uint(x)
#define ONES(x) uint(bitCount(x))
#define BARRIER barrier()
layout(local_size_x = {lanes}) in;
layout(binding = 0) readonly buffer Values {{ uint values[]; }};
layout(binding = 1) writeonly buffer Result {{ uint result[]; }};
shared uint tile[{lanes}];
void main() {{
uint lane = gl_LocalInvocationID.x, group = gl_WorkGroupID.x;""",
    ".cl": """#define SIGNED(x) as_int(x)
#define UNSIGNED(x) as_uint(x)
#define ONES(x) popcount(x)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
__attribute__((reqd_work_group_size({lanes}, 1, 1)))
kernel void random(global const uint *values, global uint *result) {{
local uint tile[{lanes}];
uint lane = get_local_id(0), group = get_group_id(0);""",
}


class Statement(NamedTuple):
    text: str
    bodies: tuple[tuple["Statement", ...], ...] = ()
    """A loop has one, and a branch two."""


Body = tuple[Statement, ...]


class Kernel(NamedTuple):
    lanes: int
    body: Body

    def source(self, suffix: str) -> str:
        lines = [
            HEADS[suffix].format(lanes=self.lanes),
            f"uint item = group * {self.lanes}u + lane;",
            "uint a = values[item & 255u], b = values[group], c = item, d = values[255u - lane];",
            *_lines(self.body),
            *(f"result[4u * item + {index}u] = {name};" for index, name in enumerate(VARIABLES)),
        ]
        return "\n".join([*lines, "}\n"])


def _lines(body: Body) -> Iterator[str]:
    for text, bodies in body:
        yield text + " {" * bool(bodies)
        for index, inner in enumerate(bodies, 1):
            yield from (f"  {line}" for line in _lines(inner))
            yield "}" if index == len(bodies) else "} else {"


class _Generator(Random):
    def kernel(self) -> Kernel:
        self.lanes = self.choice([24, 40, 64, 96])
        return Kernel(self.lanes, self.body(0, is_uniform=True, may_leave=False))

    def value(self, depth: int = 2) -> str:
        if depth and self.random() < 0.75:
            return self.choice(OPERATIONS).format(self.value(depth - 1), self.value(depth - 1))
        constant = f"{self.getrandbits(self.choice([3, 12, 32]))}u"
        return self.choice([*VARIABLES, *VARIABLES, "lane", "group", constant, constant])

    def condition(self) -> str:
        return self.choice(CONDITIONS).format(self.choice(VARIABLES), self.value(1))

    def body(self, depth: int, is_uniform: bool, may_leave: bool) -> Body:
        count = self.randint(1, 3) if depth else self.randint(4, 7)
        return tuple(self.statement(depth, is_uniform, may_leave) for _ in range(count))

    def statement(self, depth: int, is_uniform: bool, may_leave: bool) -> Statement:
        """A barrier stands only where every lane comes, and no lane leaves a loop that may hold one."""
        name, counter = self.choice(VARIABLES), f"i{depth}"
        kinds = ["assign", "assign", "select", *["exchange"] * is_uniform, *["leave"] * may_leave]
        kind = self.choice(kinds + ["branch", "loop"] * 2 * (depth < 3))
        stays_uniform = is_uniform and self.random() < 0.4
        if kind == "branch":
            condition = (
                f"(values[group] & {1 << self.randrange(8)}u) != 0u" if stays_uniform else self.condition()
            )
            arms = tuple(self.body(depth + 1, stays_uniform, may_leave) for _ in range(2))
            return Statement(f"if ({condition})", arms)
        if kind == "loop":
            trips = "group + 1u" if stays_uniform else f"{self.value(1)} % 5u"
            head = f"for (uint {counter} = {trips}; {counter} > 0u; {counter}--)"
            return Statement(head, (self.body(depth + 1, stays_uniform, not stays_uniform),))
        if kind == "exchange":
            read = f"{name} += tile[{self.value(1)} % {self.lanes}u];"
            return Statement(f"tile[lane] = {self.value(1)}; BARRIER; {read} BARRIER;")
        if kind == "leave":
            return Statement(f"if ({self.condition()}) {self.choice(['break', 'continue'])};")
        if kind == "select":
            return Statement(f"{name} ^= {self.condition()} ? {self.value(1)} : {self.value(1)};")
        return Statement(f"{name} += {self.value()};")


def kernel_of(seed: int) -> Kernel:
    return _Generator(seed).kernel()


def _write_case(folder: Path, kernels: Sequence[Kernel], suffix: str, expect: str = "") -> Path:
    """The case has a launch and an output for each kernel."""
    lines = ["format = 1", "[left]", f'source = "0{suffix}"']
    for index, kernel in enumerate(kernels):
        (folder / f"{index}{suffix}").write_text(kernel.source(suffix))
        lines += ["[[launch]]", f'source = "{index}{suffix}"', f"groups = [{GROUPS}]"]
        lines += [f'arguments = {{ values = "values", result = "result{index}" }}']
    lines += ["[arguments]", f'values = {{ type = "uint32", shape = [{WORDS}], high = "2**32" }}']
    lines += [
        f'result{index} = {{ type = "uint32", shape = [{4 * GROUPS * each.lanes}], output = true{expect} }}'
        for index, each in enumerate(kernels)
    ]
    (folder / "random.toml").write_text("\n".join(lines))
    return folder / "random.toml"


def on_cpu(kernels: Sequence[Kernel], folder: Path, suffix: str = ".comp") -> list[Values]:
    with open_bench(
        load_case(_write_case(folder, kernels, suffix)), device="cpu", deadline=DEADLINE
    ) as bench:
        bench.verify()
        return [bench.outcomes["left"].outputs[f"result{index}"] for index in range(len(kernels))]


def emulated(kernel: Kernel, expected: Values, target: str, toolchain: str, folder: Path) -> Emulated:
    np.save(folder / "expected.npy", expected)
    suffix = ".cl" if toolchain.startswith("igc") else ".comp"
    case = load_case(_write_case(folder, [kernel], suffix, ', expect = "expected.npy"'))
    listing = OfflineCompiler(variant_of(case.sides["left"]), toolchain, target, DEADLINE).compile()
    return emulate_case(case, {"left": listing}, deadline=DEADLINE)["left"]


def _smaller(body: Body) -> Iterator[Body]:
    for index, statement in enumerate(body):
        before, after = body[:index], body[index + 1 :]
        yield before + after
        for position, inner in enumerate(statement.bodies):
            for smaller in _smaller(inner):
                bodies = (*statement.bodies[:position], smaller, *statement.bodies[position + 1 :])
                yield (*before, Statement(statement.text, bodies), *after)


def shrunk(kernel: Kernel, status: str, target: str, toolchain: str, folder: Path) -> Kernel:
    """Drops statements for as long as emulation ends in the same way."""
    while True:
        candidates = [Kernel(kernel.lanes, body) for body in _smaller(kernel.body)][:BATCH]
        results = zip(candidates, on_cpu(candidates, folder) if candidates else [], strict=True)
        alike = (
            each
            for each, right in results
            if emulated(each, right, target, toolchain, folder).status == status
        )
        if (smaller := next(alike, None)) is None:
            return kernel
        kernel = smaller


def explain(kernel: Kernel, status: str, target: str, toolchain: str, folder: Path) -> None:
    kernel = shrunk(kernel, status, target, toolchain, folder)
    (vulkan,), (opencl,) = (on_cpu([kernel], folder, suffix) for suffix in HEADS)
    print("\n".join(_lines(kernel.body)))
    print(f"With {kernel.lanes} lanes, the CPU drivers {'agree' if (vulkan == opencl).all() else 'differ'}.")
    print(emulated(kernel, vulkan, target, toolchain, folder).reason, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--build", nargs=2, action="append", metavar=("TARGET", "TOOLCHAIN"))
    parser.add_argument("--no-shrink", action="store_true")
    arguments, statuses = parser.parse_args(), Counter[str]()
    builds, stop = arguments.build or BUILDS, arguments.first + arguments.count
    for first in range(arguments.first, stop, BATCH):
        # Fewer workers are kept than there are builds, so each build takes its seeds in a row.
        seeds = sorted(range(first, min(first + BATCH, stop)), key=lambda seed: seed % len(builds))
        kernels = [*map(kernel_of, seeds)]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for seed, kernel, expected in zip(seeds, kernels, on_cpu(kernels, folder), strict=True):
                target, toolchain = builds[seed % len(builds)]
                try:
                    result = emulated(kernel, expected, target, toolchain, folder)
                except IsatoolError as error:
                    statuses["not built"] += 1
                    print(f"Seed {seed}, {toolchain} for {target}: not built. {error}", flush=True)
                    continue
                statuses[result.status] += 1
                if not result.verified:
                    print(
                        f"Seed {seed}, {toolchain} for {target}: {result.status}. {result.reason}", flush=True
                    )
                    if not arguments.no_shrink:
                        explain(kernel, result.status, target, toolchain, folder)
        print(
            f"Of {statuses.total()}: {', '.join(f'{n} {status}' for status, n in statuses.items())}",
            flush=True,
        )


if __name__ == "__main__":
    main()
