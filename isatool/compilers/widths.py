"""The SIMD widths that a compiler passed over."""

from collections.abc import Iterator
from concurrent.futures import Future, as_completed
from pathlib import Path

from msgspec.structs import replace

from isatool.case.build_options import BuildOptions, api_of
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import find_target
from isatool.results.errors import EnvironmentFailure, InputError
from isatool.results.interruption import Threads
from isatool.results.listing import Listing
from isatool.results.progress import progress
from isatool.worker.pool import has_spare_cores
from isatool.worker.process import DEFAULT_DEADLINE


class OtherWidths(Threads):
    def __init__(self, source: Path, options: BuildOptions, deadline: float = DEFAULT_DEADLINE) -> None:
        # A second Mesa takes longer to start than most shaders take to compile.
        self._side_by_side = api_of(source) == "opencl" or has_spare_cores()
        super().__init__(None if self._side_by_side else 1)
        self._source, self._options, self._deadline = source, options, deadline
        self._builds: dict[int, Future[Listing]] = {}

    def begin_widest(self, toolchain: str | None, target: str) -> None:
        """Before the compiler's own choice is known: it is seldom this one, which takes longest by far."""
        widths = find_target(target).widths
        if self._side_by_side and len(widths) > 1 and not self._options.simd:
            self._build(widths[-1], toolchain, target)

    def besides(self, listing: Listing) -> Iterator[Listing]:
        """The source at each other width that compiles, as each is done, by the listing's toolchain.

        There are none when the width was not the compiler's choice.
        """
        build = listing.build
        if self._options.simd or build.width_in_source or build.target is None:
            return
        widths = {
            self._build(width, build.toolchain, build.target): width
            for width in find_target(build.target).widths
            if width != listing.simd_width
        }
        for done in as_completed(widths):
            try:
                yield done.result()
            except InputError:
                # A kernel need not fit every width.
                continue
            except EnvironmentFailure as failure:
                progress().say(f"{self._source.name} is not compared at SIMD{widths[done]}: {failure}")

    def _build(self, width: int, toolchain: str | None, target: str) -> Future[Listing]:
        if width not in self._builds:
            options = replace(self._options, simd=width)
            self._builds[width] = self.submit(
                compile_offline, self._source, options, toolchain, target, self._deadline
            )
        return self._builds[width]
