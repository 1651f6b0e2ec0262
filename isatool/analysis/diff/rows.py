"""Lays two programs out side by side, once their instructions have partners."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise, zip_longest
from math import inf

from rapidfuzz.distance import LCSseq

from isatool.analysis.diff.partners import NONE, MatchSide
from isatool.analysis.flow.roles import Role
from isatool.isa.model import Instruction
from isatool.results.diff import Alignment, RowKind

Pair = tuple[int, int]

# A longest common subsequence takes time and memory with the product of the lengths.
_LONGEST_STRETCH = 2000
# How many blank rows on each side it is worth to show a pair on one row.
_WORTH_OF_SENDS, _WORTH_OF_PARTNERS, _WORTH_OF_LOOK_ALIKES = 4, 1.25, 0.9


@dataclass(slots=True)
class _Run:
    """Anchors that need no blank row between them."""

    offset: int
    pairs: list[Pair] = field(default_factory=list)
    worth: float = 0


def lay_out(left: MatchSide, right: MatchSide, cuts: Sequence[Pair], loop_starts: set[Pair]) -> Alignment:
    """`cuts` are the places, in order, where the sides are level: the ends of matched loops."""
    rows: list[tuple[int | None, int | None]] = []
    kinds: dict[int, RowKind] = {}
    in_order: list[Pair] = []
    for start, stop in pairwise([(0, 0), *cuts, (len(left.partner), len(right.partner))]):
        anchors = _anchors(left, right, start, stop)
        in_order += anchors
        if start in loop_starts:
            anchors = [pair for pair in anchors if (pair[0] == start[0]) == (pair[1] == start[1])]
        rows += _rows(anchors, start, stop)
    for ours, theirs in in_order:
        left.partner[ours], right.partner[theirs] = theirs, ours
    for ours, theirs in in_order:
        kinds[ours] = _compare(left, right, ours, theirs)

    left_lines, right_lines = left.analysis.result.lines, right.analysis.result.lines
    left_kinds = [
        "removed" if partner == NONE else kinds.get(index, "moved")
        for index, partner in enumerate(left.partner)
    ]
    right_kinds = ["added" if partner == NONE else left_kinds[partner] for partner in right.partner]
    left_partners = [None if partner == NONE else right_lines[partner] for partner in left.partner]
    right_partners = [None if partner == NONE else left_lines[partner] for partner in right.partner]
    return Alignment(
        left=[None if index is None else left_lines[index] for index, _ in rows],
        right=[None if index is None else right_lines[index] for _, index in rows],
        left_kind=[None if index is None else left_kinds[index] for index, _ in rows],
        right_kind=[None if index is None else right_kinds[index] for _, index in rows],
        left_partner=[None if index is None else left_partners[index] for index, _ in rows],
        right_partner=[None if index is None else right_partners[index] for _, index in rows],
    )


def _anchors(left: MatchSide, right: MatchSide, start: Pair, stop: Pair) -> list[Pair]:
    """The pairs that keep their order: partners first, then the look-alikes that stand between them."""
    partners = left.partner
    near = [
        (ours, partners[ours]) for ours in range(start[0], stop[0]) if start[1] <= partners[ours] < stop[1]
    ]
    anchors = _longest_ordered(near)
    worth = {
        pair: _WORTH_OF_SENDS if left.analysis.program.instructions[pair[0]].message else _WORTH_OF_PARTNERS
        for pair in anchors
    }
    worth |= dict.fromkeys(_unmoved(near), inf)
    # The second round finds the lone instructions that the first has left facing each other.
    for waits in (False, False, True):
        anchors = list(_filled_in(left, right, [(start[0] - 1, start[1] - 1), *anchors, stop], waits))[:-1]
    return _without_staircases(anchors, worth, start, stop)


def _unmoved(pairs: list[Pair]) -> list[Pair]:
    """Returns the pairs that have changed places with no other."""
    theirs = [pair[1] for pair in pairs]
    highest, lowest = accumulate(theirs, max), reversed(list(accumulate(reversed(theirs), min)))
    return [pair for pair, above, below in zip(pairs, highest, lowest, strict=True) if above == below]


def _filled_in(left: MatchSide, right: MatchSide, anchors: list[Pair], waits: bool) -> Iterator[Pair]:
    for before, after in pairwise(anchors):
        if after[0] - before[0] > 1 and after[1] - before[1] > 1:
            ours = _free(left, range(before[0] + 1, after[0]), waits)
            theirs = _free(right, range(before[1] + 1, after[1]), waits)
            yield from _look_alikes(left, right, ours, theirs)
        yield after


def _free(side: MatchSide, indices: range, waits: bool) -> list[int]:
    return [index for index in side.unpaired(indices) if (side.analysis.roles[index] is Role.WAIT) == waits]


def _longest_ordered(pairs: list[Pair]) -> list[Pair]:
    """Returns the longest increasing subsequence, by patience sorting."""
    tails: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for position, (_, theirs) in enumerate(pairs):
        length = bisect_left(tails, theirs)
        previous.append(ends[length - 1] if length else NONE)
        tails[length : length + 1] = [theirs]
        ends[length : length + 1] = [position]
    chain = []
    position = ends[-1] if ends else NONE
    while position != NONE:
        chain.append(pairs[position])
        position = previous[position]
    return chain[::-1]


def _look_alikes(left: MatchSide, right: MatchSide, ours: list[int], theirs: list[int]) -> list[Pair]:
    """Pairs by position and operation the instructions that have no partner by data flow."""
    if not ours or not theirs:
        return []
    if len(ours) == len(theirs) == 1:
        same_role = left.analysis.roles[ours[0]] is right.analysis.roles[theirs[0]]
        return [(ours[0], theirs[0])] if same_role else []
    if max(len(ours), len(theirs)) > _LONGEST_STRETCH:
        our_half, their_half = len(ours) // 2, len(theirs) // 2
        first = _look_alikes(left, right, ours[:our_half], theirs[:their_half])
        return first + _look_alikes(left, right, ours[our_half:], theirs[their_half:])
    numbers: dict[int, int] = {}
    steps = LCSseq.editops(
        [numbers.setdefault(left.flow.operation[index], len(numbers)) for index in ours],
        [numbers.setdefault(right.flow.operation[index], len(numbers)) for index in theirs],
    )
    return [
        (ours[run.a + n], theirs[run.b + n]) for run in steps.as_matching_blocks() for n in range(run.size)
    ]


def _without_staircases(anchors: list[Pair], worth: dict[Pair, float], start: Pair, stop: Pair) -> list[Pair]:
    """Drops each short run of anchors that has blanks on one side above it and on the other below it."""
    runs = [_Run(start[0] - start[1])]
    for pair in [*anchors, stop]:
        offset = pair[0] - pair[1]
        while len(runs) > 1 and offset != runs[-1].offset:
            above, middle = runs[-2].offset, runs[-1].offset
            if (abs(middle - above) + abs(offset - middle) - abs(offset - above)) / 2 <= runs[-1].worth:
                break
            runs.pop()
        if offset != runs[-1].offset:
            runs.append(_Run(offset))
        runs[-1].pairs.append(pair)
        runs[-1].worth += worth.get(pair, _WORTH_OF_LOOK_ALIKES)
    return [pair for run in runs for pair in run.pairs][:-1]


def _rows(anchors: list[Pair], start: Pair, stop: Pair) -> Iterator[tuple[int | None, int | None]]:
    ours, theirs = start
    for pair in anchors:
        if pair != (ours, theirs):
            yield from zip_longest(range(ours, pair[0]), range(theirs, pair[1]))
        yield pair
        ours, theirs = pair[0] + 1, pair[1] + 1
    yield from zip_longest(range(ours, stop[0]), range(theirs, stop[1]))


def _compare(left: MatchSide, right: MatchSide, ours: int, theirs: int) -> RowKind:
    if left.flow.detail[ours] != right.flow.detail[theirs] or _reads_other_values(left, right, ours, theirs):
        return "changed"
    one, other = left.analysis.program.instructions[ours], right.analysis.program.instructions[theirs]
    return "same" if _names(one) == _names(other) else "renamed"


def _reads_other_values(left: MatchSide, right: MatchSide, ours: int, theirs: int) -> bool:
    """True if each reads a value that the other has but does not read, which a diff of text would miss."""
    mapped = {(left.partner[writer], part, slot) for writer, part, slot in left.flow.inputs[ours]}
    read = set(right.flow.inputs[theirs])
    return any(edge[0] != NONE for edge in mapped - read) and any(
        right.partner[edge[0]] != NONE for edge in read - mapped
    )


def _names(instruction: Instruction) -> tuple[object, ...]:
    sources = [source.footprint for source in instruction.sources]
    return sorted(instruction.writes), sorted(instruction.reads), sources, instruction.sync
