"""The steps of a diff, in order."""

from isatool.analysis.analyse import Analysis, reanalyse
from isatool.analysis.diff.findings import differing_findings
from isatool.analysis.diff.gap import (
    Costs,
    estimate_costs,
    gap_of,
    gap_of_programs,
    line_span,
    not_comparable,
)
from isatool.analysis.diff.hot_loops import Stretch, corresponding
from isatool.analysis.diff.loops import match_loops, scopes_of
from isatool.analysis.diff.nests import Nest, nests_of
from isatool.analysis.diff.partners import Side, find_partners
from isatool.analysis.diff.ratio import Ratio, for_display, whole_ratio
from isatool.analysis.diff.renaming import is_renaming
from isatool.analysis.diff.rows import lay_out
from isatool.analysis.diff.summary import summarise, summarise_renaming
from isatool.analysis.diff.uniform_loads import proven_by_other_excerpt, proven_by_other_side
from isatool.analysis.model.parts import parts_of
from isatool.analysis.model.work import contradicted, equal_work
from isatool.analysis.wording import listed, sentence
from isatool.isa.model import Program
from isatool.results.diff import Alignment, Diff, LoopPair


def diff_programs(
    left: Analysis,
    right: Analysis,
    names: tuple[str, str] | None = None,
    *,
    one_source: bool = False,
    verified_tile: float | None = None,
) -> Diff:
    """`names` are what the summary calls the sides. With `one_source`, their loops are known to do one job.

    `verified_tile` is for programs that gave the same results, and so have a ratio whatever their listings
    show. It is how many of the left's work-items one on the right stood for.

    The result's two programs can differ from the analyses' own results: their hot loops are the ones that
    correspond, and a load can be uniform on proof from the other side.
    """
    nests = nests_of(left), nests_of(right)
    # Ties are broken in one fixed order of the two programs, so that swapping sides only mirrors the result.
    if _order(left) <= _order(right):
        sides, stretches, alignment = _align(left, right, *nests)
    else:
        sides, stretches, alignment = _align(right, left, nests[1], nests[0])
        sides, stretches = (sides[1], sides[0]), stretches and (stretches[1], stretches[0])
        alignment = _mirrored(alignment)

    whole = _whole_ratio(left, right, one_source, verified_tile)
    left, right = _with_what_the_other_shows(sides, stretches)
    costs = estimate_costs(left, right, stretches, whole)
    known = costs if isinstance(costs, Costs) else None
    bare = whole if verified_tile and not known and isinstance(whole, Ratio) else None
    if is_renaming(left.program, right.program, alignment):
        # Names can still move operands between banks. The summary says so, and that is not called a gap.
        known = known if known and known.left == known.right else None
        findings, summary = [], summarise_renaming(left, right, alignment)
    else:
        findings = differing_findings(left, right, known)
        summary = summarise(left, right, bare or costs, findings, names)
        if known and known.whole.differences:
            summary += f" {sentence(listed(known.whole.differences))}"
    gap = gap_of(left, right, known) if known else None
    if bare and verified_tile:
        gap = gap_of_programs(left, right, bare, verified_tile)
    return Diff(
        left=left.result,
        right=right.result,
        findings=findings,
        gap=gap,
        summary=summary,
        loops=[_loop_pair(left, right, nest, nest.partner) for nest in nests[0][1:] if nest.partner],
        alignment=alignment,
        unequal_ratio=whole.range
        if not gap and isinstance(costs, str) and isinstance(whole, Ratio)
        else None,
    )


def _whole_ratio(
    left: Analysis, right: Analysis, one_source: bool, verified_tile: float | None
) -> Ratio | str:
    if reason := not_comparable(left.program, right.program):
        return reason
    if not left.model or not right.model:
        return "a listing names no SIMD width and generation that has a cost model"
    ours, theirs = parts_of(left), parts_of(right)
    if not ours or not theirs:
        return "a line in the hot loop is not understood"
    edited = not one_source and _share_a_compiler(left.program, right.program)
    ratio = for_display(
        whole_ratio(ours, theirs, edited=edited, launched_tile=verified_tile, verified=bool(verified_tile))
    )
    if isinstance(ratio, str) or (left.whole and right.whole):
        return ratio
    left_out = "The lines that are not understood are left out."
    return ratio._replace(assumption=f"{ratio.assumption or ''} {left_out}".lstrip())


def _share_a_compiler(left: Program, right: Program) -> bool:
    """One dialect can serve two APIs. GLSL's entry point is `main`, a name that OpenCL C forbids."""
    names = left.name, right.name
    two_apis = left.api != right.api if left.api and right.api else all(names) and names.count("main") == 1
    return left.dialect == right.dialect and not two_apis


def _order(analysis: Analysis) -> list[str]:
    return [instruction.text for instruction in analysis.program.instructions]


def _align(
    left: Analysis, right: Analysis, ours: list[Nest], theirs: list[Nest]
) -> tuple[tuple[Side, Side], tuple[Stretch, Stretch] | None, Alignment]:
    cuts = match_loops(ours, theirs)
    sides = Side.of(left, scopes_of(ours)), Side.of(right, scopes_of(theirs))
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


def _with_what_the_other_shows(
    sides: tuple[Side, Side], stretches: tuple[Stretch, Stretch] | None
) -> tuple[Analysis, Analysis]:
    left, right = sides[0].analysis, sides[1].analysis
    if left.program.fragment or right.program.fragment:
        return (
            reanalyse(left, uniform_loads=proven_by_other_excerpt(left, right)),
            reanalyse(right, uniform_loads=proven_by_other_excerpt(right, left)),
        )
    if stretches is None:
        return left, right
    ours, theirs = stretches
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
        left_lines=line_span(left, ours.region),
        right_lines=line_span(right, theirs.region),
        work_ratio=work and work.factor,
    )
