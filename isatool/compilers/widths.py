"""The SIMD widths that a compiler passed over."""

from pathlib import Path

from msgspec.structs import replace

from isatool.case.build_options import BuildOptions
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import find_target
from isatool.results.errors import EnvironmentFailure, InputError
from isatool.results.interruption import Threads
from isatool.results.listing import Listing
from isatool.results.progress import progress
from isatool.worker.process import DEFAULT_DEADLINE


def other_widths(
    source: Path, options: BuildOptions, listing: Listing, deadline: float = DEFAULT_DEADLINE
) -> list[Listing]:
    """The source at each other width that compiles, by the listing's toolchain and for its target.

    There are none when the width was not the compiler's choice.
    """
    build = listing.build
    if options.simd or build.width_in_source or build.target is None:
        return []
    target, chosen = build.target, listing.simd_width

    def at_width(width: int) -> Listing | None:
        try:
            return compile_offline(source, replace(options, simd=width), build.toolchain, target, deadline)
        except InputError:
            # A kernel need not fit every width.
            return None
        except EnvironmentFailure as failure:
            progress().say(f"{source.name} is not compared at SIMD{width}: {failure}")
            return None

    with Threads() as threads:
        others = threads.map(at_width, [width for width in find_target(target).widths if width != chosen])
    return [other for other in others if other is not None]
