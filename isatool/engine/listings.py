"""The builds of a comparison: each side's listing, from the timed GPU or offline, and its other widths."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from isatool.base.errors import EnvironmentFailure, InputError, IsatoolError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.case.model import Case, Side
from isatool.case.variant import read_variant, variant_of
from isatool.compilers.compiler import compiler_for
from isatool.compilers.live import as_built_on
from isatool.compilers.offline import OfflineCompiler, for_target
from isatool.compilers.targets import target_of_device
from isatool.compilers.widths import OtherWidths
from isatool.engine.launch import launch_shape
from isatool.engine.toolchains import offline_target
from isatool.results.device import Device
from isatool.results.execution import Execution
from isatool.results.finding import SideName
from isatool.results.listing import Build, Listing
from isatool.toolchain.resolve import SYSTEM, compiles


@dataclass
class Gathered:
    listings: dict[SideName, Listing] = field(default_factory=dict)
    other_widths: dict[SideName, list[Listing]] = field(default_factory=dict)
    unlisted: dict[SideName, str] = field(default_factory=dict)
    """Why a side that was for a present GPU has no listing."""
    failure: BaseException | None = None


def gather_listings(
    case: Case,
    execution: Execution | None,
    toolchains: Mapping[SideName, str],
    target: str | None,
    deadline: float,
) -> Gathered:
    """Both listings are always for one GPU: `target`, else the one that the case ran on, else the case's."""
    sides = _Sides(case, execution, toolchains, target, deadline)
    gathered = sides.gathered
    with Threads() as threads:
        for job in [threads.submit(sides.gather, name) for name in case.sides]:
            try:
                job.result()
            except EnvironmentFailure as failure:
                gathered.failure = gathered.failure or failure
    return _as_launched(case, gathered)


def gather_from_gpu(case: Case, device: str | None, deadline: float) -> Gathered:
    """A present GPU's drivers build both sides, and nothing is run."""
    from isatool.engine.run.execute import build_on_gpu

    return _as_launched(case, Gathered(build_on_gpu(case, device, deadline)))


def _as_launched(case: Case, gathered: Gathered) -> Gathered:
    fixed = {name: listing.build.workgroup_size for name, listing in gathered.listings.items()}
    for name, listing in gathered.listings.items():
        shape = launch_shape(case, name, fixed.get)
        gathered.listings[name] = shape.applied_to(listing)
        gathered.other_widths[name] = [*map(shape.applied_to, gathered.other_widths.get(name, []))]
    return gathered


class _Sides:
    """Fills `gathered`, with a thread for each side."""

    def __init__(
        self,
        case: Case,
        execution: Execution | None,
        toolchains: Mapping[SideName, str],
        target: str | None,
        deadline: float,
    ) -> None:
        self._sides, self._toolchains, self._deadline = case.sides, toolchains, deadline
        self._gpus = _timed_gpus(execution, toolchains)
        present = (known.name for known in map(target_of_device, self._gpus.values()) if known)
        self._target = next(present, None) if self._gpus else offline_target(case, target)
        self.gathered = Gathered(dict(execution.listings) if execution and self._gpus else {})

    def _compiler_of(self, name: SideName) -> OfflineCompiler | None:
        side, gpu, named = self._sides[name], self._gpus.get(name), self._toolchains.get(name)
        if gpu and name in self.gathered.listings:
            return _for_other_widths(side, gpu, self.gathered.listings[name].build, self._deadline)
        if gpu and (self._target is None or (gpu.implementation == "rusticl" and not named)):
            raise InputError(f"its driver ({gpu.driver}) gave none, and no offline compiler matches it.")
        assert self._target is not None
        toolchain = named or for_target(side.toolchain, side.api, self._target, is_present=bool(gpu))
        options = as_built_on(gpu, side.options) if gpu else side.options
        return OfflineCompiler(read_variant(side.source, options), toolchain, self._target, self._deadline)

    def gather(self, name: SideName) -> None:
        try:
            self._gather(name, self._compiler_of(name))
        except InputError as error:
            # A compiler that only stands in for the GPU's driver may refuse what that driver took.
            if name not in self._gpus or name in self._toolchains:
                raise
            self.gathered.unlisted[name] = str(error)

    def _gather(self, name: SideName, compiler: OfflineCompiler | None) -> None:
        if compiler is None:
            return
        listings = self.gathered.listings
        with progress().step(f"Compiling {compiler.variant.path.name}"), OtherWidths(compiler) as widths:
            listings[name] = listings.get(name) or _chosen(compiler, name)
            others = widths.besides(listings[name])
            self.gathered.other_widths[name] = sorted(others, key=lambda other: other.build.simd or 0)


def _timed_gpus(execution: Execution | None, toolchains: Mapping[SideName, str]) -> dict[SideName, Device]:
    """Empty on a CPU, and where the user named a compiler for another vendor's GPUs."""
    gpus = {name: each for name, each in execution.devices.items() if each.kind == "gpu"} if execution else {}
    for name in gpus.keys() & toolchains.keys():
        compiler = compiler_for(gpus[name].vendor_id, gpus[name].api)
        if not (compiles(toolchains[name], compiler.FAMILY) if compiler else toolchains[name] == SYSTEM):
            return {}
    return gpus


def _chosen(compiler: OfflineCompiler, name: SideName) -> Listing:
    try:
        return compiler.compile(source_lines=True)
    except InputError as error:
        if error.args == compiler.target.unknown_to(compiler.toolchain.name).args:
            error.args = (f"{error} Name one with --{name}.",)
        raise


def _for_other_widths(side: Side, gpu: Device, timed: Build, deadline: float) -> OfflineCompiler | None:
    """The timed build is there already, so a compiler that cannot be had costs only the other widths."""
    if timed.target is None or side.options.simd or timed.width_in_source or gpu.implementation == "rusticl":
        return None
    try:
        return OfflineCompiler(variant_of(side), timed.toolchain, timed.target, deadline)
    except IsatoolError as error:
        progress().say(f"{side.source.name} is not compared at other widths: {error}")
        return None
