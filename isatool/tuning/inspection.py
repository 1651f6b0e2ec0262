"""What emulation and the analysis say of one build. These are jobs for workers: threads would take turns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from isatool.base.errors import IsatoolError
from isatool.case.interface import KernelInterface
from isatool.case.model import Case
from isatool.engine.analysis import analyse_listing
from isatool.engine.cost import with_launch
from isatool.engine.emulation.case import emulate_case
from isatool.engine.emulation.job import Effort, has_emulator, job_of
from isatool.engine.emulation.side import profile_side
from isatool.engine.launch import launch_shape
from isatool.engine.rows import row_of_analysis
from isatool.results.emulation import Emulated, EmulatedVerdict
from isatool.results.finding import Finding, SideName
from isatool.results.listing import Listing
from isatool.results.row import Row
from isatool.results.source_line import SourceLine

# The fewest workgroups show a loop that does not end, or an index that leaves its array.
_SMALLEST_SAMPLE = Effort(sample=0)


class Inspected(NamedTuple):
    row: Row
    emulated: EmulatedVerdict | None
    findings: list[Finding]
    hot_lines: list[SourceLine]


def get_ready() -> None:
    """Calling it makes a worker import this module, and so all that its jobs need."""


def dry_run(
    case: Case,
    name: SideName,
    listing: Listing | None,
    interfaces: Sequence[KernelInterface],
    deadline: float,
) -> Emulated:
    """Emulates a few workgroups at the real size, and checks no output."""
    if listing is None or not has_emulator(listing):
        return Emulated(verified=None, reason="This GPU's code cannot be emulated.")
    try:
        listings = {name: _as_launched(case, name, listing)}
        return profile_side(
            job_of(replace(case, on_cpu=None), name, listings, interfaces, _SMALLEST_SAMPLE, deadline)
        )
    except IsatoolError as error:
        return Emulated(verified=None, reason=str(error))


def hazard_of(original: EmulatedVerdict | None, emulate: Callable[[], EmulatedVerdict]) -> str | None:
    """Returns why a variant must not meet a GPU. Kinds of fault that the original has too do not count."""
    if not (original and original.workgroups):
        why = original.reason if original else "The driver gives no listing."
        return f"It must be emulated before it runs, and the original cannot be. {why}"
    emulated, known = emulate(), {each.kind for each in original.faults}
    faults = (f"In emulation: {each.message}" for each in emulated.faults if each.kind not in known)
    return next(faults, None if emulated.workgroups else f"It could not be emulated. {emulated.reason}")


def inspect_emulated(case: Case, name: SideName, listing: Listing, deadline: float) -> Inspected:
    """An output that has no `expect` is checked against the case's other side."""
    emulated = emulate_case(case, {name: _as_launched(case, name, listing)}, deadline=deadline)
    return inspected(case, name, listing, emulated.get(name))


def _as_launched(case: Case, name: SideName, listing: Listing) -> Listing:
    return launch_shape(case, name, {name: listing.build.workgroup_size}.get).applied_to(listing)


def inspected(case: Case, name: SideName, listing: Listing, emulated: Emulated | None) -> Inspected:
    analysis = analyse_listing(_as_launched(case, name, listing), emulated=emulated)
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
