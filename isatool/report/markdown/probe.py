"""A probe run as Markdown."""

import shlex
from collections.abc import Sequence

from isatool.base.wording import counted
from isatool.report.markdown.syntax import as_text, fenced, table
from isatool.report.view.probe import ProbeView, Section
from isatool.report.view.wording import line_list
from isatool.results.probe import ProbeFinding


def paint_probe_markdown(view: ProbeView) -> str:
    run = view.run
    parts = [
        f"# {as_text(view.headline)}",
        as_text(view.origin),
        *(f"> {as_text(note)}" for note in run.notes),
    ]
    for title, findings in (("Findings", run.findings), ("Observations", run.observations)):
        parts += [f"## {title}", *findings_markdown(view, findings)] if findings else []
    for section in view.sections:
        parts += [f"## {as_text(section.probe.capitalize())}", figures_markdown(section)]
    if view.gaps:
        rows = [(gap.column, gap.status, counted(len(gap.tests), "test"), gap.reason) for gap in view.gaps]
        parts += ["## No result", table(("Device", "Status", "Tests", "Reason"), rows)]
    parts += ["## Environment", table(("Device", ""), view.devices)]
    parts += [fenced(shlex.join(run.command))] if run.command else []
    return "\n\n".join(parts) + "\n"


def findings_markdown(view: ProbeView, findings: Sequence[ProbeFinding]) -> list[str]:
    items = []
    for finding in findings:
        facts = "; ".join(
            filter(None, [view.columns.get(finding.device), finding.id, line_list(finding.lines)])
        )
        advice = f" *What to do:* {as_text(finding.advice)}" if finding.advice else ""
        items.append(f"- **{as_text(finding.title)}** ({as_text(facts)}). {as_text(finding.message)}{advice}")
    return items


def figures_markdown(section: Section) -> str:
    rows = ([row.test, *(cell.text if cell else "" for cell in row.cells), row.unit] for row in section.rows)
    return table(["Test", *section.columns, "Unit"], rows)
