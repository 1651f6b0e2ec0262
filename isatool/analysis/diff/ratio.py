"""The estimated cost of one whole program over that of another. Every command's ratio comes from here."""

from collections.abc import Iterator, Mapping, Sequence
from math import isclose, prod
from operator import itemgetter, mul
from typing import NamedTuple

from isatool.analysis.diff.nests import Nest
from isatool.analysis.diff.trip_counts import CLOSE, Incomparable, LoopTree, TripCountFit
from isatool.analysis.model.bounds import PerLatency, quotients, spread, with_memory
from isatool.analysis.model.timeline import MIDDLE
from isatool.analysis.model.work import ATOMIC, LOADED, STORED, TEXEL, equal_work
from isatool.results.finding import Range
from isatool.results.part import Part
from isatool.results.reason import Guess, Reason

_BRIEF, _LONGER, _LONGEST = 0.1, 10, 1e6
"""The multiples of its guessed trip count at which a loop is tried. The last outweighs all other code."""
_MINOR = 0.25
"""Code with less than this share of the time may do unequal work, as each API's set-up does."""


class Ratio(NamedTuple):
    """The right's cost over the left's."""

    ends: PerLatency
    """The ratios at each latency and from memory, at the assumed trip counts and with each loop dominant."""
    core: PerLatency
    """The ratios at low, middle and high latency, at the assumed trip counts."""
    cycles: tuple[PerLatency, PerLatency]
    """Each side's cycles per lane in the core, for the job of one work-item on the left."""
    equal_work: bool
    """Without equal work, the ratio is that of one work-item, which stores as much on both sides."""
    same_loads: bool
    """Whether both sides load as much data, besides what all lanes share."""
    worst: tuple[float, Reason]
    """The greatest ratio that other trip counts give at every latency, and when that is."""
    differences: list[Reason]
    """The trip counts and loops that differ."""
    savings: list[Reason]
    """Signs that the right does less work than assumed. With any, the ratio is only an upper limit."""
    assumptions: list[Reason]
    labels: tuple[str, str] | None = None
    """In a sweep, the two settings that the assumptions call left and right."""
    emulated_tile: float | None = None
    """Set if it is of two emulated launches: how many of the left's lanes one on the right stands for."""

    @property
    def range(self) -> Range:
        return spread(self.ends)

    @property
    def in_memory(self) -> float:
        """The ratio at the assumed trip counts, if the data misses the caches."""
        return self.ends[len(self.core)]

    @property
    def core_range(self) -> Range:
        return spread(self.core)


def for_display(ratio: Ratio | Reason) -> Ratio | Reason:
    """A ratio that is only an upper limit can pass a check, but is no figure to show."""
    return Reason("less-work", because=ratio.savings) if isinstance(ratio, Ratio) and ratio.savings else ratio


def chained(first: Ratio, second: Ratio) -> Ratio:
    """Multiplies two ratios for equal work, where the first's right program is the second's left."""
    core = tuple(map(mul, first.core, second.core))
    if len(first.ends) == len(second.ends):
        ends = tuple(map(mul, first.ends, second.ends))
    else:
        ends = (*core, *(end(first.ends) * end(second.ends) for end in (min, max)))
    worst = prod(each.worst[0] if each.worst[0] > 1 else min(each.core) for each in (first, second))
    return second._replace(
        ends=ends,
        core=core,
        cycles=(first.cycles[0], tuple(map(mul, first.cycles[0], core))),
        same_loads=first.same_loads and second.same_loads,
        worst=(max(worst, 1), max(first.worst, second.worst, key=itemgetter(0))[1]),
        differences=first.differences + second.differences,
        savings=first.savings + second.savings,
        assumptions=second.assumptions or first.assumptions,
        labels=second.labels if second.assumptions else first.labels,
    )


def whole_ratio(
    left: Sequence[Part],
    right: Sequence[Part],
    *,
    edited: bool,
    same_code: bool = False,
    launched_tile: float | None = None,
    verified: bool = False,
) -> Ratio | Reason:
    """Returns the right's cost over the left's, or the reason why there is none.

    `edited` is for listings of one compiler whose sources may differ. Only their counters are compared,
    since two compilers may count one loop differently.
    `launched_tile` is how many of the left's work-items one on the right stands for, where launches tell.
    `verified` says that those launches gave the same results, so that their work is equal whatever they run.
    """
    try:
        fit = TripCountFit(
            LoopTree(left, "left", edited), LoopTree(right, "right", edited), launched_tile, edited, verified
        )
        ratio = _ratio(fit, tile_is_known=launched_tile is not None)
    except Incomparable as incomparable:
        return incomparable.reason
    # The same code costs the same at any trip count.
    return ratio._replace(assumptions=[]) if same_code and ratio.range == (1, 1) else ratio


