"""The diff of the two listings, with what their other SIMD widths add to it."""

from msgspec.structs import replace

from isatool.analysis.analyse import analyse, facts_of
from isatool.analysis.diff import diff_programs
from isatool.analysis.facts import Facts
from isatool.analysis.findings.simd_choice import simd_choice, width_ratio
from isatool.compilers.program import program_of
from isatool.report.view.run import side_titles
from isatool.results.comparison import Width
from isatool.results.diff import Diff
from isatool.results.finding import SIDES, Finding, SideName
from isatool.workflows.compare.listings import Gathered


def explain(gathered: Gathered) -> tuple[Diff, dict[SideName, list[Width]]]:
    analyses = {name: analyse(program_of(listing)) for name, listing in gathered.listings.items()}
    titles = side_titles(*(gathered.listings[name].build for name in SIDES))
    diff = diff_programs(analyses["left"], analyses["right"], (titles["left"], titles["right"]))
    widths: dict[SideName, list[Width]] = {}
    better: dict[SideName, Finding] = {}
    for name, chosen in analyses.items():
        others = [facts_of(program_of(listing)) for listing in gathered.other_widths[name]]
        widths[name] = [_width(chosen, other) for other in others]
        if finding := simd_choice(chosen, others):
            better[name] = finding
            result = getattr(diff, name)
            setattr(diff, name, replace(result, findings=_ranked_into(result.findings, finding)))
    if gathered.listings["left"].text != gathered.listings["right"].text:
        for name in sorted(better):
            diff.findings = _ranked_into(diff.findings, replace(better[name], side=name))
        # What would help the slower side comes before what would widen the gap.
        slower = diff.gap.slower if diff.gap else None
        diff.findings.sort(key=lambda finding: slower is not None and finding.side != slower)
    return diff, widths


def _width(chosen: Facts, other: Facts) -> Width:
    program = other.program
    return Width(
        simd_width=program.simd_width or 0,
        scheduler=program.reported.scheduler,
        spills=program.reported.spills,
        max_live_registers=other.max_live_registers,
        ratio=width_ratio(chosen, other),
    )


def _ranked_into(findings: list[Finding], new: Finding) -> list[Finding]:
    """After those that explain the gap, and before the first of the rest that costs less."""
    cheaper = (
        rank
        for rank, each in enumerate(findings)
        if each.gap_share is None
        and each.side in (None, new.side)
        and sum(each.cost or ()) < sum(new.cost or ())
    )
    rank = next(cheaper, len(findings))
    return [*findings[:rank], new, *findings[rank:]]
