"""Holds the timing to its targets on a real GPU, then verifies and times every bundled pair.

    python benchmarks/timing.py [--only targets|pairs] [--save samples.jsonl]

Exits with 1 when a target is missed or a pair fails. On a CPU there are no verdicts, so no target is met.
"""

import argparse
import statistics
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from isatool.base.errors import CheckFailed, IsatoolError
from isatool.case.build_options import BuildOptions
from isatool.case.bundled import bundled_cases
from isatool.case.load import load_case
from isatool.case.model import Case
from isatool.engine.run.bench import open_bench
from isatool.measure.plan import Plan
from isatool.results.timing import Timing

KERNEL_SECONDS = 1e-3
TRIPS = 1000
APIS = {"left": "OpenCL", "right": "Vulkan"}


@dataclass
class Recorder:
    device: str | None
    path: Path | None

    def time(self, label: str, case: Case, runs: int = 1, plan: Plan | None = None) -> list[Timing]:
        """Starts both workers afresh, so every call has new contexts, builds and buffers."""
        with open_bench(case, device=self.device) as bench:
            verification = bench.verify()
            if not verification.passed:
                raise CheckFailed(verification.failures[0].message)
            timings = [bench.time(plan or Plan()) for _ in range(runs)]
        if self.path:
            with self.path.open("ab") as file:
                file.write(msgspec.json.encode({"label": label, "timings": timings}) + b"\n")
        return timings


def mad_chain(items: int, trips: int) -> Case:
    # With a gain of -1 the result does not depend on the trips, so both sides verify.
    defines = {"ITEMS": str(items), "TRIPS": str(trips), "GAIN": "-1.0"}
    return replace(load_case("mad_chain", BuildOptions(defines=defines)), on_cpu=None)


def items_for_one_millisecond(recorder: Recorder) -> int:
    case = load_case("mad_chain", BuildOptions(defines={"TRIPS": str(TRIPS)}))
    [timing] = recorder.time("calibration", case)
    items = (case.on_cpu if timing.device_kind == "cpu" else case).parameters["ITEMS"]
    print(f"{timing.device} ({timing.device_kind}), same device proven: {timing.same_device}")
    return max(round(items * KERNEL_SECONDS / timing.left.seconds / 64), 1) * 64


def targets(recorder: Recorder, sessions: int, runs: int) -> bool:
    items = items_for_one_millisecond(recorder)
    base = mad_chain(items, TRIPS)
    others = {"itself": base, "1% more trips": mad_chain(items, TRIPS * 101 // 100)}
    found: dict[str, list[Timing]] = {name: [] for name in others}
    for session in range(sessions):
        side = list(APIS)[session % 2]
        for name, other in others.items():
            label = f"{APIS[side]} against {name}"
            timings = recorder.time(
                label, replace(base, left=base.sides[side], right=other.sides[side]), runs
            )
            found[name] += timings
            ratios = [timing.ratio for timing in timings]
            print(
                f"  {label:29} {timings[0].left.seconds * 1e6:7.1f} us, ratio {min(ratios):.4f} to "
                f"{max(ratios):.4f}, {dict(Counter(timing.verdict for timing in timings))}"
            )

    total = sessions * runs
    same, longer = (Counter(timing.verdict for timing in timings) for timings in found.values())
    different = same["faster"] + same["slower"]
    seconds = sorted(timing.sampling_seconds for timings in found.values() for timing in timings)
    most = seconds[len(seconds) * 95 // 100]
    held = sum(
        timing.ratio_ci is not None and timing.ratio_ci[0] <= 1 <= timing.ratio_ci[1]
        for timing in found["itself"]
    )
    rows = [
        (
            different <= 0.05 * total and not same[None],
            f"called different from itself: {different} of {total}, and the same in {same['same']} "
            "(target: at most 5%)",
        ),
        (longer["slower"] >= 0.95 * total, f"1% found: {longer['slower']} of {total} (target: at least 95%)"),
        (
            most <= 0.25,
            f"sampling: median {statistics.median(seconds):.3f} s, 95th percentile {most:.3f} s, longest "
            f"{seconds[-1]:.3f} s (target: 0.25 s; nvbench's default minimum is 1 s for two sides)",
        ),
    ]
    for met, text in rows:
        print("met   " if met else "MISSED", text)
    print(
        f"       against itself, the interval held 1 in {held} of {total} (a bias between copies lowers this)"
    )
    return all(met for met, _ in rows)


def pairs(recorder: Recorder, seconds: float) -> bool:
    cases = {name: load_case(name) for name in bundled_cases()}
    cases["(one trip)"] = mad_chain(64, 1)
    print(
        f"\n{'case':14} {'OpenCL us':>10} {'Vulkan us':>10} {'ratio':>7} {'99% interval':>16} {'verdict':12} "
        f"{'GFLOP/s':>8} {'GB/s':>7} {'took s':>6}   (rates are OpenCL's)"
    )
    passed = True
    for name, case in cases.items():
        try:
            [timing] = recorder.time(name, case, plan=Plan(max_seconds=seconds))
        except IsatoolError as error:
            print(f"{name:14} FAILED: {error}")
            passed = False
            continue
        left = timing.left
        interval = "{:.4f} to {:.4f}".format(*timing.ratio_ci) if timing.ratio_ci else "-"
        flops, traffic = (f"{rate:.1f}" if rate else "-" for rate in (left.gflops, left.gbytes_per_second))
        print(
            f"{name:14} {left.seconds * 1e6:10.1f} {timing.right.seconds * 1e6:10.1f} {timing.ratio:7.4f} "
            f"{interval:>16} {timing.verdict or '-':12} {flops:>8} {traffic:>7} "
            f"{timing.sampling_seconds:6.2f}"
        )
        for warning in timing.warnings if timing.device_kind == "gpu" else []:
            print(f"    {warning}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device")
    parser.add_argument("--only", choices=["targets", "pairs"])
    parser.add_argument(
        "--sessions", type=int, default=10, help="fresh starts for each target, by API in turn"
    )
    parser.add_argument("--runs", type=int, default=10, help="timings in each session")
    parser.add_argument("--pair-seconds", type=float, default=1.0, help="the most to sample one pair for")
    parser.add_argument("--save", type=Path, help="append every timing, with its samples, as JSON lines")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)

    started = time.perf_counter()
    recorder = Recorder(options.device, options.save)
    try:
        met = options.only == "pairs" or targets(recorder, options.sessions, options.runs)
    except IsatoolError as error:
        print(f"FAILED: {error}")
        met = False
    passed = options.only == "targets" or pairs(recorder, options.pair_seconds)
    print(f"\n{time.perf_counter() - started:.0f} s in all")
    return 0 if met and passed else 1


if __name__ == "__main__":
    sys.exit(main())
