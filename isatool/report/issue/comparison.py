"""The issue that a comparison supports. It claims no more than the run shows."""

from collections.abc import Collection

from isatool.base.registry import api_title
from isatool.base.wording import as_clause
from isatool.report.issue.blame import (
    Blame,
    compiler_name,
    compiler_of,
    evidence_timing,
    failed_checks,
    gpu_name,
    is_measured,
    newer_side,
    other_side,
    ran_as_listed,
    side_name,
    slower_side,
)
from isatool.report.issue.model import Attachment, Issue, Section, title_of
from isatool.report.issue.steps import steps, system
from isatool.report.markdown.story import code_excerpt, statements
from isatool.report.markdown.syntax import as_text, fenced, table
from isatool.report.prose.experiment import describe_experiment, outcome_of
from isatool.report.prose.findings import EXPECTED
from isatool.report.prose.source import place_of
from isatool.report.view.excerpt import Fold, excerpt
from isatool.report.view.model import SideView, View
from isatool.report.view.run import execution_notes, unfair_notes
from isatool.report.view.verification import FAULTS
from isatool.report.view.wording import line_list, where_the_time_goes
from isatool.results.comparison import Comparison
from isatool.results.finding import SIDES, Finding, SideName

_MOST_FINDINGS = 4
_ROWS = range(5, 17)
# One instance could be chance, and a third shows nothing new.
_INSTANCES = 2


def issue_of(run: Comparison, view: View, blame: Blame, attachment: Attachment) -> Issue:
    side = blame.side
    compiler = compiler_of(run, side) if side else None
    is_fault = blame.claim in ("wrong-results", "failure")
    headline, sections = _fault(run, blame) if is_fault else _speed(run, view, blame)
    sections["system"] = [system(run, attachment)]
    sections["steps"] = steps(run, attachment, side or "right")
    title = title_of(f"{compiler.title_prefix if compiler else ''}{headline}")
    tracker = compiler.tracker if compiler and blame.claim != "none" else None
    return Issue(title, blame.claim, side, tracker, sections)


def _speed(run: Comparison, view: View, blame: Blame) -> tuple[str, dict[Section, list[str]]]:
    side = blame.side
    findings = _findings(run, side) if side else []
    key_figures = [[figure.label, *figure.values, figure.origin] for figure in view.figures if figure.key]
    sections: dict[Section, list[str]] = {
        "summary": [_lead(run, blame), *statements(view)],
        "actual": [
            *(_finding(rank, finding, side) for rank, finding in enumerate(findings, 1)),
            table(["", side_name(run, "left"), side_name(run, "right"), "Origin"], key_figures),
            *map(as_text, view.definitions(every=False)),
        ],
        "evidence": _excerpts(run, view, side, findings),
    }
    if side and blame.claim != "none":
        on_a_par = f"Code as fast as that of {side_name(run, other_side(side))}." if blame.proven else ""
        remedies = dict.fromkeys(EXPECTED[each.id] for each in findings if each.id in EXPECTED)
        sections["expected"] = [as_text(on_a_par), "\n".join(f"- {remedy}" for remedy in remedies)]
        sections["regression"] = [_history(run, side, blame.proven)]
    return _headline(run, blame, findings), sections


def _findings(run: Comparison, side: SideName) -> list[Finding]:
    """Returns the findings that tell the sides apart, or else those of the side alone."""
    own = run.program(side).findings
    apart = [finding for finding in run.findings if finding.side == side]
    return (apart if apart or side == slower_side(run) else own)[:_MOST_FINDINGS]


def _headline(run: Comparison, blame: Blame, findings: list[Finding]) -> str:
    side = blame.side
    if side is None or blame.claim == "none":
        whom = compiler_name(run, side) if side else "either compiler"
        return f"{run.name} on {gpu_name(run, 'left')}: nothing shown against {whom}"
    subject = f"{run.name} on {gpu_name(run, side)}"
    ours, theirs = side_name(run, side), side_name(run, other_side(side))
    experiment = findings[0].experiment if findings else None
    is_refuted = experiment is not None and not experiment.gap_closed
    cause = f": {as_clause(findings[0].title)}" if findings and not is_refuted else ""
    if not blame.proven:
        return f"Missed optimisation in {subject} with {ours}{cause}"
    if not experiment and (run.gap is None or run.gap.slower != side):
        # The listings do not explain what was measured.
        cause = ""
    kind = {"regression": "Regression: ", "fixed": "Fixed in a later version: "}.get(blame.claim, "")
    return f"{kind}{subject} {_size(run, side)} as long with {ours} as with {theirs}{cause}"


def _size(run: Comparison, slower: SideName) -> str:
    timing = evidence_timing(run)
    if timing and timing.ratio and is_measured(run):
        return f"takes {timing.ratio if slower == 'right' else 1 / timing.ratio:.2f}x"
    assert run.gap is not None
    ends = sorted(end if slower == "right" else 1 / end for end in run.gap.ratio)
    return f"is estimated to take {' to '.join(dict.fromkeys(f'{end:.2f}' for end in ends))}x"


def _introduction(run: Comparison) -> str:
    named = ((api_title(run.sides[name].build.api), side_name(run, name)) for name in SIDES)
    left, right = (name if api in name else f"{api} through {name}" for api, name in named)
    return f"This compares {left}, on the left, with {right}, on the right."


