"""Verifies and times a loaded case, and takes the listings of the very builds that ran."""

from collections.abc import Iterator, Mapping

from isatool.base.errors import EnvironmentFailure
from isatool.base.progress import progress
from isatool.case.model import Case
from isatool.engine.run.bench import Bench, open_bench
from isatool.engine.run.checked_run import uses_subgroups
from isatool.engine.run.fairness import unfairness
from isatool.engine.run.runner import Runner
from isatool.measure.plan import Plan
from isatool.results.execution import Execution
from isatool.results.finding import SideName
from isatool.worker.process import DEFAULT_DEADLINE


def execute(
    case: Case,
    *,
    device: str | None = None,
    toolchains: Mapping[SideName, str] | None = None,
    listings: bool = False,
    plan: Plan | None = None,
    deadline: float = DEFAULT_DEADLINE,
) -> Execution:
    """Results that differ, a crash and a time-out are in the result: see `Execution.raise_if_failed`.

    `toolchains` replace the system's drivers on an Intel GPU. The case's own do not.
    """
    newer: set[str] = set()
    while True:
        with open_bench(
            case, device=device, toolchains=toolchains, listings=listings, deadline=deadline, newer=newer
        ) as bench:
            result = _verified(bench)
            if outdated := bench.outdated_drivers - newer:
                progress().say("A CPU driver lacks what a kernel uses, so a newer one is tried.")
                newer |= outdated
                continue
            result.listings = bench.listings
            if bench.outcomes.keys() == case.sides.keys():
                result.unfair = unfairness(bench.runners)
            result.notes = [*bench.placement.notes, *_notes(case, bench, result)]
            # This comes last, so that nothing can fail once there are times.
            if result.error is None and result.verified is not False and bench.outcomes:
                try:
                    with progress().step(f"Timing {case.name}"):
                        result.timing = bench.time(plan or Plan())
                except EnvironmentFailure as error:
                    result.error = str(error)
            return result


def _verified(bench: Bench) -> Execution:
    case, placement = bench.case, bench.placement
    result = Execution(
        case=case.name, parameters=case.parameters, devices=placement.devices, proof=placement.proof
    )
    try:
        with progress().step(f"Checking {case.name}"):
            result.verified = bench.verify().passed
    except EnvironmentFailure as error:
        result.error = str(error)
        result.verified = False if bench.verification and bench.verification.failures else None
    result.verification = bench.verification
    result.verified_on = None if result.verified is None else placement.title
    return result


def _notes(case: Case, bench: Bench, result: Execution) -> Iterator[str]:
    smaller = [
        f"{name} = {value}" for name, value in result.parameters.items() if value != case.parameters[name]
    ]
    if smaller:
        yield f"On a CPU the case runs with {', '.join(smaller)}."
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
        for buffer, element in binding.reinterpreted.items():
            declared = runner.side.arrays[buffer].type
            yield f"{buffer} is {declared} in the case, but {element} in the {name} kernel."
