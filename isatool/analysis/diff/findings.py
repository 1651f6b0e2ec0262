"""The findings in which two programs differ."""

from msgspec.structs import replace

from isatool.analysis.analyse import Analysis
from isatool.analysis.bounds import Ends
from isatool.analysis.diff.attribution import gap_shares, saved_by
from isatool.analysis.diff.gap import Costs
from isatool.analysis.findings import rank
from isatool.results.finding import Finding, SideName

# A cause that both sides have is a difference when it costs one side this many times as much,
_TIMES_WORSE = 1.5
# and the excess is at least this share of that side's time.
_LEAST_EXCESS = 0.05


def differing_findings(left: Analysis, right: Analysis, costs: Costs | None) -> list[Finding]:
    """Those that explain the gap come first, and the rest follow by their own cost."""
    findings = []
    sides: tuple[tuple[SideName, Analysis, Analysis], ...] = (("left", left, right), ("right", right, left))
    for name, analysis, other in sides:
        ours, theirs = (
            ((costs.left, costs.right) if name == "left" else (costs.right, costs.left))
            if costs
            else (None, None)
        )
        shared = {finding.id: finding for finding in other.result.findings}
        differing = [
            finding
            for finding in analysis.result.findings
            if finding.id not in shared
            or _is_worse(finding, analysis, ours, shared[finding.id], other, theirs)
        ]
        shares = {}
        if costs and ours and theirs and costs.slower == name and costs.are_the_hot_loops:
            shares = gap_shares(differing, analysis, ours, other, theirs)
        findings += [replace(finding, side=name, gap_share=shares.get(finding.id)) for finding in differing]
    return sorted(findings, key=lambda finding: (-sum(finding.gap_share or ()), rank(finding), finding.id))


def _is_worse(
    finding: Finding,
    analysis: Analysis,
    ours: Ends | None,
    same: Finding,
    other: Analysis,
    theirs: Ends | None,
) -> bool:
    reported, their_reported = analysis.program.reported, other.program.reported
    if finding.id == "fallback-scheduler":
        return len(reported.schedulers_passed_over or ()) > len(their_reported.schedulers_passed_over or ())
    if finding.id not in analysis.cycles_without or finding.id not in other.cycles_without:
        return len(finding.lines) > _TIMES_WORSE * len(same.lines)
    if ours is None or theirs is None:
        ours = theirs = (1.0,) * len(analysis.cycles_without[finding.id])
    lost = zip(saved_by(finding.id, analysis, ours), saved_by(finding.id, other, theirs), ours, strict=True)
    return all(
        here > _TIMES_WORSE * there and here - there > _LEAST_EXCESS * time for here, there, time in lost
    )
