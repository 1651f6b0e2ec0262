"""Chooses what builds each side of a case: an offline compiler for a target, or a present GPU's driver."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from isatool.base.errors import InputError
from isatool.base.registry import KERNEL_APIS, Api, api_title, language_of
from isatool.base.spelling import names_in
from isatool.case.build_options import BuildOptions
from isatool.case.model import Case, Side
from isatool.compilers.compiler import compiles_for, driver_for, target_for
from isatool.compilers.offline import offline_compiler
from isatool.compilers.targets import find_target
from isatool.engine.toolchains import offline_target, toolchain_for, toolchains_for
from isatool.results.device import Device
from isatool.results.finding import SideName
from isatool.workflows.inspect.request import Request


class PresentGpu(NamedTuple):
    selector: str
    """What `--device` takes for it."""
    devices: dict[str, Device]
    """By API."""


class BuildPlan(NamedTuple):
    targets: dict[SideName, str]
    """It lacks a side that the named target has no compiler for, and is empty if `gpu` builds the case."""
    gpu: PresentGpu | None = None
    note: str | None = None


Builds = Sequence[tuple[Case, BuildPlan]]


class Planner:
    def __init__(self, request: Request) -> None:
        request.check_for_building()
        self.request = request
        self._target = request.target and find_target(request.target).name
        self._toolchains = names_in(request.toolchains)

    def plan(self, case: Case) -> BuildPlan:
        if self._target:
            return self._for_named_target(case, self._target)
        if (wanted := self.request.device) is not None:
            if gpu := self._present_gpu(case, wanted):
                return BuildPlan({}, gpu)
            apis = " and ".join(dict.fromkeys(api_title(side.api) for side in case.sides.values()))
            raise InputError(
                f"--device {wanted}: no such GPU gives {apis} listings here. See `isatool devices`, or "
                "name a GPU model with --target."
            )
        shared, recorded_on = offline_target(case, None), _recorded_on(case)
        targets = {name: target_for(side.api, shared) for name, side in case.sides.items()}
        is_offline = shared and set(targets.values()) == {find_target(shared).name}
        if is_offline and (case.target or not recorded_on):
            return BuildPlan(targets)
        wants_gpu = (recorded_on or not shared) and not self._toolchains
        if wants_gpu and (gpu := self._present_gpu(case, recorded_on)):
            return BuildPlan({}, gpu)
        return BuildPlan(targets, note=_stand_in_note(case, targets))

    def toolchain(self, side: Side, target: str) -> str | None:
        return toolchain_for(self._toolchains, side.api, target, "--toolchain")

    def refuse_idle_options(self, builds: Builds) -> None:
        options = self.request.options
        effective = effective_flags(builds, options)
        for flag in (flag for flag in options.flags if flag not in effective):
            suffixes = sorted({side.source.suffix for side in _sides(builds)})
            raise InputError(f"{flag} has no effect on a {' or '.join(suffixes)} file. Leave it out.")
        for toolchain in (each for each in self._toolchains if not is_used(each, builds)):
            wanted = " or ".join(f"{api_title(api)} for {target}" for api, target in sorted(_places(builds)))
            raise InputError(f"--toolchain {toolchain} does not compile {wanted}.")

    def _for_named_target(self, case: Case, target: str) -> BuildPlan:
        lacking = [side for side in case.sides.values() if not compiles_for(target, side.api)]
        if len(lacking) == len(case.sides):
            offline_compiler(lacking[0].api, target)
        targets = {name: target for name, side in case.sides.items() if side not in lacking}
        notes = (
            f"{api_title(side.api)} is not compiled for {target}, so that side is left out."
            for side in lacking
        )
        return BuildPlan(targets, note=next(notes, None))

    def _present_gpu(self, case: Case, wanted: str | None) -> PresentGpu | None:
        from isatool.engine.devices.pairing import best_devices

        chosen = best_devices(self._devices, case.apis, wanted) or {}
        devices = {api: self._devices[index] for api, index in chosen.items()}
        if devices and all(each.kind == "gpu" and driver_for(each) for each in devices.values()):
            return PresentGpu(str(chosen[case.apis[0]]), devices)
        return None

    @cached_property
    def _devices(self) -> list[Device]:
        from isatool.engine.devices.discovery import Inventory

        inventory = Inventory(self.request.timeout)
        inventory.add_system_drivers(KERNEL_APIS)
        return [access.device for access in inventory.found]


def effective_flags(builds: Builds, options: BuildOptions) -> set[str]:
    """Returns the build options that can change some build. `-D` also sets a case's parameters."""
    flags = {"--simd", *(flag for side in _sides(builds) for flag in language_of(side.source).flags)}
    parameters = {name for case, _ in builds for name in case.parameters}
    if all(name.rpartition(":")[2] in parameters for name in options.defines):
        flags.add("-D")
    return flags


def is_used(toolchain: str, builds: Builds) -> bool:
    return any(toolchains_for([toolchain], *place) for place in _places(builds))


def _sides(builds: Builds) -> Iterator[Side]:
    return (case.sides[name] for case, plan in builds for name in plan.targets or case.sides)


def _places(builds: Builds) -> set[tuple[Api, str]]:
    return {(case.sides[name].api, target) for case, plan in builds for name, target in plan.targets.items()}


def _stand_in_note(case: Case, targets: dict[SideName, str]) -> str:
    apis = {api_title(case.sides[name].api): target for name, target in targets.items()}
    built = " and ".join(f"{target} for {api}" for api, target in apis.items())
    if device := _recorded_on(case):
        cause = f"Recorded on {device}, which has no offline compiler"
    elif case.target:
        cause = f"The case's target, {case.target}, lacks an offline compiler"
    else:
        return f"No one target compiles both sides, so these are used: {built}."
    return f"{cause}. In its place, the code is that of {built}. --target chooses another."


def _recorded_on(case: Case) -> str | None:
    return case.recording.device if case.recording else None
