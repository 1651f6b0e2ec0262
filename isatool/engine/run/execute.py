"""The last step of the pipeline: verifies and times a case, and takes the listings of the builds that ran."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from isatool.base.errors import EnvironmentFailure, InputError, IsatoolError
from isatool.base.progress import progress
from isatool.case.interface import Interfaces
from isatool.case.model import Array, Case
from isatool.case.steps import Dispatch
from isatool.engine.run.bench import Bench, open_bench
from isatool.engine.run.checked_run import uses_subgroups
from isatool.engine.run.runner import Runner
from isatool.measure.plan import Plan
from isatool.results.device import Device
from isatool.results.execution import Execution, recording_notes
from isatool.results.fairness import UNKNOWN_WORK, Setting, build_settings, differing
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.worker.process import DEFAULT_DEADLINE


@dataclass
class CaseMeasurement:
    execution: Execution
    interfaces: Interfaces = field(default_factory=dict)
    foreign: set[SideName] = field(default_factory=set)
    """The sides whose toolchain cannot drive the GPU, so that the system's driver ran them."""
    failure: IsatoolError | None = None
    """The error that ended the run after its devices were chosen. The listings are still there."""


def measure(
    case: Case,
    *,
    device: str | None = None,
    toolchains: Mapping[SideName, str] | None = None,
    listings: bool = False,
    plan: Plan | None = None,
    deadline: float = DEFAULT_DEADLINE,
    subject: SideName | None = None,
    on_checked: Callable[[Execution], None] = lambda _: None,
) -> CaseMeasurement:
    """`toolchains` replace the system's drivers where they can. The case's own do not.

    With a `subject`, the other side is only its reference, and nothing is timed on a CPU. `on_checked` is
    called once the results are checked, before the timing starts.
    """
    newer: set[str] = set()
    while True:
        with open_bench(
            case, device=device, toolchains=toolchains, listings=listings, deadline=deadline, newer=newer
        ) as bench:
            measurement = _verified(bench, subject)
            if outdated := bench.outdated_drivers - newer:
                progress().say("A CPU driver lacks what a kernel uses, so a newer one is tried.")
                newer |= outdated
                continue
            result = measurement.execution
            if len(bench.outcomes) == 2:
                result.unfair = _unfair(bench)
            result.notes = [*bench.placement.notes, *_notes(case, bench, result)]
            on_checked(result)
            wanted = subject in bench.outcomes and not bench.placement.on_cpu if subject else bench.outcomes
            # This comes last, so that nothing can fail once there are times.
            if wanted and result.error is None and result.verified is not False:
                with _recording_failure(measurement), progress().step(f"Timing {case.name}"):
                    result.timing = bench.time(plan or Plan())
            return measurement


def execution_of(measurement: CaseMeasurement) -> Execution:
    """Raises if the case was at fault. A crash or a time-out is in the result: see `raise_if_failed`."""
    if isinstance(measurement.failure, InputError):
        raise measurement.failure
    return measurement.execution


def build_on_gpu(
    case: Case, device: str | None, deadline: float
) -> tuple[dict[SideName, Listing], dict[SideName, Device]]:
    """Lists both sides with a present GPU's drivers, for sides that share no offline target."""
    with open_bench(case, device=device, listings=True, deadline=deadline) as bench:
        bench.build()
        for error in bench.unsupported.values():
            raise error
        for name, runner in bench.runners.items():
            if runner.listing is None:
                why = runner.why_no_listing or "its driver gives none"
                raise EnvironmentFailure(f"There is no listing of the {name} side: {why}.")
        return bench.listings, bench.placement.devices


def _verified(bench: Bench, subject: SideName | None) -> CaseMeasurement:
    case, placement = bench.case, bench.placement
    result = Execution(
        case=case.name,
        parameters=case.parameters,
        devices=placement.devices,
        proof=placement.proof,
        recordings={name: side.recording for name, side in case.sides.items() if side.recording},
    )
    measurement = CaseMeasurement(result, foreign=placement.foreign)
    with _recording_failure(measurement), progress().step(f"Checking {case.name}"):
        bench.verify()
    if found := bench.verification:
        result.verification = found = found.of_side(subject) if subject else found
        result.verified = found.passed if found.failures or result.error is None else None
    result.verified_on = None if result.verified is None else placement.title
    result.listings = bench.listings
    measurement.interfaces = {name: runner.interfaces for name, runner in bench.runners.items()}
    return measurement


@contextmanager
def _recording_failure(measurement: CaseMeasurement) -> Iterator[None]:
    try:
        yield
    except IsatoolError as error:
        measurement.failure, measurement.execution.error = error, str(error)


