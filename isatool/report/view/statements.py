"""A run's verdict in sentences: is it true, and why."""

from collections.abc import Iterator, Mapping

from isatool.report.prose.diff import Titles, summary_of
from isatool.report.prose.emulation import describe_emulation
from isatool.report.prose.program import launch_assumption
from isatool.report.view.model import Statement, Tone
from isatool.report.view.verification import verification_statement
from isatool.report.view.wording import duration, span
from isatool.results.comparison import Comparison
from isatool.results.diff import Diff
from isatool.results.emulation import Emulated
from isatool.results.execution import Execution
from isatool.results.finding import SIDES, Origin, SideName
from isatool.results.program import ProgramResult
from isatool.results.timing import Timing
from isatool.results.verification import Verification

_PROOFS = {
    "uuid": "one GPU by UUID",
    "pci": "one GPU by PCI address",
    "one-driver": "one device of one driver",
}


def statements_of(run: Comparison, titles: Titles) -> list[Statement]:
    verdict = [*_verdict(run, titles), *emulation_statements(run, titles)]
    if run.reproduction is None:
        return verdict
    return [
        *verdict,
        Statement(run.reproduction.summary, "counted", "good" if run.reproduction.same else "bad"),
    ]


def diff_statements(diff: Diff, titles: Titles, in_summary: Titles | None) -> list[Statement]:
    """Gives the summary, and then what its figures assume. `in_summary` are its own names for the sides."""
    claim, detail, brief = summary_of(diff, in_summary)
    summary = Statement(
        claim, "estimated" if diff.gap or diff.unequal_ratio else "counted", "plain", detail, brief
    )
    hot_loops = {side: _hot_loop_assumption(diff.program(side)) for side in SIDES}
    launches = {side: launch_assumption(diff.program(side)) for side in SIDES}
    trip_counts = [diff.gap.assumption] if diff.gap else _by_side(hot_loops, titles)
    return [summary, *_estimated(*trip_counts, *_by_side(launches, titles)), *_unchecked(diff.left)]


def timed_statements(diff: Diff) -> list[Statement]:
    """Gives the time that a saved run measured, since the findings are ranked by it."""
    ratio = diff.conclusion and diff.conclusion.timed_ratio
    claim = "In the saved run, the right side took {:.3f} times as long as the left."
    return [Statement(claim.format(ratio), "measured")] if ratio else []


def program_statements(program: ProgramResult) -> list[Statement]:
    """Gives what emulation showed of one program, and what its estimates assume."""
    assumed = _estimated(_hot_loop_assumption(program), launch_assumption(program))
    seconds = program.estimated.seconds
    time = _estimated(f"The launch is estimated to take {duration(seconds)}." if seconds else None)
    return [*time, *_emulation(program.emulated), *assumed, *_unchecked(program)]


def _unchecked(program: ProgramResult) -> list[Statement]:
    if program.dialect not in ("mesa", "iga") or program.estimated.hot_loop is None:
        return []
    return [Statement("No Intel GPU has checked this model's times.", "estimated", is_background=True)]


def emulation_statements(diff: Diff, titles: Titles) -> list[Statement]:
    left, right = diff.left.emulated, diff.right.emulated
    groups = [(titles["left"], [left]), (titles["right"], [right])]
    if left and right and _outcome(left) == _outcome(right):
        groups = [("Both sides", [left, right])]
    return [
        each._replace(claim=f"{title}: {each.claim}")
        for title, sides in groups
        for each in _emulation(*sides)
    ]


def _outcome(emulated: Emulated) -> tuple[object, ...]:
    return emulated.status, emulated.reason, emulated.checked, emulated.faults


def _emulation(*sides: Emulated | None) -> Iterator[Statement]:
    """The sides have one outcome. A suspicion leaves the verdict alone, so it is not painted as a failure."""
    if not (known := [each for each in sides if each]):
        return
    emulated = known[0]
    origin: Origin | None = None if emulated.status == "not emulated" else "emulated"
    tone: Tone = "good" if emulated.verified else "plain"
    yield Statement(describe_emulation(known), origin, tone, is_background=emulated.status != "mismatch")
    for kind in dict.fromkeys(fault.kind for fault in emulated.faults):
        first, *rest = (fault.message for fault in emulated.faults if fault.kind == kind)
        more = f"(--full shows {len(rest):,} more of this kind.)" if rest else ""
        yield Statement(
            first, "emulated", "bad" if kind == "out-of-bounds" else "plain", " ".join(rest), more
        )


