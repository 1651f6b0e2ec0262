from pathlib import Path
from typing import Annotated, Any

import typer

from isatool.cli import completion, options, sheets
from isatool.cli.groups import with_option_groups


def _limit(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Limits")


@with_option_groups
def check(
    *,
    kernels: Annotated[
        list[str] | None, options.case("Sources, folders and cases. The default is the baseline's.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Hold the kernels to this file.")
    ] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a new baseline.")] = None,
    update: Annotated[bool, typer.Option("--update", help="Replace the figures in the --baseline.")] = False,
    no_spills: Annotated[bool, _limit("--no-spills", None, "Fail on any spill.")] = False,
    no_scheduler: Annotated[
        list[str] | None, _limit("--no-scheduler", "MODE", "Fail on a mode: lifo.")
    ] = None,
    no_finding: Annotated[list[str] | None, _limit("--no-finding", "ID", "Fail on this finding.")] = None,
    most: Annotated[
        list[str] | None, _limit("--max", "FIGURE=N", f"cost=+5% or registers=100. {sheets.FIGURES}")
    ] = None,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TARGETS", help="Compile for these: tgl,dg2.", autocompletion=completion.targets
        ),
    ] = None,
    toolchain: Annotated[
        list[str] | None, options.toolchain("One for each API: mesa-25.0,igc-1.0.", metavar="NAMES")
    ] = None,
    running: sheets.Running,
    jobs: sheets.Jobs = None,
    output: sheets.Output,
    build_flags: options.BuildFlags,
) -> None:
    """Hold kernels to a saved baseline or to stated limits.

    Exits with 1 if one fails.
    """
    from isatool.report.view.sheets.check import sheet_of_check
    from isatool.workflows.check.run import check as run_check

    result = run_check(
        kernels or (),
        sheets.limits(no_scheduler, no_finding, no_spills, most),
        baseline=baseline,
        save=save,
        update=update,
        targets=target,
        toolchains=toolchain,
        options=build_flags.options(),
        jobs=jobs,
        **running.keywords(),
        **output.keywords(),
    )
    output.show(result, sheet_of_check)
    result.raise_if_failed()
