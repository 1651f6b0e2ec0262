"""Tells whether a gap is the source's doing, so that no compiler could be asked to close it.

That an edit closes a gap does not show this: a workaround does so too. The edit must take back what the
source asks for, say what the other source already says, or change what no compiler may.
"""

import re
from collections import Counter
from statistics import mean

from isatool.case.c_tokens import without_comments
from isatool.case.model import Case
from isatool.case.variant import variant_of
from isatool.report.issue.blame import findings_against
from isatool.results.comparison import Comparison
from isatool.results.evidence.parallelism import LowOccupancy, SmallLaunch
from isatool.results.finding import SideName, opposite
from isatool.results.triage import SourceCause, Workaround
from isatool.workflows.bug.triage.estimates import closes

_CLOSED_BY_AN_EDIT, _EXPLAINED_BY_A_FINDING = 0.75, 0.5
# Where the run shows no gap, as with `--side`, an edit is held against this one.
_WITH_NO_GAP = 2.0
_REQUEST = re.compile(r"\b(?:unroll|dont_unroll|nounroll|precise)\b|\[loop\]")
_SAYS_MORE = {
    "unroll-hint": r"\bunroll\b",
    "restrict": r"restrict(?:__)?\b",
    "readonly": r"\breadonly\b",
}
"""For an edit that tells the compiler more, how a source that does so already reads."""
_SOURCE_DECIDES = {
    "pad-local": ("local-bank-conflicts",),
    "narrow-literal": ("wide-arithmetic",),
    "narrow-index": ("wide-arithmetic",),
    "fast-math": ("precise-math", "unfused-mad"),
    "workgroup-size": ("low-occupancy", "small-launch"),
    "spec-constant": ("low-occupancy", "small-launch"),
}
"""The edits that no compiler may make, with the findings that they remove."""
_WRITTEN_OUT = (
    "uncoalesced-access",
    "local-bank-conflicts",
    "atomic-contention",
    "costly-sync",
    "divergence",
    "bounds-checks",
    "integer-division",
    "wide-arithmetic",
    "precise-math",
)
"""The findings on what a source spells out, unlike those on a compiler's choice of order and registers."""


def shown_by_edit(
    run: Comparison, side: SideName, case: Case | None, found: Workaround
) -> SourceCause | None:
    if _is_one_kernel(run) or len(found.edits) != 1:
        return None
    gap = closed / (closed - 1 + found.ratio) if (closed := found.gap_closed) else _WITH_NO_GAP
    if not closes(found.ratio, gap, _CLOSED_BY_AN_EDIT):
        return None
    edit = found.edits[0].edit
    if edit == "simd-width":
        return _choice_of_width(run, side)
    removed, added = (Counter(_REQUEST.findall(_lines(found.patch, sign))) for sign in "-+")
    if removed - added and not added - removed:
        return SourceCause(reason="asked-for", finding=None)
    told_apart = {each.id for each in run.findings if each.side == side}
    if not told_apart.isdisjoint(_SOURCE_DECIDES.get(edit, ())):
        return SourceCause(reason="source-decides", finding=None)
    if case and (pattern := _SAYS_MORE.get(edit)) and not (edit == "unroll-hint" and not added["unroll"]):
        texts = (variant_of(case.sides[name]).whole_text for name in (side, opposite(side)))
        ours, theirs = (len(re.findall(pattern, without_comments(text))) for text in texts)
        if theirs > ours:
            return SourceCause(reason="other-side-says-more", finding=None)
    return None


def shown_by_finding(run: Comparison, side: SideName) -> SourceCause | None:
    """It needs no build. The first finding must explain most of the gap, and be beyond any compiler."""
    first = next(iter(findings_against(run, side)), None)
    if _is_one_kernel(run) or not first or mean(first.gap_share or [0]) < _EXPLAINED_BY_A_FINDING:
        return None
    ours, theirs = run.sides[side].build, run.sides[opposite(side)].build
    if first.id in _WRITTEN_OUT and (ours.api, ours.version) == (theirs.api, theirs.version):
        return SourceCause(reason="same-compiler", finding=first.id)
    if isinstance(first.evidence, LowOccupancy) and first.evidence.limit == "local memory":
        differ = ours.local_memory_bytes, theirs.local_memory_bytes
        is_launch = None not in differ and differ[0] != differ[1]
    else:
        is_launch = (
            isinstance(first.evidence, SmallLaunch)
            or getattr(first.evidence, "limit", "") == "workgroup size"
        )
        is_launch &= None not in (ours.workgroup_size, theirs.workgroup_size)
        is_launch &= ours.workgroup_size != theirs.workgroup_size
    return SourceCause(reason="launch", finding=first.id) if is_launch else None


def _choice_of_width(run: Comparison, side: SideName) -> SourceCause | None:
    """An attribute, an option and a pipeline's setting are all the user's own choice."""
    other = opposite(side)
    if run.program(side).simd_width == run.program(other).simd_width:
        return None
    if run.sides[side].build.requires_width:
        return SourceCause(reason="asked-for", finding=None)
    if run.sides[other].build.requires_width:
        return SourceCause(reason="other-side-says-more", finding=None)
    return None


def _is_one_kernel(run: Comparison) -> bool:
    return run.sides["left"].build.is_of_same_kernel(run.sides["right"].build)


def _lines(patch: str, sign: str) -> str:
    lines = (
        each[1:] for each in patch.splitlines() if each.startswith(sign) and not each.startswith(sign * 3)
    )
    return without_comments("\n".join(lines))
