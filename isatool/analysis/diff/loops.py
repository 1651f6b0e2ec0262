"""Pairs the loops of two programs by the work that they do, keeping their order and nesting."""

from bisect import bisect_left
from math import sqrt

from isatool.analysis.diff.nests import Nest, unrolled_passes
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.model.work import MAD, Work

# Below this, two loops have too little in common to be shown side by side.
_LEAST_SIMILARITY = 0.6
# A loop is tried against this many on either side of its own place, which keeps the search linear.
_REACH = 12
# Scores are rounded to this many grades, so that an instruction more or less does not decide.
_GRADES = 20
# Two programs with the same nesting, whose loops are all this alike, are paired in order.
_CLEARLY_SIMILAR = 0.9


def match_loops(left: list[Nest], right: list[Nest]) -> list[tuple[int, int]]:
    """Sets `partner` on both sides. Returns where the matched loops start and stop, in order."""
    left[0].partner, right[0].partner = right[0], left[0]
    ends: tuple[list[tuple[int, int]], list[tuple[int, int]]] = ([], [])
    for pair in _candidates(left[1:], right[1:]):
        if pair[0].partner or pair[1].partner:
            continue
        marks = [_marks(nest.region) for nest in pair]
        places = [[bisect_left(ends[side], mark) for mark in marks[side]] for side in (0, 1)]
        if places[0] == places[1]:
            pair[0].partner, pair[1].partner = pair[1], pair[0]
            for side in (0, 1):
                ends[side].insert(places[side][1], marks[side][1])
                ends[side].insert(places[side][0], marks[side][0])
    return [(ours[0], theirs[0]) for ours, theirs in zip(*ends, strict=True)]


def scopes_of(nests: list[Nest]) -> list[int]:
    """Numbers each instruction by the innermost matched loop around it, alike on both sides."""
    scopes = [0] * nests[0].region.stop
    for number, nest in enumerate(nest for nest in nests if nest.partner):
        scopes[nest.region.start : nest.region.stop] = [number] * len(nest.region.indices)
    return scopes


def _similarity(one: Work, other: Work) -> float:
    """Returns the cosine of two mixes of work, from 0 to 1, so that unrolling makes no difference."""
    ours, theirs = _mix(one), _mix(other)
    if not ours or not theirs:
        return float(ours == theirs)
    shared = sum(sqrt(amount * theirs.get(unit, 0)) for unit, amount in ours.items())
    return shared / sqrt(sum(ours.values()) * sum(theirs.values()))


def _mix(work: Work) -> Work:
    """Scales the work to about one unit for each instruction. Mads are among the float operations already."""
    return {
        unit: amount / 4 if unit.endswith("byte") else amount for unit, amount in work.items() if unit != MAD
    }


def _marks(loop: Region) -> tuple[tuple[int, int], tuple[int, int]]:
    """Returns keys that sort as brackets do: inner loops end first, and then outer loops start."""
    return (loop.start, loop.depth), (loop.stop, -loop.depth)


def _candidates(left: list[Nest], right: list[Nest]) -> list[tuple[Nest, Nest]]:
    """Ranks pairs of loops. Among equals the largest wins, which is the main loop and not its remainder."""
    if [nest.region.depth for nest in left] == [nest.region.depth for nest in right]:
        in_order = list(zip(left, right, strict=True))
        if all(_score(*pair) >= _CLEARLY_SIMILAR for pair in in_order):
            return in_order
    ranked = []
    for position, ours in enumerate(left):
        level = position * len(right) // len(left)
        for other in range(max(0, level - _REACH), min(len(right), level + _REACH + 1)):
            theirs = right[other]
            if (score := _score(ours, theirs)) >= _LEAST_SIMILARITY:
                size = sum(ours.all_work.values()) + sum(theirs.all_work.values())
                differ = ours.immediates != theirs.immediates
                grade = not ours.ran, -round(score * _GRADES)
                ranked.append((grade, -size, differ, abs(other - level), position, other))
    return [(left[position], right[other]) for *_, position, other in sorted(ranked)]


def _score(ours: Nest, theirs: Nest) -> float:
    """Rates a pair. A nest that adds up to exactly the work of a flat loop outranks its own inner loop."""
    if ours.ran != theirs.ran:
        return 0
    if bool(ours.children) == bool(theirs.children):
        return (_similarity(ours.own_work, theirs.own_work) + _similarity(ours.all_work, theirs.all_work)) / 2
    outer, flat = (ours, theirs) if ours.children else (theirs, ours)
    if unrolled_passes(outer, outer.children, flat):
        return 1.1
    # The inner loop, if it is as like, is the better partner for a loop with none inside.
    return 0.9 * max(_similarity(outer.own_work, flat.own_work), _similarity(outer.all_work, flat.own_work))
