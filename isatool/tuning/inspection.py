"""What emulation and the analysis say of one build. These are jobs for workers: threads would take turns."""

from typing import NamedTuple

from isatool.case.model import Case
from isatool.engine.analysis import analyse_listing
from isatool.engine.cost import with_launch
from isatool.engine.emulation.case import emulate_case
from isatool.engine.launch import launch_shape
from isatool.engine.rows import row_of_analysis
from isatool.results.emulation import Emulated, EmulatedVerdict
from isatool.results.finding import Finding, SideName
from isatool.results.listing import Listing
from isatool.results.row import Row
from isatool.results.source_line import SourceLine


class Inspected(NamedTuple):
    row: Row
    emulated: EmulatedVerdict | None
    findings: list[Finding]
    hot_lines: list[SourceLine]


def inspect_emulated(case: Case, name: SideName, listing: Listing, deadline: float) -> Inspected:
    """An output that has no `expect` is checked against the case's other side."""
    emulated = emulate_case(case, {name: as_launched(case, name, listing)}, deadline=deadline)
    return inspected(case, name, listing, emulated.get(name))


def as_launched(case: Case, name: SideName, listing: Listing) -> Listing:
    return launch_shape(case, name, {name: listing.build.workgroup_size}.get).applied_to(listing)


def inspected(case: Case, name: SideName, listing: Listing, emulated: Emulated | None) -> Inspected:
    analysis = analyse_listing(as_launched(case, name, listing), emulated=emulated)
    instructions, side = analysis.program.instructions, case.sides[name]
    runs = emulated.executions if emulated and emulated.executions else [0] * len(instructions)
    hot = set(analysis.hot_indices)
    by_heat = sorted(range(len(instructions)), key=lambda index: (-runs[index], index not in hot))
    return Inspected(
        with_launch(row_of_analysis(side.source.name, analysis), side),
        emulated.verdict if emulated else None,
        analysis.result.findings,
        [*dict.fromkeys(filter(None, (instructions[index].origin for index in by_heat)))],
    )
