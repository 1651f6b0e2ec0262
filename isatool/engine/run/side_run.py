"""Measures one side of a case for a row: whether its result is right and, on a GPU, how long it takes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from isatool.base.errors import DeadlineExceeded, InputError, IsatoolError, NoDevice, TooLarge
from isatool.base.progress import progress
from isatool.case.load import other_side, with_reference
from isatool.case.model import Case
from isatool.compilers.targets import find_target, target_of_device
from isatool.engine.batch.job import status_of
from isatool.engine.emulation.case import emulate_case
from isatool.engine.launch import launch_shape_before_building
from isatool.engine.rows import row_of
from isatool.measure.plan import Plan
from isatool.results.device import Device
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName, opposite
from isatool.results.listing import Listing
from isatool.results.row import Measured, Row, Status
from isatool.toolchain.components import CPU_DRIVERS
from isatool.toolchain.resolve import SYSTEM

if TYPE_CHECKING:
    from isatool.engine.run.execute import CaseMeasurement

R = TypeVar("R", bound=Row)
Reference = tuple[Case, SideName] | None
"""The side of some case whose outputs count as right."""


@dataclass
class SideRun:
    status: Status = "ok"
    error: str | None = None
    verified: bool | None = None
    verified_on: str | None = None
    compared_with: str | None = None
    doubt: str | None = None
    """It says why the result is not verified."""
    lacks_reference: bool = False
    measured: Measured | None = None
    listing: Listing | None = None
    """The listing of the build that ran."""
    emulated: Emulated | None = None
    """It is that of `listing`."""
    foreign: bool = False
    """True if the toolchain cannot drive the GPU, so the system's driver ran the kernel."""

    def row(self, source: str) -> Row:
        """Returns the figures of the build that ran. `added_to` adds how it ran."""
        if self.listing:
            return row_of(source, self.listing, self.emulated)
        status = "error" if self.status == "ok" else self.status
        reason = self.error or self.doubt or "The GPU's driver gave no listing."
        return Row(source=source, status=status, error=reason)

    def added_to(self, row: R) -> R:
        """A build that did not compile keeps its own error."""
        if not row.compiled:
            return row
        measured = self.measured
        if measured and self.listing:
            measured = replace(measured, matches_listing=self.row(row.source).code == row.code)
        return replace(
            row,
            status=self.status,
            error=self.error,
            measured=measured,
            verified=self.verified,
            verified_on=self.verified_on,
            compared_with=self.compared_with,
            doubt=self.doubt,
        )


