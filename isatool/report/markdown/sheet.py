"""A sheet as Markdown. What the terminal shows only with --full is folded."""

import re
from collections.abc import Iterator, Sequence

from isatool.base.wording import counted
from isatool.report.markdown.syntax import as_text, fenced, table
from isatool.report.view.model import ORIGINS_LEGEND, Statement
from isatool.report.view.sheets.model import Bullets, Callout, Cell, Section, Sheet, Snippet, Table


def paint_sheet_markdown(sheet: Sheet) -> str:
    blocks = [
        f"# {as_text(sheet.title)}",
        as_text(sheet.subtitle),
        *map(statement_markdown, sheet.statements),
        *(f"> {as_text(note)}" for note in sheet.notes),
        *map(callout_markdown, sheet.callouts),
    ]
    for section in sheet.filled_sections:
        blocks += [f"## {as_text(section.title)}", *_section(section)]
    blocks.append(as_text(sheet.legend or f"{ORIGINS_LEGEND}."))
    return "\n\n".join(filter(None, blocks)) + "\n"


def callout_markdown(callout: Callout) -> str:
    advice = f" *What to do:* {as_text(callout.advice)}" if callout.advice else ""
    return f"- **{as_text(callout.title)}** ({as_text(callout.place)}). {as_text(callout.text)}{advice}"


def _section(section: Section) -> Iterator[str]:
    if isinstance(section, Snippet):
        yield fenced("\n".join(line.text for line in section.lines))
    elif isinstance(section, Bullets):
        items = [f"- {statement_markdown(item)}" for item in section.items]
        shown = items[: section.brief]
        yield "\n".join(shown)
        if rest := items[len(shown) :]:
            yield _folded(f"{len(rest):,} more" if shown else counted(len(rest), "item"), "\n".join(rest))
    else:
        if rows := section.short_rows:
            yield _table(section, rows)
        yield from (
            as_text(f"{each.title}: {each.definition}") for each in section.columns if each.definition
        )
        # Markdown would collapse the line breaks and wide gaps that separate a caption's parts.
        yield from map(as_text, re.split(r"\n| {3,}", section.caption))
        yield as_text(section.digest.note) if section.digest else ""
        if section.digest or len(rows) < len(section.rows):
            yield _folded(
                "All " * bool(rows) + counted(len(section.rows), "row"), _table(section, section.rows)
            )
        yield from map(callout_markdown, section.callouts)


def statement_markdown(statement: Statement) -> str:
    return as_text(statement.text) + (f" *({statement.origin})*" if statement.origin else "")


def _table(section: Table, rows: Sequence[Sequence[Cell]]) -> str:
    head = [f"{each.title} ({each.origin})" if each.origin else each.title for each in section.columns]
    return table(head, ([_cell(cell) for cell in row] for row in rows))


def _cell(cell: Cell) -> str:
    return f"{cell.sparkline} {cell.text}" + (f" ({cell.note})" if cell.note else "")


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
