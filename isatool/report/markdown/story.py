"""A comparison as Markdown."""

from collections.abc import Collection

from isatool.report.markdown.sheet import statement_markdown
from isatool.report.markdown.syntax import as_text, code_span, fenced, table
from isatool.report.view.excerpt import Fold, excerpt
from isatool.report.view.model import ORIGINS_LEGEND, FindingView, SideView, View
from isatool.report.view.wording import line_list, where_the_time_goes

_EXCERPT_ROWS = 24


def paint_markdown(view: View) -> str:
    parts = [
        f"# {as_text(view.title)}",
        as_text(view.subtitle),
        *statements(view),
        *findings(view),
    ]
    parts += ["## Figures", figures(view), *map(as_text, view.definitions())]
    parts += ["## Listings", *(listing(side, view) for side in view.sides)]
    if view.command:
        parts += [
            "## Environment",
            table(("", ""), view.environment),
            "In the run's folder:",
            fenced(view.command),
        ]
    parts.append(as_text(f"{ORIGINS_LEGEND}."))
    return "\n\n".join(filter(None, parts)) + "\n"


def statements(view: View) -> list[str]:
    return [*map(statement_markdown, view.statements), *(f"> {as_text(note)}" for note in view.notes)]


def findings(view: View) -> list[str]:
    parts = []
    for heading, group in view.finding_groups:
        parts += [f"## {as_text(heading)}", *(_finding(rank, each) for rank, each in enumerate(group, 1))]
    return parts or ["No findings."]


def _finding(rank: int, each: FindingView) -> str:
    finding = each.finding
    origin = f"{each.origin}:" if finding.experiment else "an estimated"
    facts = filter(None, [finding.id, each.whose, each.size and f"{origin} {each.size}"])
    places = [f"{as_text(place)} {code_span(text)}".rstrip() for place, text in each.source]
    places += [f"listing {line_list(finding.lines)}"] * bool(finding.lines)
    paragraphs = [
        f"{rank}. **{as_text(finding.title)}** ({as_text('; '.join(facts))})",
        as_text(finding.message),
        *[f"*Tried:* {as_text(each.tried)}"] * bool(each.tried),
        *[f"*Where:* {'; '.join(places)}"] * bool(places),
        f"*What to do:* {as_text(each.advice)}",
    ]
    return "\n\n    ".join(paragraphs)


def figures(view: View) -> str:
    head = ["", *(side.title + (side.subtitle and f" ({side.subtitle})") for side in view.sides), "Origin"]
    return table(head, ([figure.label, *figure.values, figure.origin] for figure in view.figures))


def listing(side: SideView, view: View, rows: int = _EXCERPT_ROWS) -> str:
    head = f"**{as_text(side.title)}, {where_the_time_goes(side.result)}:** {as_text(side.result.pattern)}"
    return f"{head}\n\n{code_excerpt(side, rows, view.leading_evidence(side))}"


def code_excerpt(side: SideView, rows: int, evidence: Collection[int]) -> str:
    """The excerpt has line numbers and `...`, in a form that `isatool inspect` reads back."""
    lines = []
    for row in excerpt(side.around(evidence), rows, evidence):
        if isinstance(row, Fold):
            lines.append(f"{'':7}... {row.text}")
        else:
            note = f"  // {row.load.description}, {row.note}" if row.load else ""
            lines.append(f"{row.instruction.line:>5}: {row.instruction.text.partition(' //')[0]}{note}")
    return fenced("\n".join(lines), "text")
