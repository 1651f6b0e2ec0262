"""Lays two programs out side by side, once their instructions have partners."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from rapidfuzz.distance import LCSseq

from isatool.analysis.diff.partners import NONE, Side
from isatool.isa.model import Instruction
from isatool.results.diff import Alignment, RowKind

Pair = tuple[int, int]

# A longest common subsequence takes time and memory with the product of the lengths.
_LONGEST_STRETCH = 2000
# A few pairs are not worth sharing rows when that takes this many blank rows for each of them.
_BLANKS_FOR_A_PAIR = 2
_BLANKS_ALWAYS_WORTH_IT = 3


def lay_out(left: Side, right: Side, cuts: Sequence[Pair], loop_starts: set[Pair]) -> Alignment:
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


def _anchors(left: Side, right: Side, start: Pair, stop: Pair) -> list[Pair]:
    """The pairs that keep their order: partners first, then the look-alikes that stand between them."""
    partners = left.partner
    near = [
        (ours, partners[ours]) for ours in range(start[0], stop[0]) if start[1] <= partners[ours] < stop[1]
    ]
    ordered = _longest_ordered(near)
    anchors: list[Pair] = []
    for before, after in pairwise([(start[0] - 1, start[1] - 1), *ordered, stop]):
        if after[0] - before[0] > 1 and after[1] - before[1] > 1:
            ours = left.unpaired(range(before[0] + 1, after[0]))
            theirs = right.unpaired(range(before[1] + 1, after[1]))
            anchors += _look_alikes(left, right, ours, theirs)
        anchors.append(after)
    return _without_staircases(anchors[:-1], start, stop)


def _longest_ordered(pairs: list[Pair]) -> list[Pair]:
    """The longest increasing subsequence, by patience sorting."""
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


def _look_alikes(left: Side, right: Side, ours: list[int], theirs: list[int]) -> list[Pair]:
    """Instructions with no partner by data flow, paired by place and operation."""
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


def _without_staircases(anchors: list[Pair], start: Pair, stop: Pair) -> list[Pair]:
    """Drops each short run of anchors that has blanks on one side above it and on the other below it."""
    runs: list[tuple[int, list[Pair]]] = [(start[0] - start[1], [])]
    for pair in [*anchors, stop]:
        offset = pair[0] - pair[1]
        while len(runs) > 1 and offset != runs[-1][0]:
            above, (middle, members) = runs[-2][0], runs[-1]
            blanks = (abs(middle - above) + abs(offset - middle) - abs(offset - above)) // 2
            if blanks <= max(_BLANKS_ALWAYS_WORTH_IT, _BLANKS_FOR_A_PAIR * len(members)):
                break
            runs.pop()
        if offset != runs[-1][0]:
            runs.append((offset, []))
        runs[-1][1].append(pair)
    return [pair for _, members in runs for pair in members][:-1]


def _rows(anchors: list[Pair], start: Pair, stop: Pair) -> Iterator[tuple[int | None, int | None]]:
    ours, theirs = start
    for pair in anchors:
        if pair != (ours, theirs):
            yield from zip_longest(range(ours, pair[0]), range(theirs, pair[1]))
        yield pair
        ours, theirs = pair[0] + 1, pair[1] + 1
    yield from zip_longest(range(ours, stop[0]), range(theirs, stop[1]))


def _compare(left: Side, right: Side, ours: int, theirs: int) -> RowKind:
    if left.flow.detail[ours] != right.flow.detail[theirs] or _reads_other_values(left, right, ours, theirs):
        return "changed"
    one, other = left.analysis.program.instructions[ours], right.analysis.program.instructions[theirs]
    return "same" if _names(one) == _names(other) else "renamed"


def _reads_other_values(left: Side, right: Side, ours: int, theirs: int) -> bool:
    """Each reads a value that the other has but does not read. Blanking register names would hide it."""
    mapped = {(left.partner[writer], part, slot) for writer, part, slot in left.flow.inputs[ours]}
    read = set(right.flow.inputs[theirs])
    return any(edge[0] != NONE for edge in mapped - read) and any(
        right.partner[edge[0]] != NONE for edge in read - mapped
    )


def _names(instruction: Instruction) -> tuple[object, ...]:
    sources = [source.footprint for source in instruction.sources]
    return sorted(instruction.writes), sorted(instruction.reads), sources, instruction.sync
