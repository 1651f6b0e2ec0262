"""The emulation of a saved run: the one that it holds, or else a new one of its own listings."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from isatool.base.errors import IsatoolError
from isatool.base.run_folder import read_run_bytes
from isatool.case.build_options import BuildOptions
from isatool.case.interface import Interfaces, KernelInterface
from isatool.case.model import Side
from isatool.compilers.targets import INTEL
from isatool.engine.analysis import program_of
from isatool.results.comparison import Comparison
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName
from isatool.results.listing import Listing


def emulations_of(
    run: Comparison, listings: Mapping[SideName, Listing], may_run: bool
) -> dict[SideName, Emulated]:
    saved = {
        name: each
        for name, listing in listings.items()
        if (each := run.program(name).emulated) and _fits(each, listing)
    }
    is_complete = len(saved) == len(listings) and all(
        each.status != "not emulated" for each in saved.values()
    )
    if is_complete or not may_run:
        return saved
    try:
        return _emulated(run, listings) | {name: each for name, each in saved.items() if each.executions}
    except IsatoolError as error:
        reason = str(error).replace(f"{run.folder}/", "")
        return dict.fromkeys(listings, Emulated(verified=None, reason=reason)) | saved


def _fits(emulated: Emulated, listing: Listing) -> bool:
    """Another version of isatool may have read the listing as other instructions."""
    if not emulated.executions:
        return True
    count = len(program_of(listing).instructions)
    has_every_count = len(emulated.executions) == len(emulated.active_lanes) == count
    has_every_count &= len(emulated.group_executions) in (0, count)
    return has_every_count and all(0 <= each.instruction < count for each in emulated.traffic)


def _emulated(run: Comparison, listings: Mapping[SideName, Listing]) -> dict[SideName, Emulated]:
    from isatool.workflows.compare.saved import saved_case

    folder = Path(run.folder or "").resolve()
    with saved_case(folder, BuildOptions()) as case:
        if not case.runnable:
            return {}
        from isatool.engine.emulation.case import emulate_case
        from isatool.engine.emulation.job import vendor_of
        from isatool.engine.toolchains import install_to_compile, offline_compilers
        from isatool.toolchain.compile_cache import stamp

        # Intel's launch comes from the driver, whose download would not be announced inside a worker.
        if INTEL in map(vendor_of, listings.values()):
            install_to_compile(case, offline_compilers(case, {}, None))
        trusted = {name: _trusted(each, case.sides[name]) for name, each in listings.items()}
        stamps = [stamp(file) for file in sorted(folder.rglob("*")) if file.is_file()]
        return emulate_case(case, trusted, _interfaces(run, folder), inputs=stamps)


def _trusted(listing: Listing, side: Side) -> Listing:
    """A launch may need the driver to build the kernel again, so nothing may name a file or a library.

    The side is that of the confined case, which has only a released toolchain.
    """
    options = side.options
    build = replace(
        listing.build,
        source=side.source.name,
        toolchain=side.toolchain or "",
        defines=options.defines,
        include_dirs=[],
        cl_options=options.cl_options,
        variables={},
    )
    return replace(listing, build=build)


def _interfaces(run: Comparison, folder: Path) -> Interfaces:
    found: Interfaces = {}
    for name, side in run.sides.items():
        if side.files.interfaces:
            with suppress(msgspec.DecodeError):
                content = read_run_bytes(folder, side.files.interfaces)
                found[name] = msgspec.json.decode(content, type=list[KernelInterface])
    return found
