"""The SIMD widths that a compiler passed over."""

from collections.abc import Iterator
from concurrent.futures import Future, as_completed

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.compilers.offline import OfflineCompiler
from isatool.results.listing import Listing
from isatool.worker.pool import has_spare_cores


class OtherWidths(Threads):
    """There are none when the width was not the compiler's choice."""

    def __init__(self, compiler: OfflineCompiler) -> None:
        # A second Mesa takes longer to start than most shaders take to compile.
        side_by_side = compiler.toolchain.family not in ("mesa", "radv") or has_spare_cores()
        super().__init__(None if side_by_side else 1)
        self._compiler = compiler
        self._widths = () if compiler.variant.options.simd else compiler.target.widths
        self._builds: dict[int, Future[Listing]] = {}
        # The widest is seldom the compiler's own choice, and takes longest by far. So it does not wait.
        if side_by_side and len(self._widths) > 1:
            self._build(self._widths[-1])

    def besides(self, chosen: Listing) -> Iterator[Listing]:
        """Each that compiles, as soon as it is done."""
        widths = () if chosen.build.width_in_source else self._widths
        builds = {self._build(width): width for width in widths if width != chosen.simd_width}
        for done in as_completed(builds):
            try:
                yield done.result()
            except InputError:
                # A kernel need not fit every width.
                continue
            except EnvironmentFailure as failure:
                name = self._compiler.variant.path.name
                progress().say(f"{name} is not compared at SIMD{builds[done]}: {failure}")

    def _build(self, width: int) -> Future[Listing]:
        if width not in self._builds:
            self._builds[width] = self.submit(self._compiler.compile, simd=width)
        return self._builds[width]
