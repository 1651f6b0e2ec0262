"""The tables of the `toolchain` commands."""

from rich.console import Group, RenderableType
from rich.filesize import decimal
from rich.table import Table
from rich.text import Text

from isatool.report.plain import printable
from isatool.results.toolchains import ToolchainList, ToolchainRemoval

_STYLES = {"installed": "green", "damaged": "bold red", "available": "dim"}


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
