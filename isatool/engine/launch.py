"""The workgroup size and local memory that C leaves to the launch. Both limit occupancy."""

from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.binding import group_size_of
from isatool.case.model import Case, LocalMemory
from isatool.case.steps import Size, in_3d
from isatool.case.variant import variant_of
from isatool.languages.protocol import front_end_of
from isatool.results.finding import SideName
from isatool.results.listing import Listing


class LaunchShape(Struct, frozen=True):
    group_size: Size | None = None
    local_memory_bytes: int = 0
    """The dynamic local memory, on top of what the kernel declares."""

    def applied_to(self, listing: Listing) -> Listing:
        build = listing.build
        if self.group_size and not build.workgroup_size:
            build = replace(build, workgroup_size=in_3d(self.group_size))
        if self.local_memory_bytes:
            build = replace(
                build, local_memory_bytes=(build.local_memory_bytes or 0) + self.local_memory_bytes
            )
        return replace(listing, build=build)


def launch_shape(case: Case, name: SideName, fixed: Callable[[SideName], Size | None]) -> LaunchShape:
    """`fixed` gives the workgroup size that a side's listed kernel requires."""
    side = case.sides[name]
    if front_end_of(side.source).fixes_launch_shape:
        return LaunchShape()
    size = group_size_of(
        case, name, side.listed, lambda of, at: fixed(of) if at == case.sides[of].listed else None
    )
    passed = (each.nbytes for each in side.arguments.values() if isinstance(each, LocalMemory))
    return LaunchShape(size, sum(passed) if len(side.launches) == 1 else 0)


def as_launched(case: Case, name: SideName, listing: Listing) -> Listing:
    return launch_shape(case, name, {name: listing.build.workgroup_size}.get).applied_to(listing)


def launch_shape_before_building(case: Case, name: SideName, deadline: float) -> LaunchShape:
    """Only a shader tells its workgroup size with no compiler for a GPU."""

    def fixed(of: SideName) -> Size | None:
        side = case.sides[of]
        if (front_end := front_end_of(side.source)).fixes_launch_shape:
            with suppress(InputError):
                interface = front_end.reflect(variant_of(side), deadline)
                return interface.workgroup_size if interface else None
        return None

    return launch_shape(case, name, fixed)