def _ratio(fit: TripCountFit, tile_is_known: bool) -> Ratio:
    times, differences = _Times(fit), list(_differences(fit))
    is_assumed = not tile_is_known and fit.tile != 1
    if is_assumed and fit.edited and not fit.tile_is_unrolled:
        raise Incomparable(Reason("unknown-launch", because=differences or [Reason("loop-stores-differ")]))
    total = equal_work(*times.work) if times.heaviest_pair().own_work else None
    equal = bool(total and isclose(total.factor, fit.tile)) or times.unequal_share() < _MINOR
    if not (equal or tile_is_known) and (is_assumed or not times.alike(STORED, ATOMIC)):
        raise Incomparable(Reason("unequal-stores"))

    ends = nominal = times.ratios({})
    worst = []
    brief: dict[Nest, float] = {}
    for (ours, theirs), inside in _guessed(fit):
        longer, longest = (times.ratios(dict.fromkeys(inside, scale)) for scale in (_LONGER, _LONGEST))
        is_unknown = "unknown" in (fit.left.trips[ours], fit.right.trips[theirs])
        when = fit.right.about(theirs, "many-iterations")
        worst.append((min((longest if is_unknown else longer)[:-1]), when))
        if is_unknown:
            ends += longer if ours in brief else longest
            brief |= dict.fromkeys(inside, _BRIEF)
        elif fit.left.has_remainder(ours) or fit.right.has_remainder(theirs):
            # A short loop that is unrolled may leave all its work to the remainder.
            ends += times.ratios(dict.fromkeys(inside, 0))
    for nest in fit.unmatched:
        inside, passes = [nest, *nest.loops_inside()], (fit.left.passes | fit.right.passes)[nest]
        for scale in (1 / passes, _LONGER):
            ends += times.ratios(dict.fromkeys(inside, scale))
    for nest, scale in fit.by_counter.items():
        ends += times.ratios(dict.fromkeys([nest, *nest.loops_inside()], scale))
    worst.append((max(min(times.ratios(brief)[:-1]), 1), Reason("few-iterations")))
    totals = times.totals({})
    return Ratio(
        ends=ends,
        core=nominal[:-1],
        cycles=(totals[0][:-1], totals[1][:-1]),
        equal_work=equal or fit.verified,
        same_loads=times.alike(LOADED, TEXEL) or isclose(totals[0][-1], totals[1][-1], rel_tol=CLOSE),
        worst=max(worst, key=itemgetter(0)),
        differences=differences,
        savings=[] if fit.verified else fit.savings,
        assumptions=list(_assumptions(fit, tile_is_known)),
    )


