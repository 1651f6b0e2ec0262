"""Why there is no ratio, and what a ratio assumes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from isatool.report.prose.phrases import amount_of, listed, sentence
from isatool.results.reason import Guess, Reason, ReasonKind
from isatool.results.row import Row

if TYPE_CHECKING:
    from isatool.analysis.diff.ratio import Ratio

R = TypeVar("R", bound=Row)

Places = tuple[str, str]
"""The phrases that say which side is meant, for the left and for the right."""
SIDE_PLACES = "on the left", "on the right"
REFERENCE_PLACES = "in the reference", "in this build"

_CLAUSES: dict[ReasonKind, str] = {
    "different-gpus": "the programs are for different GPUs ({gpus})",
    "different-inferred-gpus": "the programs are for different GPUs ({gpus}, going by their instructions)",
    "excerpt": "the listing {place} is an excerpt",
    "two-excerpts": "both sides are excerpts",
    "no-cost-model": "the listing {place} names no SIMD width and generation that has a cost model",
    "not-understood": "part of the listing {place} is not understood",
    "hot-loop-not-understood": "a line in the hot loop is not understood",
    "baseline-lacks-loops": "its code changed, and the baseline lacks its loops. "
    "Run --update on a commit that you trust",
    "baseline-of-other-model": "its code changed, and the baseline has the costs of another version of "
    "isatool. Run --update on a commit that you trust",
    "takes-no-time": "one side has no code that takes time",
    "hot-loop-unmatched": "the hot loop of one side has no counterpart on the other",
    "no-countable-work": "neither side's hot loop has work that can be counted",
    "work-out-of-proportion": "the two sides cannot be shown to do equal work ({work})",
    "unequal-work": "the two sides do not do equal work",
    "unequal-stores": "the two sides do different work, and do not store the same amount",
    "unequal-loads": "a work-item loads a different amount of data, and no launch shows whether it does a "
    "different share of the job",
    "unknown-launch": "{because}, and no listing shows whether the launch changes to match",
    "less-work": "{because}",
    "loop-stores-differ": "a loop stores a different amount",
    "loop-unmatched": "{loop} {place} has no counterpart, and the listing does not show its trip count",
    "loop-on-one-side": "{loop}, of {iterations}, is only {place}",
    "trip-count-differs": "{loop} runs {iterations} {place}, against {other_amount:,.0f} {other_place}",
    "trip-count-on-one-side": "{loop} runs {iterations} {place}, and the other listing shows no count",
    "counter-differs": "the counter of {loop} advances in another way {place}",
    # One value can be computed in two ways, or be passed in two places, so neither proves a difference.
    "bound-computation-differs": "the listings do not show that {loop} keeps its bound, which is computed "
    "in another way {place}",
    "bound-input-differs": "the listings do not show that {loop} keeps its bound, which is read from "
    "another place {place}",
    "counter-shows-other-work": "by its counter, {loop} does {amount:.3g} times the work {place}",
    "results-agree": "the work is taken to be equal because the results agree, though the listings do not "
    "show it",
    "guessed-trip-counts": "the estimate guesses trip counts {place}: {guesses}",
    "uncertain-trip-counts": "the trip counts are uncertain, since {because}",
    "larger-tile": "a work-item does {amount:.3g} times the work {place}, and the launch is assumed to make "
    "up for that",
    "lines-left-out": "the lines that are not understood are left out",
    "guessed-hot-loop": "those counts also decide which loop is hot, and the findings cover only {loop}",
    "many-iterations": "if {loop} runs many iterations",
    "few-iterations": "if its loops run a tenth of the assumed iterations",
}


def describe_reasons(reasons: Sequence[Reason], places: Places) -> str:
    return listed([describe_reason(each, places) for each in reasons])


def describe_reason(reason: Reason, places: Places) -> str:
    place, other_place = places if reason.side == "left" else places[::-1]
    lines = reason.lines
    return _CLAUSES[reason.kind].format(
        place=place,
        other_place=other_place,
        loop=f"the loop at lines {lines[0]}-{lines[1]}" if lines else f"loop {reason.loop}",
        amount=reason.amount,
        other_amount=reason.other_amount,
        iterations=amount_of(round(reason.amount or 0), "iteration"),
        gpus=" and ".join(each or "unknown" for each in reason.generations or ()),
        work=" against ".join(describe_work(reason.work)),
        guesses=_describe_guesses(reason.guesses),
        because=describe_reasons(reason.because, places),
    )


def describe_work(work: Mapping[str, tuple[float, float]]) -> list[str]:
    """Gives the left's amounts and the right's."""
    return [", ".join(amount_of(amounts[side], unit) for unit, amounts in work.items()) for side in (0, 1)]


def _describe_guesses(guesses: Sequence[Guess]) -> str:
    """Gives `100 iterations of the loop at lines 53-410 and 10 of the one at lines 200-403`."""
    texts: list[str] = []
    for guess in guesses:
        count = f"{guess.iterations:,g}" if texts else amount_of(guess.iterations, "iteration")
        if guess.lines:
            first, last = guess.lines
            texts.append(f"{count} of the {'one' if texts else 'loop'} at lines {first}-{last}")
        else:
            texts.append(f"{count} of {'another' if texts else 'one loop'}")
    return listed(texts, noun="more such counts")


def describe_assumptions(assumptions: Sequence[Reason], places: Places) -> str | None:
    return " ".join(sentence(describe_reason(each, places)) for each in assumptions) or None


def hot_loop_assumption(guesses: Sequence[Guess], alternatives: Sequence[tuple[int, int]] = ()) -> str | None:
    if alternatives:
        (first, last), others = (
            max(alternatives, key=lambda lines: lines[1] - lines[0]),
            len(alternatives) - 1,
        )
        more = f", or {others} more," if others else ""
        rival = (
            f"There are two candidates for the hot loop. The loop at lines {first}-{last}{more} "
            "may run instead, and is taken to be the rare one. With a case, emulation would tell."
        )
        return " ".join(filter(None, [rival, hot_loop_assumption(guesses) if len(guesses) > 1 else None]))
    lead = "The choice of the hot loop rests on guessed trip counts"
    return f"{lead}: {_describe_guesses(guesses)}." if guesses else None


def ratio_assumption(ratio: "Ratio", places: Places = REFERENCE_PLACES) -> str | None:
    return describe_assumptions(ratio.assumptions, places_at(*ratio.labels) if ratio.labels else places)


def places_at(left: str, right: str) -> Places:
    """Names two settings of a sweep by their labels."""
    return f"at {left}", f"at {right}"


def cost_fields(ratio: "Ratio | Reason | str", places: Places = REFERENCE_PLACES) -> dict[str, Any]:
    """Returns the fields in which a row holds its ratio. An upper limit is no figure to show."""
    if isinstance(ratio, Reason | str) or ratio.savings:
        return {}
    assumption = ratio_assumption(ratio, places)
    return {"cost_ratio": ratio.range, "core_ratio": ratio.core_range, "cost_assumption": assumption}


def worded_row(row: R) -> R:
    return replace(
        row, estimated=replace(row.estimated, assumption=hot_loop_assumption(row.estimated.guesses))
    )
