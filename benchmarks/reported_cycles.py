"""How well `estimated.cycles` agrees with the cycles that Mesa reports. Both are estimates.

    python benchmarks/reported_cycles.py

Compiles every bundled shader with every Mesa for every target that it knows. Exits with 1 if the
kernels that were left out while the costs were set miss either goal.
"""

import statistics
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from isatool.analysis.analyse import analyse_as_stated
from isatool.case.build_options import BuildOptions
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import INTEL, TARGETS
from isatool.isa.read import read_programs

SHADERS = Path(__file__).parent.parent / "shaders"
SEEN = {
    "attention",
    "convolution",
    "embedding_bag",
    "histogram",
    "mad_chain",
    "matmul",
    "matmul_rows",
    "reduction",
    "transpose",
}
"""The only kernels whose reported cycles may be looked at when changing a cost."""
LEAST_CORRELATION, MOST_MEDIAN_ERROR = 0.95, 0.15


class Point(NamedTuple):
    kernel: str
    toolchain: str
    target: str
    reported: int
    estimated: int

    @property
    def error(self) -> float:
        return abs(self.estimated / self.reported - 1)


def measure(builds: Iterable[tuple[str, str]], kernels: Iterable[str]) -> list[Point]:
    """`builds` are pairs of a toolchain and a target."""
    jobs = [(kernel, *build) for build in builds for kernel in sorted(kernels)]
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda job: _point(*job), jobs))


def _point(kernel: str, toolchain: str, target: str) -> Point:
    listing = compile_offline(SHADERS / f"{kernel}.comp", BuildOptions(), toolchain, target)
    (program,) = read_programs(listing.text, TARGETS[target].generation)
    reported, estimated = program.reported.cycles, analyse_as_stated(program).result.estimated.cycles
    if not reported:
        raise ValueError(f"{toolchain} reports no cycles for {kernel} on {target}.")
    # A listing that gets no estimate stays in, as an error of 100%.
    return Point(kernel, listing.build.toolchain, target, reported, estimated or 0)


def left_out_kernels() -> set[str]:
    return {path.stem for path in SHADERS.glob("*.comp")} - SEEN


def rank_correlation(points: Sequence[Point]) -> float:
    """Spearman's, with tied values sharing their mean rank."""

    def ranks(values: list[int]) -> list[float]:
        ordered = sorted(values)
        return [ordered.index(value) + (ordered.count(value) - 1) / 2 for value in values]

    return statistics.correlation(
        ranks([point.reported for point in points]), ranks([point.estimated for point in points])
    )


def median_error(points: Sequence[Point]) -> float:
    return statistics.median(point.error for point in points)


def _show(title: str, points: Sequence[Point]) -> None:
    worst = max(points, key=lambda point: point.error)
    print(
        f"{title:22} {len(points):8} {rank_correlation(points):11.4f} {median_error(points):12.1%}"
        f"  {worst.error:.0%} ({worst.kernel}, {worst.toolchain}, {worst.target})"
    )


def main() -> int:
    builds = [
        (toolchain, target.name)
        for target in TARGETS.values()
        for toolchain in target.toolchains
        if target.vendor == INTEL and toolchain.startswith("mesa")
    ]
    left_out = measure(builds, left_out_kernels())
    print(f"Goal, left out: rank correlation {LEAST_CORRELATION}, median error {MOST_MEDIAN_ERROR:.0%}.")
    print(f"{'kernels':22} listings correlation median error  worst")
    _show(f"{len(SEEN)} seen", measure(builds, SEEN))
    _show(f"{len(left_out_kernels())} left out", left_out)
    for field in ("toolchain", "target"):
        for value in dict.fromkeys(getattr(point, field) for point in left_out):
            _show(f"  {value}", [point for point in left_out if getattr(point, field) == value])
    return int(rank_correlation(left_out) < LEAST_CORRELATION or median_error(left_out) > MOST_MEDIAN_ERROR)


if __name__ == "__main__":
    sys.exit(main())
