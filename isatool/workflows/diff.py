"""What differs between two listings, logs or dump folders."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from isatool.analysis.analyse import with_matching_launches
from isatool.analysis.diff import diff_programs
from isatool.analysis.diff.pairing import choose_pair, pair_programs
from isatool.base.errors import InputError
from isatool.base.text_file import STANDARD_INPUT
from isatool.base.whole_file import write_whole
from isatool.isa.model import Program
from isatool.report.prose.diff import worded_diff
from isatool.report.view.listings import Located, view_of_diff
from isatool.report.view.model import View
from isatool.report.view.statements import saved_estimate_notes
from isatool.results.comparison import Comparison
from isatool.results.diff import WHOLE_JOB, Diff, ListingDiff
from isatool.workflows.inspect.listings import InputFile, Listings, is_path, listing_files

_Input = tuple[InputFile, Program]


class DiffedPair(NamedTuple):
    diff: Diff
    left: Located
    right: Located
    saved: Comparison | None
    """The run whose left and right listings these are."""

    def view(self) -> View:
        view = view_of_diff(self.diff, self.left, self.right)
        view.notes.extend(saved_estimate_notes(self.diff, self.saved) if self.saved else [])
        return view


def diff(
    left: Listings,
    right: Listings | None = None,
    *,
    generation: str | None = None,
    html: str | Path | None = None,
    run: bool = True,
) -> ListingDiff:
    """Diffs two inputs, or the two programs in one. `html` names a report to write, of the first pair.

    The listings of a saved run are emulated, unless `run` is false.
    """
    return diff_listings(left, right, generation, html, run)[0]


def diff_listings(
    left: Listings, right: Listings | None, generation: str | None, html: str | Path | None, run: bool
) -> tuple[ListingDiff, list[DiffedPair]]:
    paths = [Path(each) for each in (left, right) if is_path(each)]
    if paths == [Path(STANDARD_INPUT)] * 2:
        raise InputError("Standard input can be only one side. If it holds both, give `-` once.")
    if html and os.path.realpath(html) in map(os.path.realpath, paths):
        raise InputError(f"--html {html} would overwrite an input.")
    lefts, rights = ({} if each is None else _located(each, generation, run) for each in (left, right))
    left_only: list[Program] = []
    right_only: list[Program] = []
    if right is None:
        pairs = [choose_pair(list(lefts))]
    else:
        pairs, left_only, right_only = pair_programs(list(lefts), list(rights))
    if not pairs:
        raise InputError(
            f"No kernel on the left ({', '.join(_names(left_only)[:8])}) has a partner on the right "
            f"({', '.join(_names(right_only)[:8])}). Name the two files to compare."
        )
    located = lefts | rights
    diffed = sorted((_diff(located[one], located[other]) for one, other in pairs), key=_size, reverse=True)
    if html:
        from isatool.report.html.page import paint_html

        write_whole(Path(html), paint_html(diffed[0].view()))
    result = ListingDiff(
        **asdict(diffed[0].diff),
        other_pairs=[pair.diff for pair in diffed[1:]],
        left_only=_names(left_only),
        right_only=_names(right_only),
    )
    return result, diffed


def _located(given: Listings, generation: str | None, run: bool) -> dict[Program, _Input]:
    return {
        program: (file, program)
        for file in listing_files(given, generation, run)
        for program in file.programs
    }


def _diff(left: _Input, right: _Input) -> DiffedPair:
    run, swapped = _shared_run(left[0], right[0])
    one_source = run is not None and run.sides["left"].build.is_of_same_kernel(run.sides["right"].build)
    tile = None
    if run and run.gap:
        # 0.2.0 saved the tile only as the work of a gap that is of no loop.
        is_of_no_loop = run.gap.work_unit == WHOLE_JOB and not run.gap.emulated
        tile = run.gap.right_work if is_of_no_loop else run.gap.verified_tile
    tile = 1 / tile if tile and swapped else tile
    ours, theirs = (file.analyse(program) for file, program in (left, right))
    if run is None:
        ours, theirs = with_matching_launches(ours, theirs)
    same_job = bool(run and run.same_job)
    timed = run.timing.listed_ratio if run and run.timing and same_job else None
    timed = 1 / timed if timed and swapped else timed
    found = worded_diff(
        diff_programs(
            ours, theirs, one_source=one_source, verified_tile=tile, same_job=same_job, timed_ratio=timed
        )
    )
    found.left.file, found.right.file = left[0].name, right[0].name
    return DiffedPair(found, left, right, None if swapped else run)


def _shared_run(left: InputFile, right: InputFile) -> tuple[Comparison | None, bool]:
    """Returns the saved run whose two listings these are, and whether they are given right side first."""
    if left.saved_as and right.saved_as:
        (run, side), (other_run, other_side) = left.saved_as, right.saved_as
        if side != other_side and Path(run.folder or "").samefile(other_run.folder or ""):
            return run, side == "right"
    return None, False


def _size(pair: DiffedPair) -> tuple[float, int]:
    """Returns the factor that holds at both ends of the latency range, whichever side is slower."""
    gap = pair.diff.gap
    return max(gap.ratio[0], 1 / gap.ratio[1], 1) if gap else 1, len(pair.diff.findings)


def _names(programs: list[Program]) -> list[str]:
    return [program.name or f"the program at line {program.instructions[0].line}" for program in programs]
