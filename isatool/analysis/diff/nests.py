"""A program as a tree of loops, each with the work that it does."""

from dataclasses import dataclass, field

from isatool.analysis.analyse import Analysis
from isatool.analysis.control_flow import Region
from isatool.analysis.counters import Counter
from isatool.analysis.work import Work, total_work, work_done


@dataclass(slots=True, eq=False)
class Nest:
    """A loop, or the whole program, with the loops directly in it."""

    region: Region
    parent: "Nest | None"
    children: list["Nest"] = field(default_factory=list)
    own_work: Work = field(default_factory=dict)
    """One pass, without the loops inside."""
    all_work: Work = field(default_factory=dict)
    """One pass, with one pass of each loop inside."""
    counter: Counter | None = None
    heat: int = 0
    constants: frozenset[str | None] = frozenset()
    """Its immediates, which tell apart loops that do the same work."""
    partner: "Nest | None" = None

    def loops_inside(self) -> list["Nest"]:
        loops = list(self.children)
        for loop in loops:
            loops += loop.children
        return loops

    def own_indices(self) -> list[int]:
        starts = [self.region.start, *(child.region.stop for child in self.children)]
        stops = [*(child.region.start for child in self.children), self.region.stop]
        return [index for start, stop in zip(starts, stops, strict=True) for index in range(start, stop)]


def nests_of(analysis: Analysis) -> list[Nest]:
    """The whole program, then its loops, each before those inside it."""
    whole = Nest(analysis.flow.whole, None)
    nests: dict[Region | None, Nest] = {None: whole}
    for loop in analysis.flow.loops:
        parent = nests[analysis.flow.parents[loop]]
        nests[loop] = Nest(loop, parent)
        parent.children.append(nests[loop])
    for nest in reversed(nests.values()):
        indices = nest.own_indices()
        nest.own_work = work_done(analysis, indices, in_loop=nest is not whole)
        nest.all_work = total_work([(nest.own_work, 1), *((child.all_work, 1) for child in nest.children)])
        nest.counter, nest.heat = analysis.counters.get(nest.region), analysis.heat[nest.region]
        body = map(analysis.program.instructions.__getitem__, indices)
        nest.constants = frozenset(source.immediate for each in body for source in each.sources)
    return list(nests.values())
