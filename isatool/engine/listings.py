"""Compiles the sides that no timed GPU gave a listing for, and every side's other SIMD widths."""

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

from msgspec.structs import replace

from isatool.base.errors import EnvironmentFailure, InputError, IsatoolError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.case.model import Case, LocalMemory, Side
from isatool.case.steps import Size
from isatool.compilers.compiler import compiler_for
from isatool.compilers.live import as_built_on
from isatool.compilers.offline import OfflineCompiler, for_target
from isatool.compilers.targets import DEFAULT_TARGET, target_of_device
from isatool.compilers.widths import OtherWidths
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
        self._target = next(present, None) if self._gpus else target or case.target or DEFAULT_TARGET
        self._group_sizes: dict[SideName, Future[Size | None]] = {name: Future() for name in case.sides}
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
        return OfflineCompiler(side.source, options, toolchain, self._target, self._deadline)

    def gather(self, name: SideName) -> None:
        try:
            self._gather(name, self._compiler_of(name))
        except InputError as error:
            # A compiler that only stands in for the GPU's driver may refuse what that driver took.
            if name not in self._gpus or name in self._toolchains:
                raise
            self.gathered.unlisted[name] = str(error)
        finally:
            if not self._group_sizes[name].done():
                self._group_sizes[name].set_result(None)

    def _gather(self, name: SideName, compiler: OfflineCompiler | None) -> None:
        timed, others = self.gathered.listings.get(name), []
        if compiler:
            with progress().step(f"Compiling {compiler.source.path.name}"), OtherWidths(compiler) as widths:
                chosen = self._keep(name, timed or _chosen(compiler, name))
                side, size = self._sides[name], chosen.build.workgroup_size
                others = [_as_launched(other, side, size) for other in widths.besides(chosen)]
        elif timed:
            self._keep(name, timed)
        self.gathered.other_widths[name] = sorted(others, key=lambda other: other.build.simd or 0)

    def _keep(self, name: SideName, listing: Listing) -> Listing:
        """An OpenCL kernel that has no workgroup size of its own runs with the other side's."""
        side = self._sides[name]
        size = listing.build.workgroup_size or (
            side.launches[side.listed].group_size if side.launches else None
        )
        self._group_sizes[name].set_result(size)
        borrowed = (each.result() for other, each in self._group_sizes.items() if other != name)
        kept = self.gathered.listings[name] = _as_launched(listing, side, size or next(borrowed, None))
        return kept


def _timed_gpus(execution: Execution | None, toolchains: Mapping[SideName, str]) -> dict[SideName, Device]:
    """Empty on a CPU, and where the user named a compiler for another vendor's GPUs."""
    gpus = {name: each for name, each in execution.devices.items() if each.kind == "gpu"} if execution else {}
    for name in gpus.keys() & toolchains.keys():
        compiler = compiler_for(gpus[name].vendor_id, gpus[name].api)
        if not (compiles(toolchains[name], compiler.FAMILY) if compiler else toolchains[name] == SYSTEM):
            return {}
    return gpus


def _as_launched(listing: Listing, side: Side, group_size: Size | None) -> Listing:
    """Adds what limits occupancy, and what an OpenCL kernel leaves to its launch but a shader states."""
    build = listing.build
    if group_size and not build.workgroup_size:
        x, y, z = (*group_size, 1, 1)[:3]
        build = replace(build, workgroup_size=(x, y, z))
    passed = sum(each.nbytes for each in side.arguments.values() if isinstance(each, LocalMemory))
    if passed and side.api == "opencl" and len(side.launches) == 1:
        build = replace(build, local_memory_bytes=(build.local_memory_bytes or 0) + passed)
    return replace(listing, build=build)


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
        return OfflineCompiler(side.source, side.options, timed.toolchain, timed.target, deadline)
    except IsatoolError as error:
        progress().say(f"{side.source.name} is not compared at other widths: {error}")
        return None
