"""The estimates by which triage compares builds."""

from statistics import geometric_mean

from isatool.analysis.diff.ratio import Ratio, for_display
from isatool.engine.cost import compare_costs
from isatool.results.row import Row
from isatool.shrinking.subject import Subject
from isatool.tuning.inspection import estimated_row


def row_of_subject(subject: Subject, costs_only: bool = False) -> Row:
    return estimated_row(subject.case, subject.name, subject.launched_listing(), subject.deadline, costs_only)


def ratio_of(before: Row, after: Row) -> Ratio | None:
    ratio = for_display(compare_costs(before, after))
    return ratio if isinstance(ratio, Ratio) else None


def middle_ratio(before: Row, after: Row) -> float | None:
    return geometric_mean(ratio.core) if (ratio := ratio_of(before, after)) else None


def closes(ratio: float, gap: float, share: float) -> bool:
    """The share is of the gap's logarithm. Half of a gap of 15 times would otherwise still leave 8."""
    return bool(ratio <= gap**-share)
