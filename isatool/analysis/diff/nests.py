"""A program as a tree of loops, each with the work that it does."""

from dataclasses import dataclass, field

from isatool.analysis.analyse import Analysis
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.counters import LoopCounter
from isatool.analysis.model.parts import immediates_checksum, own_indices
from isatool.analysis.model.work import Work, total_work, work_done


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
    heat: int = 0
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
    for region, indices in own_indices(analysis).items():
        nests[region] = Nest(
            region,
            nests[flow.parents[region] or flow.whole] if region.depth else None,
            own_work=work_done(analysis, indices, in_loop=region.depth > 0),
            counter=analysis.counters.get(region),
            heat=analysis.heat[region],
            immediates=immediates_checksum(analysis, indices),
        )
    return linked(list(nests.values()))


def linked(nests: list[Nest]) -> list[Nest]:
    """Fills in each nest's children and total work."""
    for nest in nests:
        if nest.parent:
            nest.parent.children.append(nest)
    for nest in reversed(nests):
        nest.all_work = total_work([(nest.own_work, 1), *((child.all_work, 1) for child in nest.children)])
    return nests