@dataclass(frozen=True)
class RunSetup:
    """Where and how a batch command runs its kernels."""

    device: str | None
    plan: Plan
    deadline: float
    on_gpu: bool
    driven: Device

    def uses_own_driver(self, toolchain: str | None, unasked_target: str) -> bool:
        """True if `system` means this GPU's own driver, since that cannot compile for the target."""
        is_foreign = self.driven.vendor_id != find_target(unasked_target).vendor
        return self.on_gpu and toolchain == SYSTEM and (is_foreign or self.driven.implementation == "rusticl")

    @property
    def target(self) -> str | None:
        """Returns the GPU's target, if isatool can compile for it offline."""
        target = target_of_device(self.driven) if self.on_gpu else None
        return target.name if target else None

    def own_row(self, source: str, case: Case, side: SideName) -> Row:
        """Returns the row of the build that the GPU's own driver makes."""
        run = self.run(case, side, SYSTEM, other_side(case, side))
        return run.added_to(run.row(source))

    def run(self, case: Case, side: SideName, toolchain: str | None, reference: Reference) -> SideRun:
        """The reference runs only for outputs with no `expect`. Only a run shows all that the side writes."""
        outputs = [array for array in case.sides[side].arrays.values() if array.output]
        if reference is None or (outputs and all(array.expect for array in outputs)):
            alone = self._run(case, side, toolchain, None)
            if reference is None or not alone.lacks_reference:
                return alone
        return self._run(case, side, toolchain, reference)

    def run_at_full_size(
        self, case: Case, side: SideName, toolchain: str | None, reference: Reference
    ) -> SideRun:
        """A tile may divide a case's CPU sizes and not its real ones, so a CPU gets the real ones too.

        Where that run proves nothing, the CPU sizes can still show that the result is wrong.
        """
        full = self.run(replace(case, on_cpu=None), side, toolchain, reference)
        if self.on_gpu or not (case.on_cpu and full.doubt):
            return full
        small = self.run(case, side, toolchain, reference)
        if small.verified:
            full.doubt = f"{full.doubt} It is right only as far as a run on {small.verified_on} shows."
        return small if small.verified is False else full

    def _run(self, case: Case, side: SideName, toolchain: str | None, reference: Reference) -> SideRun:
        from isatool.engine.run.execute import measure

        try:
            measurement = measure(
                with_reference(case, side, reference),
                device=self.device,
                toolchains={side: toolchain} if toolchain else {},
                listings=self.on_gpu,
                plan=self.plan,
                deadline=self.deadline,
                subject=side,
            )
        except NoDevice as error:
            # The side has a device, so it is the reference that has none.
            return SideRun(doubt=str(error))
        except IsatoolError as error:
            return SideRun(status_of(error), str(error))
        run = _summary(measurement, case, side)
        if listing := measurement.execution.listings.get(side):
            run.listing = launch_shape_before_building(case, side, self.deadline).applied_to(listing)
            run.emulated = emulate_case(case, {side: run.listing}, measurement.interfaces, self.deadline).get(
                side
            )
        if not self.on_gpu and isinstance(measurement.failure, DeadlineExceeded | TooLarge):
            # The case is sized for a GPU.
            run.doubt = str(measurement.failure)
        elif measurement.failure:
            run.status, run.error = status_of(measurement.failure), str(measurement.failure)
        return run


def find_setup(
    case: Case, side: SideName, device: str | None, plan: Plan | None, deadline: float, *, cpu_too: bool
) -> RunSetup | None:
    """Returns None for a case that cannot run, or that no device here runs. A CPU counts with `cpu_too`."""
    if not case.runnable:
        return None
    from isatool.engine.devices.placement import place

    wanted = device or (None if cpu_too else "gpu")
    try:
        placement = place(with_reference(case, side, None), wanted, {}, deadline)
    except InputError:
        if device or cpu_too:
            raise
        return None
    except NoDevice as error:
        if case.sides[side].api in CPU_DRIVERS:
            raise
        progress().say(f"Nothing is run. {error}")
        return None
    return RunSetup(wanted, plan or Plan(), deadline, not placement.on_cpu, placement.devices[side])


def _summary(measurement: "CaseMeasurement", case: Case, side: SideName) -> SideRun:
    execution, run = measurement.execution, SideRun(foreign=side in measurement.foreign)
    verification = execution.verification
    if verification is None or (measurement.failure and execution.verified is None):
        return run
    if case.holds_recorded_data:
        verification = verification.without_values()
    device, smaller = execution.device_names, execution.changes_from(case.parameters)
    run.verified = execution.verified
    run.verified_on = f"{device}, with {smaller}" if smaller else device
    run.lacks_reference = any(doubt.cause == "no-reference" for doubt in verification.doubts)
    deciding = verification.failures or verification.checks
    settled = {check.output for check in deciding if check.against != "left"}
    needs_other_side = any(check.output not in settled for check in deciding)
    if run.verified is not None and needs_other_side and not (verification.failures and settled):
        run.compared_with = f"the {opposite(side)} side"
    if run.verified is None:
        run.doubt = verification.reason
    elif not run.verified:
        run.status, run.error = "wrong", verification.reason
    if times := getattr(execution.timing, side, None):
        run.measured = Measured.of(times, device)
    return run
