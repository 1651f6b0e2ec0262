"""The steps of a diff, in order."""

from isatool.analysis.analyse import Analysis, beside, reanalyse, with_every_arm
from isatool.analysis.diff.conclusion import conclude
from isatool.analysis.diff.findings import differing_findings
from isatool.analysis.diff.gap import MatchedLoops, gap_of, matched_loops
from isatool.analysis.diff.hot_loops import LoopBody, corresponding
from isatool.analysis.diff.launches import launch_ratio
from isatool.analysis.diff.loops import match_loops, scopes_of
from isatool.analysis.diff.nests import Nest, nests_of
from isatool.analysis.diff.other_side import other_side
from isatool.analysis.diff.partners import MatchSide, find_partners
from isatool.analysis.diff.ratio import Ratio, for_display, whole_ratio
from isatool.analysis.diff.renaming import is_renaming
from isatool.analysis.diff.rows import lay_out
from isatool.analysis.diff.uniform_loads import proven_by_other_excerpt, proven_by_other_side
from isatool.analysis.model.launch import launch_cost
from isatool.analysis.model.parts import parts_of
from isatool.analysis.model.work import contradicted, equal_work
from isatool.isa.model import Program
from isatool.results.diff import Alignment, Conclusion, Diff, LoopPair
from isatool.results.reason import Reason


def diff_programs(
    left: Analysis,
    right: Analysis,
    *,
    one_source: bool = False,
    verified_tile: float | None = None,
    same_job: bool = False,
    timed_ratio: float | None = None,
) -> Diff:
    """With `one_source`, the two programs' loops are known to do the same job.

    `verified_tile` is for programs that gave the same results, and is how many of the left's work-items one
    on the right stood for. It gives them a ratio where their listings alone do not.

    Two programs with profiles are compared by their whole launches. `same_job` says that those do all of
    one case, so that their work is equal. `timed_ratio` is the right's measured time over the left's.

    The result's two programs can differ from the analyses' own results: their hot loops are the ones that
    correspond, and a load can be uniform on proof from the other side.
    """
    if not (left.profile and right.profile):
        left, right = with_every_arm(left), with_every_arm(right)
    is_equal_work = same_job or bool(verified_tile)
    left, right = (
        beside(ours, other_side(ours, theirs, is_equal_work))
        for ours, theirs in ((left, right), (right, left))
    )
    nests = nests_of(left), nests_of(right)
    # Ties are broken in one fixed order of the two programs, so that swapping sides only mirrors the result.
    if _order(left) <= _order(right):
        sides, bodies, alignment = _align(left, right, *nests)
    else:
        sides, bodies, alignment = _align(right, left, nests[1], nests[0])
        sides, bodies = (sides[1], sides[0]), bodies and (bodies[1], bodies[0])
        alignment = _mirrored(alignment)

    matched = _reanalysed_together(sides, bodies)
    diff = Diff(
        left=matched[0].result,
        right=matched[1].result,
        findings=[],
        gap=None,
        loops=[_loop_pair(left, right, nest, nest.partner) for nest in nests[0][1:] if nest.partner],
        alignment=alignment,
    )
    obstacle = _not_comparable(left, right)
    hot = matched_loops(*matched, bodies) if bodies and not obstacle else None
    if not obstacle and (ours := launch_cost(left)) and (theirs := launch_cost(right)):
        launches = launch_ratio(ours, theirs, same_job=is_equal_work)
        _fill_in_verdict(diff, *matched, launches, hot, None if same_job else verified_tile, timed_ratio)
        return diff
    whole = obstacle or _whole_ratio(left, right, one_source, None)
    tile = verified_tile if _why_no_gap(whole, hot) else None
    if tile and not obstacle:
        whole = _whole_ratio(left, right, one_source, tile)
    _fill_in_verdict(diff, *matched, whole, hot, tile, timed_ratio)
    return diff


def _fill_in_verdict(
    diff: Diff,
    left: Analysis,
    right: Analysis,
    whole: Ratio | Reason,
    hot: MatchedLoops | Reason | None,
    tile: float | None,
    timed_ratio: float | None,
) -> None:
    """Fills in the diff's gap, findings and conclusion."""
    reason = _why_no_gap(whole, hot)
    loops = hot if isinstance(hot, MatchedLoops) and not reason else None
    conclusion = Conclusion(kind="no-ratio", no_ratio=reason)
    if isinstance(whole, Ratio) and (loops or tile or not reason):
        diff.gap = gap_of(left, right, whole, loops, tile)
    elif isinstance(whole, Ratio):
        diff.unequal_ratio = whole.range
    if _is_launched_alike(left, right) and is_renaming(left.program, right.program, diff.alignment):
        conclusion = Conclusion(kind="same-code")
        conflicts = [len(side.model.conflicts) for side in (left, right) if side.model]
        conclusion.bank_conflicts = (conflicts[0], conflicts[1]) if len(set(conflicts)) > 1 else None
        # Other names can move operands between banks. The conclusion says so, and that is not called a gap.
        diff.gap = None if conclusion.bank_conflicts else diff.gap
    else:
        ends = whole.ends if diff.gap and isinstance(whole, Ratio) else None
        diff.findings = differing_findings(left, right, ends, timed_ratio)
        if diff.gap and isinstance(whole, Ratio):
            conclusion = conclude(whole, loops, diff)
    if isinstance(whole, Ratio):
        conclusion.loop_differences = whole.differences
        conclusion.assumptions = whole.assumptions + (
            _hot_loop_guess(right) if loops and whole.assumptions else []
        )
    conclusion.timed_ratio = timed_ratio
    diff.conclusion = conclusion


