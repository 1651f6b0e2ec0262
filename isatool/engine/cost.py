"""Compares rows: by the ratio that a diff of their listings gives, and by the shape of their code."""

import zlib
from functools import partial
from statistics import geometric_mean
from typing import TypeVar

from msgspec.structs import replace

from isatool.analysis.diff.launches import launch_ratio
from isatool.analysis.diff.ratio import Ratio, whole_ratio
from isatool.analysis.model.work import equal_work
from isatool.case.model import Array, Bytes, Scalar, Side
from isatool.results.diff import MARGIN
from isatool.results.reason import Reason
from isatool.results.row import Row

R = TypeVar("R", bound=Row)


def compare_costs(
    before: Row, after: Row, *, edited: bool = False, tile: float | None = None
) -> Ratio | Reason:
    """`before` is the left side. `edited` is for two builds that may be of different sources.

    `tile` is how many work-items before do the job of one after, where the launches tell.
    """
    ours, theirs = before.estimated.parts, after.estimated.parts
    same_code = after.compiled and before.code == after.code
    if not theirs:
        return Reason("no-cost-model" if after.understood else "not-understood", "right")
    if not before.understood:
        return Reason("not-understood", "left")
    if before.estimated.model != after.estimated.model:
        ours = None
    if not ours and not same_code:
        return Reason("baseline-of-other-model" if before.estimated.parts else "baseline-lacks-loops")
    if before.generation != after.generation:
        return Reason("different-gpus", generations=(before.generation, after.generation))
    # The same code is not blamed for another case, or for another sample of its workgroups.
    if not same_code and (first := before.estimated.launch) and (second := after.estimated.launch):
        ratio = launch_ratio(first, second, same_job=False)
        same_problem = first.problem is not None and first.problem == second.problem
        if isinstance(ratio, Ratio) and (ratio.equal_work or same_problem):
            return ratio
    ratio_with = partial(whole_ratio, ours or theirs, theirs, edited=edited, same_code=same_code)
    items = before.counted.work_items, after.counted.work_items
    if not tile and not same_code and items[0] and items[1] and items[0] != items[1]:
        # A launch also changes with the size of the problem, so it counts only if the work bears it out.
        tiled = ratio_with(launched_tile=items[0] / items[1])
        if isinstance(tiled, Ratio) and tiled.equal_work:
            return tiled
    return ratio_with(launched_tile=tile)


def score(ratio: Ratio) -> float:
    """A win must hold at both ends of the latency range, and be no loss at other trip counts."""
    if ratio.worst[0] > MARGIN:
        return max(*ratio.core, ratio.worst[0])
    return geometric_mean(ratio.core) if max(ratio.core) < 1 else max(ratio.core)


def with_launch(row: R, side: Side) -> R:
    """Returns the row with the number of work-items in which the case launches it, and its problem."""
    if not side.launches:
        return row
    items = side.launches[side.listed].work_items(row.workgroup_lanes or 0)
    if launch := row.estimated.launch:
        row = replace(row, estimated=replace(row.estimated, launch=replace(launch, problem=_problem(side))))
    return replace(row, counted=replace(row.counted, work_items=items or None))


def _problem(side: Side) -> int:
    given = (*side.arguments.values(), *side.launches[side.listed].arguments.values())
    sizes = [each.size for each in given if isinstance(each, Array)]
    values = [each.values for each in given if isinstance(each, Scalar)]
    return zlib.crc32(
        repr((sizes, values, [each.data for each in given if isinstance(each, Bytes)])).encode()
    )


def same_shape(before: Row, after: Row) -> bool:
    """True if one thread's static counts are of equal work, as far as the rows show."""
    ours, theirs = before.counted, after.counted
    if (before.simd_width, ours.loops) != (after.simd_width, theirs.loops):
        return False
    same_loop = (ours.hot_loop, ours.hot_loop_depth) == (theirs.hot_loop, theirs.hot_loop_depth)
    equal = equal_work(ours.work or {}, theirs.work or {}) if same_loop else None
    return equal is None or equal.factor == 1
