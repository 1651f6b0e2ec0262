"""What emulation and the analysis say of one build. These are jobs for workers: threads would take turns."""

from typing import NamedTuple

from isatool.case.model import Case
from isatool.engine.analysis import analyse_listing
from isatool.engine.cost import with_launch
from isatool.engine.emulation.case import emulate_case
from isatool.engine.launch import as_launched
from isatool.engine.rows import row_of, row_of_analysis
from isatool.results.emulation import Emulated
from isatool.results.finding import Finding, SideName
from isatool.results.listing import Listing
from isatool.results.row import Row
from isatool.results.source_line import SourceLine


class Inspected(NamedTuple):
    row: Row
    findings: list[Finding]
    hot_lines: list[SourceLine]


def estimated_row(
    case: Case, name: SideName, launched: Listing, deadline: float, costs_only: bool = False
) -> Row:
    """An output that has no `expect` is checked against the case's other side."""
    side, emulated = case.sides[name], emulate_case(case, {name: launched}, deadline=deadline).get(name)
    return with_launch(row_of(side.source.name, launched, emulated, costs_only), side)


def inspect_emulated(case: Case, name: SideName, listing: Listing, deadline: float) -> Inspected:
    emulated = emulate_case(case, {name: as_launched(case, name, listing)}, deadline=deadline)
    return inspected(case, name, listing, emulated.get(name))


def inspected(case: Case, name: SideName, listing: Listing, emulated: Emulated | None) -> Inspected:
    analysis = analyse_listing(as_launched(case, name, listing), emulated=emulated)
    instructions, side = analysis.program.instructions, case.sides[name]
    runs = emulated.executions if emulated and emulated.executions else [0] * len(instructions)
    hot = set(analysis.hot_indices)
    by_heat = sorted(range(len(instructions)), key=lambda index: (-runs[index], index not in hot))
    return Inspected(
        with_launch(row_of_analysis(side.source.name, analysis), side),
        analysis.result.findings,
        [*dict.fromkeys(filter(None, (instructions[index].origin for index in by_heat)))],
    )
