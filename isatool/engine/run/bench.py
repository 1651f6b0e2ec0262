"""Both sides of a case on their devices, each in a worker of its own."""

import dataclasses
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property, partial
from typing import TypeVar

from msgspec.structs import replace

from isatool.base.errors import EnvironmentFailure, InputError, Unsupported
from isatool.base.interruption import Threads
from isatool.base.registry import api_title
from isatool.case.binding import group_size_of, require_known_mappings
from isatool.case.checking import SideResult, require_comparable, verify
from isatool.case.contents import Contents, expected_outputs, initial_contents
from isatool.case.host_memory import require_host_memory
from isatool.case.model import Case, DataFile, Side, View
from isatool.case.steps import Size
from isatool.compilers.live import live_build
from isatool.engine.devices.placement import Placement, place
from isatool.engine.run.allocation import place_buffers
from isatool.engine.run.checked_run import CheckedRun, subgroup_size_doubt
from isatool.engine.run.gpu_clock import GpuClock
from isatool.engine.run.runner import Runner
from isatool.measure.plan import Plan, Work
from isatool.measure.timing import time_sides
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.results.timing import Timing
from isatool.results.verification import Doubt, Verification
from isatool.worker.pool import borrow
from isatool.worker.process import DEFAULT_DEADLINE

T = TypeVar("T")

# Refilling even the largest cache takes some tens of microseconds, which matters only to a short run.
SHORT_RUN_SECONDS = 500e-6


