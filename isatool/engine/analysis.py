"""The analysis of a build, and the diff of two, with what the builds know and their text does not say."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from isatool.analysis.analyse import Analysis, analyse, facts_of
from isatool.analysis.model.facts import Facts
from isatool.base.errors import EnvironmentFailure
from isatool.isa.model import Program
from isatool.isa.read import read_programs
from isatool.results.diff import Diff
from isatool.results.emulation import Emulated
from isatool.results.finding import SIDES, SideName
from isatool.results.listing import Listing
from isatool.results.program import Width

# IGC 2 ends a kernel with a hash of its source and options, which a comment is enough to change.
_SOURCE_HASH = re.compile(r"\(W\) mov \(\d+\|M0\) null<1>:ud 0x\w+:ud.*")


def analyse_listing(
    listing: Listing,
    other_widths: Sequence[Listing | Facts | Width] | None = None,
    emulated: Emulated | None = None,
    costs_only: bool = False,
) -> Analysis:
    """`other_widths` are the builds at every other SIMD width that compiles, or None if none was tried."""
    build = listing.build
    others = [facts_of_listing(each) if isinstance(each, Listing) else each for each in other_widths or ()]
    tried = other_widths is not None and not build.requires_width
    return analyse(
        program_of(listing),
        build.launch,
        others,
        tried_every_width=tried,
        emulated=emulated,
        costs_only=costs_only,
    )


def facts_of_listing(listing: Listing) -> Facts:
    return facts_of(program_of(listing), listing.build.launch)


def diff_builds(
    listings: Mapping[SideName, Listing],
    other_widths: Mapping[SideName, Sequence[Listing | Facts]] | None = None,
    verified_tile: float | None = None,
    emulated: Mapping[SideName, Emulated | None] | None = None,
    same_job: bool = False,
    timed_ratio: float | None = None,
) -> tuple[Diff, dict[SideName, Analysis]]:
    """Diffs two builds that one command made. The result's sentences are left to `report.prose`."""
    from isatool.analysis.diff import diff_programs

    analyses = {
        name: analyse_listing(listings[name], (other_widths or {}).get(name), (emulated or {}).get(name))
        for name in SIDES
    }
    one_source = listings["left"].build.is_of_same_kernel(listings["right"].build)
    diff = diff_programs(
        *analyses.values(),
        one_source=one_source,
        verified_tile=verified_tile,
        same_job=same_job,
        timed_ratio=timed_ratio,
    )
    return diff, analyses


def program_of(listing: Listing) -> Program:
    build = listing.build
    programs = read_programs(listing.text, build.generation)
    if not programs:
        raise EnvironmentFailure(f"isatool cannot read what {build.toolchain} printed for {build.source}.")
    program = programs[0]
    # Nearly every shader's entry point is `main`, so its file tells more.
    program.name = build.entry if build.entry not in (None, "main") else PurePath(build.source).stem
    program.api, program.no_source_lines = build.api, build.no_source_lines
    program.is_robust = build.robust
    return program


def code_of(program: Program) -> tuple[str, ...]:
    """Returns the instructions alone, without comments or IGC's source hash."""
    texts = [each.code for each in program.instructions]
    while texts and _SOURCE_HASH.fullmatch(texts[-1]):
        texts.pop()
    return tuple(texts)
