"""All that emulating one side takes, as plain data: its listings, and its launches bound with no device."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.binding import bind, dispatch_of, group_size_of
from isatool.case.c_tokens import without_comments
from isatool.case.interface import KernelInterface
from isatool.case.model import Case, Launch, Number, Side
from isatool.case.steps import Dispatch, Size
from isatool.case.variant import variant_of
from isatool.compilers.compiler import compiles_for
from isatool.compilers.offline import OfflineCompiler
from isatool.compilers.targets import AMD, INTEL, NVIDIA, find_target
from isatool.engine.reflection import interface_of
from isatool.languages.protocol import front_end_of
from isatool.results.finding import SideName
from isatool.results.listing import Build, Listing
from isatool.toolchain.compile_cache import cached

LOADERS = {INTEL: "isatool.compilers.intel.launch", NVIDIA: "isatool.emulation.nvidia.launch"}
"""For each vendor whose ISA is emulated, the module that has its `load`."""


class Effort(NamedTuple):
    """Limits in the units of `Budget`, of which a core does about 200,000 in a second."""

    sample: float = 25_000
    """A launch that costs more is sampled, and this is what its sample may cost."""
    whole: float = 150_000
    """Up to this, a run that is verified has every workgroup. A sample of uneven work may cost as much."""
    needed: float = 600_000
    """The same, where the run is at a CPU's size, or where a sample would prove nothing."""
    most: float = 1_200_000
    """No run goes on beyond this."""


class BoundSide(NamedTuple):
    side: Side
    dispatches: list[Dispatch]


class Job(NamedTuple):
    name: SideName
    listings: list[Listing]
    """There is one for each launch, as there is one interface."""
    interfaces: list[KernelInterface]
    real: BoundSide
    small: BoundSide | None
    """The same code, with the buffers and launches of the case's CPU size."""
    effort: Effort
    deadline: float

    @property
    def small_parameters(self) -> dict[str, Number]:
        return _changed(self.real.side, self.small.side) if self.small else {}


def vendor_of(listing: Listing) -> int:
    """A present GPU that is not one of the targets is known only by its listing."""
    if listing.build.target:
        return find_target(listing.build.target).vendor
    from isatool.engine.analysis import program_of

    return {"sass": NVIDIA, "amdgcn": AMD}.get(program_of(listing).dialect, INTEL)


def has_emulator(listing: Listing) -> bool:
    return vendor_of(listing) in LOADERS


def job_of(
    case: Case,
    name: SideName,
    listings: Mapping[SideName, Listing],
    interfaces: Sequence[KernelInterface] | None,
    effort: Effort,
    deadline: float,
) -> Job:
    """`interfaces` are those that a run has found, if there was one."""
    side = case.sides[name]
    own = list(_interfaces(case, name, listings[name], interfaces or (), deadline))

    def fixed(of: SideName, index: int) -> Size | None:
        if of == name:
            return own[index].workgroup_size
        if of in listings and index == case.sides[of].listed:
            return listings[of].build.workgroup_size
        return _reflected(case.sides[of].launches[index], deadline).workgroup_size

    def bound(sized: Case) -> BoundSide:
        pairs = zip(sized.sides[name].launches, side.launches, strict=True)
        launches = tuple(replace(launch, options=real.options) for launch, real in pairs)
        resized = replace(sized.sides[name], options=side.options, launches=launches)
        dispatches = [
            dispatch_of(
                index,
                interface,
                launch,
                bind(interface, launch, resized).values,
                interface.workgroup_size or group_size_of(sized, name, index, fixed),
            )
            for index, (launch, interface) in enumerate(zip(launches, own, strict=True))
        ]
        return BoundSide(resized, dispatches)

    # An output with no `expect` is checked against the other side, which must then have the same size.
    outputs = [array for array in side.arrays.values() if array.output]
    concerned = [name] if outputs and all(array.expect for array in outputs) else case.sides
    small = case.on_cpu if case.on_cpu and _changed(side, case.on_cpu.sides[name]) else None
    if small and not all(_has_same_code(case.sides[of], small.sides[of]) for of in concerned):
        small = None
    built = [_listing_of(launch, side, listings[name], deadline) for launch in side.launches]
    return Job(name, built, own, bound(case), bound(small) if small else None, effort, deadline)


def _interfaces(
    case: Case, name: SideName, listing: Listing, found: Sequence[KernelInterface], deadline: float
) -> Iterator[KernelInterface]:
    """A run on a CPU built the kernels at other sizes, on which the size of a workgroup may depend."""
    side = case.sides[name]
    for index, launch in enumerate(side.launches):
        known = found[index] if len(found) == len(side.launches) else None
        if known and (listing.build.device or not case.on_cpu):
            yield known
        elif known and index == side.listed and side.api == "opencl":
            yield replace(known, workgroup_size=known.workgroup_size and listing.build.workgroup_size)
        else:
            yield _reflected(launch, deadline, listing.build)


def _reflected(launch: Launch, deadline: float, build: Build | None = None) -> KernelInterface:
    variant = variant_of(launch)
    inputs = front_end_of(launch.source).inputs(variant)
    return cached(
        inputs and ("interface", inputs, build and (build.version, build.target)),
        KernelInterface,
        lambda: interface_of(variant, deadline, build),
    )


def _listing_of(launch: Launch, side: Side, listed: Listing, deadline: float) -> Listing:
    if (launch.source, launch.options, launch.edits) == (side.source, side.options, side.edits):
        return listed
    toolchain, target = listed.build.toolchain, listed.build.target
    if target is None or not compiles_for(target, side.api):
        raise InputError("Only one of its kernels has a listing, and no offline compiler matches the GPU.")
    return OfflineCompiler(variant_of(launch), toolchain, target, deadline).compile()


def _changed(real: Side, small: Side) -> dict[str, Number]:
    return {name: value for name, value in small.parameters.items() if value != real.parameters[name]}


def _has_same_code(real: Side, small: Side) -> bool:
    """Every parameter is a define, but one that a source never names cannot change its code."""
    for ours, theirs in zip(real.launches, small.launches, strict=True):
        options, defines = ours.options, ours.options.defines
        if replace(theirs.options, defines=defines) != options:
            return False
        changed = {name for name, _ in defines.items() ^ theirs.options.defines.items()}
        text = " ".join(
            [without_comments(variant_of(ours).whole_text), *defines.values(), options.cl_options]
        )
        if changed and ("##" in text or not changed.isdisjoint(re.findall(r"\w+", text))):
            return False
    return True
