"""What a diff proves, in a sentence or two. The first is whole without the second."""

from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.gap import Costs, slower_by
from isatool.analysis.diff.plain_causes import plain_causes
from isatool.analysis.diff.ratio import Ratio
from isatool.analysis.wording import percent
from isatool.base.wording import as_clause, counted
from isatool.results.diff import Alignment
from isatool.results.finding import SHARES_LEAD, Finding, explain_most_of_the_gap

_CAUSES_NAMED = 3
_TITLES_NAMED = 2
_LEAST_SHARE_NAMED = 0.05
_ROUNDING = 1.005
_LEAST_LEANING = 1.05


class _Side(NamedTuple):
    name: str
    analysis: Analysis
    findings: list[Finding]


def summarise_renaming(left: Analysis, right: Analysis, alignment: Alignment) -> str:
    renamed = ", but for the names of registers" if "renamed" in alignment.left_kind else ""
    text = f"The two sides have the same instructions in the same order{renamed}."
    if left.model and right.model and len(left.model.conflicts) != len(right.model.conflicts):
        text += (
            f" The names give an estimated {counted(len(left.model.conflicts), 'bank conflict')} on the left"
            f" and {len(right.model.conflicts):,} on the right."
        )
    return text


def summarise(
    left: Analysis,
    right: Analysis,
    costs: Costs | Ratio | str,
    findings: list[Finding],
    names: tuple[str, str] | None,
) -> str:
    """`costs` is a string that says why there is no ratio, or a bare ratio where no hot loops correspond."""
    names = names if names and names[0] != names[1] else _plain_names(left, right)
    sides = [
        _Side(name, analysis, [finding for finding in findings if finding.side == place])
        for name, analysis, place in zip(names, (left, right), ("left", "right"), strict=True)
    ]
    if isinstance(costs, str):
        if left.program.fragment or right.program.fragment:
            return f"{_shown(sides[0])} {_shown(sides[1])} There is no ratio, since {costs}."
        return f"There is no ratio, since {costs}. {_differences(sides, say_if_none=False)}".rstrip()

    ends = costs.ends if isinstance(costs, Ratio) else costs.ratios
    slower = slower_by(ends) or (None if isinstance(costs, Ratio) else costs.slower_in_core)
    fast, slow = sides[::-1] if slower == "left" else sides
    ratios = [1 / ratio for ratio in ends] if slower == "left" else ends
    times = " to ".join(dict.fromkeys(f"{end:.2f}" for end in (min(ratios), max(ratios))))
    estimate = f"{slow.name} is estimated to take {times} times as long as {fast.name}"
    if isinstance(costs, Ratio):
        lead = "For" if slower else "Neither side is clearly slower: for"
        return f"{lead} equal work, {estimate}. {_differences(sides)}"
    if slower and slower_by(costs.ratios):
        return f"For equal work, {estimate}. {_causes(slow, sides, costs)}"
    if slower and not slower_by(costs.own_ratios) and min(ratios) * _ROUNDING >= 1:
        return (
            f"For equal work, {estimate}: the gap closes if the data comes from memory and not from a cache."
            f" {_causes(slow, sides, costs)}"
        )
    return f"Neither side is clearly slower: for equal work, {estimate}. {_leaning(sides, costs)}"


def _leaning(sides: list[_Side], costs: Costs) -> str:
    """A side that never costs less has a cause worth naming, though the model cannot call it slower."""
    low, high = min(costs.own_ratios), max(costs.own_ratios)
    for dear, least, most in ((1, low, high), (0, 1 / high, 1 / low)):
        leans = least * _ROUNDING >= 1 and most >= _LEAST_LEANING
        if leans and (plain := plain_causes(costs.sides[dear], costs.sides[1 - dear])):
            return (
                f"Even so, {sides[dear].name} {plain[0]}. {_differences(sides, say_if_none=False)}".rstrip()
            )
    return _differences(sides)


def _plain_names(left: Analysis, right: Analysis) -> tuple[str, str]:
    if left.program.dialect == right.program.dialect:
        return "the left side", "the right side"
    return f"the left side ({left.program.dialect})", f"the right side ({right.program.dialect})"


def _causes(slow: _Side, sides: list[_Side], costs: Costs) -> str:
    shares = {finding.title: finding.gap_share for finding in slow.findings if finding.gap_share}
    causes = [
        f"{as_clause(title)} ({percent(share)})"
        for title, share in shares.items()
        if share[1] >= _LEAST_SHARE_NAMED
    ]
    sentences = []
    if causes:
        sentences.append(f"{SHARES_LEAD}{'; '.join(causes[:_CAUSES_NAMED])}.")
    elif slow.findings and not costs.are_the_hot_loops:
        sentences.append(_differences(sides))
    priced = costs.sides if slow is sides[0] else costs.sides[::-1]
    if not explain_most_of_the_gap(slow.findings) and (plain := plain_causes(*priced)):
        sentences.append(
            f"{'Besides' if sentences else 'Behind that gap'}, {slow.name} {', and '.join(plain)}."
        )
    return " ".join(sentences) or "No finding accounts for that gap."


def _differences(sides: list[_Side], say_if_none: bool = True) -> str:
    parts = [
        f"{side.name}, {' and '.join(as_clause(finding.title) for finding in side.findings[:_TITLES_NAMED])}"
        for side in sides
        if side.findings
    ]
    if parts or not say_if_none:
        return f"For {'; for '.join(parts)}." if parts else ""
    has_other_loops = any(sum(bool(each.depth) for each in side.analysis.heat) > 1 for side in sides)
    return f"The findings{' of the hot loops' * has_other_loops} do not differ."


def _shown(side: _Side) -> str:
    """With no costs to compare, a side is put by the most that its own lines show."""
    result = side.analysis.result
    facts = [*(finding.message for finding in side.findings), *result.observations]
    fact = facts[0].partition(". ")[0].rstrip(".") if facts else f"the pattern is: {result.pattern}"
    return f"For {side.name}, {as_clause(fact)}."
