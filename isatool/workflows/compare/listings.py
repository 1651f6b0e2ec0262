"""Compiles the sides that no timed GPU gave a listing for, and every side's other SIMD widths."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from isatool.case.model import Case
from isatool.compilers.offline import compile_offline, for_target
from isatool.compilers.targets import DEFAULT_TARGET, find_target
from isatool.compilers.widths import other_widths
from isatool.results.errors import EnvironmentFailure, InputError
from isatool.results.finding import SideName
from isatool.results.interruption import Threads
from isatool.results.listing import Listing
from isatool.results.progress import progress


@dataclass
class Gathered:
    listings: dict[SideName, Listing] = field(default_factory=dict)
    other_widths: dict[SideName, list[Listing]] = field(default_factory=dict)
    failure: EnvironmentFailure | None = None


def gather_listings(
    case: Case,
    timed: Mapping[SideName, Listing],
    toolchains: Mapping[SideName, str],
    target: str | None,
    deadline: float,
) -> Gathered:
    """`timed` are the listings of the builds that ran. Both listings are always for one GPU."""
    present = next((listing.build.target for listing in timed.values()), None)
    gathered = Gathered(dict(timed) if present or len(timed) == len(case.sides) else {})
    target = present or target or case.target or DEFAULT_TARGET

    def compile_side(name: SideName) -> None:
        side = case.sides[name]
        with progress().step(f"Compiling {side.source.name}"):
            if name not in gathered.listings:
                toolchain = toolchains.get(name) or for_target(side.toolchain, side.api, target)
                try:
                    gathered.listings[name] = compile_offline(
                        side.source, side.options, toolchain, target, deadline, source_lines=True
                    )
                except InputError as error:
                    if error.args == find_target(target).unknown_to(toolchain or "").args:
                        error.args = (f"{error} Name one with --{name}.",)
                    raise
            gathered.other_widths[name] = other_widths(
                side.source, side.options, gathered.listings[name], deadline
            )

    with Threads() as threads:
        for job in [threads.submit(compile_side, name) for name in case.sides]:
            try:
                job.result()
            except EnvironmentFailure as failure:
                gathered.failure = gathered.failure or failure
    return gathered
