"""The output of `cases` and `new`."""

import shlex
from pathlib import Path

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from isatool.report.plain import printable
from isatool.report.terminal.text import styled
from isatool.results.cases import CaseList, NewCase


def paint_cases(result: CaseList) -> RenderableType:
    table = Table(box=None, pad_edge=False)
    table.add_column("Name", style="bold", no_wrap=True)
    table.add_column("What it is")
    table.add_column("Parameters (-D)", style="dim")
    for case in result.cases:
        parameters = " ".join(f"{name}={value}" for name, value in case.parameters.items())
        table.add_row(case.name, case.description, parameters)
    folder = printable(str(Path(result.cases[0].path).parent))
    return Group(table, Text(f"\nRun one with `isatool compare NAME`. The files are in {folder}", "dim"))


def paint_new_case(result: NewCase) -> RenderableType:
    lines = [
        f"Wrote {result.path}. Its sizes and numbers are placeholders: set them.",
        *(f"  {note}" for note in result.notes),
        f"Then run: isatool compare {shlex.quote(result.path)}",
    ]
    return styled("\n".join(lines))
