"""What `capture` saved."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from isatool.base.registry import api_title
from isatool.report.plain import printable
from isatool.report.terminal.text import styled
from isatool.results.listing import Capture


def paint_capture(result: Capture) -> RenderableType:
    notes = [styled(note, "yellow") for note in result.notes]
    if result.folder is None:
        return Group(*notes)
    table = Table(box=None, pad_edge=False)
    table.add_column("File", overflow="fold")
    table.add_column("API", no_wrap=True)
    table.add_column("SIMD", justify="right")
    has_spec = any(listing.spec for listing in result.listings)
    if has_spec:
        table.add_column("Specialisation constants")
    for listing in result.listings:
        spec = " ".join(f"{number}={value}" for number, value in listing.spec.items())
        table.add_row(
            listing.file, api_title(listing.api), str(listing.simd_width or "?"), *[spec] * has_spec
        )
    origin = f" by {' and '.join(result.toolchains)} for {result.target}" if result.target else ""
    heading = Text.assemble(printable(f"Compiled{origin}, and saved in "), (printable(result.folder), "bold"))
    return Group(heading, table, *notes)
