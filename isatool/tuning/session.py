"""Keeps a kernel and its buffers on the device, and verifies and times its variants against it in pairs."""

import dataclasses
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from isatool.base.errors import CheckFailed, DeadlineExceeded, EnvironmentFailure, InputError, IsatoolError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.case.checking import SideResult, verify, why_trivial
from isatool.case.contents import Contents
from isatool.case.model import Case, Side
from isatool.engine.run.allocation import place_buffers
from isatool.engine.run.bench import SHORT_RUN_SECONDS, Bench, open_bench
from isatool.engine.run.checked_run import CheckedRun
from isatool.engine.run.runner import Runner
from isatool.measure.plan import LONGEST_SECONDS, Plan, Sampler
from isatool.measure.screening import screen
from isatool.measure.timing import time_sides
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName
from isatool.results.timing import Timing
from isatool.results.verification import Doubt, Verification
from isatool.toolchain.environment import Environment
from isatool.tuning.builders import Builders, Compiled, Workers
from isatool.tuning.edits.protocol import Context, Draft, applied
from isatool.tuning.inputs import fresh_inputs, only_side, other_launches
from isatool.tuning.inspection import dry_run, get_ready, hazard_of, inspected
from isatool.tuning.lab import ORIGINAL, Check, DeviceLost, Gain, Lab, Recipe, Rejected
from isatool.tuning.rechecks import check_by_running, joined, on_second_launch, verdict_of
from isatool.tuning.variants import with_own_group_sizes

_CHOOSING_SECONDS = 0.15
# Findings only order the search, so they get the time that the builders need to start, and no more.
_SECONDS_FOR_FINDINGS = 1.0
# An edit that makes the compiler take far longer than this is seldom worth its wait.
_SHORTEST_BUILD_LIMIT, _BUILD_LIMIT_OVER_START = 5.0, 3
_HANG_OVER_ORIGINAL = 100
# Twelve rounds of both sides, after a warm-up. With less, a slow kernel could never be shown to gain.
_RUNS_FOR_AN_INTERVAL = 50
# A builder's context takes some hundred megabytes of the GPU.
_BYTES_FOR_A_BUILDER = 2 << 30


class _Built(NamedTuple):
    compiled: Compiled
    hazard: str | None
    """Why it must not meet the GPU."""


