"""Decides which side is slower, and what is behind that besides its findings."""

from isatool.analysis.diff.excesses import excesses
from isatool.analysis.diff.gap import MatchedLoops, slower_by
from isatool.analysis.diff.ratio import Ratio
from isatool.results.diff import MARGIN, Conclusion, Diff, Excess
from isatool.results.finding import SideName

_ROUNDING = 1.005
_LEAST_SLIGHT_GAP = 1.05
_MOST_OF_THE_GAP = 0.5


def conclude(whole: Ratio, loops: MatchedLoops | None, diff: Diff) -> Conclusion:
    """`loops` is None where no hot loops correspond, and only a run shows equal work."""
    slower = slower_by(whole.ends)
    side = slower or slower_by(whole.core)
    ratios = [1 / ratio for ratio in whole.ends] if side == "left" else whole.ends
    conclusion = Conclusion(
        kind="slower" if slower else "too-close",
        side=side or "right",
        times=(round(min(ratios), 6), round(max(ratios), 6)),
    )
    if side and not slower and min(ratios) * _ROUNDING >= 1 and not slower_by((whole.in_memory,)):
        conclusion.kind = "slower-in-cache"
    in_launch = _executes_more(diff, slower) if slower else []
    if loops is None:
        conclusion.excesses = in_launch
        return conclusion
    explained = sum(each.gap_share[1] for each in diff.findings if each.gap_share and each.side == side)
    if conclusion.kind == "too-close":
        conclusion.excesses = _slight_excess(loops, whole)
    elif explained < _MOST_OF_THE_GAP:
        conclusion.excesses = excesses(*(loops.sides if side == "left" else loops.sides[::-1])) or in_launch
    return conclusion


def _executes_more(diff: Diff, side: SideName) -> list[Excess]:
    """More iterations of the same loop show only in the launches' counts."""
    ours, theirs = (diff.left.executed, diff.right.executed)[:: 1 if side == "left" else -1]
    if not (ours and theirs and ours.instructions > MARGIN * theirs.instructions):
        return []
    if _cited_executions(diff, side) >= _MOST_OF_THE_GAP * (ours.instructions - theirs.instructions):
        return []
    return [Excess("executed-instructions", side, ours.instructions, theirs.instructions)]


def _cited_executions(diff: Diff, side: SideName) -> int:
    program, cited = diff.program(side), {line for x in diff.findings if x.side == side for line in x.lines}
    counts = zip(program.lines, program.emulated.executions if program.emulated else (), strict=False)
    return sum(count for line, count in counts if line in cited)


def _slight_excess(loops: MatchedLoops, whole: Ratio) -> list[Excess]:
    """A side that never costs less has a cause worth naming, though the model cannot call it slower."""
    low, high = whole.range
    for sides, least, most in ((loops.sides[::-1], low, high), (loops.sides, 1 / high, 1 / low)):
        if least * _ROUNDING >= 1 and most >= _LEAST_SLIGHT_GAP and (found := excesses(*sides)):
            return found[:1]
    return []
