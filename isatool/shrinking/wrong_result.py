"""The goal that a build's emulated result stays wrong, in a kernel that is itself sound.

A cut changes what the kernel computes, so each text is its own reference: as a CPU driver runs it, and as
the emulator runs another build of it, the witness. A kernel that strays into undefined behaviour seldom
gives those two the same result and the suspect another.
"""

import dataclasses
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from isatool.base.errors import InputError, IsatoolError, Unsupported
from isatool.base.registry import api_title
from isatool.base.scratch import Scratch
from isatool.case.checking import verify
from isatool.case.contents import Contents, initial_contents, same_bits
from isatool.case.load import with_overrides, with_reference
from isatool.case.model import DataFile
from isatool.case.storage import values_in
from isatool.compilers.targets import INTEL, NVIDIA, find_target
from isatool.emulation.memory import Region
from isatool.engine.analysis import program_of
from isatool.engine.devices.discovery import DeviceAccess
from isatool.engine.devices.placement import place
from isatool.engine.emulation.job import Effort, Job, job_of
from isatool.engine.emulation.launches import LoadedSide, Stopped
from isatool.engine.emulation.side import emulate_side
from isatool.engine.run.checked_run import CheckedRun, subgroup_size_doubt
from isatool.engine.run.execute import execution_of, measure
from isatool.engine.run.runner import Runner
from isatool.engine.toolchains import releases_for
from isatool.results.emulation import Emulated
from isatool.results.verification import REFERENCES
from isatool.shrinking.subject import Subject
from isatool.toolchain.components import CPU_DRIVERS, installed
from isatool.worker.pool import borrow

_OTHER_TARGETS = {INTEL: ("bmg", "dg2", "tgl"), NVIDIA: ("sm_90", "sm_80")}


class Unsound(Exception):
    """The kernel shows no fault of the compiler's. The message is a sentence that says why."""


class Witness(NamedTuple):
    toolchain: str
    target: str

    def building(self, subject: Subject) -> Subject:
        return dataclasses.replace(subject, toolchain=self.toolchain, target=self.target)

    def __str__(self) -> str:
        return f"{self.toolchain} for {self.target}, emulated"


class Mismatch(NamedTuple):
    reason: str
    expected: Contents


class _Emulation(NamedTuple):
    job: Job
    regions: dict[str, Region]

    @property
    def stored_twice(self) -> frozenset[str]:
        """The emulator sees no race on a buffer, but two work-items that store to one place show here."""
        regions = self.regions.items()
        return frozenset(name for name, each in regions if each.stored_bytes > np.count_nonzero(each.written))

    def outputs(self) -> Contents:
        side = self.job.real.side
        return {
            name: values_in(region.data, array)
            for name, array in side.arrays.items()
            if (region := self.regions.get(side.allocation_of(name))) and not array.scratch
            if array.output or (region.written[array.span].any() and not side.views_of(name))
        }


@dataclass(frozen=True)
class WrongResultGoal:
    """It has a CPU driver, a witness or both."""

    cpu: DeviceAccess | None
    witness: Witness | None
    may_store_twice: frozenset[str]

    @property
    def right_on(self) -> list[str]:
        return [*([self.cpu.device.name] if self.cpu else ()), *([str(self.witness)] if self.witness else ())]

    def test(self, subject: Subject) -> str | None:
        try:
            return self.mismatch(subject).reason
        except Unsound:
            return None

    def mismatch(self, subject: Subject) -> Mismatch:
        """Emulation comes first. It is the quickest, and keeps what overruns or never ends off the CPU."""
        suspect = _emulated(subject)
        if twice := suspect.stored_twice - self.may_store_twice:
            raise Unsound(f"It stores to one place of {min(twice)} twice, which may be a race.")
        witness = self.witness and _emulated(self.witness.building(subject))
        expected, ours = witness.outputs() if witness else {}, suspect.outputs()
        if witness and all(name in ours and same_bits(ours[name], expected[name]).all() for name in expected):
            raise Unsound(f"{self.witness} gives the same result.")
        expected = _run_on_cpu(subject, self.cpu) if self.cpu else expected
        with Scratch() as folder:
            if witness and not (found := _verdict(witness.job, expected, folder)).verified:
                raise Unsound(f"With {self.witness}, it is not verified. {found.reason}")
            if (found := _verdict(suspect.job, expected, folder)).verified is not False:
                raise Unsound("Its result is not wrong.")
        return Mismatch(str(found.reason).replace(REFERENCES["recorded"], "the reference"), expected)


def _emulated(subject: Subject) -> _Emulation:
    listing, effort = subject.launched_listing(), Effort()
    job = job_of(subject.case, subject.name, {subject.name: listing}, None, effort, subject.deadline)
    try:
        loaded = LoadedSide(job, job.real, [*map(program_of, job.listings)])
        run = loaded.checked(initial_contents(job.real.side), effort.needed)
    except Stopped as stop:
        raise Unsound(f"It cannot be emulated. {stop}") from None
    if not run.is_whole:
        raise Unsound("It is too large to emulate whole for each test. Lower a size with -D.")
    for fault in (fault for profile in run.profiles for fault in profile.faults):
        raise Unsound(f"Emulation finds a fault in it: {fault.kind}.")
    return _Emulation(job, run.regions)


