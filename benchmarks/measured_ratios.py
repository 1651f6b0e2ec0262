"""How the estimated ratio of two kernels fares against the measured one.

    python benchmarks/measured_ratios.py RUN...

Takes folders that `isatool compare` saved on a GPU. The estimate is made afresh, as `isatool diff RUN` does.
"""

import statistics
import sys
from pathlib import Path
from typing import NamedTuple

import isatool
from isatool.results.diff import Gap
from isatool.results.finding import SideName
from isatool.results.saved_run import load_run

SAME_WITHIN = 1.05
"""Two times, or a time and the end of a range, that are closer than this are not told apart."""


class Point(NamedTuple):
    name: str
    measured: float
    gap: Gap | None

    @property
    def slower(self) -> SideName | None:
        return "right" if self.measured > SAME_WITHIN else "left" if self.measured < 1 / SAME_WITHIN else None


def point_of(folder: Path) -> Point | None:
    """None for a run whose times are not those of its listings."""
    run = load_run(folder)
    if run.timing is None or run.timing.ratio is None or not run.timing.matches_listing:
        return None
    return Point(run.name, run.timing.ratio, isatool.diff(folder).gap)


def report(points: list[Point]) -> None:
    print(f"{'':20}{'measured':>9}  {'estimated':16}named slower")
    for name, measured, gap in points:
        estimate = (
            f"{f'{gap.ratio[0]:.2f} to {gap.ratio[1]:.2f}':16}{gap.slower or ''}" if gap else "no ratio"
        )
        print(f"{name:20}{measured:9.2f}  {estimate}")
    rated = [(point, point.gap) for point in points if point.gap]
    print(f"\nWith a ratio: {len(rated)} of {len(points)}")
    if not rated:
        return
    misses = [max(gap.ratio[0] / point.measured, point.measured / gap.ratio[1], 1) for point, gap in rated]
    widths = [gap.ratio[1] / gap.ratio[0] for _, gap in rated]
    named = [gap.slower == point.slower for point, gap in rated if gap.slower]
    near = sum(miss <= SAME_WITHIN for miss in misses)
    print(f"In the range: {misses.count(1)}; within 5% of it: {near}; worst miss: {max(misses):.2f}x")
    print(f"Width of the range: median {statistics.median(widths):.2f}x, widest {max(widths):.2f}x")
    print(f"A side is named slower: {len(named)}; wrongly: {named.count(False)}")
    print(f"A side is measured slower: {sum(bool(point.slower) for point in points)}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    report([point for folder in sys.argv[1:] if (point := point_of(Path(folder)))])
