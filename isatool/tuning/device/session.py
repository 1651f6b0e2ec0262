"""The lab on a device: it keeps a kernel and its buffers loaded, and tries variants beside it."""

import dataclasses
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from isatool.base.errors import CheckFailed, DeadlineExceeded, EnvironmentFailure, InputError, IsatoolError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.case.model import Case
from isatool.engine.run.bench import Bench, open_bench
from isatool.engine.run.runner import Runner
from isatool.measure.plan import Plan
from isatool.results.finding import SideName
from isatool.results.verification import Verification
from isatool.tuning.device.builders import Builders, Compiled
from isatool.tuning.device.checker import Checker
from isatool.tuning.device.preflight import Preflight
from isatool.tuning.device.timer import Timer
from isatool.tuning.edits.protocol import Context, Draft, applied
from isatool.tuning.inputs import fresh_inputs, only_side, other_launches
from isatool.tuning.inspection import inspected
from isatool.tuning.lab import ORIGINAL, Check, DeviceLost, Gain, Lab, Recipe, Rejected
from isatool.tuning.rechecks import NO_OTHER_INPUTS, check_by_running, joined, on_second_launch, verdict_of
from isatool.tuning.variants import with_own_group_sizes

# Findings only order the search, so they get the time that the builders need to start, and no more.
_SECONDS_FOR_FINDINGS = 1.0
# An edit that makes the compiler take far longer than this is seldom worth its wait.
_SHORTEST_BUILD_LIMIT, _BUILD_LIMIT_OVER_START = 5.0, 3
_HANG_OVER_ORIGINAL = 100
# Variants that wait to be timed, so that no builder is idle meanwhile.
_BUILT_AHEAD = 2
# A builder's context takes some hundred megabytes of the GPU.
_BYTES_FOR_A_BUILDER = 2 << 30


class Built(NamedTuple):
    compiled: Compiled
    hazard: str | None
    """Why it must not meet the GPU."""