def _lead(run: Comparison, blame: Blame) -> str:
    said = [_introduction(run)]
    if not blame.proven:
        slower = slower_side(run)
        how = "is" if is_measured(run) else "is estimated to be"
        said.append(
            f"The {slower} side {how} the slower one." if slower else "Neither is shown to be slower."
        )
    if blame.claim == "missed-optimisation":
        said.append(f"This is about what the {blame.side} side's own listing could gain.")
    if evidence_timing(run) is None:
        how = " against each other" if run.timing and run.timing.matches_listing else ""
        said.append(
            f"These listings were not timed{how}. Their costs are estimates, from a model of the hardware."
        )
    return as_text(" ".join(said))


def _finding(rank: int, finding: Finding, side: SideName | None) -> str:
    places = [as_text(place_of(line)) for line in finding.source[:1]]
    places += [f"{line_list(finding.lines)} of `listings/{side}.asm`"] * bool(finding.lines)
    where = f" ({'; '.join(places)})" if places else ""
    tried = finding.experiment
    evidence = (
        f" {describe_experiment(tried)} {tried.origin.capitalize()}: {outcome_of(tried)}." if tried else ""
    )
    return f"{rank}. **{as_text(finding.title)}**{where}. {as_text(finding.message + evidence)}"


def _history(run: Comparison, side: SideName, proven: bool) -> str:
    newer, ours, theirs = newer_side(run), compiler_name(run, side), compiler_name(run, other_side(side))
    if newer is None or not proven:
        return "Not known: this run has no better version of the same compiler on the same kernel."
    if newer == side:
        answer = "Yes, by estimate" if run.verified is not False and not is_measured(run) else "Yes"
        return as_text(
            f"{answer}. Last known good: {theirs}. First known bad: {ours}. None between was tried."
        )
    return as_text(f"No. The later {theirs} does better than {ours}.")


def _fault(run: Comparison, blame: Blame) -> tuple[str, dict[Section, list[str]]]:
    """A wrong or unfinished kernel's speed means nothing, so no estimate and no excerpt is given."""
    execution = run.execution
    assert execution is not None
    devices = " and ".join(dict.fromkeys(device.name for device in execution.devices.values()))
    suspects = [blame.side] if blame.side else list(run.sides)
    who = " and ".join(dict.fromkeys(compiler_name(run, name) for name in suspects))
    said = [_introduction(run)]
    if not all(ran_as_listed(run, name) for name in suspects):
        said.append(
            f"The kernels ran on {devices}, and not as listed here, so this is no evidence against {who}."
        )
    elif not blame.proven:
        said.append("The run does not show that one compiler is at fault.")
    said.append("A fault in a kernel or the case, such as a race, would look the same. Speed is not judged.")
    if execution.error is not None:
        headline, expected = f"{run.name} fails on {devices}", "Both kernels finish."
        actual = [fenced(execution.error, "text")]
    else:
        failures = failed_checks(run)
        actual = ["\n".join(f"- {as_text(check.message)}" for check in failures[:_MOST_FINDINGS])]
        expected = " ".join(dict.fromkeys(FAULTS[check.status].expected for check in failures))
        wrong = f"gives wrong results with {who}" if blame.proven else "gives results that fail their check"
        headline = f"{run.name} {wrong} on {devices}"
    notes = [f"> {as_text(note)}" for note in (*unfair_notes(run), *execution_notes(execution))]
    sections: dict[Section, list[str]] = {
        "summary": [as_text(" ".join(said)), *notes],
        "expected": [expected],
        "actual": actual,
    }
    if blame.side and blame.proven:
        sections["regression"] = [_history(run, blame.side, proven=True)]
    return headline, sections


def _excerpts(run: Comparison, view: View, blamed: SideName | None, findings: list[Finding]) -> list[str]:
    blocks = []
    for side in view.sides:
        cited = (finding.lines for finding in findings if side.name == blamed)
        evidence = _strongest(side, list(cited)) or view.leading_evidence(side)
        head = f"{side_name(run, side.name)}, {where_the_time_goes(side.result)} of listings/{side.name}.asm"
        blocks += [
            f"**{as_text(head)}.** {as_text(side.result.pattern)}:",
            code_excerpt(side, _fewest_rows(side, evidence[:_INSTANCES]), evidence[:_INSTANCES]),
        ]
    return blocks


def _strongest(side: SideView, cited: list[list[int]]) -> list[int]:
    """Returns the lines of the first load finding that recurs in the loop, or else of the first."""
    focus = {line.instruction.line for line in side.around(next(filter(None, cited), []))}
    shown = [inside for lines in cited if (inside := [line for line in lines if line in focus])]
    loads = (lines for lines in shown if len(lines) >= _INSTANCES and side.lines[lines[0]].load)
    return next(loads, shown[0] if shown else [])


def _fewest_rows(side: SideView, evidence: Collection[int]) -> int:
    """Returns enough rows to show each line of evidence, and the first use of each load."""
    focus = {line.instruction.line: line for line in side.around(evidence)}
    uses = [load.first_use for at in evidence if at in focus and (load := focus[at].load)]
    wanted = focus.keys() & {*evidence, *uses}
    for rows in _ROWS:
        shown = {
            row.instruction.line
            for row in excerpt([*focus.values()], rows, evidence)
            if not isinstance(row, Fold)
        }
        if wanted and wanted <= shown:
            return rows
    return _ROWS[len(_ROWS) // 2]
