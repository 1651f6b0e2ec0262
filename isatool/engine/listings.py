"""The builds of a comparison: each side's listing, from the timed GPU or offline, and its other widths."""

from collections.abc import Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from isatool.base.errors import EnvironmentFailure, InputError, IsatoolError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.case.load import with_reference
from isatool.case.model import Case, Side
from isatool.case.variant import Variant, read_variant, variant_of
from isatool.compilers.compiler import compiler_for, driver_for
from isatool.compilers.live import as_built_on
from isatool.compilers.offline import OfflineCompiler, OtherWidths, for_target
from isatool.compilers.source_lines import trace_same_code, with_source_lines, without_lines
from isatool.compilers.targets import target_of_device
from isatool.engine.launch import launch_shape
from isatool.engine.toolchains import offline_target
from isatool.results.device import Device
from isatool.results.emulation import Emulated
from isatool.results.execution import Execution
from isatool.results.finding import SideName
from isatool.results.listing import Build, Listing
from isatool.results.program import KnownLaunch
from isatool.toolchain.resolve import SYSTEM, compiles

if TYPE_CHECKING:
    from isatool.analysis.model.facts import Facts

# Cached widths come this soon after the chosen ones. Their analysis is cached too, and need not be loaded.
_SECONDS_TO_IDLE = 0.05


@dataclass
class Listings:
    listings: dict[SideName, Listing] = field(default_factory=dict)
    other_widths: dict[SideName, list[Listing]] = field(default_factory=dict)
    unlisted: dict[SideName, str] = field(default_factory=dict)
    """Why a side that was for a present GPU has no listing."""
    failure: BaseException | None = None
    emulations: dict[SideName, Emulated] = field(default_factory=dict)
    width_facts: "dict[tuple[str, KnownLaunch], Facts]" = field(default_factory=dict)
    """Those of the other widths that were analysed while the rest compiled, by their text and launch."""

    def widths_to_analyse(self, name: SideName) -> "list[Listing | Facts]":
        return [
            self.width_facts.get((each.text, each.build.launch), each) for each in self.other_widths[name]
        ]


def gather_listings(
    case: Case,
    execution: Execution | None,
    toolchains: Mapping[SideName, str],
    target: str | None,
    deadline: float,
    toolchain_flag: str | None = None,
) -> Listings:
    """Both listings are always for one GPU: `target`, else the one that the case ran on, else the case's.

    `toolchain_flag` is the option that a message advises, in place of `--left` or `--right`.
    """
    gpus = _timed_gpus(execution, toolchains)
    present = (known.name for known in map(target_of_device, gpus.values()) if known)
    target = next(present, None) if gpus else offline_target(case, target)
    built = Listings(dict(execution.listings) if execution and gpus else {})

    def compiler_of(name: SideName) -> OfflineCompiler | None:
        side, gpu, named = case.sides[name], gpus.get(name), toolchains.get(name)
        if gpu and name in built.listings:
            return _for_other_widths(side, gpu, built.listings[name].build, deadline)
        if gpu and (target is None or (gpu.implementation == "rusticl" and not named)):
            raise InputError(f"its driver ({gpu.driver}) gave none, and no offline compiler matches it.")
        if target is None:
            raise InputError("No target has offline compilers for both sides. Leave out --left and --right.")
        toolchain = named or for_target(side.toolchain, side.api, target, is_present=bool(gpu))
        options = as_built_on(gpu, side.options) if gpu else side.options
        return OfflineCompiler(read_variant(side.source, options), toolchain, target, deadline)

    def gather(name: SideName) -> None:
        if name in built.listings:
            built.listings[name] = _with_source_lines(case, name, built.listings[name], gpus[name], deadline)
        try:
            if compiler := compiler_of(name):
                _compile_widths(built, name, compiler, toolchain_flag or f"--{name}")
        except InputError as error:
            # A compiler that only stands in for the GPU's driver may refuse what that driver took.
            if name not in gpus or name in toolchains:
                raise
            built.unlisted[name] = str(error)

    with Threads() as threads:
        jobs = [threads.submit(gather, name) for name in case.sides]
        _analyse_while_waiting(case, built, jobs)
        for job in jobs:
            try:
                job.result()
            except EnvironmentFailure as failure:
                built.failure = built.failure or failure
    return _as_launched(case, built)


def gather_from_gpu(
    case: Case, device: str | None, deadline: float, *, source_lines: bool = True
) -> Listings:
    """A present GPU's drivers build both sides, and nothing is run."""
    from isatool.engine.run.execute import build_on_gpu

    listings, gpus = build_on_gpu(case, device, deadline)
    for name in listings if source_lines else ():
        listings[name] = _with_source_lines(case, name, listings[name], gpus[name], deadline)
    return _as_launched(case, Listings(listings))