class Session(Lab[Built]):
    origin = "measured"
    least_gain = 0.01

    def __init__(
        self, bench: Bench, side: SideName | None, plan: Plan, jobs: int, threads: Threads, stack: ExitStack
    ) -> None:
        """With no `side`, it takes the slower."""
        super().__init__(threads, width=jobs + _BUILT_AHEAD)
        self.on_gpu = not bench.placement.on_cpu
        self._deadline = next(iter(bench.runners.values())).worker.deadline
        self._preflight = Preflight(threads, self._deadline)
        stack.callback(self._preflight.workers.close)
        if self.on_gpu:
            self._preflight.warm_up()

        started, found = time.monotonic(), _verified(bench, side)
        limit = max(_SHORTEST_BUILD_LIMIT, _BUILD_LIMIT_OVER_START * (time.monotonic() - started))
        self._build_deadline = min(limit, self._deadline)
        with progress().step(f"Timing {bench.case.name}"):
            self._timer = Timer(bench, side, dataclasses.replace(plan, margin=self.least_gain))

        self.side = self._timer.side
        original = self.original = bench.runners[self.side]
        self.access, self.where = bench.placement.accesses[self.side], original.device.name
        self.case = with_own_group_sizes(
            bench.case, lambda name, at: bench.runners[name].fixed_group_size(at)
        )
        own = self.case.sides[self.side]
        self.draft = Draft(own, original.interfaces[own.listed])

        self._preflight.start(self.case, self.side, original)
        findings_due = time.monotonic() + _SECONDS_FOR_FINDINGS
        if self.on_gpu:
            jobs = max(1, min(jobs, original.device.memory_bytes // _BYTES_FOR_A_BUILDER))
        self._builders = Builders(original, self.access, jobs, threads)
        stack.callback(self._builders.workers.close)
        self._set_original(self._builders.original_code)
        self._variants, self._from_sources = {ORIGINAL: original}, {ORIGINAL}
        self._fresh = threads.submit(fresh_inputs, own, original.bound)
        self._launches = other_launches(self.case, own)
        self._checker = Checker(bench, self.side, found)
        self.context = self._context(findings_due)

    def end_search(self) -> None:
        super().end_search()
        self._builders.workers.kill()
        self._preflight.workers.kill()

    def check(self, recipe: Recipe) -> Check:
        """The variant is built from its source this time."""
        checker, fresh = self._checker, self._fresh.result()
        inputs, title = (fresh, "fresh inputs") if fresh else (checker.inputs, "the case")
        self._timer.is_placed = False
        checks = [checker.on_the_case, checker.check_on(self._from_source(recipe), inputs, title)]
        if second := on_second_launch(self._launches, self.draft, recipe):
            device = self.original.device
            checks.append(check_by_running(*second, device.uuid or device.name, self._deadline))
        return joined(checks if fresh or second else [*checks, NO_OTHER_INPUTS])

    def gain(self, recipe: Recipe, over: Recipe = ORIGINAL) -> Gain:
        timing = self._timer.timed(self._variant(over), self._variant(recipe))
        assert timing.left and timing.right and timing.ratio  # noqa: PT018
        holds = timing.ratio_ci is not None and timing.ratio_ci[1] * (1 + self.least_gain) < 1
        seconds = timing.left.seconds, timing.right.seconds
        return Gain(timing.ratio, timing.ratio_ci, holds, seconds, self._timer.gpu_clock.note)

    def gap(self, recipe: Recipe) -> float | None:
        other = self._timer.other
        return self._timer.timed(other, self._variant(recipe)).ratio if other else None

    def _context(self, findings_due: float) -> Context:
        device, listing = self.original.device, self.original.listing
        recorded = [*map(only_side, self._launches)]
        context = Context(vendor=device.vendor_id, widths=device.subgroup_sizes, recorded=recorded)
        if not listing:
            return context
        with progress().step(f"Analysing {self.draft.side.source.name}"):
            emulated = self._preflight.original(findings_due - time.monotonic())
            row, findings, lines = inspected(self.case, self.side, listing, emulated)
        return dataclasses.replace(
            context, generation=row.generation or "", findings=findings, hot_lines=lines
        )

    def _build(self, recipe: Recipe) -> tuple[str, Built]:
        is_risky = self.on_gpu and any(each.needs_emulation for each in recipe.edits)
        compiled = self._builders.compile(applied(self.draft, recipe.edits), self._build_deadline, is_risky)
        is_new = compiled.code not in self._by_code
        hazard = self._preflight.hazard(compiled.runner) if is_risky and is_new else None
        return compiled.code, Built(compiled, hazard)

    def _judge(self, recipe: Recipe, built: Built, to_beat: float) -> float:
        if built.hazard:
            raise Rejected("unsafe", built.hazard)
        with self._watchdog():
            variant = self._builders.load(built.compiled)
            self._checker.require_right(variant)
            self._variants[recipe] = variant
            return self._timer.screened(variant, to_beat)

    @contextmanager
    def _watchdog(self) -> Iterator[None]:
        """A driver may refuse a launch and carry on, or it may have lost its context."""
        worker = self.original.worker
        limit = self._build_deadline + _HANG_OVER_ORIGINAL * self._timer.sample_seconds
        worker.deadline = min(limit, self._deadline)
        try:
            yield
        except DeadlineExceeded:
            raise DeviceLost(f"It did not finish within {worker.deadline:.3g} s.", is_hang=True) from None
        except EnvironmentFailure as error:
            try:
                self.original.load(self._checker.inputs)
                self.original.rerun()
            except IsatoolError:
                raise DeviceLost(str(error), is_hang=False) from None
            raise
        finally:
            worker.deadline = self._deadline

    def _variant(self, recipe: Recipe) -> Runner:
        """A variant whose code another had first was never loaded."""
        return self._variants.get(recipe) or self._from_source(recipe)

    def _from_source(self, recipe: Recipe) -> Runner:
        if recipe not in self._from_sources:
            self._variants[recipe] = self._builders.bound(
                self.original.variant(applied(self.draft, recipe.edits))
            )
            self._from_sources.add(recipe)
        return self._variants[recipe]


def _verified(bench: Bench, side: SideName | None) -> Verification:
    with progress().step(f"Checking {bench.case.name}"):
        found = bench.verify()
    if found.failures or not bench.outcomes or (side and side not in bench.outcomes):
        reason = verdict_of(found, bench.case, "the case").reason
        raise (CheckFailed if found.failures else InputError)(f"Nothing is tuned. {reason}")
    return found


@contextmanager
def open_session(
    case: Case,
    side: SideName | None,
    device: str | None,
    toolchains: Mapping[SideName, str],
    plan: Plan,
    deadline: float,
    jobs: int,
) -> Iterator[Session]:
    # The workers end first, which frees the threads that wait for them.
    with Threads(2 * jobs + 4) as threads, ExitStack() as stack:
        bench = stack.enter_context(
            open_bench(
                case,
                device=device,
                toolchains=toolchains,
                listings=True,
                deadline=deadline,
                for_variants=True,
            )
        )
        session = Session(bench, side, plan, jobs, threads, stack)
        stack.callback(session.drop_pending)
        yield session