def _notes(case: Case, bench: Bench, result: Execution) -> Iterator[str]:
    yield from recording_notes(result.recordings, result.devices)
    if smaller := result.changes_from(case.parameters):
        yield f"On a CPU the case runs with {smaller}."
    if len(case.sides) == 2 and result.proof is None and not bench.placement.on_cpu:
        yield "It is not proven that both sides ran on one GPU: their drivers share no UUID or PCI address."
    for name, runner in bench.runners.items():
        yield from dict.fromkeys(_side_notes(name, runner))
        width = runner.device.subgroup_sizes
        if (
            result.verified is False
            and len(width) == 1
            and not runner.side.options.simd
            and uses_subgroups(runner)
        ):
            yield f"The {name} side ran at subgroup size {width[0]}. If it assumes another, set its `simd`."
    if result.error is not None and "Segmentation fault" in result.error and bench.placement.on_cpu:
        yield "On a CPU, a kernel that indexes past a buffer crashes its driver. Check the case's shapes."


def _side_notes(name: SideName, runner: Runner) -> Iterator[str]:
    if runner.why_no_listing:
        yield f"There is no listing of the {name} side's timed build: {runner.why_no_listing}."
    if runner.bindings and runner.simd != runner.side.options.simd:
        yield f"{runner.device.driver} cannot be given a subgroup size, so the {name} side ran without one."
    for binding in runner.bindings:
        if pairs := [f"{parameter} = {argument}" for parameter, argument in binding.by_order.items()]:
            yield f"On the {name}, arguments were matched by order: {', '.join(pairs)}."
        if binding.zeroed:
            yield f"On the {name}, what the recording lacks is taken as zeros: {', '.join(binding.zeroed)}."
        for buffer, element in binding.reinterpreted.items():
            declared = runner.side.arrays[buffer].type
            yield f"{buffer} is {declared} in the case, but {element} in the {name} kernel."


def _unfair(bench: Bench) -> list[str]:
    """Says what differs between the sides besides the compiler, and so makes their times unfair."""
    left, right = bench.runners["left"], bench.runners["right"]
    shared = [] if bench.case.independent else _shared_settings(left, right)
    unfair = differing(
        [*_launch_settings(left, right), *shared, *_build_settings(left, right, bench.case.independent)]
    )
    across = bench.verification and bench.verification.across
    return (
        [UNKNOWN_WORK, *unfair] if bench.case.independent and not (across and across.equal_work) else unfair
    )


def _launch_settings(left: Runner, right: Runner) -> Iterator[Setting]:
    yield "Launches", len(left.dispatches), len(right.dispatches)
    if len(left.dispatches) == len(right.dispatches):
        for ours, theirs in zip(left.dispatches, right.dispatches, strict=True):
            yield "Workgroup size", _group_size(ours), _group_size(theirs)
            yield "Work-items", _by(ours.items), _by(theirs.items)


def _shared_settings(left: Runner, right: Runner) -> Iterator[Setting]:
    for name, value in left.side.parameters.items():
        yield f"The parameter {name}", value, right.side.parameters[name]
    for name, array in left.side.arrays.items():
        other = right.side.arrays.get(name)
        if other is not None and not array.output:
            yield f"The type of {name}", array.type, other.type
            yield f"The memory of {name}", _kind(array), _kind(other)
            yield f"The fill of {name}", "one", "one" if array.fill == other.fill else "another"


def _build_settings(left: Runner, right: Runner, independent: bool) -> Iterator[Setting]:
    yield from build_settings((left.side.api, left.side.options), (right.side.api, right.side.options))
    of_right = _run_settings(right, independent)
    yield from ((what, value, of_right[what]) for what, value in _run_settings(left, independent).items())


def _kind(array: Array) -> str:
    return "a buffer" if array.image is None else "an image"


def _run_settings(runner: Runner, independent: bool) -> dict[str, str]:
    """The names of independent sides mean nothing to each other, so their sizes are compared."""
    restored = ", ".join(sorted(runner.restored))
    if independent and restored:
        restored = f"{sum(runner.side.arrays[name].nbytes for name in runner.restored):,} bytes"
    return {
        "Required subgroup size": str(runner.simd or "none"),
        "Memory": "the host's" if runner.off_device else "the device's",
        "Restored before each run": restored or "nothing",
    }


def _group_size(dispatch: Dispatch) -> str:
    return "the driver's choice" if dispatch.group_size is None else _by(dispatch.group_size)


def _by(size: tuple[int, ...]) -> str:
    return "x".join(map(str, size)).removesuffix("x1").removesuffix("x1")
