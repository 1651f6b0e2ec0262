"""The tables of `toolchain` and `doctor`."""

from rich.console import Group, RenderableType
from rich.filesize import decimal
from rich.table import Table
from rich.text import Text

from isatool.report.plain import printable
from isatool.report.terminal.text import styled
from isatool.results.toolchains import Diagnosis, ToolchainList, ToolchainRemoval

_STYLES = {"installed": "green", "damaged": "bold red", "available": "dim"}
_HEALTH = {"ok": "green", "missing": "cyan", "warning": "yellow", "failed": "bold red"}


def paint_toolchains(result: ToolchainList) -> RenderableType:
    table = Table(box=None, pad_edge=False)
    for heading in ("Name", "Version", "Status"):
        table.add_column(heading, no_wrap=True)
    table.add_column("Size", justify="right", no_wrap=True)
    table.add_column("What it is")
    for entry in result.toolchains:
        table.add_row(
            entry.name,
            printable(entry.version or ""),
            Text(entry.status, _STYLES[entry.status]),
            decimal(entry.size_bytes, precision=0) if entry.size_bytes else "",
            entry.description,
        )
    notes = [
        f"\n{decimal(result.size_bytes)} in {printable(result.cache)}, with shared packages counted once."
    ]
    if any(entry.status != "installed" for entry in result.toolchains):
        notes.append("The others are installed on first use, or by `isatool toolchain install NAME`.")
    return Group(table, Text("\n".join(notes), "dim"))


def paint_removal(result: ToolchainRemoval) -> RenderableType:
    return Text(
        f"Removed {', '.join(result.removed) or 'nothing'}, which frees {decimal(result.freed_bytes)}."
    )


def paint_diagnosis(diagnosis: Diagnosis) -> RenderableType:
    table = Table(box=None, pad_edge=False, show_header=False)
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, style="bold")
    table.add_column(overflow="fold")
    for check in diagnosis.checks:
        detail = styled(check.detail)
        if check.fix:
            detail.append(f"\nFix: {check.fix}", "dim" if check.status == "missing" else "bold")
        table.add_row(Text(check.status, _HEALTH[check.status]), check.name, detail)
    return table
