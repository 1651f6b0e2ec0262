"""Compiles the sides that no timed GPU gave a listing for, and every side's other SIMD widths."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from queue import SimpleQueue
from typing import TYPE_CHECKING

from isatool.case.model import Case, Side
from isatool.compilers.offline import OfflineCompiler, for_target
from isatool.compilers.targets import DEFAULT_TARGET
from isatool.compilers.widths import OtherWidths
from isatool.results.errors import EnvironmentFailure, InputError, IsatoolError
from isatool.results.finding import SideName
from isatool.results.interruption import Threads
from isatool.results.listing import Build, Listing
from isatool.results.progress import progress

if TYPE_CHECKING:
    from isatool.workflows.compare.explain import Explainer


@dataclass
class Gathered:
    listings: dict[SideName, Listing] = field(default_factory=dict)
    other_widths: dict[SideName, list[Listing]] = field(default_factory=dict)
    failure: EnvironmentFailure | None = None

    @cached_property
    def explainer(self) -> "Explainer":
        """A repeated run finds its explanation in the cache, and need not even load the analyses."""
        from isatool.workflows.compare.explain import Explainer

        return Explainer(self.listings, self.other_widths)


def gather_listings(
    case: Case,
    timed: Mapping[SideName, Listing],
    toolchains: Mapping[SideName, str],
    target: str | None,
    deadline: float,
    meanwhile: Callable[[], object],
) -> Gathered:
    """`timed` are the listings of the builds that ran. Both listings are always for one GPU.

    The compilers are other processes, so this thread does `meanwhile`, and then analyses what has arrived.
    """
    present = next((listing.build.target for listing in timed.values()), None)
    gathered = Gathered(dict(timed) if present or len(timed) == len(case.sides) else {})
    target = present or target or case.target or DEFAULT_TARGET
    arrivals: SimpleQueue[Listing | None] = SimpleQueue()

    def compiler_of(name: SideName) -> OfflineCompiler | None:
        side = case.sides[name]
        if name in gathered.listings:
            return _for_other_widths(side, gathered.listings[name].build, deadline)
        toolchain = toolchains.get(name) or for_target(side.toolchain, side.api, target)
        return OfflineCompiler(side.source, side.options, toolchain, target, deadline)

    def compile_side(name: SideName) -> None:
        others = []
        if compiler := compilers[name].result():
            with progress().step(f"Compiling {compiler.source.path.name}"), OtherWidths(compiler) as widths:
                if name not in gathered.listings:
                    gathered.listings[name] = _chosen(compiler, name)
                arrivals.put(gathered.listings[name])
                for other in widths.besides(gathered.listings[name]):
                    others.append(other)
                    arrivals.put(other)
        gathered.other_widths[name] = sorted(others, key=lambda other: other.build.simd or 0)

    def is_cold() -> bool:
        """If not, the explanation is in the cache too."""
        found = (each.result() for each in compilers.values() if not each.exception())
        return any(compiler and compiler.has_missed for compiler in found)

    # This makes many system calls, each of which would wait for the interpreter once this thread is busy.
    with Threads(1) as thread:
        compilers = {name: thread.submit(compiler_of, name) for name in case.sides}
    with Threads() as threads:
        jobs = [threads.submit(compile_side, name) for name in case.sides]
        for job in jobs:
            job.add_done_callback(lambda _: arrivals.put(None))
        meanwhile()
        if is_cold():
            _ = gathered.explainer
        while not all(job.done() for job in jobs):
            if (listing := arrivals.get()) and is_cold():
                gathered.explainer.work_ahead(listing)
        for job in jobs:
            try:
                job.result()
            except EnvironmentFailure as failure:
                gathered.failure = gathered.failure or failure
    return gathered


def _chosen(compiler: OfflineCompiler, name: SideName) -> Listing:
    try:
        return compiler.compile(source_lines=True)
    except InputError as error:
        if error.args == compiler.target.unknown_to(compiler.toolchain.name).args:
            error.args = (f"{error} Name one with --{name}.",)
        raise


def _for_other_widths(side: Side, timed: Build, deadline: float) -> OfflineCompiler | None:
    """The timed build is there already, so a compiler that cannot be had costs only the other widths."""
    if timed.target is None or side.options.simd or timed.width_in_source:
        return None
    try:
        return OfflineCompiler(side.source, side.options, timed.toolchain, timed.target, deadline)
    except IsatoolError as error:
        progress().say(f"{side.source.name} is not compared at other widths: {error}")
        return None