def _analyse_while_waiting(case: Case, built: Listings, jobs: list[Future[None]]) -> None:
    """The widest build takes longest by far, which leaves time to analyse the other widths."""
    has_waited = False
    while wait(jobs, _SECONDS_TO_IDLE).not_done:
        for name, widths in built.other_widths.copy().items() if has_waited else ():
            from isatool.engine.analysis import facts_of_listing

            shape = launch_shape(case, name, lambda side: built.listings[side].build.workgroup_size)
            for listing in map(shape.applied_to, widths):
                if (key := (listing.text, listing.build.launch)) not in built.width_facts:
                    built.width_facts[key] = facts_of_listing(listing)
        has_waited = len(built.listings) == len(jobs)


def _as_launched(case: Case, built: Listings) -> Listings:
    fixed = {name: listing.build.workgroup_size for name, listing in built.listings.items()}
    for name, listing in built.listings.items():
        shape = launch_shape(case, name, fixed.get)
        built.listings[name] = shape.applied_to(listing)
        built.other_widths[name] = [*map(shape.applied_to, built.other_widths.get(name, []))]
    return built


def _compile_widths(built: Listings, name: SideName, compiler: OfflineCompiler, flag: str) -> None:
    with progress().step(f"Compiling {compiler.variant.path.name}"), OtherWidths(compiler) as widths:
        chosen = built.listings[name] = built.listings.get(name) or _chosen(compiler, flag)
        for listing in widths.besides(chosen):
            arrived = [*built.other_widths.get(name, []), listing]
            built.other_widths[name] = sorted(arrived, key=lambda other: other.build.simd or 0)


def _timed_gpus(execution: Execution | None, toolchains: Mapping[SideName, str]) -> dict[SideName, Device]:
    """Returns none on a CPU, or where the user named a compiler for another vendor's GPUs."""
    gpus = {name: each for name, each in execution.devices.items() if each.kind == "gpu"} if execution else {}
    for name in gpus.keys() & toolchains.keys():
        compiler = compiler_for(gpus[name].vendor_id, gpus[name].api)
        if not (compiles(toolchains[name], compiler.FAMILY) if compiler else toolchains[name] == SYSTEM):
            return {}
    return gpus


def _chosen(compiler: OfflineCompiler, flag: str) -> Listing:
    try:
        return compiler.with_source_lines()
    except InputError as error:
        if error.args == compiler.target.unknown_to(compiler.toolchain.name).args:
            error.args = (f"{error} Name one with {flag}.",)
        raise


def _with_source_lines(case: Case, name: SideName, timed: Listing, gpu: Device, deadline: float) -> Listing:
    """The kernel is built again: offline by the driver's own compiler, or else by the driver itself."""
    from isatool.compilers.nvidia import opencl as nvidia_opencl

    build, side, driver = timed.build, case.sides[name], driver_for(gpu)
    variant = read_variant(side.source, as_built_on(gpu, side.options), side.edits)

    def build_with_lines(numbered: Variant) -> Listing:
        from isatool.engine.run.execute import build_on_gpu

        options = numbered.with_option(nvidia_opencl.LINE_OPTION).options
        alone = replace(side, options=options, edits=numbered.edits, launches=(), listed=0)
        listings, _ = build_on_gpu(
            replace(with_reference(case, name, None), **{name: alone}), gpu.name, deadline
        )
        return listings[name]

    if driver is nvidia_opencl:
        inputs = variant.inputs()
        key = inputs and (inputs, timed.text)
        return with_source_lines(variant, lambda: timed, build_with_lines, trace_same_code, key)
    compiler = compiler_for(gpu.vendor_id, gpu.api)
    if compiler is None or compiler.TRACE is None or compiler is not driver:
        return without_lines(timed, "compiler")
    if build.target is None:
        return without_lines(timed, "failed")
    try:
        return OfflineCompiler(variant, build.toolchain, build.target, deadline).with_source_lines(timed)
    except IsatoolError:
        return without_lines(timed, "failed")


def _for_other_widths(side: Side, gpu: Device, timed: Build, deadline: float) -> OfflineCompiler | None:
    """The timed listing is known already, so a missing compiler costs only the other widths."""
    if timed.target is None or side.options.simd or timed.width_in_source or gpu.implementation == "rusticl":
        return None
    try:
        return OfflineCompiler(variant_of(side), timed.toolchain, timed.target, deadline)
    except IsatoolError as error:
        progress().say(f"{side.source.name} is not compared at other widths: {error}")
        return None
