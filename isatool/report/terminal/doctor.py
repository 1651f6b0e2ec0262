"""The table of `doctor`."""

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from isatool.report.terminal.text import styled
from isatool.results.doctor import Diagnosis

_STYLES = {"ok": "green", "missing": "cyan", "warning": "yellow", "failed": "bold red"}


def paint_diagnosis(diagnosis: Diagnosis) -> RenderableType:
    table = Table(box=None, pad_edge=False, show_header=False)
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, style="bold")
    table.add_column(overflow="fold")
    for check in diagnosis.checks:
        detail = styled(check.detail)
        if check.fix:
            detail.append(f"\nFix: {check.fix}", "dim" if check.status == "missing" else "bold")
        table.add_row(Text(check.status, _STYLES[check.status]), check.name, detail)
    return table
