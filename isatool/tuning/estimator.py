"""Tries variants with no GPU: real compiles, emulation, and the launch model's estimate."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache

from msgspec.structs import replace

from isatool.analysis.diff.ratio import Ratio, for_display
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.base.scratch import Scratch
from isatool.case.files import builds_of
from isatool.case.interface import KernelInterface
from isatool.case.model import Case, Side
from isatool.case.variant import variant_of
from isatool.compilers.offline import OfflineCompiler, for_target
from isatool.compilers.targets import find_target
from isatool.engine.cost import compare_costs, score
from isatool.engine.launch import as_launched
from isatool.engine.reflection import interface_of
from isatool.results.diff import MARGIN
from isatool.results.emulation import EmulatedVerdict
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.results.row import Row
from isatool.toolchain.environment import Environment
from isatool.tuning.edits.protocol import Context, Draft
from isatool.tuning.inputs import only_side, other_launches, with_fresh_inputs
from isatool.tuning.inspection import Inspected, estimated_row, inspect_emulated
from isatool.tuning.lab import ORIGINAL, Check, Gain, Lab, Recipe, Rejected, code_of
from isatool.tuning.rechecks import NO_OTHER_INPUTS, check_by_running, joined, on_second_launch
from isatool.tuning.variants import beside_original, with_own_group_sizes
from isatool.worker.pool import Workers


class Estimator(Lab[Row | None]):
    origin = "estimated"
    least_gain = 1 - 1 / MARGIN

    def __init__(
        self,
        case: Case,
        names: Sequence[SideName],
        target: str,
        toolchains: Mapping[SideName, str],
        deadline: float,
        jobs: int,
        threads: Threads,
        workers: Workers,
    ) -> None:
        """Of the sides in `names`, it takes the one that is estimated to be slower, or else the last."""
        super().__init__(threads, width=jobs)
        self.case, self._target, self._deadline, self._workers = case, target, deadline, workers
        self._toolchains = {
            name: toolchains.get(name) or for_target(side.toolchain, side.api, target)
            for name, side in case.sides.items()
        }
        with progress().step(f"Compiling and emulating {case.name}"):
            originals = dict(zip(names, threads.map(self._original_of, names), strict=True))
        rows = [inspected.row for _, inspected in originals.values()]
        gap = _ratio(rows[-1], rows[0], same_job=False)
        self.side = names[0] if gap and min(gap.core) > 1 else names[-1]
        listing, (self._original, findings, hot_lines) = originals[self.side]
        self._other = next((each.row for name, (_, each) in originals.items() if name != self.side), None)
        self._rows = {ORIGINAL: self._original}
        self.caveat = _caveat(self._original.emulated)

        builds = {name: each.build for name, (each, _) in originals.items()}

        @cache
        def interface(name: SideName, launch: int) -> KernelInterface:
            return interface_of(variant_of(builds_of(case.sides[name])[launch]), deadline, builds.get(name))

        self.case = with_own_group_sizes(case, lambda name, launch: interface(name, launch).workgroup_size)
        side = self.case.sides[self.side]
        self.draft = Draft(side, interface(self.side, side.listed))
        self.offline_build = listing.build
        self.where = f"{listing.build.target}, with {listing.build.toolchain}"
        self._launches = other_launches(case, side)
        model = find_target(target)
        self.context = Context(
            vendor=model.vendor,
            generation=self._original.generation or model.generation,
            widths=model.widths,
            findings=findings,
            hot_lines=hot_lines,
            recorded=[*map(only_side, self._launches)],
        )
        self._set_original(_code_of(listing, side))

    def drop_pending(self) -> None:
        """An emulation that nobody waits for would take a core from what comes next."""
        if self.pending:
            super().drop_pending()
            self._workers.abandon_jobs()

    def check(self, recipe: Recipe) -> Check:
        """Where emulation cannot tell, a CPU driver runs the variant beside the original."""
        if not self.case.runnable:
            return Check(None, "A source alone gives nothing to run. `isatool new` writes a case for it.")
        checks = []
        with Scratch() as folder:
            if fresh := with_fresh_inputs(self.draft.side, folder):
                real = replace(self.case, on_cpu=None)
                pair = beside_original(real, self.side, Draft(fresh, self.draft.interface), recipe)
                checks.append(self._check_pair(pair, "fresh inputs"))
        if second := on_second_launch(self._launches, self.draft, recipe):
            checks.append(self._check_pair(*second))
        if not checks:
            checks.append(NO_OTHER_INPUTS)
        emulated = self._row(recipe).emulated
        if emulated and emulated.verified:
            return joined([Check(True, inputs=("the case, in emulation",)), *checks])
        pair = beside_original(self.case, self.side, self.draft, recipe)
        return joined([self._check_pair(pair, "the case"), *checks])

    def gain(self, recipe: Recipe, over: Recipe = ORIGINAL) -> Gain:
        ratio = _ratio(self._row(over), self._row(recipe), same_job=True)
        if ratio is None:
            return Gain(1.0, None, False)
        return Gain(score(ratio), ratio.range, score(ratio) < 1 - self.least_gain)

    def gap(self, recipe: Recipe) -> float | None:
        ratio = self._other and _ratio(self._other, self._row(recipe), same_job=False)
        return ratio.core[1] if ratio else None

    def _original_of(self, name: SideName) -> tuple[Listing, Inspected]:
        listing = self._compiler(self.case.sides[name], name).with_source_lines()
        return listing, self._workers.call(inspect_emulated, self.case, name, listing, self._deadline)

    def _compiler(self, side: Side, name: SideName) -> OfflineCompiler:
        return OfflineCompiler(variant_of(side), self._toolchains[name], self._target, self._deadline)

    def _build(self, recipe: Recipe) -> tuple[str, Row | None]:
        pair = beside_original(self.case, self.side, self.draft, recipe)
        listing = self._compiler(pair.sides["right"], self.side).compile()
        code = _code_of(listing, pair.sides["right"])
        return code, None if code in self._by_code else self._estimated(pair, listing)

    def _estimated(self, pair: Case, listing: Listing) -> Row:
        pair = replace(pair, left=replace(pair.sides["left"], toolchain=self._toolchains[self.side]))
        launched = as_launched(pair, "right", listing)
        return self._workers.call(estimated_row, pair, "right", launched, self._deadline, costs_only=True)

    def _judge(self, recipe: Recipe, built: Row | None, to_beat: float) -> float:
        assert built is not None
        before, after = self._original.emulated, built.emulated
        if before and after and before.verified is not False:
            if after.verified is False:
                raise Rejected("wrong", after.reason)
            if (before.verified and not after.verified) or (before.workgroups and not after.workgroups):
                raise Rejected("unsafe", after.reason)
        if (ratio := _ratio(self._original, built, same_job=True)) is None:
            raise Rejected("no-estimate", None)
        self._rows[recipe] = built
        return score(ratio)

    def _row(self, recipe: Recipe) -> Row:
        """A variant whose code another had first shares that one's."""
        if recipe not in self._rows:
            code, built = self._build(recipe)
            self._rows[recipe] = built or self._rows[self._by_code[code].recipe]
        return self._rows[recipe]

    def _check_pair(self, pair: Case, inputs: str) -> Check:
        emulated = self._estimated(pair, self._compiler(pair.sides["right"], self.side).compile()).emulated
        if emulated and emulated.verified:
            return Check(True, inputs=(f"{inputs}, in emulation",))
        original = self._original.emulated
        if emulated and emulated.verified is False and original and original.verified:
            return Check(False, f"On {inputs}: {emulated.reason}")
        return check_by_running(pair, f"{inputs}, on a CPU", "cpu", self._deadline)