def _verdict(job: Job, expected: Contents, folder: Path) -> Emulated:
    """This is the usual check, with all that it allows for rounding."""
    side, arguments = job.real.side, dict(job.real.side.arguments)
    for number, (name, values) in enumerate(expected.items()):
        np.save(file := folder / f"{number}.npy", values)
        arguments[name] = replace(side.arrays[name], output=True, expect=DataFile(file))
    checked = job.real._replace(side=replace(side, arguments=arguments))
    return emulate_side(job._replace(real=checked)).emulated


def _run_on_cpu(subject: Subject, cpu: DeviceAccess) -> Contents:
    side, name = subject.side, subject.name
    with borrow(
        cpu.environment, f"Running {side.source.name} on {cpu.device.name}", subject.deadline
    ) as worker:
        runner = Runner(side, cpu.device, cpu.position, worker)
        runner.build(None)
        if doubt := subgroup_size_doubt(name, runner):
            raise Unsound(doubt.message)
        runner.bind(lambda launch: side.launches[launch].group_size)
        run = CheckedRun(name, runner)
        outcome = run.first(initial_contents(side))
    faults = verify({name: outcome}).failures if outcome else []
    if not outcome or faults or run.doubts:
        raise Unsound(f"On {cpu.device.name}: {(faults or run.doubts)[0].message}")
    return outcome.outputs


def at_checked_size(subject: Subject, verdict: Emulated) -> Subject:
    """Returns the case at the size at which emulation found the mismatch."""
    case, sizes = subject.case, verdict.checked.parameters if verdict.checked else {}
    defines = case.overrides.defines | {name: str(value) for name, value in sizes.items()}
    resized = with_overrides(case, replace(case.overrides, defines=defines)) if sizes else case
    return dataclasses.replace(subject, case=resized)


def require_sound(subject: Subject, verdict: Emulated) -> None:
    """Raises unless the suspicion falls on the compiler. No CPU driver runs an untrusted case."""
    for fault in verdict.faults:
        raise InputError(
            f"{subject.side.source.name} has a fault of its own, so mend that first. {fault.message}"
        )
    case, name = subject.case, subject.name
    if case.confined or subject.side.api not in CPU_DRIVERS:
        return
    if all(each.expect is not None for each in subject.side.arrays.values() if each.output):
        case = with_reference(case, name, None)
    execution = execution_of(measure(case, device="cpu", deadline=subject.deadline, subject=name))
    if not execution.verified:
        why = execution.error or (execution.verification and execution.verification.reason)
        raise InputError(
            f"{subject.side.source.name} is not shown to be right on the CPU driver either, so the fault may "
            f"be in the kernel, the case or the front end. {why}"
        )


def wrong_result_goal(original: Subject, subject: Subject) -> WrongResultGoal:
    """`subject` is the isolated one, and its text is whole."""
    try:
        goal = WrongResultGoal(_cpu_for(subject), None, _emulated(subject).stored_twice)
        for witness in witnesses_of(original):
            with suppress(Unsound, IsatoolError):
                dataclasses.replace(goal, witness=witness).mismatch(subject)
                return dataclasses.replace(goal, witness=witness)
        if goal.cpu is None:
            api = api_title(subject.side.api)
            why = "a saved run's kernels run on none" if subject.case.confined else f"{api} has none"
            raise Unsound(f"No other build of it is verified, and as for CPU drivers, {why}.")
        goal.mismatch(subject)
    except Unsound as error:
        raise InputError(f"The wrong result cannot be kept while the kernel shrinks. {error}") from None
    return goal


def _cpu_for(subject: Subject) -> DeviceAccess | None:
    api = subject.side.api
    if subject.case.confined or api not in CPU_DRIVERS:
        return None
    cpu = place(subject.case, "cpu", {}, subject.deadline).accesses[subject.name]
    try:
        _run_on_cpu(subject, cpu)
    except Unsupported:
        return place(subject.case, "cpu", {}, subject.deadline, newer=[api]).accesses[subject.name]
    return cpu


def witnesses_of(subject: Subject, *, same_target: bool = False) -> Iterator[Witness]:
    """Yields the other builds of the case that emulation verifies."""
    for witness in _other_builds(subject):
        if same_target and witness.target != find_target(subject.target).name:
            return
        try:
            verdict = witness.building(subject).emulated()
        except IsatoolError:
            continue
        yield from [witness] * bool(verdict and verdict.verified)


def _other_builds(subject: Subject) -> Iterator[Witness]:
    """Yields the installed versions for the same GPU, the newest first, and then other GPUs."""
    api, target = subject.side.api, find_target(subject.target)
    others = [
        name for name in releases_for(api, target.name) if name != subject.toolchain and installed(name)
    ]
    yield from (Witness(name, target.name) for name in reversed(others))
    models = (name for name in _OTHER_TARGETS.get(target.vendor, ()) if name != target.name)
    yield from (Witness(subject.toolchain, name) for name in models)