def _is_launched_alike(left: Analysis, right: Analysis) -> bool:
    """The same code takes another time in another grid, or with more local memory."""
    ours, theirs = left.launch, right.launch
    workgroups = [side.workload.workgroups or side.launch.workgroups for side in (left, right)]
    sizes = workgroups, [ours.workgroup_lanes, theirs.workgroup_lanes]
    is_same_grid = all(here == there for here, there in sizes if here and there)
    return is_same_grid and ours.local_memory_bytes == theirs.local_memory_bytes


def _why_no_gap(whole: Ratio | Reason, hot: MatchedLoops | Reason | None) -> Reason | None:
    if isinstance(whole, Ratio) and whole.emulated_tile and whole.equal_work:
        return None
    if isinstance(hot, Reason):
        return hot
    if isinstance(whole, Reason):
        return whole
    if hot is None:
        return Reason("hot-loop-unmatched")
    return None if whole.equal_work else Reason("unequal-work")


def _not_comparable(left: Analysis, right: Analysis) -> Reason | None:
    ours, theirs = left.program, right.program
    if ours.generation and theirs.generation and ours.generation != theirs.generation:
        inferred = ours.generation_inferred or theirs.generation_inferred
        generations = ours.generation, theirs.generation
        return Reason("different-inferred-gpus" if inferred else "different-gpus", generations=generations)
    if ours.fragment and theirs.fragment:
        return Reason("two-excerpts")
    if ours.fragment or theirs.fragment:
        return Reason("excerpt", "left" if ours.fragment else "right")
    return None if left.model and right.model else Reason("no-cost-model", "right" if left.model else "left")


def _whole_ratio(left: Analysis, right: Analysis, one_source: bool, tile: float | None) -> Ratio | Reason:
    ours, theirs = parts_of(left), parts_of(right)
    if not ours or not theirs:
        return Reason("hot-loop-not-understood")
    edited = not one_source and _share_a_compiler(left.program, right.program)
    same_code = _order(left) == _order(right)
    ratio = whole_ratio(
        ours, theirs, edited=edited, same_code=same_code, launched_tile=tile, verified=bool(tile)
    )
    if isinstance(ratio, Ratio) and not (left.whole and right.whole):
        ratio.assumptions.append(Reason("lines-left-out"))
    return for_display(ratio)


def _hot_loop_guess(right: Analysis) -> list[Reason]:
    """Of nested loops the inner one is hot at most trip counts, but one of two neighbours may well not be."""
    hot, chosen = right.result.estimated.hot_loop, right.hot
    has_rival = any(loop.stop <= chosen.start or chosen.stop <= loop.start for loop in right.flow.loops)
    return (
        [Reason("guessed-hot-loop", "right", right.line_span(chosen))]
        if hot and hot.guesses and has_rival
        else []
    )


def _share_a_compiler(left: Program, right: Program) -> bool:
    """One dialect can serve two APIs. GLSL's entry point is `main`, a name that OpenCL C forbids."""
    names = left.name, right.name
    two_apis = left.api != right.api if left.api and right.api else all(names) and names.count("main") == 1
    return left.dialect == right.dialect and not two_apis


def _order(analysis: Analysis) -> list[str]:
    return [instruction.text for instruction in analysis.program.instructions]


def _align(
    left: Analysis, right: Analysis, ours: list[Nest], theirs: list[Nest]
) -> tuple[tuple[MatchSide, MatchSide], tuple[LoopBody, LoopBody] | None, Alignment]:
    cuts = match_loops(ours, theirs)
    sides = MatchSide.of(left, scopes_of(ours)), MatchSide.of(right, scopes_of(theirs))
    find_partners(*sides)
    starts = {(nest.region.start, nest.partner.region.start) for nest in ours[1:] if nest.partner}
    return sides, corresponding(ours, theirs, (left.hot, right.hot)), lay_out(*sides, cuts, starts)


def _mirrored(rows: Alignment) -> Alignment:
    return Alignment(
        left=rows.right,
        right=rows.left,
        left_kind=["removed" if kind == "added" else kind for kind in rows.right_kind],
        right_kind=["added" if kind == "removed" else kind for kind in rows.left_kind],
        left_partner=rows.right_partner,
        right_partner=rows.left_partner,
    )


def _reanalysed_together(
    sides: tuple[MatchSide, MatchSide], bodies: tuple[LoopBody, LoopBody] | None
) -> tuple[Analysis, Analysis]:
    left, right = sides[0].analysis, sides[1].analysis
    if left.program.fragment or right.program.fragment:
        return (
            reanalyse(left, uniform_loads=proven_by_other_excerpt(left, right)),
            reanalyse(right, uniform_loads=proven_by_other_excerpt(right, left)),
        )
    if bodies is None:
        return left, right
    ours, theirs = bodies
    proven: tuple[list[int], list[int]] = [], []
    work = equal_work(ours.work, theirs.work)
    if work and not (ours.rolled or theirs.rolled or contradicted(ours.work, theirs.work, work.factor)):
        proven = (
            proven_by_other_side(sides[0], ours.hot, sides[1], theirs.hot, work.factor),
            proven_by_other_side(sides[1], theirs.hot, sides[0], ours.hot, 1 / work.factor),
        )
    return (
        reanalyse(left, hot=ours.hot, uniform_loads=proven[0]),
        reanalyse(right, hot=theirs.hot, uniform_loads=proven[1]),
    )


def _loop_pair(left: Analysis, right: Analysis, ours: Nest, theirs: Nest) -> LoopPair:
    work = equal_work(ours.own_work, theirs.own_work)
    return LoopPair(
        left_lines=left.line_span(ours.region),
        right_lines=right.line_span(theirs.region),
        work_ratio=work and work.factor,
    )
