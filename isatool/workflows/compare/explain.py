"""The diff of the two listings, with what their other SIMD widths add to it."""

from collections.abc import Mapping

from msgspec.structs import replace

from isatool.analysis.analyse import analyse, facts_of
from isatool.analysis.diff import diff_programs
from isatool.analysis.findings.simd_choice import simd_choice, width_ratio
from isatool.analysis.model.facts import Facts
from isatool.analysis.widths import narrower_is_worse, withdraw_narrower
from isatool.engine.analysis import program_of
from isatool.report.view.run import side_titles
from isatool.results.comparison import Width
from isatool.results.diff import Diff
from isatool.results.finding import SIDES, Finding, SideName
from isatool.results.listing import Listing


def explain(
    listings: Mapping[SideName, Listing],
    other_widths: Mapping[SideName, list[Listing]],
    verified_tile: float | None = None,
) -> tuple[Diff, dict[SideName, list[Width]]]:
    """`verified_tile` is used only where the listings alone give no ratio."""
    analyses = {name: analyse(program_of(listings[name])) for name in SIDES}
    left, right = (listings[name].build for name in SIDES)
    titles = side_titles(left, right)

    def diffed(tile: float | None) -> Diff:
        return diff_programs(
            analyses["left"],
            analyses["right"],
            (titles["left"], titles["right"]),
            one_source=left.is_of_same_kernel(right),
            verified_tile=tile,
        )

    diff = diffed(None)
    if verified_tile and not diff.gap:
        diff = diffed(verified_tile)
    widths: dict[SideName, list[Width]] = {}
    better: dict[SideName, Finding] = {}
    for name, chosen in analyses.items():
        others = [facts_of(program_of(other)) for other in other_widths[name]]
        widths[name] = [_width(chosen, other) for other in others]
        build, worse = listings[name].build, narrower_is_worse(chosen, others)
        # Unless the width was required, every other was tried, and one that is missing did not compile.
        if worse or (worse is None and not build.simd and not build.width_in_source):
            withdraw_narrower(diff, name, chosen)
        if finding := simd_choice(chosen, others):
            better[name] = finding
            result = getattr(diff, name)
            setattr(diff, name, replace(result, findings=_ranked_into(result.findings, finding)))
    if listings["left"].text != listings["right"].text:
        for name, finding in better.items():
            diff.findings = _ranked_into(diff.findings, replace(finding, side=name))
        # What would help the slower side comes before what would widen the gap.
        slower = diff.gap.slower if diff.gap else None
        diff.findings = sorted(diff.findings, key=lambda each: slower is not None and each.side != slower)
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
