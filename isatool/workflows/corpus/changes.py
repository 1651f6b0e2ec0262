"""What changed in each program, and the tallies of that."""

from collections import Counter
from collections.abc import Sequence

from isatool.analysis.diff.ratio import Ratio
from isatool.engine.cost import compare_costs
from isatool.isa.machines import MACHINES
from isatool.report.prose.ratios import SIDE_PLACES, cost_fields, worded_row
from isatool.results.corpus import Change, CorpusRow, FindingCount, Transition
from isatool.results.diff import MARGIN
from isatool.results.finding import Range
from isatool.results.row import Row

_ORDER: list[Change | None] = ["lost", "hurt", "changed", "gained", "helped", "same", None]


def compared(left: Row, right: Row) -> CorpusRow:
    failed = next((side for side in (right, left) if side.status != "ok"), right)
    ratio = compare_costs(left, right)
    cost = cost_fields(ratio, SIDE_PLACES)
    before, after = left.findings_beside(right), right.findings_beside(left)
    return CorpusRow(
        source=left.source,
        entry=left.entry or right.entry,
        status=failed.status,
        error=failed.error,
        change=_change(left, right, cost.get("core_ratio")),
        **cost,
        middle_ratio=ratio.core[1] if cost and isinstance(ratio, Ratio) else None,
        findings_came=[each for each in after if each not in before],
        findings_went=[each for each in before if each not in after],
        left=worded_row(left),
        right=worded_row(right),
    )


def worst_first(row: CorpusRow) -> tuple[int, float, int, str, str]:
    fall = row.right.fall_from(row.left)
    return _ORDER.index(row.change), -sum(row.core_ratio or (1, 1)), -fall, row.source, row.entry or ""


def widened_by(row: CorpusRow) -> int:
    """Returns a positive number if only the right side compiles, or if it reaches a wider SIMD width."""
    left, right = row.left, row.right
    machine = MACHINES.get(right.generation or "")
    # Where a narrower thread gains no registers, its width is a free choice and no loss.
    if left.simd_width and right.simd_width and machine and machine.narrower_frees_registers:
        return right.simd_width - left.simd_width
    return right.compiled - left.compiled


def scheduler_transitions(shared: Sequence[CorpusRow]) -> list[Transition]:
    moves = Counter(
        (left, right, row.right.fall_from(row.left))
        for row in shared
        if (left := row.left.reported.scheduler) and (right := row.right.reported.scheduler) and left != right
    )
    return [
        Transition(
            left=left,
            right=right,
            programs=programs,
            direction="worse" if fall > 0 else "better" if fall else "other",
        )
        for (left, right, fall), programs in moves.most_common()
    ]


def width_transitions(shared: Sequence[CorpusRow]) -> list[Transition]:
    widths = ((row.left.simd_width, row.right.simd_width) for row in shared)
    moves = Counter((left, right) for left, right in widths if left and right and left != right)
    return [
        Transition(left=f"SIMD{left}", right=f"SIMD{right}", programs=programs, direction="other")
        for (left, right), programs in moves.most_common()
    ]


def finding_counts(shared: Sequence[CorpusRow]) -> list[FindingCount]:
    came = Counter(each for row in shared for each in row.findings_came)
    went = Counter(each for row in shared for each in row.findings_went)
    before = Counter(each for row in shared for each in row.left.findings_beside(row.right))
    return [
        FindingCount(id=each, came=came[each], went=went[each], stayed=before[each] - went[each])
        for each in sorted(came | before, key=lambda each: (-came[each], -went[each], each))
    ]


def _change(left: Row, right: Row, ratio: Range | None) -> Change | None:
    if not left.compiled or not right.compiled:
        return "gained" if right.compiled else "lost" if left.compiled else None
    if ratio and ratio[0] > MARGIN:
        return "hurt"
    if ratio and ratio[1] < 1 / MARGIN:
        return "helped"
    return "same" if left.code == right.code else "changed"
