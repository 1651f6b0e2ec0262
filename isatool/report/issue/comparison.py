"""The issue that a comparison supports. It claims no more than the run shows."""

from collections.abc import Collection
from pathlib import PurePath

from isatool.base.registry import api_title
from isatool.base.wording import as_clause
from isatool.report.issue.blame import (
    Blame,
    compiler_name,
    compiler_of,
    evidence_timing,
    failed_checks,
    findings_against,
    gpu_name,
    is_measured,
    newer_side,
    ran_as_listed,
    side_name,
    slower_side,
)
from isatool.report.issue.model import Attachment, Issue, Section, title_of
from isatool.report.issue.steps import steps, system
from isatool.report.issue.triage import (
    history_in_brief,
    shrunk_section,
    versions_tried,
    where_it_came_and_went,
    why_the_source,
    workaround_section,
)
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
from isatool.results.finding import SIDES, Finding, SideName, opposite
from isatool.results.triage import History, Triage

_MOST_FINDINGS = 4
_ROWS = range(5, 17)
# One instance could be chance, and a third shows nothing new.
_INSTANCES = 2


def issue_of(run: Comparison, view: View, blame: Blame, attachment: Attachment, triage: Triage) -> Issue:
    side = blame.side
    compiler = compiler_of(run, side) if side and blame.claim != "source" else None
    is_fault = blame.claim in ("wrong-results", "failure")
    headline, sections = _fault(run, blame) if is_fault else _speed(run, view, blame)
    sections["system"] = [system(run, attachment)]
    sections["steps"] = steps(run, attachment, side or "right")
    sections["workaround"] = workaround_section(triage)
    if triage.shrunk:
        sections["shrunk"] = shrunk_section(triage.shrunk, attachment)
    if side and blame.claim == "source" and triage.source_cause:
        sections["summary"].insert(0, why_the_source(run, side, triage.source_cause, triage.workaround))
    elif side and (blame.proven or (not is_fault and blame.claim != "none") or triage.history):
        sections["regression"] = _history(run, blame, side, triage.history)
        headline += history_in_brief(run, side, triage.history) * (blame.claim not in ("regression", "fixed"))
    title = title_of(f"{compiler.title_prefix if compiler else ''}{headline}")
    tracker = compiler.tracker if compiler and blame.claim != "none" else None
    return Issue(title, blame.claim, side, tracker, sections)


def _speed(run: Comparison, view: View, blame: Blame) -> tuple[str, dict[Section, list[str]]]:
    side = blame.side
    findings = findings_against(run, side)[:_MOST_FINDINGS] if side else []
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
        on_a_par = f"Code as fast as that of {side_name(run, opposite(side))}." if blame.proven else ""
        remedies = dict.fromkeys(EXPECTED[each.id] for each in findings if each.id in EXPECTED)
        sections["expected"] = [as_text(on_a_par), "\n".join(f"- {remedy}" for remedy in remedies)]
    return _headline(run, blame, findings), sections


def _headline(run: Comparison, blame: Blame, findings: list[Finding]) -> str:
    side = blame.side
    if side is None or blame.claim == "none":
        whom = compiler_name(run, side) if side else "either compiler"
        return f"{run.name} on {gpu_name(run, 'left')}: nothing shown against {whom}"
    subject = f"{run.name} on {gpu_name(run, side)}"
    if blame.claim == "source":
        return f"{subject}: the cause is in the source, so no bug should be filed"
    ours, theirs = side_name(run, side), side_name(run, opposite(side))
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


def _history(run: Comparison, blame: Blame, side: SideName, history: History | None) -> list[str]:
    """What the run itself shows of two versions comes first, since a GPU may have timed it."""
    is_wrong, shown = blame.claim == "wrong-results", _two_versions(run, blame, side)
    if history is None:
        unknown = "Not known: this run has no better version of the same compiler on the same kernel."
        return [as_text(f"{shown} None between was tried." if shown.startswith("Yes") else shown or unknown)]
    tried = where_it_came_and_went(run, side, history, "in emulation" if is_wrong else "by estimate")
    if shown:
        said = [
            shown,
            f"Among the packaged versions: {as_clause(tried)}" * bool(history.came or history.went),
        ]
    else:
        said = [tried]
    first = None if is_wrong else next(iter(findings_against(run, side)), None)
    return [*map(as_text, said), *versions_tried(run, side, history, first)]


def _two_versions(run: Comparison, blame: Blame, side: SideName) -> str:
    newer, ours, theirs = newer_side(run), compiler_name(run, side), compiler_name(run, opposite(side))
    if newer is None or not blame.proven or blame.emulated:
        return ""
    if newer == side:
        answer = "Yes, by estimate" if run.verified is not False and not is_measured(run) else "Yes"
        return f"{answer}. Last known good: {theirs}. First known bad: {ours}."
    return f"No. The later {theirs} does better than {ours}."


def _emulated_fault(run: Comparison, side: SideName) -> tuple[str, dict[Section, list[str]]]:
    emulated, who = run.program(side).emulated, compiler_name(run, side)
    assert emulated is not None
    said = [
        f"The code that {who} makes of {PurePath(run.sides[side].build.source).name} gives wrong results.",
        "That was seen in isatool's emulator, which runs the machine code, and not on a GPU.",
        "The code of another version is right in the same emulator, which finds no race or overrun.",
        f"The kernel is right on {run.verified_on}." * bool(run.verified),
        "Speed is not judged.",
    ]
    sections: dict[Section, list[str]] = {
        "summary": [as_text(" ".join(said))],
        "expected": [FAULTS["differs"].expected],
        "actual": [as_text(f"Emulated: {emulated.reason}")],
    }
    return f"{run.name} gives wrong results with {who} on {gpu_name(run, side)}, in emulation", sections


def _fault(run: Comparison, blame: Blame) -> tuple[str, dict[Section, list[str]]]:
    """A wrong or unfinished kernel's speed means nothing, so no estimate and no excerpt is given."""
    if blame.emulated and blame.side:
        return _emulated_fault(run, blame.side)
    execution = run.execution
    assert execution is not None
    devices = execution.device_names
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
