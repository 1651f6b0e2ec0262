"""The points of a sweep, built and, on a GPU, run."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import asdict, replace

from isatool.case.build_options import BuildOptions
from isatool.case.model import Case
from isatool.compilers.offline import for_target
from isatool.report.view.sheets.wording import setting_label
from isatool.results.errors import InputError
from isatool.results.finding import SideName
from isatool.results.progress import progress
from isatool.results.row import Row
from isatool.results.sweep import AUTO, GROUP_SIZE, SIMD, TARGET, TOOLCHAIN, SweepRow
from isatool.workflows.batch.builder import Builder
from isatool.workflows.batch.kernels import open_case, other_side, shown
from isatool.workflows.batch.toolchains import newest
from isatool.workflows.batch.trial import Stage, Trial, with_trial
from isatool.workflows.sweep.axes import Setting, defines_in, spec_in
from isatool.workflows.sweep.group_size import resized, size_of
from isatool.workflows.sweep.remainders import remainders


@dataclass
class Point:
    row: SweepRow
    case: Case | None
    """None where the setting makes no valid case."""

    @property
    def place(self) -> tuple[str | None, str | None]:
        """The target and the toolchain that were asked for."""
        return self.row.setting.get(TARGET), self.row.setting.get(TOOLCHAIN)


@dataclass
class Explorer:
    name: str | Path
    options: BuildOptions
    case: Case
    """As it is written."""
    side: SideName
    target: str
    """For the points that name none."""
    builder: Builder
    stage: Stage | None
    scratch: Path
    _trials: dict[tuple[tuple[str, str], ...], Trial] = field(default_factory=dict)
    _listing_places: set[tuple[str | None, str | None]] = field(default_factory=set)
    """Where the GPU gives listings, so that no offline build for another GPU may stand among them."""

    def points(self, settings: list[Setting]) -> list[Point]:
        points = [self.loaded(setting) for setting in settings]
        loaded = [(point, point.case) for point in points if point.case]
        on_gpu = self.stage is not None and self.stage.on_gpu
        offline = []
        live = [point for point, _ in loaded if on_gpu and TARGET not in point.row.setting]
        self._listing_places |= {point.place for point in live if self.trial(point).listing}
        for point, case in loaded:
            if point.place in self._listing_places:
                self._fill(point, case, self.trial(point).row(point.row.source))
            else:
                offline.append((point, case))
        jobs = []
        for point, case in offline:
            side, (target, toolchain) = case.sides[self.side], point.place
            target = target or self.target
            toolchain = toolchain or for_target(side.toolchain, side.api, target) or newest(side.api, target)
            jobs.append(self.builder.job(point.row.source, side.source, side.options, toolchain, target))
        for (point, case), row in zip(offline, self.builder.rows(jobs), strict=True):
            self._fill(point, case, row)
        for point, _ in loaded if on_gpu else ():
            self.verify(point)
        return points

    def verify(self, point: Point) -> None:
        if self.stage is None or point.case is None or not point.row.compiled:
            return
        trial = self.trial(point)
        row = point.row = with_trial(point.row, trial)
        row.verified, row.verified_on = trial.verified, trial.verified_on
        ran = point.case if self.stage.on_gpu else point.case.on_cpu or point.case
        if trial.status != "ok":
            row.doubt = None
        elif trial.verified:
            row.doubt = self._doubt(point.case, vouched_for=remainders(ran, self.side))

    def trial(self, point: Point) -> Trial:
        assert self.stage
        assert point.case
        # No target changes what runs. A CPU driver has no use for a toolchain or a SIMD width either.
        idle = (TARGET,) if self.stage.on_gpu else (TARGET, TOOLCHAIN, SIMD)
        key = tuple(item for item in point.row.setting.items() if item[0] not in idle)
        if key not in self._trials:
            ours, current = point.case.sides[self.side], self.case.sides[self.side]
            # A workaround must compute what the kernel does now.
            is_variant = ours.arrays == current.arrays and not self.is_as_written(point)
            reference = (self.case, self.side) if is_variant else other_side(point.case, self.side)
            with progress().step(f"Running {point.row.label}"):
                self._trials[key] = self.stage.trial(point.case, self.side, point.place[1], reference)
        return self._trials[key]

    def is_as_written(self, point: Point) -> bool:
        return point.case is not None and point.case.sides[self.side] == self.case.sides[self.side]

    def loaded(self, setting: Setting) -> Point:
        """Not yet built."""
        width = setting.get(SIMD, AUTO)
        changes = BuildOptions(
            defines=defines_in(setting), spec=spec_in(setting), simd=None if width == AUTO else int(width)
        )
        source = shown(self.case.sides[self.side].source)
        row = SweepRow(source=source, status="error", setting=setting, label=setting_label(setting))
        try:
            case = open_case(self.name, self.options.overridden_by(changes))
            if GROUP_SIZE in setting:
                case = resized(case, self.side, size_of(setting[GROUP_SIZE]), self.scratch)
        except InputError as error:
            return Point(replace(row, error=str(error)), None)
        return Point(row, case)

    def _fill(self, point: Point, case: Case, row: Row) -> None:
        doubt = self._doubt(case, vouched_for={}) if row.compiled else None
        point.row = replace(point.row, **asdict(row), doubt=doubt)

    def _doubt(self, case: Case, vouched_for: dict[str, str]) -> str | None:
        known = remainders(self.case, self.side) | vouched_for
        for text, numbers in remainders(case, self.side).items():
            if text not in known:
                return f"{text} is {numbers} at full size, which leaves a remainder"
        return None
