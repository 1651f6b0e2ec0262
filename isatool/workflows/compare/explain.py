"""The diff of the two listings, with what their other SIMD widths add to it."""

from collections.abc import Mapping
from functools import cached_property

from msgspec.structs import replace

from isatool.analysis.analyse import Analysis, analyse, facts_of
from isatool.analysis.diff import diff_programs
from isatool.analysis.facts import Facts
from isatool.analysis.findings.simd_choice import simd_choice, width_ratio
from isatool.analysis.widths import narrower_is_worse, withdraw_narrower
from isatool.compilers.program import program_of
from isatool.report.view.run import side_titles
from isatool.results.comparison import Width
from isatool.results.diff import Diff
from isatool.results.finding import SIDES, Finding, SideName
from isatool.results.listing import Listing


class Explainer:
    """Takes each step once, so that some can be taken while compilers still fill the two mappings."""

    def __init__(
        self, listings: Mapping[SideName, Listing], other_widths: Mapping[SideName, list[Listing]]
    ) -> None:
        self._listings, self._other_widths = listings, other_widths
        self._analyses: dict[SideName, Analysis] = {}
        self._facts: dict[int, Facts] = {}
        """By the id of another width's listing."""

    def work_ahead(self, arrived: Listing) -> None:
        if side := next((name for name in SIDES if self._listings.get(name) is arrived), None):
            self._analysis(side)
            if len(self._analyses) == len(SIDES):
                _ = self._diff
        else:
            self._facts_of(arrived)

    def explain(self, verified_tile: float | None = None) -> tuple[Diff, dict[SideName, list[Width]]]:
        """That the results agree is appealed to only where the listings alone give no ratio."""
        diff = self._diffed(verified_tile) if verified_tile and not self._diff.gap else replace(self._diff)
        widths: dict[SideName, list[Width]] = {}
        better: dict[SideName, Finding] = {}
        for name in SIDES:
            chosen, others = self._analysis(name), list(map(self._facts_of, self._other_widths[name]))
            widths[name] = [_width(chosen, other) for other in others]
            build, worse = self._listings[name].build, narrower_is_worse(chosen, others)
            # Unless the width was required, every other was tried, and one that is missing did not compile.
            if worse or (worse is None and not build.simd and not build.width_in_source):
                withdraw_narrower(diff, name, chosen)
            if finding := simd_choice(chosen, others):
                better[name] = finding
                result = getattr(diff, name)
                setattr(diff, name, replace(result, findings=_ranked_into(result.findings, finding)))
        if self._listings["left"].text != self._listings["right"].text:
            for name, finding in better.items():
                diff.findings = _ranked_into(diff.findings, replace(finding, side=name))
            # What would help the slower side comes before what would widen the gap.
            slower = diff.gap.slower if diff.gap else None
            diff.findings = sorted(diff.findings, key=lambda each: slower is not None and each.side != slower)
        return diff, widths

    @cached_property
    def _diff(self) -> Diff:
        return self._diffed(None)

    def _diffed(self, verified_tile: float | None) -> Diff:
        left, right = (self._listings[name].build for name in SIDES)
        titles = side_titles(left, right)
        return diff_programs(
            self._analysis("left"),
            self._analysis("right"),
            (titles["left"], titles["right"]),
            one_source=left.is_of_same_kernel(right),
            verified_tile=verified_tile,
        )

    def _analysis(self, name: SideName) -> Analysis:
        if name not in self._analyses:
            self._analyses[name] = analyse(program_of(self._listings[name]))
        return self._analyses[name]

    def _facts_of(self, listing: Listing) -> Facts:
        if id(listing) not in self._facts:
            self._facts[id(listing)] = facts_of(program_of(listing))
        return self._facts[id(listing)]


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
