"""The trip count of each loop in two programs that do the same job.

A listing shows some trip counts. For a pair of loops that lacks them, both are taken to do the same work
in all, which takes out unrolling. Whatever the listings do show is never scaled away.
"""

from collections.abc import Iterator, Sequence
from math import isclose, prod

from isatool.analysis.diff.loops import match_loops
from isatool.analysis.diff.nests import Nest, linked, unrolled_passes
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.counters import LoopCounter
from isatool.analysis.model.work import FLOP, STORED, UNITS, Work, equal_work, total_work
from isatool.results.finding import SideName
from isatool.results.part import Part, Trips
from isatool.results.reason import Reason, ReasonKind

CLOSE = 0.1
"""Two amounts of work are the same within this share, which a peeled pass or a guard does not exceed."""


class Incomparable(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class LoopTree:
    """One program's loops, with the trip counts that they are taken to have."""

    def __init__(self, parts: Sequence[Part], side: SideName, edited: bool) -> None:
        self.side = side
        self.nests = linked(list(_nests(parts)))
        self.parts = dict(zip(self.nests, parts, strict=True))
        self.passes: dict[Nest, float] = {nest: part.passes for nest, part in self.parts.items()}
        self.trips: dict[Nest, Trips] = {nest: part.trips for nest, part in self.parts.items()}
        self.settled = {nest for nest, trips in self.trips.items() if trips == "counted"}
        """The loops whose passes can no longer be fitted to the other program's."""
        self.unrolled: set[Nest] = set()
        """The loops that the other program has as straight code."""
        self.copies: dict[Nest, Nest] = {}
        """For a loop with no partner, the one with a partner that does the same job."""
        self.remainders = set(self._remainders(edited))
        for nest in self.remainders:
            self.passes[nest], self.trips[nest] = 1, "short"
        for nest in list(self.remainders):
            self.remainders.update(nest.loops_inside())
        self.settled |= self.remainders

    def runs(self, nest: Nest | None) -> float:
        return self.passes[nest] * self.runs(nest.parent) if nest else 1

    def work(self, nests: Sequence[Nest]) -> Work:
        """Returns the work of those loops over all their iterations."""
        return total_work((nest.own_work, self.runs(nest)) for nest in nests)

    def work_in_pass(self, nest: Nest, loops: Sequence[Nest]) -> Work:
        """Returns the work of one iteration of `nest`, with all iterations of the `loops` inside it."""
        inside = (each for loop in loops for each in (loop, *loop.loops_inside()))
        own = self.runs(nest)
        return total_work([(nest.own_work, 1), *((each.own_work, self.runs(each) / own) for each in inside)])

    def about(
        self, nest: Nest, kind: ReasonKind, amount: float | None = None, other: float | None = None
    ) -> Reason:
        """Makes a reason that names one of this program's loops."""
        return Reason(kind, self.side, self.parts[nest].lines, self.nests.index(nest), amount, other)

    def alone(self, nest: Nest) -> list[Nest]:
        """Returns the inner loops that neither have a partner nor hold one. Remainders are left out."""
        loops = (loop for loop in nest.children if loop not in self.remainders)
        return [loop for loop in loops if not any(each.partner for each in (loop, *loop.loops_inside()))]

    def has_remainder(self, nest: Nest) -> bool:
        return any(
            each.parent is nest.parent and self._is_remainder_of(each, nest) for each in self.remainders
        )

    def _remainders(self, edited: bool) -> Iterator[Nest]:
        """Yields the remainder loops. After an edit, a loop has one at most, which its counter must show."""
        for around in self.nests:
            loops = around.children
            for at, main in enumerate(loops):
                beside = (*loops[at + 1 : at + 2], *loops[max(at - 1, 0) : at])
                found = [
                    each for each in beside if each not in self.settled and self._is_remainder_of(each, main)
                ]
                yield from [each for each in found if self.parts[each].resumes][:1] if edited else found

    def _is_remainder_of(self, nest: Nest, main: Nest) -> bool:
        """True if one iteration of `nest` does a fraction of an iteration of the main loop."""
        if not nest.all_work and not main.all_work:
            return (self.parts[main].step or 0) >= 2 * (self.parts[nest].step or 1)
        return (_multiple(*(self.work_in_pass(each, each.children) for each in (nest, main))) or 0) >= 2


class TripCountFit:
    """Settles the trip counts of both trees, or raises Incomparable."""

    def __init__(
        self, left: LoopTree, right: LoopTree, tile: float | None, edited: bool, verified: bool
    ) -> None:
        self.left, self.right = left, right
        self.edited, self.verified = edited, verified
        self.unmatched: list[Nest] = []
        """The loops of verified programs whose passes nothing in either listing settles."""
        self.mismatches: list[Reason] = []
        """Signs in verified programs that two loops do not do the same work in all."""
        self.savings: list[Reason] = []
        """Signs that a loop on the right does less work than it was taken to."""
        self.by_counter: dict[Nest, float] = {}
        """By the right's loop: the passes that its counter shows, over those that were fitted."""
        self.factors: dict[Nest, float | None] = {}
        """By the left's loop: the work of its partner's pass over its own. None if out of proportion."""
        self.guessed: dict[Nest, tuple[Nest, Nest]] = {}
        """By the left's loop: the two loops, of the pair or around it, whose passes are both guessed."""
        match_loops(*([nest for nest in tree.nests if nest not in tree.remainders] for tree in (left, right)))
        self.tile = tile or self._tile()
        """How many of the left's work-items one on the right stands for."""
        self.shares = {left.nests[0]: self.tile}
        """By the left's loop: the work of its partner over its own, in all of one work-item's passes."""
        for nest in left.nests:
            if nest.partner:
                self._fit(nest, nest.partner)
        for tree in (left, right):
            for nest in (each for each in tree.nests if not each.partner):
                if nest not in tree.settled and tree.trips[nest] == "unknown":
                    self._as_copy(tree, nest)
        for nest in (each for each in right.nests if edited and each not in (*self.unmatched, *right.copies)):
            is_new = not nest.partner and nest not in right.settled and right.parts[nest].step
            if is_new or (nest in right.unrolled and right.trips[nest] == "unknown"):
                self._reject(right.about(nest, "loop-unmatched"), nest)

    @property
    def tile_is_unrolled(self) -> bool:
        """True if the larger tile shows where trip counts are known. Other loops may only repeat a job."""
        ours, theirs = (
            sum(each.own_work.get(STORED, 0) for each in _counted(tree)) for tree in (self.left, self.right)
        )
        return isclose(ours * self.tile, theirs, rel_tol=CLOSE)

    def _tile(self) -> float:
        """A work-item that stores more has a larger tile, if the rest of its work has grown to match."""
        stored = [tree.work(list(_counted(tree))).get(STORED, 0) for tree in (self.left, self.right)]
        for by_step in (False, True) if all(stored) else ():
            ours, theirs = (_naive_work(tree, by_step) for tree in (self.left, self.right))
            unit = next(
                (each for each in UNITS if each in ours and each in theirs and each != STORED), STORED
            )
            if isclose(theirs[unit] / ours[unit], stored[1] / stored[0], rel_tol=CLOSE):
                return stored[1] / stored[0]
        return 1

    def _fit(self, ours: Nest, theirs: Nest) -> None:
        left, right = self.left, self.right
        alone = left.alone(ours), right.alone(theirs)
        if not alone[1]:
            self._unroll(left, ours, alone[0], theirs)
        if not alone[0]:
            self._unroll(right, theirs, alone[1], ours)
        _peel(left, ours, theirs)
        _peel(right, theirs, ours)
        equal = equal_work(left.work_in_pass(ours, alone[0]), right.work_in_pass(theirs, alone[1]))
        factor = self.factors[ours] = equal and equal.factor
        if ours.parent is None:
            return
        chains = _chain(ours), _chain(theirs)
        free = [
            [each for each in chain if each not in tree.settled]
            for tree, chain in zip((left, right), chains, strict=True)
        ]
        if any(free):
            self._equalise(ours, theirs, factor, chains, free)
        self.shares[ours] = right.runs(theirs) * (factor or self._growth(ours, theirs)) / left.runs(ours)

    def _unroll(self, tree: LoopTree, around: Nest, loops: list[Nest], flat: Nest) -> None:
        """Takes the passes of loops from the straight code that the other side has for them."""
        for loop, passes in (unrolled_passes(around, loops, flat) or {}).items() if loops else ():
            if tree.trips[loop] != "counted" or abs(passes - tree.passes[loop]) <= 1:
                tree.passes[loop] = passes
                tree.settled.add(loop)
                tree.unrolled.add(loop)

    def _growth(self, ours: Nest, theirs: Nest) -> float:
        """Estimates the work factor of a pair of loops whose own work does not show one."""
        left, right = self.left, self.right
        one, other = left.parts[ours], right.parts[theirs]
        around = _chain(ours)[-1].parent, _chain(theirs)[-1].parent
        assert around[0] is not None
        inherited = self.shares[around[0]] * left.runs(around[0]) / right.runs(around[1])
        if one.step and other.step and one.bound == other.bound:
            return inherited * other.step / one.step
        whole = left.work_in_pass(ours, ours.children), right.work_in_pass(theirs, theirs.children)
        return _multiple(*whole) or inherited

    def _equalise(
        self,
        ours: Nest,
        theirs: Nest,
        factor: float | None,
        chains: tuple[list[Nest], list[Nest]],
        free: list[list[Nest]],
    ) -> None:
        """Fits one guessed count, so that the pair keeps the share of the loop around it."""
        left, right = self.left, self.right
        for tree, loops, others in ((left, free[0], free[1]), (right, free[1], free[0])):
            if sum(tree.trips[each] == "unknown" for each in loops) > max(len(others), 1):
                self._reject(tree.about(loops[-1], "loop-unmatched"))
        factor = factor or self._growth(ours, theirs)
        around = chains[0][-1].parent
        assert around is not None
        share = self.shares[around]
        if ours in free[0] and theirs in free[1]:
            # A counted loop around only one of the two repeats it, unless the other has it unrolled.
            repeats = prod(map(right.passes.__getitem__, chains[1][1:]))
            repeats /= prod(map(left.passes.__getitem__, chains[0][1:]))
            share *= 1 if isclose(repeats * factor, 1) or len(free[0] + free[1]) > 2 else repeats
        excess = right.runs(theirs) * factor / (left.runs(ours) * share)
        if free[1] and (excess > 1 or not free[0]):
            right.passes[free[1][0]] /= excess
        else:
            left.passes[free[0][0]] *= excess
        if all(free):
            self.guessed[ours] = free[0][0], free[1][0]
        left.settled.update(free[0])
        right.settled.update(free[1])
        if self.edited:
            self._check_counters(ours, theirs, free)

    def _check_counters(self, ours: Nest, theirs: Nest, free: list[list[Nest]]) -> None:
        """Checks the fitted trip counts against what the loops' counters show."""
        left, right = self.left, self.right
        if not all(free):
            tree, nest = (right, theirs) if free[0] else (left, ours)
            reason = tree.about(nest, "trip-count-on-one-side", tree.passes[nest])
            self._reject(reason, (free[0] or free[1])[0])
            return
        ours, theirs = free[0][0], free[1][0]
        one, other = left.parts[ours], right.parts[theirs]
        fitted = right.passes[theirs] / left.passes[ours]
        kinds = {_counter_kind(one), _counter_kind(other)}
        # Unrolling can change a stride or hide a counter, but then the work of a pass changes too.
        other_stride = one.stride != other.stride and not (one.step and other.step)
        if len(kinds - {None}) > 1 or (isclose(fitted, 1) and (len(kinds) > 1 or other_stride)):
            self._reject(right.about(theirs, "counter-differs"), theirs)
        elif one.bound != other.bound and isclose(fitted, 1) and one.step == other.step:
            self._reject(right.about(theirs, "bound-computation-differs"), theirs)
        elif one.bound_inputs != other.bound_inputs:
            self._reject(right.about(theirs, "bound-input-differs"), theirs)
        elif one.step and other.step and one.bound == other.bound:
            times = one.step / other.step / fitted
            reason = right.about(theirs, "counter-shows-other-work", times)
            if times > 1 + CLOSE:
                self._reject(reason)
                self.by_counter[theirs] = times
            elif times < 1 - CLOSE and one.step != other.step:
                self.savings.append(reason)
                self.by_counter[theirs] = times

    def _as_copy(self, tree: LoopTree, nest: Nest) -> None:
        """Treats an unmatched loop as a copy that unrolling the loop around it left, or else rejects it."""
        for twin in tree.nests[1:]:
            if twin.partner and twin.parent is nest.parent and twin.own_work == nest.own_work:
                key, sign = (twin, 1) if tree is self.left else (twin.partner, -1)
                copies = 1 + list(tree.copies.values()).count(twin)
                if (self.shares[key] / self.tile) ** sign > 1 + 0.5 / copies:
                    self.shares[key] *= (copies / (copies + 1)) ** sign
                    tree.passes[nest], tree.copies[nest] = tree.passes[twin], twin
                    return
        self._reject(tree.about(nest, "loop-unmatched"), nest)

    def _reject(self, reason: Reason, unmatched: Nest | None = None) -> None:
        """Raises Incomparable, unless the results agree. Then the mismatch only widens the range."""
        if not self.verified:
            raise Incomparable(reason)
        self.mismatches.append(reason)
        self.unmatched += [unmatched] if unmatched else []


def _counter_kind(part: Part) -> str | None:
    """Says how the counter advances, or returns None if the listing shows no counter."""
    words = part.stride.split()
    if part.step or (words and all(each.startswith("+") for each in words)):
        return "constant"
    return None if not words else "variable" if "add" in part.stride else "shift"


def _peel(tree: LoopTree, around: Nest, flat: Nest) -> None:
    """A remainder that the other side has as straight code counts in full there, so it does here too."""
    for loop in (each for each in around.children if each in tree.remainders):
        counts = {
            (flat.own_work.get(unit, 0) - around.own_work.get(unit, 0)) / amount
            for unit, amount in loop.own_work.items()
            if unit != FLOP
        }
        if len(counts) == 1 and (count := counts.pop()) > 1 and count.is_integer():
            tree.passes[loop] = count
            return


def _nests(parts: Sequence[Part]) -> Iterator[Nest]:
    """The regions number the parts, since matching needs only their order and nesting."""
    around: list[Nest] = []
    for start, part in enumerate(parts):
        stop = next((at for at in range(start + 1, len(parts)) if parts[at].depth <= part.depth), len(parts))
        del around[part.depth :]
        nest = Nest(Region(start, stop, part.depth, stop == start + 1), around[-1] if around else None)
        nest.own_work, nest.immediates = part.work, part.immediates
        nest.counter = LoopCounter(part.step, part.passes if part.trips == "counted" else None, part.passes)
        around.append(nest)
        yield nest


def _multiple(ours: Work, theirs: Work) -> float | None:
    """Returns the factor of equal work, or else the whole multiple of the main unit that unrolling gives."""
    if equal := equal_work(ours, theirs):
        return equal.factor
    if not ours or ours.keys() != theirs.keys():
        return None
    unit = next(each for each in UNITS if each in ours)
    factor = theirs[unit] / ours[unit]
    return factor if isclose(times := max(factor, 1 / factor), round(times)) else None


def _chain(nest: Nest) -> list[Nest]:
    """Returns the loop, and those around it up to the next that has a partner."""
    chain = [nest]
    while (parent := chain[-1].parent) and not parent.partner:
        chain.append(parent)
    return chain


def _counted(tree: LoopTree) -> Iterator[Nest]:
    """Returns the code that is in no loop of unknown length."""
    nests = tree.nests[:1]
    for nest in nests:
        yield nest
        nests += [each for each in nest.children if tree.trips[each] == "counted"]


def _naive_work(tree: LoopTree, by_step: bool) -> Work:
    """Sums the work with each unknown loop at its guess, divided by its counter's step if `by_step`."""
    runs: dict[Nest | None, float] = {None: 1}
    for nest, part in tree.parts.items():
        step = part.step or 1 if by_step and tree.trips[nest] == "unknown" else 1
        runs[nest] = runs[nest.parent] * tree.passes[nest] / step
    return total_work((nest.own_work, runs[nest]) for nest in tree.nests)
