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
    quick: Annotated[
        bool, option("--quick", "Try no other version and no edit, and do not shrink the source.")
    ] = False,
    budget: options.ShrinkBudget = options.DEFAULT_SHRINK_BUDGET,
    tuned: Annotated[
        Path | None, option("--tuned DIR", "Take the workaround from this run of `tune`.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Write a bug report and an archive that reproduces it.

    It tries the other installed versions, looks for a workaround and shrinks the source. Nothing is sent.
    """
    from isatool.workflows.bug.run import bug as write_bug

    result = write_bug(
        run,
        side=side.value if side else None,
        out=out,
        with_data=with_data,
        quick=quick,
        budget=budget,
        tuned=tuned,
    )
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
