"""The estimated cost of one row over another's: the ratio that a diff of their listings gives."""

from typing import Any, TypeVar

from msgspec.structs import replace

from isatool.analysis.diff.ratio import Ratio, rounded, whole_ratio
from isatool.analysis.model.work import equal_work
from isatool.case.model import Side
from isatool.results.row import Row

R = TypeVar("R", bound=Row)

NOT_UNDERSTOOD = "part of its listing is not understood"


def compare_costs(
    before: Row,
    after: Row,
    places: tuple[str, str] = ("in the reference", "in this build"),
    *,
    edited: bool = False,
    tile: float | None = None,
) -> Ratio | str:
    """A string says why there is no ratio. `edited` is for two builds that may be of different sources.

    `tile` is how many work-items before do the job of one after, where the launches tell.
    """
    ours, theirs = before.estimated.parts, after.estimated.parts
    same_code = after.compiled and before.code == after.code
    if not theirs:
        return "its GPU has no cost model" if after.understood else NOT_UNDERSTOOD
    if not before.understood:
        return "part of the reference's listing was not understood"
    if not ours and not same_code:
        return "its code changed, and the baseline lacks its loops. Run --update on a commit that you trust"
    if before.generation != after.generation:
        return "the reference is for another GPU"
    ratio = whole_ratio(ours or theirs, theirs, places, edited=edited, launched_tile=tile)
    items = before.counted.work_items, after.counted.work_items
    if not tile and items[0] and items[1] and items[0] != items[1]:
        # A launch also changes with the size of the problem, so it counts only if the work bears it out.
        tiled = whole_ratio(ours or theirs, theirs, places, edited=edited, launched_tile=items[0] / items[1])
        ratio = tiled if isinstance(tiled, Ratio) and tiled.equal_work and not same_code else ratio
    is_same = same_code and isinstance(ratio, Ratio) and ratio.range == (1, 1)
    return ratio._replace(assumption=None) if is_same and isinstance(ratio, Ratio) else ratio


def with_launch(row: R, side: Side) -> R:
    """With the work-items that the case launches it in."""
    if not side.launches:
        return row
    items = side.launches[side.listed].work_items(row.workgroup_lanes or 0)
    return replace(row, counted=replace(row.counted, work_items=items or None))


def cost_fields(ratio: Ratio | str) -> dict[str, Any]:
    """The fields in which a row holds its comparison."""
    if isinstance(ratio, str) or ratio.savings:
        return {}
    return {"cost_ratio": ratio.range, "core_ratio": rounded(ratio.core), "cost_assumption": ratio.assumption}


def same_shape(before: Row, after: Row) -> bool:
    """Whether one thread's static counts are of equal work, as far as the rows show."""
    ours, theirs = before.counted, after.counted
    if (before.simd_width, ours.loops) != (after.simd_width, theirs.loops):
        return False
    same_loop = (ours.hot_loop, ours.hot_loop_depth) == (theirs.hot_loop, theirs.hot_loop_depth)
    equal = equal_work(ours.work or {}, theirs.work or {}) if same_loop else None
    return equal is None or equal.factor == 1
