"""A program as a tree of loops, each with its work, and the loops that the other side has unrolled."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from isatool.analysis.analyse import Analysis
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.counters import LoopCounter
from isatool.analysis.model.parts import immediates_checksum
from isatool.analysis.model.work import FLOP, UNITS, Work, contradicted, equal_work, total_work, work_done


@dataclass(slots=True, eq=False)
class Nest:
    """A loop, or the whole program, with the loops directly in it."""

    region: Region
    parent: "Nest | None"
    children: list["Nest"] = field(default_factory=list)
    own_work: Work = field(default_factory=dict)
    """The work of one iteration, without the loops inside."""
    all_work: Work = field(default_factory=dict)
    """The work of one iteration, with one iteration of each loop inside."""
    counter: LoopCounter | None = None
    heat: float = 0
    ran: bool = True
    """A loop that never ran is no child of one that did, and keeps its work only to be aligned by."""
    immediates: int = 0
    """A checksum of its immediates, which tell apart loops that do the same work."""
    partner: "Nest | None" = None

    def loops_inside(self) -> list["Nest"]:
        loops = list(self.children)
        for loop in loops:
            loops += loop.children
        return loops


def nests_of(analysis: Analysis) -> list[Nest]:
    """Returns the whole program, then its loops, each before those inside it."""
    flow = analysis.flow
    nests: dict[Region, Nest] = {}
    for region, indices in analysis.flow.own_indices.items():
        ran = bool(analysis.ran(region.indices))
        nests[region] = Nest(
            region,
            nests[flow.parents[region] or flow.whole] if region.depth else None,
            ran=ran or not region.depth,
            own_work=work_done(analysis, analysis.ran(indices) if ran else indices, in_loop=region.depth > 0),
            counter=analysis.counters.get(region),
            heat=analysis.heat[region],
            immediates=immediates_checksum(analysis, indices),
        )
    return linked(list(nests.values()))


def linked(nests: list[Nest]) -> list[Nest]:
    """Fills in each nest's children and total work."""
    for nest in nests:
        if nest.parent and nest.ran == nest.parent.ran:
            nest.parent.children.append(nest)
    for nest in reversed(nests):
        nest.all_work = total_work([(nest.own_work, 1), *((child.all_work, 1) for child in nest.children)])
    return nests


def unrolled_passes(around: Nest, loops: Sequence[Nest], flat: Nest) -> dict[Nest, int] | None:
    """Returns the trip counts of `loops` that, with the code `around` them, make up the work of `flat`.

    With no work around the loops, any unrolling of the outer loop would fit as well, so nothing is proven.
    """
    if not around.own_work or any(loop.children for loop in loops):
        return None
    return _by_counters(around, loops, flat.own_work) or _by_work(around, loops, flat.own_work)


def rolled_work(around: Nest, passes: dict[Nest, int]) -> Work:
    return total_work([(around.own_work, 1), *((loop.own_work, count) for loop, count in passes.items())])


def _by_counters(around: Nest, loops: Sequence[Nest], flat: Work) -> dict[Nest, int] | None:
    steps = {
        loop: loop.counter.steps_to_bound for loop in loops if loop.counter and loop.counter.steps_to_bound
    }
    if len(steps) < len(loops):
        return None
    fitting = []
    for extra in (0, 1):
        passes = {loop: count + extra for loop, count in steps.items()}
        work = rolled_work(around, passes)
        if (equal := equal_work(work, flat)) and equal.factor == 1:
            misfit = len(contradicted(work, flat, 1)), abs(work.get(FLOP, 0) - flat.get(FLOP, 0))
            fitting.append((misfit, extra, passes))
    return min(fitting)[2] if fitting else None


def _by_work(around: Nest, loops: Sequence[Nest], flat: Work) -> dict[Nest, int] | None:
    """Finds one trip count that fits every unit, for loops with no plain counter such as a reduction's."""
    inside = total_work((loop.own_work, 1) for loop in loops)
    for unit in UNITS:
        if unit in inside:
            count = (flat.get(unit, 0) - around.own_work.get(unit, 0)) / inside[unit]
            passes = dict.fromkeys(loops, int(count))
            if count >= 2 and count.is_integer() and not contradicted(rolled_work(around, passes), flat, 1):
                return passes
    return None
