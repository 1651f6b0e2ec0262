"""Runs one side of a case: whether its result is right and, on a GPU, how long it takes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from isatool.case.model import Case
from isatool.compilers.targets import find_target
from isatool.measure.plan import Plan
from isatool.results.errors import InputError, IsatoolError
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.results.row import Measured, Row, Status
from isatool.toolchain.resolve import SYSTEM
from isatool.workflows.batch.job import row_of, status_of
from isatool.workflows.batch.kernels import other_side, with_sides

if TYPE_CHECKING:
    from isatool.runtime.bench import Bench

R = TypeVar("R", bound=Row)


@dataclass
class Trial:
    status: Status = "ok"
    error: str | None = None
    verified: bool | None = None
    verified_on: str | None = None
    measured: Measured | None = None
    listing: Listing | None = None
    """Of the build that ran."""
    foreign: bool = False
    """The toolchain cannot drive the GPU, so the system's driver ran the kernel."""

    def row(self, source: str) -> Row:
        """Of the build that ran, with no word yet of how it ran."""
        if self.listing:
            return row_of(source, self.listing)
        status = "error" if self.status == "ok" else self.status
        return Row(source=source, status=status, error=self.error or "The GPU's driver gave no listing.")


@dataclass(frozen=True)
class Stage:
    """Where and how kernels run."""

    device: str | None
    plan: Plan
    deadline: float
    on_gpu: bool
    vendor_id: int

    def replaces(self, toolchain: str | None, unasked_target: str) -> bool:
        """Whether `system` means this GPU's own driver, since that cannot compile for the target."""
        return self.on_gpu and toolchain == SYSTEM and self.vendor_id != find_target(unasked_target).vendor

    def own_row(self, source: str, case: Case, side: SideName) -> Row:
        trial = self.trial(case, side, SYSTEM, other_side(case, side))
        return with_trial(trial.row(source), trial)

    def trial(
        self, case: Case, side: SideName, toolchain: str | None, reference: tuple[Case, SideName] | None
    ) -> Trial:
        """An output with no `expect` is held to the reference's."""
        from isatool.runtime.bench import open_bench

        outputs = [array for array in case.sides[side].arrays.values() if array.output]
        needs_reference = any(array.expect is None for array in outputs)
        arranged = with_sides(case, reference if needs_reference else None, side)
        toolchains: dict[SideName, str] = {"right": toolchain} if toolchain else {}
        try:
            with open_bench(
                arranged,
                device=self.device,
                toolchains=toolchains,
                listings=self.on_gpu,
                deadline=self.deadline,
            ) as bench:
                trial = self._on(bench, arranged)
                trial.listing, trial.foreign = bench.listings.get("right"), "right" in bench.placement.foreign
                return trial
        except IsatoolError as error:
            return Trial(status_of(error), str(error))

    def _on(self, bench: "Bench", case: Case) -> Trial:
        """A kernel that crashes or hangs was still built, so its listing is not given up."""
        trial, device = Trial(), bench.placement.title
        try:
            checks = [check for check in bench.verify().checks if check.side == "right"]
            failure = next((check for check in checks if check.status != "agrees"), None)
            if checks:
                trial.verified, trial.verified_on = failure is None, device + _smaller_sizes(case, bench.case)
            if failure:
                trial.status, trial.error = "wrong", failure.message
            elif self.on_gpu and (times := bench.time(self.plan).right):
                trial.measured = Measured(
                    device=device,
                    seconds=times.seconds,
                    seconds_ci=times.seconds_ci,
                    gflops=times.gflops,
                    matches_listing=False,
                )
        except IsatoolError as error:
            trial.status, trial.error = status_of(error), str(error)
        return trial


def find_stage(
    case: Case, side: SideName, device: str | None, plan: Plan | None, deadline: float, *, cpu_too: bool
) -> Stage | None:
    """None for a case that cannot run, and where there is no GPU unless a CPU will do."""
    if not case.runnable:
        return None
    from isatool.runtime.placement import place

    wanted = device or (None if cpu_too else "gpu")
    try:
        placement = place(with_sides(case, None, side), wanted, {}, deadline)
    except InputError:
        if device or cpu_too:
            raise
        return None
    return Stage(wanted, plan or Plan(), deadline, not placement.on_cpu, placement.devices["right"].vendor_id)


def with_trial(row: R, trial: Trial) -> R:
    """A build that did not compile keeps its own error."""
    if not row.compiled:
        return row
    measured = trial.measured
    if measured and trial.listing:
        measured = replace(measured, matches_listing=row_of(row.source, trial.listing).code == row.code)
    return replace(row, status=trial.status, error=trial.error, measured=measured)


def _smaller_sizes(case: Case, ran: Case) -> str:
    sizes = [f"{name} = {value}" for name, value in ran.parameters.items() if value != case.parameters[name]]
    return f", with {', '.join(sizes)}" if sizes else ""
