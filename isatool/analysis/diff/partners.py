"""Pairs the instructions that play the same role in two programs' data flow, wherever they stand.

An instruction whose ancestry and descent occur once on each side is paired first. Each pair then vouches
for its neighbours in the graph. Instructions that cannot be told apart, such as the loads of eight like
rows, are paired in order, one at a time, so that all that hangs on one choice follows it.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.data_flow import DataFlow, Edge, ancestry, data_flow, descent
from isatool.analysis.flow.roles import Role
from isatool.isa.model import Kind

NONE = -1
_EXACT_LEVELS = 2


@dataclass(slots=True)
class MatchSide:
    analysis: Analysis
    flow: DataFlow
    scopes: list[int]
    """Which pair of matched loops each instruction is in."""
    partner: list[int]
    """An index into the other side, or NONE."""
    exact_ancestry: list[int]
    value_ancestry: list[int]
    value_descent: list[int]

    @classmethod
    def of(cls, analysis: Analysis, scopes: list[int]) -> "MatchSide":
        flow = data_flow(analysis)
        exact = ancestry(flow, flow.detail, scopes, with_addresses=True)
        value = ancestry(flow, flow.operation, scopes, with_addresses=False)
        return cls(
            analysis, flow, scopes, [NONE] * len(scopes), exact, value, descent(flow, flow.operation, scopes)
        )

    def is_distinctive(self, index: int) -> bool:
        """Moves, branches and address arithmetic are so much alike that a resemblance proves little."""
        return self.analysis.roles[index] in (Role.MAD, Role.SEND, Role.SPILL, Role.ARITHMETIC)

    def unpaired(self, indices: Iterable[int]) -> list[int]:
        return [index for index in indices if self.partner[index] == NONE]


def find_partners(left: MatchSide, right: MatchSide) -> None:
    """Fills in `partner` on both sides. Waits are left out: they have no place in the data flow."""
    if left.exact_ancestry == right.exact_ancestry and left.flow.inputs == right.flow.inputs:
        left.partner[:] = right.partner[:] = range(len(left.partner))
        return

    levels = list(zip(_signatures(left), _signatures(right), strict=True))
    order = _sends_first(left), _sends_first(right)

    def classes(keys: tuple[Sequence[Hashable], Sequence[Hashable]]) -> list[tuple[list[int], list[int]]]:
        on_left, on_right = (
            _group(left.unpaired(order[0]), keys[0]),
            _group(right.unpaired(order[1]), keys[1]),
        )
        return [(members, on_right[key]) for key, members in on_left.items() if key in on_right]

    # Spreading takes more on trust than an exact signature does, so it waits until those are used up.
    for stage in (levels[:_EXACT_LEVELS], levels[_EXACT_LEVELS:]):
        pairs = []
        for keys in stage:
            for ours, theirs in classes(keys):
                if len(ours) == len(theirs) == 1:
                    _join(left, right, ours[0], theirs[0])
                    pairs.append((ours[0], theirs[0]))
        _spread(left, right, pairs)
    for keys in levels:
        for ours, theirs in classes(keys):
            if len(ours) == len(theirs) or left.is_distinctive(ours[0]):
                _pair_in_order(left, right, ours, theirs)


def _signatures(side: MatchSide) -> list[Sequence[Hashable]]:
    """Returns keys from the most distinctive to the least. None is a key too common to prove anything."""
    flow, scopes = side.flow, side.scopes
    exact_descent = descent(flow, flow.detail, scopes)
    return [
        list(zip(side.exact_ancestry, exact_descent, strict=True)),
        side.exact_ancestry,
        list(zip(side.value_ancestry, side.value_descent, strict=True)),
        [key if side.is_distinctive(index) else None for index, key in enumerate(side.value_ancestry)],
    ]


def _sends_first(side: MatchSide) -> list[int]:
    kinds = [each.kind for each in side.analysis.program.instructions]
    sends = [index for index, kind in enumerate(kinds) if kind is Kind.SEND]
    return sends + [index for index, kind in enumerate(kinds) if kind not in (Kind.SEND, Kind.WAIT)]


def _group(indices: list[int], keys: Sequence[Hashable]) -> dict[Hashable, list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for index in indices:
        groups.setdefault(keys[index], []).append(index)
    groups.pop(None, None)
    return groups


def _join(left: MatchSide, right: MatchSide, ours: int, theirs: int) -> None:
    left.partner[ours], right.partner[theirs] = theirs, ours


def _pair_in_order(left: MatchSide, right: MatchSide, ours: list[int], theirs: list[int]) -> None:
    # Lazy on both sides, because each pair may spread to members further on.
    free_ours = (index for index in ours if left.partner[index] == NONE)
    free_theirs = (index for index in theirs if right.partner[index] == NONE)
    for pair in zip(free_ours, free_theirs, strict=False):
        _join(left, right, *pair)
        _spread(left, right, [pair])


def _spread(left: MatchSide, right: MatchSide, pairs: list[tuple[int, int]]) -> None:
    """Pairs the neighbours that each pair leaves no doubt about, then theirs. Appends to `pairs`.

    It does not go round a loop: that would lead from the first unrolled copy on each side to the last.
    """
    for ours, theirs in pairs:
        free = [edge for edge in left.flow.inputs[ours] if left.partner[edge[0]] == NONE and edge[0] < ours]
        if free:
            others = [edge for edge in right.flow.inputs[theirs] if edge[0] < theirs]
            _pair_neighbours(left, right, free, others, pairs)
        free = [edge for edge in left.flow.users[ours] if left.partner[edge[0]] == NONE and edge[0] > ours]
        if free:
            others = [edge for edge in right.flow.users[theirs] if edge[0] > theirs]
            _pair_neighbours(left, right, free, others, pairs)


def _pair_neighbours(
    left: MatchSide, right: MatchSide, ours: list[Edge], theirs: list[Edge], pairs: list[tuple[int, int]]
) -> None:
    for our_keys, their_keys in (
        (left.exact_ancestry, right.exact_ancestry),
        (left.value_ancestry, right.value_ancestry),
        (left.flow.operation, right.flow.operation),
    ):
        candidates = _unique(right, theirs, their_keys)
        if not candidates:
            return
        for key, index in _unique(left, ours, our_keys).items():
            other = candidates.get(key, NONE)
            if NONE not in (index, other) and left.partner[index] == right.partner[other] == NONE:
                _join(left, right, index, other)
                pairs.append((index, other))


def _unique(side: MatchSide, edges: list[Edge], keys: list[int]) -> dict[tuple[int, int, int], int]:
    """Returns the unpaired neighbours by key, with NONE for a key that several have."""
    found: dict[tuple[int, int, int], int] = {}
    for index, part, slot in edges:
        if side.partner[index] == NONE and found.setdefault((keys[index], part, slot), index) != index:
            found[keys[index], part, slot] = NONE
    return found