def saved_estimate_notes(diff: Diff, run: Comparison) -> list[str]:
    """`report` shows what a run saved, and `diff` analyses anew. A change of the model can part the two."""
    if run.gap is None or (diff.gap and diff.gap.ratio == run.gap.ratio):
        return []
    return [
        f"These figures are from a new analysis. The run saved a ratio of {span(run.gap.ratio)}, right over"
        f" left, from isatool {run.host.isatool}, and `isatool report` shows that."
    ]


def _hot_loop_assumption(program: ProgramResult) -> str | None:
    return program.estimated.hot_loop.assumption if program.estimated.hot_loop else None


def _by_side(texts: Mapping[SideName, str | None], titles: Titles) -> list[str]:
    if texts["left"] and texts["left"] == texts["right"]:
        return [f"Both sides: {texts['left']}"]
    return [f"{titles[side]}: {text}" for side, text in texts.items() if text]


def _estimated(*texts: str | None) -> list[Statement]:
    return [Statement(text, "estimated") for text in texts if text]


def _verdict(run: Comparison, titles: Titles) -> list[Statement]:
    estimate = diff_statements(run, titles, titles)
    execution = run.execution
    if execution is None:
        return [*estimate, Statement("The kernels were not run, so nothing was verified or timed.")]
    if execution.error is not None:
        return [Statement("The run failed:", tone="bad", detail=execution.error), *estimate]
    verification = execution.verification or Verification(checks=[])
    results = verification_statement(verification, execution.verified_on, titles)
    if verification.failures:
        return [results, *estimate]
    speed = _speed_and_estimate(run, execution, estimate, titles)
    # A doubt about the results qualifies every figure after it.
    return [*speed, results] if verification.passed else [results, *speed]


def _speed_and_estimate(
    run: Comparison, execution: Execution, estimate: list[Statement], titles: Titles
) -> list[Statement]:
    timing = run.timing
    if timing is None or timing.device_kind == "cpu":
        return estimate
    if timing.ratio is None:
        return [*estimate, *_lone_time(timing, titles)]
    speed = speed_statement(timing, execution, titles)
    if not timing.matches_listing:
        apart = Statement("The listings are not those of the timed builds, and do not explain that time.")
        return [speed, apart, *estimate]
    if run.gap and run.estimate_contradicted:
        claim = f"The model misses that time: it gives {span(run.gap.ratio)}x."
        detail = "So the findings may not be the whole story."
        return [speed, Statement(claim, "estimated", detail=detail), *estimate[1:]]
    return [speed, *estimate]


def _lone_time(timing: Timing, titles: Titles) -> list[Statement]:
    return [
        Statement(f"Only {title} was timed. It took {duration(side.seconds)} on {timing.device}.", "measured")
        for title, side in ((titles["left"], timing.left), (titles["right"], timing.right))
        if side
    ]


def speed_statement(timing: Timing, execution: Execution, titles: Titles) -> Statement:
    left, right = titles["left"], titles["right"]
    claims: dict[str | None, tuple[str, Tone]] = {
        "slower": (f"{right} is slower than {left}", "bad"),
        "faster": (f"{right} is faster than {left}", "plain"),
        "same": (f"{right} and {left} take the same time, within {timing.margin:.1%}", "good"),
    }
    claim, tone = claims.get(timing.verdict, (f"No verdict on {right} against {left}", "plain"))
    bounds = timing.ratio_ci
    interval = f" ({timing.confidence:.0%} interval {bounds[0]:.3f} to {bounds[1]:.3f})" if bounds else ""
    proof = _PROOFS[execution.proof] if execution.proof else "not proven to be one GPU"
    times = " against ".join(duration(side.seconds) for side in (timing.right, timing.left) if side)
    detail = f"It took {times} on {timing.device} ({proof})."
    return Statement(f"{claim}: {timing.ratio:.3f}x the time{interval}.", "measured", tone, detail)
