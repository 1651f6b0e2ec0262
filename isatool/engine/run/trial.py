"""Runs one side of a case: whether its result is right and, on a GPU, how long it takes."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from isatool.base.errors import DeadlineExceeded, InputError, IsatoolError, TooLarge
from isatool.case.load import other_side, with_sides
from isatool.case.model import Case
from isatool.compilers.targets import find_target, target_of_device
from isatool.engine.batch.job import status_of
from isatool.engine.rows import row_of
from isatool.measure.plan import Plan
from isatool.results.device import Device
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.results.row import Measured, Row, Status
from isatool.toolchain.resolve import SYSTEM

if TYPE_CHECKING:
    from isatool.engine.run.bench import Bench

R = TypeVar("R", bound=Row)


@dataclass
class Trial:
    status: Status = "ok"
    error: str | None = None
    verified: bool | None = None
    verified_on: str | None = None
    compared_with: str | None = None
    doubt: str | None = None
    """Why it is not verified."""
    lacks_reference: bool = False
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
        reason = self.error or self.doubt or "The GPU's driver gave no listing."
        return Row(source=source, status=status, error=reason)


@dataclass(frozen=True)
class Stage:
    """Where and how kernels run."""

    device: str | None
    plan: Plan
    deadline: float
    on_gpu: bool
    driven: Device

    def replaces(self, toolchain: str | None, unasked_target: str) -> bool:
        """Whether `system` means this GPU's own driver, since that cannot compile for the target."""
        is_foreign = self.driven.vendor_id != find_target(unasked_target).vendor
        return self.on_gpu and toolchain == SYSTEM and (is_foreign or self.driven.implementation == "rusticl")

    @property
    def target(self) -> str | None:
        """The GPU's own, if isatool can compile for it offline."""
        target = target_of_device(self.driven) if self.on_gpu else None
        return target.name if target else None

    def own_row(self, source: str, case: Case, side: SideName) -> Row:
        trial = self.trial(case, side, SYSTEM, other_side(case, side))
        return with_trial(trial.row(source), trial)

    def trial(
        self, case: Case, side: SideName, toolchain: str | None, reference: tuple[Case, SideName] | None
    ) -> Trial:
        """What has no `expect` is held to the reference's. Only a run shows all that the side writes."""
        outputs = [array for array in case.sides[side].arrays.values() if array.output]
        if reference is None or (outputs and all(array.expect for array in outputs)):
            alone = self._trial(with_sides(case, None, side), side, toolchain)
            if reference is None or not alone.lacks_reference:
                return alone
        return self._trial(with_sides(case, reference, side), side, toolchain)

    def full_trial(
        self, case: Case, side: SideName, toolchain: str | None, reference: tuple[Case, SideName] | None
    ) -> Trial:
        """At the case's own sizes on a CPU too, since a tile may divide its CPU sizes and not the real ones.

        Where that run proves nothing, the CPU sizes can still show that the result is wrong.
        """
        full = self.trial(replace(case, on_cpu=None), side, toolchain, reference)
        if self.on_gpu or not (case.on_cpu and full.doubt):
            return full
        small = self.trial(case, side, toolchain, reference)
        if small.verified:
            full.doubt = f"{full.doubt} It is right only as far as a run on {small.verified_on} shows."
        return small if small.verified is False else full

    def _trial(
        self, arranged: Case, side: SideName, toolchain: str | None, newer: Collection[str] = ()
    ) -> Trial:
        """The side runs on the right, where it is held to the left. Its messages name it as the case does."""
        from isatool.engine.run.bench import open_bench

        toolchains: dict[SideName, str] = {"right": toolchain} if toolchain else {}
        try:
            with open_bench(
                arranged,
                device=self.device,
                toolchains=toolchains,
                listings=self.on_gpu,
                deadline=self.deadline,
                newer=newer,
            ) as bench:
                trial = self._on(bench, arranged)
                if outdated := bench.outdated_drivers - {*newer}:
                    return self._trial(arranged, side, toolchain, outdated | {*newer})
                trial.listing, trial.foreign = bench.listings.get("right"), "right" in bench.placement.foreign
        except IsatoolError as error:
            trial = Trial(status_of(error), str(error))
        if side == "left":
            trial.compared_with = trial.compared_with and _mirrored(trial.compared_with)
            trial.error, trial.doubt = (text and _mirrored(text) for text in (trial.error, trial.doubt))
        return trial

    def _on(self, bench: "Bench", case: Case) -> Trial:
        """A kernel that crashes or hangs was still built, so its listing is not given up."""
        trial, device = Trial(), bench.placement.title
        try:
            verification = bench.verify().of_side("right")
            trial.verified, trial.verified_on = verification.passed, device + _smaller_sizes(case, bench.case)
            trial.lacks_reference = any(doubt.cause == "no-reference" for doubt in verification.doubts)
            deciding = verification.failures or verification.checks
            settled = {check.output for check in deciding if check.against != "left"}
            if verification.passed is not None and any(check.output not in settled for check in deciding):
                trial.compared_with = None if verification.failures and settled else "the left side"
            if verification.passed is None:
                trial.doubt = verification.reason
            if verification.passed is False:
                trial.status, trial.error = "wrong", verification.reason
            elif self.on_gpu and "right" in bench.outcomes and (times := bench.time(self.plan).right):
                trial.measured = Measured.of(times, device)
        except IsatoolError as error:
            if not self.on_gpu and isinstance(error, DeadlineExceeded | TooLarge):
                # The case is sized for a GPU.
                trial.doubt = str(error)
            else:
                trial.status, trial.error = status_of(error), str(error)
        return trial


def find_stage(
    case: Case, side: SideName, device: str | None, plan: Plan | None, deadline: float, *, cpu_too: bool
) -> Stage | None:
    """None for a case that cannot run, and where there is no GPU unless a CPU will do."""
    if not case.runnable:
        return None
    from isatool.engine.devices.placement import place

    wanted = device or (None if cpu_too else "gpu")
    try:
        placement = place(with_sides(case, None, side), wanted, {}, deadline)
    except InputError:
        if device or cpu_too:
            raise
        return None
    return Stage(wanted, plan or Plan(), deadline, not placement.on_cpu, placement.devices["right"])


def with_trial(row: R, trial: Trial) -> R:
    """A build that did not compile keeps its own error."""
    if not row.compiled:
        return row
    measured = trial.measured
    if measured and trial.listing:
        measured = replace(measured, matches_listing=row_of(row.source, trial.listing).code == row.code)
    return replace(
        row,
        status=trial.status,
        error=trial.error,
        measured=measured,
        verified=trial.verified,
        verified_on=trial.verified_on,
        compared_with=trial.compared_with,
        doubt=trial.doubt,
    )


def _mirrored(text: str) -> str:
    return re.sub(r"(?<=[Tt]he )(left|right)\b", lambda side: "left" if side[0] == "right" else "right", text)


def _smaller_sizes(case: Case, ran: Case) -> str:
    sizes = [f"{name} = {value}" for name, value in ran.parameters.items() if value != case.parameters[name]]
    return f", with {', '.join(sizes)}" if sizes else ""