class Session(Lab[_Built]):
    """Variants run on the original's own buffers, so no luck in their placement can favour one."""

    origin = "measured"
    least_gain = 0.01
    in_order = False

    def __init__(
        self, bench: Bench, side: SideName | None, plan: Plan, jobs: int, threads: Threads, stack: ExitStack
    ) -> None:
        """With no `side`, it takes the slower."""
        super().__init__(threads, width=jobs + 2)
        self._plan = dataclasses.replace(plan, margin=self.least_gain)
        self._deadline = next(iter(bench.runners.values())).worker.deadline
        self._emulators = Workers(Environment(), "The emulator", self._deadline)
        stack.callback(self._emulators.close)
        self.on_gpu = not bench.placement.on_cpu
        if self.on_gpu:
            threads.submit(self._emulators.call, get_ready)
        found = self._choose_side(bench, side)
        original = self._original = bench.runners[self.side]
        self._other = next((bench.runners[name] for name in bench.outcomes if name != self.side), None)
        self.where = original.device.name
        self.case = with_own_group_sizes(
            bench.case, lambda name, at: bench.runners[name].fixed_group_size(at)
        )
        own = self.case.sides[self.side]
        self.draft = Draft(own, original.interfaces[own.listed])

        job = self._alone(own), self.side, original.listing, original.interfaces, self._deadline
        self._dry_run = (
            threads.submit(lambda: self._emulators.call(dry_run, *job)) if original.listing else None
        )
        findings_due = time.monotonic() + _SECONDS_FOR_FINDINGS
        if self.on_gpu:
            jobs = max(1, min(jobs, original.device.memory_bytes // _BYTES_FOR_A_BUILDER))
        self._builders = Builders(original, bench.placement.accesses[self.side], jobs, threads)
        stack.callback(self._builders.workers.close)
        self._set_original(self._builders.original_code)
        self._fresh = threads.submit(fresh_inputs, own, original.bound)
        self._launches = other_launches(self.case, own)

        self._outcome, self._inputs = bench.outcomes[self.side], original.inputs
        self._doubts = [*_doubts_about(self._outcome, self.side, found)]
        self._right_results = {self._checksums(original)}
        self._require_steady()
        self._variants, self._from_sources = {ORIGINAL: original}, {ORIGINAL}
        self._is_placed = True
        self.context = Context(
            vendor=original.device.vendor_id,
            widths=original.device.subgroup_sizes,
            recorded=[*map(only_side, self._launches)],
        )
        if original.listing:
            with progress().step(f"Analysing {own.source.name}"):
                emulated = self._emulated_original(findings_due - time.monotonic())
                row, _, findings, lines = inspected(job[0], self.side, original.listing, emulated)
            self.context = dataclasses.replace(
                self.context, generation=row.generation or "", findings=findings, hot_lines=lines
            )

    def end_search(self) -> None:
        super().end_search()
        self._builders.workers.kill()
        self._emulators.kill()

    def check(self, recipe: Recipe) -> Check:
        """The variant is built from its source this time, and its instrumented copy runs first."""
        variant, checks = self._from_source(recipe), [Check(True, inputs=("the case",))]
        if self._doubts:
            checks = [verdict_of(Verification(checks=[], doubts=self._doubts), self.case, "the case")]
        fresh = self._fresh.result()
        checks.append(self._check_on(variant, fresh or self._inputs, "fresh inputs" if fresh else "the case"))
        if second := on_second_launch(self._launches, self.draft, recipe):
            device = self._original.device
            checks.append(check_by_running(*second, device.uuid or device.name, self._deadline))
        if not (fresh or second):
            checks.append(
                Check(None, "The case has no random or recorded floats to vary, and no second launch.")
            )
        return joined(checks)

    def gain(self, recipe: Recipe, over: Recipe = ORIGINAL) -> Gain:
        timing = self._timed(self._variant(over), self._variant(recipe))
        assert timing.left and timing.right and timing.ratio  # noqa: PT018
        holds = timing.ratio_ci is not None and timing.ratio_ci[1] * (1 + self.least_gain) < 1
        return Gain(timing.ratio, timing.ratio_ci, holds, (timing.left.seconds, timing.right.seconds))

    def gap(self, recipe: Recipe) -> float | None:
        return self._timed(self._other, self._variant(recipe)).ratio if self._other else None

    def _choose_side(self, bench: Bench, wanted: SideName | None) -> Verification:
        started = time.monotonic()
        with progress().step(f"Checking {bench.case.name}"):
            found = bench.verify()
        limit = max(_SHORTEST_BUILD_LIMIT, _BUILD_LIMIT_OVER_START * (time.monotonic() - started))
        self._build_deadline = min(limit, self._deadline)
        if found.failures or not bench.outcomes or (wanted and wanted not in bench.outcomes):
            reason = verdict_of(found, bench.case, "the case").reason
            raise (CheckFailed if found.failures else InputError)(f"Nothing is tuned. {reason}")
        with progress().step(f"Timing {bench.case.name}"):
            first = bench.time(dataclasses.replace(self._plan, max_seconds=_CHOOSING_SECONDS))
        self.side = wanted or max(bench.outcomes, key=lambda name: getattr(first, name).seconds)
        self._batch, self._seconds = getattr(first, self.side).batch, getattr(first, self.side).seconds
        needed = min(_RUNS_FOR_AN_INTERVAL * self._seconds, LONGEST_SECONDS)
        self._plan = dataclasses.replace(self._plan, max_seconds=max(self._plan.max_seconds, needed))
        return found

    def _check_on(self, variant: Runner, inputs: Contents, title: str) -> Check:
        original, in_place = self._original, self._original.in_place
        # Buffers that were placed for timing have no guards.
        original.unload()
        original.load(inputs)
        self._is_placed = False
        reference, run = CheckedRun(self.side, original).plain(), CheckedRun(self.side, variant)
        found = self._verification(run, run.first(inputs), reference)
        original.load(self._inputs)
        original.in_place = in_place
        check = verdict_of(found, self.case, title)
        # The original had no race and no stray read, so these are the edit's own.
        is_unsafe = any(each.cause in ("race", "out-of-bounds") for each in found.doubts)
        return check._replace(verified=False) if is_unsafe else check

    def _build(self, recipe: Recipe) -> tuple[str, _Built]:
        is_risky = self.on_gpu and any(each.needs_emulation for each in recipe.edits)
        compiled = self._builders.compile(applied(self.draft, recipe.edits), self._build_deadline, is_risky)
        hazard = self._hazard(compiled.runner) if is_risky and compiled.code not in self._by_code else None
        return compiled.code, _Built(compiled, hazard)

    def _emulated_original(self, timeout: float | None) -> Emulated | None:
        try:
            return self._dry_run.result(timeout) if self._dry_run else None
        except TimeoutError:
            return None
        except IsatoolError as error:
            return Emulated(verified=None, reason=str(error))

    def _hazard(self, variant: Runner) -> str | None:
        job = self._alone(variant.side), self.side, variant.listing, variant.interfaces, self._deadline
        return hazard_of(self._emulated_original(None), lambda: self._emulators.call(dry_run, *job))

    def _judge(self, recipe: Recipe, built: _Built, to_beat: float) -> float:
        if built.hazard:
            raise Rejected("unsafe", built.hazard)
        with self._watchdog():
            variant = self._variants[recipe] = self._verified(self._builders.load(built.compiled))
            return screen(self._sampler(self._original), self._sampler(variant), self._batch, to_beat)

    @contextmanager
    def _watchdog(self) -> Iterator[None]:
        """A driver may refuse a launch and carry on, or it may have lost its context."""
        worker = self._original.worker
        limit = self._build_deadline + _HANG_OVER_ORIGINAL * self._seconds * self._batch
        worker.deadline = min(limit, self._deadline)
        try:
            yield
        except DeadlineExceeded:
            raise DeviceLost(f"It did not finish within {worker.deadline:.3g} s.", is_hang=True) from None
        except EnvironmentFailure as error:
            try:
                self._original.load(self._inputs)
                self._original.rerun()
            except IsatoolError:
                raise DeviceLost(str(error), is_hang=False) from None
            raise
        finally:
            worker.deadline = self._deadline

    def _verified(self, variant: Runner) -> Runner:
        """Most edits change no bit of the result, and then no output has to leave the worker."""
        if (checksums := self._checksums(variant)) not in self._right_results:
            self._require_right(variant)
            self._right_results.add(checksums)
        return variant

    def _require_steady(self) -> None:
        if self._checksums(self._original) not in self._right_results:
            try:
                self._require_right(self._original)
            except Rejected:
                raise InputError(
                    f"{self.draft.side.source.name} gives another result from run to run, as when atomics "
                    "decide an order. So no edit of it can be verified."
                ) from None

    def _require_right(self, variant: Runner) -> None:
        run = CheckedRun(self.side, variant)
        found = self._verification(run, run.plain(), self._outcome)
        if found.failures or found.doubts:
            # It may have written to the inputs too.
            self._original.load(self._inputs)
            raise Rejected(
                "wrong" if found.failures else "unsafe", verdict_of(found, self.case, "the case").reason
            )

    def _verification(
        self, run: CheckedRun, outcome: SideResult | None, original: SideResult
    ) -> Verification:
        """An output is held to its `expect`, or else to the original's. Only new doubts are kept."""
        if outcome is None:
            return Verification(checks=[], doubts=run.doubts)
        side = outcome.side
        arrays = {
            name: replace(each, expect=None)
            for name, each in side.arrays.items()
            if name not in original.expected
        }
        # An array that only the original changes would otherwise go unchecked.
        kept = {name: outcome.inputs[name] for name in original.outputs if name in outcome.inputs}
        outcome = dataclasses.replace(
            outcome,
            side=replace(side, arguments=side.arguments | arrays),
            outputs=kept | outcome.outputs if not outcome.overruns else outcome.outputs,
            expected=original.outputs | original.expected,
        )
        found = verify({self.side: outcome}, run.doubts, lambda _, *how: run.perturbed(*how))
        known = {(each.cause, each.output) for each in self._doubts}
        found.doubts = [each for each in found.doubts if (each.cause, each.output) not in known]
        return found

    def _checksums(self, runner: Runner) -> tuple[object, ...]:
        """Runs it once. The sums cover all that the original is able to write."""
        runner.rerun()
        side = self._original.side
        written = {*self._original.writable, *self._outcome.outputs}
        return tuple(map(runner.runtime.checksum, sorted({*map(side.allocation_of, written)})))

    def _variant(self, recipe: Recipe) -> Runner:
        """A variant whose code another had first was never loaded."""
        return self._variants.get(recipe) or self._from_source(recipe)

    def _from_source(self, recipe: Recipe) -> Runner:
        if recipe not in self._from_sources:
            self._variants[recipe] = self._builders.bound(
                self._original.variant(applied(self.draft, recipe.edits))
            )
            self._from_sources.add(recipe)
        return self._variants[recipe]

    def _sampler(self, runner: Runner) -> Sampler:
        """Each run of a variant follows the same copies as one of the original."""
        if runner is not self._other:
            original = self._original
            runner.inputs, runner.in_place, runner.write_only = (
                original.inputs,
                original.in_place,
                original.write_only,
            )
        cold = self._plan.cache == "cold"
        return runner.sampler(cold, lead_in=not cold and self._seconds < SHORT_RUN_SECONDS)

    def _timed(self, left: Runner, right: Runner) -> Timing:
        device = self._original.device
        if self.on_gpu and not self._is_placed:
            place_buffers(self._original, self._plan.cache == "cold")
            self._is_placed = True
        return time_sides(
            self._sampler(left),
            self._sampler(right),
            device=device.name,
            device_kind=device.kind,
            same_device=True,
            plan=self._plan,
        )

    def _alone(self, side: Side) -> Case:
        return replace(self.case, on_cpu=None, **{"left": None, "right": None, self.side: side})


def _doubts_about(outcome: SideResult, name: SideName, found: Verification) -> Iterator[Doubt]:
    """The original is the reference of an output that has no other, so it must be worth comparing with."""
    for doubt in found.of_side(name).doubts:
        if doubt.cause != "no-reference" or doubt.output is None:
            yield doubt
        elif trivial := why_trivial(
            doubt.output, outcome.outputs[doubt.output], outcome.inputs.get(doubt.output)
        ):
            yield Doubt(side=name, cause=trivial[0], output=doubt.output, message=trivial[1])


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
