from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.options import option
from isatool.cli.output import say, show_json


class SideChoice(StrEnum):
    left = "left"
    right = "right"


def bug(
    run: Annotated[Path, typer.Argument(help="A run folder that `compare` or `probe` saved.")],
    side: Annotated[
        SideChoice | None, option("--side", "Report against this side's compiler, whichever the run blames.")
    ] = None,
    out: Annotated[Path | None, option("--out DIR", "Where to write. The default is inside the run.")] = None,
    with_data: Annotated[
        bool, option("--with-data", "Attach a recorded case's buffers, which may be private.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Write a bug report and an archive that reproduces it.

    It is addressed to a compiler or a driver. Nothing is sent.
    """
    from isatool.workflows.bug.run import bug as write_bug

    result = write_bug(run, side=side.value if side else None, out=out, with_data=with_data)
    if json:
        show_json(result)
    else:
        typer.echo(result.text)
    for note in result.notes:
        say(note)
    say(f"Wrote {result.issue_file}")
    say(f"Wrote {result.archive} ({result.archive_bytes / 1000:,.0f} kB)")
    if result.tracker:
        say(f"Nothing was sent. Read both, then file them at {result.tracker}")
