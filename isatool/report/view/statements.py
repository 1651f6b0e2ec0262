"""A run's verdict in sentences: is it true, and why."""

from collections.abc import Mapping

from isatool.report.view.model import Statement, Tone
from isatool.report.view.verification import verification_statement
from isatool.report.view.wording import duration, span
from isatool.results.comparison import Comparison
from isatool.results.diff import Diff
from isatool.results.execution import Execution
from isatool.results.finding import SIDES, SideName
from isatool.results.program import ProgramResult
from isatool.results.timing import Timing
from isatool.results.verification import Verification

_PROOFS = {
    "uuid": "one GPU by UUID",
    "pci": "one GPU by PCI address",
    "one-driver": "one device of one driver",
}
# How far outside its range the clock may fall before an estimate is called contradicted.
_MODEL_SLACK = 1.08


def statements_of(run: Comparison, titles: Mapping[SideName, str]) -> list[Statement]:
    verdict = _verdict(run, titles)
    if run.reproduction is None:
        return verdict
    return [
        *verdict,
        Statement(run.reproduction.summary, "counted", "good" if run.reproduction.same else "bad"),
    ]


def diff_statements(diff: Diff, titles: Mapping[SideName, str]) -> list[Statement]:
    """The summary, and then the guesses that its figures rest on."""
    if diff.gap:
        return [Statement(diff.summary, "estimated"), *_assumed(diff.gap.assumption)]
    guesses = (each for name in SIDES for each in program_statements(diff.program(name), titles[name]))
    return [Statement(diff.summary, "estimated" if diff.unequal_ratio else "counted"), *guesses]


def program_statements(program: ProgramResult, title: str | None = None) -> list[Statement]:
    """Says so if the choice of the hot loop is a guess."""
    loop = program.estimated.hot_loop
    return _assumed(loop.assumption if loop else None, f"{title}: " if title else "")


def _assumed(assumption: str | None, prefix: str = "") -> list[Statement]:
    return [Statement(prefix + assumption, "estimated")] if assumption else []


def _verdict(run: Comparison, titles: Mapping[SideName, str]) -> list[Statement]:
    estimate = diff_statements(run, titles)
    execution = run.execution
    if execution is None:
        return [*estimate, Statement("The kernels were not run, so nothing was verified or timed.")]
    if execution.error is not None:
        return [Statement(f"The run failed: {execution.error}", tone="bad"), *estimate]
    verification = execution.verification or Verification(checks=[])
    results = verification_statement(verification, execution.verified_on, titles)
    if verification.failures:
        return [results, *estimate]
    speed = _speed_and_estimate(run, execution, estimate, titles)
    # A doubt about the results qualifies every figure after it.
    return [*speed, results] if verification.passed else [results, *speed]


def _speed_and_estimate(
    run: Comparison, execution: Execution, estimate: list[Statement], titles: Mapping[SideName, str]
) -> list[Statement]:
    timing = run.timing
    if timing is None or timing.device_kind == "cpu":
        return estimate
    if timing.ratio is None:
        return [*estimate, *_lone_time(timing, titles)]
    speed = _speed(timing, execution, titles)
    if not timing.matches_listing:
        apart = Statement("The listings are not those of the timed builds, and do not explain that time.")
        return [speed, apart, *estimate]
    if run.gap and is_contradicted(run):
        unexplained = (
            f"The schedule does not explain that time: the model gives {span(run.gap.ratio)}x. "
            "Something that it does not see sets the pace, such as the caches."
        )
        return [speed, estimate[0]._replace(text=unexplained), *estimate[1:]]
    return [speed, *estimate]


def is_contradicted(run: Comparison) -> bool:
    """Whether the very builds that were estimated were timed, and the clock says otherwise."""
    timing = run.timing
    if run.gap is None or timing is None or timing.ratio is None or not timing.matches_listing:
        return False
    return not run.gap.ratio[0] / _MODEL_SLACK <= timing.ratio <= run.gap.ratio[1] * _MODEL_SLACK


def _lone_time(timing: Timing, titles: Mapping[SideName, str]) -> list[Statement]:
    return [
        Statement(f"Only {title} was timed. It took {duration(side.seconds)} on {timing.device}.", "measured")
        for title, side in ((titles["left"], timing.left), (titles["right"], timing.right))
        if side
    ]


def _speed(timing: Timing, execution: Execution, titles: Mapping[SideName, str]) -> Statement:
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
    text = f"{claim}: {timing.ratio:.3f}x the time{interval}. It took {times} on {timing.device} ({proof})."
    return Statement(text, "measured", tone)
