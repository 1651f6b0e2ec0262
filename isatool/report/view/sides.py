"""Joins a program's instructions with the saved figures about them."""

from collections import defaultdict

from isatool.base.wording import counted
from isatool.isa.model import Program
from isatool.isa.paste import lines_of
from isatool.report.prose.source import why_no_source_lines
from isatool.report.view.model import FindingView, LineCounts, ListingLine, SideView
from isatool.results.finding import Finding, SideName
from isatool.results.listing import Build
from isatool.results.program import Load, ProgramResult

_MOST_UNPARSED = 5


def side_view(
    name: SideName,
    title: str,
    subtitle: str,
    *,
    result: ProgramResult,
    program: Program,
    text: str,
    findings: list[Finding],
    build: Build | None = None,
) -> SideView:
    loop = result.estimated.hot_loop
    hot = range(loop.first_line, loop.last_line + 1) if loop else range(0)
    loads = {load.line: load for load in result.loads}
    live = dict(zip(result.lines, result.live_registers or [], strict=False))
    timeline = loop.timeline if loop else None
    stalls = dict(zip(timeline.lines, timeline.stall, strict=True)) if timeline else {}
    causes = dict(zip(timeline.lines, timeline.stalled_on, strict=True)) if timeline else {}
    evidence = {line for finding in findings if finding.side in (name, None) for line in finding.lines}
    counts = _counts_by_line(result)
    lines = {}
    for instruction in program.instructions:
        at = instruction.line
        load = loads.get(at)
        note = _distance(load) if load else ""
        timed = stalls.get(at), causes.get(at)
        lines[at] = ListingLine(
            instruction, at in hot, load, note, *timed, live.get(at), at in evidence, counts.get(at)
        )
    raw = lines_of(text) if result.unparsed_lines else []
    unparsed = {at: raw[at - 1].strip() for at in result.unparsed_lines if 0 < at <= len(raw)}
    no_source = why_no_source_lines(result.no_source_lines, build) if result.no_source_lines else ""
    return SideView(name, title, subtitle, result, program, lines, unparsed, no_source)


def _counts_by_line(result: ProgramResult) -> dict[int, LineCounts]:
    profile = result.emulated and result.emulated.profile
    if not profile:
        return {}
    traffic = defaultdict(list)
    for each in profile.traffic:
        traffic[each.instruction].append(each)
    counts = zip(result.lines, profile.executions, profile.active_lanes, strict=False)
    return {
        line: LineCounts(executions, lanes / max(executions, 1), traffic[index])
        for index, (line, executions, lanes) in enumerate(counts)
    }


def _distance(load: Load) -> str:
    if load.distance is None:
        return "use unknown"
    return "used at once" if load.distance == 0 else f"used after {load.distance}"


def finding_views(
    findings: list[Finding], sides: list[SideView], of_the_gap: bool = True
) -> list[FindingView]:
    """The findings that tell the sides apart come first, and then the rest of each side's own.

    `of_the_gap` is False where the shares are of an estimated gap that a measured time contradicts.
    """
    by_name = {side.name: side for side in sides}
    views = []
    for each in findings:
        gap_share = each.gap_share if of_the_gap else None
        views.append(FindingView(each, by_name[each.side or "left"], gap_share or each.cost, bool(gap_share)))
    told = {each.id for each in findings}
    rest: dict[str, FindingView] = {}
    own = [(each, side) for side in sides for each in side.result.findings if each.id not in told]
    for each, side in sorted(own, key=lambda pair: -sum(pair[0].cost or ())):
        first = rest.get(each.id)
        rest[each.id] = (
            first._replace(on_both_sides=True) if first else FindingView(each, side, each.cost, False)
        )
    tested = (_after_experiment(each) for each in (*views, *rest.values()))
    return sorted(
        tested,
        key=lambda each: (not each.explains_gap, bool(each.finding.experiment and not each.explains_gap)),
    )


def _after_experiment(view: FindingView) -> FindingView:
    """What a remedy won takes the place of the estimated share."""
    experiment = view.finding.experiment
    return view._replace(share=None, explains_gap=experiment.gap_closed > 0) if experiment else view


def unparsed_notes(sides: list[SideView]) -> list[str]:
    notes = []
    for side in sides:
        where = f"{side.title}, line" if len(sides) > 1 else "Line"
        lines = list(side.unparsed.items())
        notes += [
            f"{where} {at} is not understood: {' '.join(text.split())[:200]}"
            for at, text in lines[:_MOST_UNPARSED]
        ]
        if len(lines) > _MOST_UNPARSED:
            rest = counted(len(lines) - _MOST_UNPARSED, "more line")
            notes.append(f"... and {rest}: see unparsed_lines in --json.")
    return notes