def _caveat(original: EmulatedVerdict | None) -> str | None:
    leads = {
        "mismatch": "The original itself is suspected of a fault in emulation, so the estimates are static.",
        "not emulated": "The original was not emulated, so the estimates are static.",
    }
    return f"{leads[original.status]} {original.reason}" if original and original.status in leads else None


def _code_of(listing: Listing, side: Side) -> str:
    launches = [(each.size, each.group_size, each.arguments) for each in side.launches]
    return code_of(listing, listing.build.workgroup_size, launches)


def _ratio(before: Row, after: Row, same_job: bool) -> Ratio | None:
    items = before.counted.work_items, after.counted.work_items
    tile = items[0] / items[1] if items[0] and items[1] else 1 if same_job else None
    ratio = for_display(compare_costs(before, after, edited=True, tile=tile))
    return ratio if isinstance(ratio, Ratio) else None


@contextmanager
def open_estimator(
    case: Case,
    names: Sequence[SideName],
    target: str,
    toolchains: Mapping[SideName, str],
    deadline: float,
    jobs: int,
) -> Iterator[Estimator]:
    with Threads(jobs) as threads, ExitStack() as stack:
        workers = Workers(Environment(), "The emulator", deadline)
        stack.callback(workers.close)
        estimator = Estimator(case, names, target, toolchains, deadline, jobs, threads, workers)
        stack.callback(estimator.drop_pending)
        yield estimator
