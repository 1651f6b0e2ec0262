"""Holds the findings and the estimates of saved runs against their answers and their measured times."""

import statistics
from collections.abc import Iterator, Sequence
from math import inf
from pathlib import Path
from typing import NamedTuple

import isatool
from benchmarks.causes.sets import PAIRS, PLANTED_GAP, SAME_WITHIN, Pair

_SIDES = ("left", "right")


class Kernel(NamedTuple):
    measured: float
    estimated: float | None

    @property
    def error(self) -> float:
        return inf if self.estimated is None else abs(self.estimated / self.measured - 1)

    def __str__(self) -> str:
        estimate = "none" if self.estimated is None else f"{self.estimated / self.measured - 1:+.0%}"
        return f"{self.measured * 1e6:8.1f} us {estimate:>6}"


class Outcome(NamedTuple):
    pair: Pair
    kernels: tuple[Kernel, ...]
    named: str | None
    """The side that the diff calls slower."""
    first: tuple[str, str] | None
    """The side and the id of the diff's first finding."""

    @property
    def gap(self) -> float:
        times = [kernel.measured for kernel in self.kernels]
        return max(times) / min(times)

    @property
    def slower(self) -> str:
        return _SIDES[self.kernels[1].measured > self.kernels[0].measured]

    @property
    def kind(self) -> str:
        if self.gap < SAME_WITHIN:
            return "null"
        return "planted" if self.gap >= PLANTED_GAP and self.slower == self.pair.slower else "left out"

    @property
    def is_right(self) -> bool:
        if self.kind == "null":
            return not (self.named or self.first)
        return self.first in [(self.slower, cause) for cause in self.pair.causes]

    def __str__(self) -> str:
        mark = "" if self.kind == "left out" else "right" if self.is_right else "WRONG"
        planted = " or ".join(self.pair.causes) if self.kind == "planted" else self.kind
        found = " ".join(self.first or ["no finding"])
        times = "".join(map(str, self.kernels))
        return f"{self.pair.name:28}{times}  {mark:6}{planted}: {found}; slower: {self.named or 'neither'}"


def _kernels(folder: Path, programs: Sequence) -> tuple[Kernel, ...]:
    timing = isatool.load_run(folder).timing
    return tuple(
        Kernel(getattr(timing, side).seconds, getattr(program.estimated, "seconds", None))
        for side, program in zip(_SIDES, programs, strict=True)
    )


def _outcome(pair: Pair, folder: Path) -> Outcome:
    diff = isatool.diff(folder)
    first = next(((finding.side, finding.id) for finding in diff.findings), None)
    return Outcome(pair, _kernels(folder, (diff.left, diff.right)), diff.gap and diff.gap.slower, first)


def _timed_runs(roots: Sequence[Path], pattern: str) -> Iterator[Path]:
    for folder in sorted(folder for root in roots for folder in root.glob(pattern)):
        timing = isatool.load_run(folder).timing
        if timing and timing.left and timing.right and timing.matches_listing:
            yield folder
        else:
            print(f"{folder.name} is passed over: it has no times of its listings.")


def _share(title: str, marks: Sequence[bool]) -> None:
    if marks:
        print(f"{title}: {sum(marks)} of {len(marks)} ({sum(marks) / len(marks):.0%})")


def _median_error(title: str, kernels: Sequence[Kernel]) -> None:
    if kernels:
        median, missing = (
            statistics.median(each.error for each in kernels),
            [each.error for each in kernels].count(inf),
        )
        print(
            f"Median error of the time, {title}: {median:.1%} over {len(kernels)}; {missing} have no estimate"
        )


def score(roots: Sequence[Path], held_out: bool, only: str = "") -> None:
    """A held-out run gets no line of its own, so that nothing can be learned from it."""
    pattern, pairs = f"{'held_out' if held_out else 'dev'}/{only}*", {pair.name: pair for pair in PAIRS}
    outcomes, shaders = [], {}
    # An operation may launch another family's shader, such as a copy. One that development saw is left out.
    development = (run.name for root in roots for run in root.glob("llama/dev/*"))
    seen = {name.removesuffix("_coopmat") for run in development for name in run.split("-")}
    for folder in _timed_runs(roots, f"pairs/{pattern}"):
        outcomes.append(_outcome(pairs[folder.name], folder))
        if not held_out:
            print(outcomes[-1], flush=True)
    for folder in _timed_runs(roots, f"llama/{pattern}"):
        kernels = _kernels(folder, isatool.inspect(folder).programs)
        for name, kernel in zip(folder.name.split("-"), kernels, strict=True):
            if held_out and name in seen:
                continue
            shaders[name] = kernel
            if not held_out:
                print(f"{name:60}{kernel}", flush=True)

    planted, null = ([each for each in outcomes if each.kind == kind] for kind in ("planted", "null"))
    print(
        f"\n{len(outcomes) - len(planted) - len(null)} of {len(outcomes)} pairs are neither planted nor null."
    )
    _share("The first finding is the planted cause", [each.is_right for each in planted])
    _share("Null pairs that get any blame", [not each.is_right for each in null])
    gaps = [each for each in outcomes if each.gap >= PLANTED_GAP]
    _share("The slower side is named, in gaps over 10%", [each.named == each.slower for each in gaps])
    _median_error(
        "all kernels", [*(kernel for each in outcomes for kernel in each.kernels), *shaders.values()]
    )
    _median_error("real shaders", [*shaders.values()])
