"""The points of a sweep, built and, on a GPU, run."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import asdict, replace

from isatool.analysis.diff.ratio import Ratio, for_display
from isatool.base.errors import InputError
from isatool.base.progress import progress
from isatool.case.build_options import BuildOptions
from isatool.case.load import other_side
from isatool.case.model import Case
from isatool.compilers.offline import for_target
from isatool.compilers.targets import find_target
from isatool.engine.batch.builder import Builder
from isatool.engine.cost import compare_costs, with_launch
from isatool.engine.run.side_run import RunSetup, SideRun
from isatool.engine.toolchains import newest
from isatool.report.prose.ratios import describe_reason, places_at, worded_row
from isatool.report.view.sheets.wording import setting_label
from isatool.results.finding import SideName
from isatool.results.reason import Reason
from isatool.results.row import Row
from isatool.results.sweep import AUTO, GROUP_SIZE, SIMD, SPEC, TARGET, TOOLCHAIN, SweepRow
from isatool.workflows.inputs import open_case
from isatool.workflows.quoting import shown
from isatool.workflows.sweep.axes import Setting, defines_in, resized, size_of, spec_in
from isatool.workflows.sweep.constants import Constants

AS_WRITTEN = "the kernel as it is written"


@dataclass
class Point:
    row: SweepRow
    case: Case | None
    """None where the setting makes no valid case."""
    lacks_width: bool = False
    """True if it requires a SIMD width that its GPU does not have."""

    @property
    def place(self) -> tuple[str | None, str | None]:
        """Returns the target and the toolchain that were asked for."""
        return self.row.setting.get(TARGET), self.row.setting.get(TOOLCHAIN)

    def cost_over(self, other: "Point", side: SideName) -> Ratio | str:
        """A string says why the two cannot be ranked."""
        tile = None
        items = other.row.counted.work_items, self.row.counted.work_items
        if self.case and other.case and items[0] and items[1]:
            ours, theirs = self.case.sides[side], other.case.sides[side]
            jobs = [each.flops or each.traffic_bytes for each in (ours, theirs)]
            if jobs[0] and jobs[1]:
                tile = items[0] / items[1] * jobs[0] / jobs[1]
            elif ours.arrays == theirs.arrays:
                tile = items[0] / items[1]
        labels = other.row.label, self.row.label
        ratio = for_display(compare_costs(other.row, self.row, edited=True, tile=tile))
        if isinstance(ratio, Ratio) and not (tile or ratio.equal_work or ratio.same_loads):
            ratio = Reason("unequal-loads")
        if isinstance(ratio, Reason):
            return describe_reason(ratio, places_at(*labels))
        return ratio._replace(labels=labels)


@dataclass
class Sweeper:
    name: str | Path
    options: BuildOptions
    case: Case
    """The case as it is written, with no setting applied."""
    side: SideName
    target: str
    """The target of the points that name none."""
    builder: Builder
    setup: RunSetup | None
    constants: Constants
    names: dict[str, str]
    """The display names of the axes that are given by a constant's id."""
    _runs: dict[Hashable, SideRun] = field(default_factory=dict)
    _listing_places: set[tuple[str | None, str | None]] = field(default_factory=set)
    """The targets and toolchains with live listings, among which no offline build may stand."""

    def points(self, settings: list[Setting]) -> list[Point]:
        points = [self.loaded(setting) for setting in settings]
        loaded = [(point, point.case) for point in points if point.case]
        on_gpu = self.setup is not None and self.setup.on_gpu
        offline = []
        live = [point for point, _ in loaded if on_gpu and TARGET not in point.row.setting]
        self._listing_places |= {point.place for point in live if self.run(point).listing}
        for point, case in loaded:
            if point.place in self._listing_places:
                assert self.setup
                row = self.run(point).row(point.row.source)
                self._fill(point, case, row, self.setup.driven.subgroup_sizes)
            else:
                offline.append((point, case))
        jobs = []
        for point, case in offline:
            side, (target, toolchain) = case.sides[self.side], point.place
            target = target or self.target
            is_present = self.setup is not None and self.setup.target == target
            own = for_target(side.toolchain, side.api, target, is_present=is_present)
            toolchain = toolchain or own or newest(side.api, target)
            jobs.append(self.builder.job_for_side(point.row.source, case, self.side, toolchain, target))
        for (point, case), job, row in zip(offline, jobs, self.builder.rows(jobs), strict=True):
            self._fill(point, case, row, find_target(job.target).widths)
        for point, _ in loaded if on_gpu else ():
            self.verify(point)
        return points

    def verify(self, point: Point) -> None:
        if self.setup is None or point.case is None or not point.row.compiled:
            return
        point.row = self.run(point).added_to(point.row)

    def run(self, point: Point) -> SideRun:
        assert self.setup
        assert point.case
        # No target changes what runs. A CPU driver has no use for a toolchain either.
        idle = (TARGET,) if self.setup.on_gpu else (TARGET, TOOLCHAIN)
        ours, current = point.case.sides[self.side], self.case.sides[self.side]
        # A workaround must compute what the kernel does now.
        is_variant = ours.arrays == current.arrays and not (point.row.current or self.is_as_written(point))
        key = is_variant, *(item for item in point.row.setting.items() if item[0] not in idle)
        if key not in self._runs:
            reference = (self.case, self.side) if is_variant else other_side(point.case, self.side)
            small = point.case.on_cpu
            if small and small.parameters != point.case.parameters and not self.setup.on_gpu:
                progress().say(
                    f"Verifying {point.row.label} at the case's full size. On a CPU that can take a minute, "
                    "and --no-run skips it."
                )
            with progress().step(f"Running {point.row.label}"):
                run = self.setup.run_at_full_size(point.case, self.side, point.place[1], reference)
            if is_variant and run.compared_with:
                run.compared_with = AS_WRITTEN
            self._runs[key] = run
        return self._runs[key]

    def is_as_written(self, point: Point) -> bool:
        """A constant counts by its value, whether the case gives it by id, by name or not at all."""
        setting, spec = point.row.setting, spec_in(point.row.setting)
        if spec and all(map(self.constants.find, spec)) and self.constants.are_unchanged(spec):
            point = self.loaded({axis: value for axis, value in setting.items() if not axis.startswith(SPEC)})
        return point.case is not None and point.case.sides[self.side] == self.case.sides[self.side]

    def loaded(self, setting: Setting) -> Point:
        """Loads a point's case without building it."""
        width = setting.get(SIMD, AUTO)
        changes = BuildOptions(
            defines=defines_in(setting),
            spec=spec_in(setting),
            simd=None if width == AUTO else int(width),
        )
        source = shown(self.case.sides[self.side].source)
        row = SweepRow(
            source=source, status="error", setting=setting, label=setting_label(setting, self.names)
        )
        try:
            case = open_case(self.name, self.options.overridden_by(changes))
            if GROUP_SIZE in setting:
                case = resized(case, self.side, size_of(setting[GROUP_SIZE]))
        except InputError as error:
            return Point(replace(row, error=str(error)), None)
        return Point(row, case)

    def _fill(self, point: Point, case: Case, row: Row, widths: Collection[int]) -> None:
        side = case.sides[self.side]
        point.row = with_launch(replace(point.row, **asdict(worded_row(row))), side)
        point.lacks_width = not row.compiled and bool(widths) and side.options.simd not in (None, *widths)