class _Times:
    """The cycles of each loop's own code over all its passes: at each latency, and then in memory."""

    def __init__(self, fit: TripCountFit) -> None:
        self._fit = fit
        self.work = fit.left.work(fit.left.nests), fit.right.work(fit.right.nests)
        self._sides = [
            {
                nest: [each * tree.runs(nest) / tile for each in (*part.cycles_per_lane, part.memory)]
                for nest, part in tree.parts.items()
            }
            for tree, tile in ((fit.left, 1), (fit.right, fit.tile))
        ]
        if not all(all(side[:-1]) for side in self.totals({})):
            raise Incomparable(Reason("takes-no-time"))

    def alike(self, *units: str) -> bool:
        ours, theirs = self.work
        return all(
            isclose(ours.get(unit, 0) * self._fit.tile, theirs.get(unit, 0), rel_tol=CLOSE) for unit in units
        )

    def totals(self, scales: Mapping[Nest, float]) -> list[PerLatency]:
        """Returns each side's total cycles, with the code in `scales` repeated that many times."""
        return [
            tuple(
                map(
                    sum,
                    zip(
                        *([scales.get(nest, 1) * each for each in time] for nest, time in side.items()),
                        strict=True,
                    ),
                )
            )
            for side in self._sides
        ]

    def ratios(self, scales: Mapping[Nest, float]) -> PerLatency:
        totals = self.totals(scales)
        memory = [side[-1] for side in totals]
        if self.alike(STORED, LOADED, TEXEL):
            # The same data is moved, so what one listing shows to stay in a cache does so on both sides.
            memory = [min(memory)] * 2
        return quotients(*(with_memory(side[:-1], least) for side, least in zip(totals, memory, strict=True)))

    def heaviest_pair(self) -> Nest:
        ours, theirs = self._sides
        pairs = {nest: ours[nest][MIDDLE] + theirs[nest.partner][MIDDLE] for nest in ours if nest.partner}
        return max(pairs, key=pairs.__getitem__)

    def unequal_share(self) -> float:
        """Returns the larger of the sides' shares of time in code that is not shown to do equal work."""
        fit, shares = self._fit, []
        for tree, side, total in zip((fit.left, fit.right), self._sides, self.totals({}), strict=True):
            owners = {
                nest: _paired(tree.copies.get(nest, nest)) for nest in side if nest not in tree.remainders
            }
            unequal = (nest for nest, pair in owners.items() if not _is_equal(fit, pair[tree is fit.right]))
            shares.append(sum(side[nest][MIDDLE] for nest in unequal) / total[MIDDLE])
        return max(shares)


def _paired(nest: Nest) -> tuple[Nest, Nest]:
    """Returns the nearest loop that has a partner, from this one outwards, and that partner."""
    while not nest.partner and nest.parent:
        nest = nest.parent
    return nest, nest.partner or nest


def _is_equal(fit: TripCountFit, nest: Nest) -> bool:
    inner = [each for each in nest.loops_inside() if each.partner]
    if fit.factors[nest] is None and inner and nest.parent:
        # Around loops that do the same job, other traffic only feeds them.
        return all(_is_equal(fit, each) for each in inner)
    in_proportion = fit.factors[nest] is not None or not nest.own_work
    return in_proportion and isclose(fit.shares[nest], fit.tile, rel_tol=CLOSE)


def _guessed(fit: TripCountFit) -> Iterator[tuple[tuple[Nest, Nest], list[Nest]]]:
    """Yields each pair of loops whose trip count neither side shows, with all the code inside them."""
    for nest in fit.left.nests[1:]:
        if pair := fit.guessed.get(nest):
            copies = [
                copy for tree in (fit.left, fit.right) for copy, twin in tree.copies.items() if twin in pair
            ]
            yield pair, [each for loop in (*pair, *copies) for each in (loop, *loop.loops_inside())]


def _differences(fit: TripCountFit) -> Iterator[Reason]:
    left, right = fit.left, fit.right
    for nest, one in left.parts.items():
        other = right.parts[nest.partner] if nest.partner else one
        if nest.partner and one.trips == other.trips == "counted" and one.passes != other.passes:
            yield right.about(nest.partner, "trip-count-differs", other.passes, one.passes)
    for tree in (left, right):
        for nest in tree.nests:
            if not nest.partner and tree.trips[nest] == "counted" and nest not in tree.unrolled:
                yield tree.about(nest, "loop-on-one-side", tree.parts[nest].passes)


def _assumptions(fit: TripCountFit, tile_is_known: bool) -> Iterator[Reason]:
    if fit.verified:
        yield Reason("results-agree")
    for tree in (fit.right, fit.left):
        loops = [nest for trips in ("unknown", "short") for nest in tree.nests if tree.trips[nest] == trips]
        if loops:
            guesses = [Guess(round(float(tree.passes[nest]), 1), tree.parts[nest].lines) for nest in loops]
            yield Reason("guessed-trip-counts", tree.side, guesses=guesses)
            if not any(nest in fit.left.parts for nest in fit.unmatched):
                break
    if fit.verified and (signs := fit.mismatches + fit.savings):
        yield Reason("uncertain-trip-counts", because=signs)
    if not tile_is_known and not isclose(fit.tile, 1):
        yield Reason("larger-tile", "right", amount=fit.tile)


def share_of_gap(ratio: float, gap: float) -> float:
    """`ratio` is a new time over the old, which was `gap` times the other side's."""
    return (1 - ratio) * gap / (gap - 1)
