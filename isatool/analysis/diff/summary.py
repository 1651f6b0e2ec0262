"""What a diff proves, in a sentence or two."""

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.gap import Costs
from isatool.analysis.wording import percent, sentence
from isatool.results.diff import Alignment
from isatool.results.finding import Finding, SideName

_CAUSES_NAMED = 2
_LEAST_SHARE_NAMED = 0.05


def summarise(
    left: Analysis, right: Analysis, costs: Costs | str, findings: list[Finding], alignment: Alignment
) -> str:
    """`costs` is a string when there is no ratio, and says why."""
    sides: dict[SideName, Analysis] = {"left": left, "right": right}
    kinds = {*alignment.left_kind, *alignment.right_kind}
    same_machine = (left.program.simd_width, left.machine) == (right.program.simd_width, right.machine)
    if kinds <= {"same", "renamed"} and same_machine and not findings and _is_level(costs):
        renamed = ", but for the names of registers and tokens" if "renamed" in kinds else ""
        return f"The two sides have the same instructions in the same order{renamed}."
    if isinstance(costs, str):
        if left.program.fragment or right.program.fragment:
            return f"{_excerpts(sides, findings)} There is no ratio, since {costs}."
        return f"There is no ratio, since {costs}. {_differences(sides, findings)}"
    return f"{_estimate(sides, costs)} {_causes(sides, costs, findings) or _differences(sides, findings)}"


def _is_level(costs: Costs | str) -> bool:
    return isinstance(costs, str) or costs.slower is None


def _other(side: SideName) -> SideName:
    return "left" if side == "right" else "right"


def _name(sides: dict[SideName, Analysis], side: SideName) -> str:
    differ = sides["left"].program.dialect != sides["right"].program.dialect
    return f"the {side} side" + (f" ({sides[side].program.dialect})" if differ else "")


def _estimate(sides: dict[SideName, Analysis], costs: Costs) -> str:
    slower = costs.slower or "right"
    ratios = costs.ratios if slower == "right" else [1 / ratio for ratio in costs.ratios]
    times = " to ".join(dict.fromkeys(f"{end:.2f}" for end in (min(ratios), max(ratios))))
    what = "the hot loop" if costs.stretches[0].nest.region.depth else "the program"
    text = (
        f"for each {costs.work.unit}, {what} is estimated to take {times} times as long on"
        f" {_name(sides, slower)} as on {_name(sides, _other(slower))}"
    )
    return sentence(text if costs.slower else f"neither side is clearly slower: {text}")


def _causes(sides: dict[SideName, Analysis], costs: Costs, findings: list[Finding]) -> str | None:
    if costs.slower is None:
        return None
    causes = [
        f"{_lower(finding.title)} ({percent(finding.gap_share)})"
        for finding in findings
        if finding.gap_share and finding.gap_share[1] >= _LEAST_SHARE_NAMED
    ]
    if causes:
        return f"By estimated share of that gap: {'; '.join(causes[:_CAUSES_NAMED])}."
    if any(finding.side == costs.slower for finding in findings) and not costs.are_the_hot_loops:
        return None
    slow, fast = sides[costs.slower], sides[_other(costs.slower)]
    widths = slow.program.simd_width or 0, fast.program.simd_width or 0
    if slow.cost and slow.cost.binding == "latency" and slow.cost.binding_holds and widths[0] < widths[1]:
        return (
            f"No finding accounts for that gap, but the slower side is bound by latency, and at SIMD{widths[0]}"
            f" against SIMD{widths[1]} each of its threads has fewer lanes to share a wait."
        )
    return "No finding accounts for that gap."


def _differences(sides: dict[SideName, Analysis], findings: list[Finding]) -> str:
    parts = []
    for side in sides:
        if titles := [_lower(finding.title) for finding in findings if finding.side == side]:
            parts.append(f"on the {side}, {' and '.join(titles[:_CAUSES_NAMED])}")
    return sentence("; ".join(parts)) if parts else "The findings do not differ."


def _excerpts(sides: dict[SideName, Analysis], findings: list[Finding]) -> str:
    """With no costs to compare, each side is put by the most that its own lines show."""
    parts = []
    for side, analysis in sides.items():
        facts = [finding.message for finding in findings if finding.side == side]
        facts += analysis.result.observations or [f"The pattern is: {analysis.result.pattern}."]
        parts.append(sentence(f"on {_name(sides, side)}, {_lower(facts[0].partition('. ')[0].rstrip('.'))}"))
    return " ".join(parts)


def _lower(text: str) -> str:
    return text[0].lower() + text[1:]