class Bench:
    """Call `verify` first: it builds and loads the sides. Then `time` may be called many times."""

    def __init__(
        self,
        case: Case,
        placement: Placement,
        listings: bool,
        deadline: float,
        threads: Threads,
        stack: ExitStack,
        for_variants: bool,
    ) -> None:
        self.case = case.on_cpu if placement.on_cpu and case.on_cpu else case
        self.placement = placement
        self.runners: dict[SideName, Runner] = {}
        self.outcomes: dict[SideName, SideResult] = {}
        """It has each side that ran to its end as it was built, even if the other did not."""
        self.unsupported: dict[SideName, Unsupported] = {}
        """It has the error of each side that its driver could not build."""
        self.verification: Verification | None = None
        """It is set even if `verify` raised, provided that one side finished."""
        self._placement_spread: float | None = None
        self._threads = threads
        self._dumps = {}
        for name, side in self.case.sides.items():
            access = placement.accesses[name]
            wanted = listings and not placement.on_cpu and name not in placement.foreign
            dump = self._dumps[name] = live_build(access.device) if wanted else None
            environment = access.environment + dump.environment if dump else access.environment
            title = f"The {name} side ({side.source.name}, {api_title(side.api)} on {access.device.name})"
            worker = stack.enter_context(borrow(environment, title, deadline))
            # It holds the case's memory, so it does not go back to the pool.
            stack.callback(worker.close)
            self.runners[name] = Runner(side, access.device, access.position, worker, for_variants)

    @property
    def listings(self) -> dict[SideName, Listing]:
        listings = {name: runner.listing for name, runner in self.runners.items() if runner.listing}
        for name in listings.keys() & self.placement.toolchains.keys():
            toolchain = self.placement.toolchains[name]
            build = replace(listings[name].build, toolchain=toolchain.name, version=toolchain.version)
            listings[name] = replace(listings[name], build=build)
        return listings

    @property
    def outdated_drivers(self) -> set[str]:
        """Returns the APIs whose newer private CPU driver may run a side. No version has fp16."""
        lacking = ((self.placement.devices[name], error) for name, error in self.unsupported.items())
        return {
            device.api
            for device, error in lacking
            if device.kind == "cpu" and device.private and "cl_khr_fp16" not in error.extensions
        }

    def build(self) -> None:
        def build(name: SideName) -> None:
            try:
                self.runners[name].build(self._dumps[name])
            except Unsupported as error:
                self.unsupported[name] = error

        _finish({name: self._threads.submit(build, name) for name in self.runners})

    def verify(self) -> Verification:
        """A side that its driver cannot run as it was built gets a doubt, and the other is still checked."""
        if not self.case.runnable:
            raise InputError(
                f"{self.case.path.name} has no [launch], so it cannot be run. Add one, or use --no-run."
            )
        if self.case.left and self.case.right and not self.case.independent:
            require_comparable(self.case.left, self.case.right)
        require_host_memory(self._host_bytes(), "Running the case, with every copy of its buffers,")
        building = self._threads.submit(self.build)
        inputs = self._for_each_distinct(lambda _, side: initial_contents(side))
        building.result()
        doubts = {name: doubt for name in self.runners if (doubt := self._doubt(name))}
        runners = {name: runner for name, runner in self.runners.items() if name not in doubts}
        self._bind(runners)
        runs = {name: CheckedRun(name, runner) for name, runner in runners.items()}
        running = {name: self._threads.submit(run.first, inputs[name]) for name, run in runs.items()}
        expected = self._for_each_distinct(lambda name, side: expected_outputs(side, inputs[name]))
        failed = [name for name, future in running.items() if future.exception()]
        for name, future in running.items():
            if name not in failed and (outcome := future.result()):
                self.outcomes[name] = dataclasses.replace(outcome, expected=expected[name])
        raised = [*doubts.values(), *(doubt for run in runs.values() for doubt in run.doubts)]
        # A side that hangs a GPU can take the other with it, and then it is the hang that is told.
        with suppress(EnvironmentFailure) if failed else nullcontext():
            if self.outcomes or not failed:
                self.verification = verify(
                    self.outcomes,
                    raised,
                    lambda name, *how: runs[name].perturbed(*how),
                    self.case.independent,
                )
                for run in runs.values():
                    run.excuse_unsteady_outputs(self.verification)
        _finish(running)
        assert self.verification is not None
        return self.verification

    @cached_property
    def gpu_clock(self) -> GpuClock:
        """Use it only once a side has run."""
        return GpuClock(self.runners[next(iter(self.outcomes))])

    def time(self, plan: Plan) -> Timing:
        """Only the sides that have an outcome are timed, and at least one must."""
        return self.gpu_clock.timed(partial(self._time_once, plan))

    def _time_once(self, plan: Plan) -> Timing:
        cold, runners = plan.cache == "cold", {name: self.runners[name] for name in self.outcomes}
        lead_in = not cold and any(runner.run_seconds < SHORT_RUN_SECONDS for runner in runners.values())
        if self._placement_spread is None:
            on_gpu = {} if self.placement.on_cpu else runners
            self._placement_spread = max(
                (place_buffers(runner, cold) for runner in on_gpu.values()), default=0.0
            )
        samplers = {name: runner.sampler(cold, lead_in) for name, runner in runners.items()}
        left, right = (
            Work(side.flops, side.traffic_bytes) if side else Work()
            for side in (self.case.left, self.case.right)
        )
        timing = time_sides(
            samplers.get("left"),
            samplers.get("right"),
            device=self.placement.title,
            device_kind="cpu" if self.placement.on_cpu else "gpu",
            same_device=self.placement.proof is not None,
            across_apis=len({side.api for side in self.case.sides.values()}) > 1,
            placement_spread=self._placement_spread,
            plan=plan,
            work=(left, right),
        )
        timing.matches_listing = self.listings.keys() == self.runners.keys()
        return timing

    def _bind(self, runners: Mapping[SideName, Runner]) -> None:
        sides = [(runner.side, runner.interfaces) for runner in self.runners.values()]
        for sharing in [[side] for side in sides] if self.case.independent else [sides]:
            if all(interfaces for _, interfaces in sharing):
                require_known_mappings(sharing)
        for name, runner in runners.items():
            runner.bind(partial(group_size_of, self.case, name, fixed=self._fixed_group_size))
        if self.case.independent:
            return
        # Only a shader can declare this. Sides that agree treat an array alike, so it holds for both.
        write_only = {name for runner in runners.values() for name in runner.write_only}
        for runner in runners.values():
            runner.write_only |= write_only - runner.aliased

    def _fixed_group_size(self, name: SideName, launch: int) -> Size | None:
        return self.runners[name].fixed_group_size(launch)

    def _doubt(self, name: SideName) -> Doubt | None:
        if name not in self.unsupported:
            return subgroup_size_doubt(name, self.runners[name])
        folder = self.runners[name].side.source.parent
        reason = " ".join(str(self.unsupported[name]).replace(f"{folder}/", "").split()).rstrip(".")
        return Doubt(side=name, cause="unsupported", message=f"The {name} side could not be run: {reason}.")

    def _distinct_sides(self) -> dict[SideName, Side]:
        """Sides usually have the same arrays, which are then made once."""
        left, right = self.case.left, self.case.right
        alike = left and right and (left.arrays, left.parameters) == (right.arrays, right.parameters)
        return {name: side for name, side in self.case.sides.items() if not (alike and name == "right")}

    def _for_each_distinct(self, make: Callable[[SideName, Side], Contents]) -> dict[SideName, Contents]:
        made = {name: make(name, side) for name, side in self._distinct_sides().items()}
        return {name: made[name if name in made else "left"] for name in self.case.sides}

    def _host_bytes(self) -> int:
        """Adds up fills, expected values, outputs, one array in transit, and a CPU driver's memory.

        A file is mapped and a view shares its parent's fill, so those take none.
        """
        made = (array for side in self._distinct_sides().values() for array in side.arrays.values())
        total = sum(
            array.nbytes
            for array in made
            for contents in (array.fill, array.expect)
            if not isinstance(contents, DataFile | View | None)
        )
        for side in self.case.sides.values():
            total += sum(
                array.nbytes * (array.output + (self.placement.on_cpu and not array.view))
                for array in side.arrays.values()
            )
            total += max((array.nbytes for array in side.arrays.values()), default=0)
        return total


def _finish(futures: Mapping[SideName, Future[T]]) -> None:
    """Waits for both sides. One that hangs a GPU can take the other with it, so both are reported."""
    errors = {name: error for name, future in futures.items() if (error := future.exception())}
    for error in errors.values():
        if not isinstance(error, EnvironmentFailure):
            raise error
    if errors:
        # A binding's error does not say where it came from, as a crash or a time-out does.
        raise EnvironmentFailure(
            "\n".join(
                f"The {name} side failed: {error}" if type(error) is EnvironmentFailure else str(error)
                for name, error in errors.items()
            )
        ) from next(iter(errors.values()))


@contextmanager
def open_bench(
    case: Case,
    *,
    device: str | None = None,
    toolchains: Mapping[SideName, str] | None = None,
    listings: bool = False,
    deadline: float = DEFAULT_DEADLINE,
    newer: Collection[str] = (),
    for_variants: bool = False,
) -> Iterator[Bench]:
    """`newer` names the APIs whose private CPU driver is to be the newer one.

    With `for_variants`, the runners can take edits of their sides: see `Runner.variant`.
    """
    placement = place(case, device, toolchains or {}, deadline, newer)
    # The workers end first, which frees any thread that still waits for one.
    with Threads() as threads, ExitStack() as stack:
        yield Bench(case, placement, listings, deadline, threads, stack, for_variants)
