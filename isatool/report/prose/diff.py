"""The sentences about a diff."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from isatool.base.wording import as_clause, counted
from isatool.report.prose.findings import worded_finding, words_for
from isatool.report.prose.phrases import amount_of, between, from_to, percent, sentence
from isatool.report.prose.program import describe_observation, describe_occupancy, worded_program
from isatool.report.prose.ratios import (
    SIDE_PLACES,
    Places,
    describe_assumptions,
    describe_reason,
    describe_reasons,
    describe_work,
)
from isatool.results.diff import SLIGHT_GAP, Conclusion, Diff, Excess, Gap
from isatool.results.finding import SIDES, Range, SideName, opposite

D = TypeVar("D", bound=Diff)
Titles = Mapping[SideName, str]

_CAUSES_NAMED = 3
_TITLES_NAMED = 2
_LEAST_SHARE_NAMED = 0.05
_ROLES = {
    "sends": "messages",
    "spills": "spills and fills",
    "spill_setup": "the addresses of spills",
    "control": "tests and branches",
}


class Summary(NamedTuple):
    claim: str
    """The one sentence that is whole without the rest."""
    detail: str
    brief_detail: str
    """The detail without the shares of the gap, for a screen on which the findings list them."""


def worded_diff(diff: D, titles: Titles | None = None) -> D:
    """Returns a copy with its sentences filled in. `titles` are what they call the sides."""
    diff = replace(
        diff,
        left=worded_program(diff.left),
        right=worded_program(diff.right),
        findings=[worded_finding(each, diff.program(each.side or "left")) for each in diff.findings],
    )
    assert diff.conclusion is not None
    if diff.gap:
        assumption = describe_assumptions(diff.conclusion.assumptions, _places(titles))
        diff.gap = replace(diff.gap, evidence=_describe_equal_work(diff.gap), assumption=assumption)
    summary = summary_of(diff, titles)
    diff.summary = f"{summary.claim} {summary.detail}".rstrip()
    return diff


def summary_of(diff: Diff, titles: Titles | None) -> Summary:
    """Takes a worded diff. One that 0.2.0 saved has only the text of its summary, which is kept whole."""
    if diff.conclusion is None:
        return Summary(diff.summary, "", "")
    summariser = _Summariser(diff, diff.conclusion, titles)
    claim, *rest = summariser.clauses()
    brief = [each for each in rest if each not in summariser.shares()]
    return Summary(sentence(claim), " ".join(map(sentence, rest)), " ".join(map(sentence, brief)))


def _are_named(titles: Titles | None) -> bool:
    """Sides that nothing tells apart are titled Left and Right, which read badly inside a sentence."""
    return titles is not None and titles["left"] not in ("Left", titles["right"])


def _places(titles: Titles | None) -> Places:
    return (
        (f"for {titles['left']}", f"for {titles['right']}") if titles and _are_named(titles) else SIDE_PLACES
    )


class _Summariser:
    """Makes clauses, none of which starts with a side's name: a file's name must not gain a capital."""

    def __init__(self, diff: Diff, conclusion: Conclusion, titles: Titles | None) -> None:
        self.diff, self.conclusion, self.places = diff, conclusion, _places(titles)
        self.names = {side: f"the {side} side" for side in SIDES}
        if titles and _are_named(titles):
            self.names = dict(titles)
        elif diff.left.dialect != diff.right.dialect:
            self.names = {side: f"the {side} side ({diff.program(side).dialect})" for side in SIDES}

    def clauses(self) -> Iterator[str]:
        conclusion = self.conclusion
        if conclusion.kind == "same-code":
            yield from self._same_code()
        elif conclusion.no_ratio:
            equal = " for equal work" * bool(self.diff.unequal_ratio)
            why = f"there is no ratio{equal}, since {describe_reason(conclusion.no_ratio, self.places)}"
            if self.diff.left.fragment or self.diff.right.fragment:
                yield from (*map(self._excerpt, SIDES), why)
            else:
                yield from (why, *self._loop_differences(), *self._unequal_ratio(), *self._findings())
        elif conclusion.times:
            yield from (*self._gap(conclusion.times), *self._loop_differences())

    def _same_code(self) -> Iterator[str]:
        renamed = ", but for the names of registers" * ("renamed" in self.diff.alignment.left_kind)
        yield f"the two sides have the same instructions in the same order{renamed}"
        if conflicts := self.conclusion.bank_conflicts:
            left, right = counted(conflicts[0], "bank conflict"), f"{conflicts[1]:,}"
            yield f"the names give an estimated {left} {self.places[0]} and {right} {self.places[1]}"

    def _estimate(self, side: SideName, ratio: Range) -> str:
        other = self.names[opposite(side)]
        return f"{self.names[side]} is estimated to take {from_to(ratio)} times as long as {other}"

    def _gap(self, times: Range) -> Iterator[str]:
        conclusion = self.conclusion
        estimate = f"for equal work, {self._estimate(conclusion.side, times)}"
        if conclusion.kind == "too-close":
            timed = conclusion.timed_ratio or 1
            is_timed_apart = max(timed, 1 / timed) >= SLIGHT_GAP
            lead = (
                "the model shows no clear gap of its own"
                if is_timed_apart
                else "neither side is clearly slower"
            )
            yield f"{lead}: {estimate}"
            loops = " of the hot loops" * any(len(self.diff.program(side).loops) > 1 for side in SIDES)
            yield from [*self._excesses("even so"), *self._findings()] or [
                f"the findings{loops} do not differ"
            ]
            return
        closes = ", but the gap closes if the data comes from memory and not from a cache"
        yield estimate + closes * (conclusion.kind == "slower-in-cache")
        unshared = any(each.side == conclusion.side for each in self.diff.findings) and not any(
            each.gap_share for each in self.diff.findings
        )
        remedied = [
            f"the cause whose remedy wins most: {as_clause(each.title)}"
            for each in self.diff.findings[:1]
            if each.experiment and each.experiment.gap_closed
        ]
        causes = remedied or (self._findings() if unshared else self.shares())
        causes += self._excesses("besides the findings" if causes else "behind that gap")
        yield from causes or ["no finding accounts for that gap"]

    def shares(self) -> list[str]:
        findings = [each for each in self.diff.findings if each.side == self.conclusion.side]
        causes = [
            f"{as_clause(each.title)} ({percent(each.gap_share)})"
            for each in findings
            if each.gap_share and not each.experiment and each.gap_share[1] >= _LEAST_SHARE_NAMED
        ]
        return [f"the causes, by estimated share of that gap: {'; '.join(causes[:_CAUSES_NAMED])}"] * bool(
            causes
        )

    def _findings(self) -> list[str]:
        parts = []
        for side in SIDES:
            if titles := [as_clause(each.title) for each in self.diff.findings if each.side == side]:
                parts.append(f"for {self.names[side]}, {' and '.join(titles[:_TITLES_NAMED])}")
        return ["; ".join(parts)] if parts else []

    def _excesses(self, lead: str) -> list[str]:
        found = self.conclusion.excesses
        told = ", and ".join(_describe_excess(each, self.diff) for each in found)
        return [f"{lead}, {self.names[found[0].side]} {told}"] if found else []

    def _loop_differences(self) -> list[str]:
        differences = self.conclusion.loop_differences
        return [describe_reasons(differences, self.places)] if differences else []

    def _unequal_ratio(self) -> Iterator[str]:
        if self.diff.unequal_ratio:
            yield f"as they are, {self._estimate('right', self.diff.unequal_ratio)}"
            yield from (describe_reason(each, self.places) for each in self.conclusion.assumptions)

    def _excerpt(self, side: SideName) -> str:
        """With no costs to compare, a side is described by the most that its own lines show."""
        program = self.diff.program(side)
        facts = [words_for(each, program).clauses[0] for each in self.diff.findings if each.side == side]
        facts += [describe_observation(each, program) for each in program.observed]
        return f"for {self.names[side]}, {facts[0] if facts else f'the order is: {program.pattern}'}"


def _describe_excess(excess: Excess, diff: Diff) -> str:
    ours, theirs = (
        round(each, 1 if excess.amount < 10 else 0) for each in (excess.amount, excess.other_amount)
    )
    match excess.kind:
        case "operations":
            role = _ROLES.get(excess.role or "", str(excess.role).replace("_", " "))
            return (
                f"runs {ours:,g} operations against {theirs:,g} in each lane for the same work,"
                f" with the largest excess in {role}"
            )
        case "messages":
            return f"needs {amount_of(ours, 'message')} against {theirs:,g} for the same work"
        case "message-cycles":
            times = excess.amount / excess.other_amount
            return f"occupies its busiest message unit for an estimated {times:.1f} times as long"
        case "threads":
            occupancy = describe_occupancy(int(ours), diff.program(excess.side))
            return f"has room for only {occupancy} against {theirs:g} to hide its stalls"
        case "simd-width":
            return f"is SIMD{ours:g} against SIMD{theirs:g}, so that fewer lanes share each stall"
        case "loads-in-flight":
            return f"has at most {amount_of(ours, 'load')} in flight against {theirs:g}"
        case "executed-instructions":
            return f"executes {ours:,.0f} instructions against {theirs:,.0f} in the emulated launch"
        case "stall-cycles":
            return f"stalls each thread for an estimated {ours:,.0f} cycles against {theirs:,.0f}"


def _describe_equal_work(gap: Gap) -> str:
    work = gap.work
    launches = ["the ratio is of the whole launches, with each instruction as often as it ran in emulation"]
    if work is None:
        return sentence(launches[0]) if gap.emulated else "The two sides gave the same results."
    left, right = describe_work(work.in_proportion)
    amounts = f"{left} on both sides" if left == right else f"{left} on the left, and {right} on the right"
    clauses = [f"for each lane, one iteration has {amounts}"]
    if work.out_of_proportion:
        clauses.append(f"not in proportion: {' against '.join(describe_work(work.out_of_proportion))}")
    for side, iterations in work.unrolled_iterations.items():
        clauses.append(
            f"that counts {between(iterations)} iterations on the {side} of what the other unrolled"
        )
    if work.inner_loops:
        clauses.append(f"the inner loops that both sides have are {work.inner_loops}")
    return " ".join(map(sentence, clauses + launches * gap.emulated))
