"""What differs between the three APIs, measured with the timer's own dispatches."""

import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.case.steps import Dispatch
from isatool.case.variant import read_variant
from isatool.engine.run.bench import open_bench
from isatool.engine.run.runner import Runner
from isatool.worker.process import DEFAULT_DEADLINE

_HERE = Path(__file__).parent
_ROUNDS = 9

_LAUNCHES = {
    "launch {api}": {},
    **{f"launch-groups {{api}} {each}": {"GROUPS": each} for each in (132, 1056, 4224, 42240)},
    **{f"launch-loads {{api}} {each}": {"LOADS": each} for each in (1, 8)},
    **{f"launch-steps {{api}} {each}": {"STEPS": each} for each in (256, 1024)},
}
_RESIDENTS = {
    f"resident {{api}} {lanes} {kib}": {"LANES": lanes, "KIB": kib}
    for lanes, kib in ((32, 2), (32, 8), (32, 16), (32, 24), (32, 46), (256, 16), (256, 32))
}


def _dispatch(runner: Runner, case: Path, side: str, parameters: Mapping[str, int]) -> Dispatch:
    """A worker takes a second to start, so one builds every variant."""
    dispatch, front_end = runner.dispatches[0], runner.kernels[0].front_end
    assert dispatch.group_size
    lanes, *rest = dispatch.group_size
    groups, lanes = parameters.get("GROUPS", dispatch.items[0] // lanes), parameters.get("LANES", lanes)
    dispatch = replace(dispatch, items=(groups * lanes, *dispatch.items[1:]), group_size=(lanes, *rest))
    if parameters.keys() <= {"GROUPS"}:
        return dispatch
    defines = {name: str(value) for name, value in parameters.items()}
    changed = load_case(case, BuildOptions(defines=defines)).sides[side]
    code = front_end.load(read_variant(changed.source, changed.options, ()), DEFAULT_DEADLINE)
    return runner.with_kernel(dispatch, code)


def _times(case: Path, variants: Mapping[str, Mapping[str, int]], runs: int) -> Iterator[tuple[str, float]]:
    with open_bench(load_case(case)) as bench:
        bench.verify()
        for name, parameters in variants.items():
            samples: dict[Runner, list[float]] = {runner: [] for runner in bench.runners.values()}
            for side, runner in bench.runners.items():
                runner.runtime.prepare([_dispatch(runner, case, side, parameters)])
            for _ in range(_ROUNDS):
                for runner, times in samples.items():
                    times.append(statistics.fmean(runner.runtime.run(1 + runs).dispatches[1:]))
            for runner, times in samples.items():
                yield name.format(api=runner.side.api), statistics.median(times)


def measure_drivers() -> Iterator[tuple[str, float]]:
    yield from _times(_HERE / "launch_opencl.toml", _LAUNCHES, runs=100)
    yield from _times(_HERE / "resident.toml", _RESIDENTS, runs=4)
    yield from _times(_HERE / "launch_cuda.toml", _LAUNCHES, runs=100)
