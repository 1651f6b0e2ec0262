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
        list[str] | None,
        options.case("The sources, folders and cases to check. The default is those in the baseline."),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Check the kernels against the figures saved in this file."),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the kernels' figures in this file, as a new baseline."),
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Accept the current figures, and write them to the --baseline.")
    ] = False,
    no_spills: Annotated[bool, _limit("--no-spills", None, "Fail if a kernel spills registers.")] = False,
    no_scheduler: Annotated[
        list[str] | None, _limit("--no-scheduler", "MODE", "Fail on this Mesa scheduler mode, such as lifo.")
    ] = None,
    no_finding: Annotated[
        list[str] | None, _limit("--no-finding", "ID", "Fail on this finding, such as exposed-load-latency.")
    ] = None,
    most: Annotated[
        list[str] | None,
        _limit(
            "--max",
            "FIGURE=N",
            f"Fail if a figure exceeds a number (registers=100), or rises from the baseline by more than a "
            f"percentage (cost=+5%). {sheets.FIGURES}",
        ),
    ] = None,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TARGETS",
            help="Compile for these GPUs, such as tgl,dg2.",
            autocompletion=completion.targets,
        ),
    ] = None,
    toolchain: Annotated[
        list[str] | None,
        options.toolchain("The compilers, one for each API, such as mesa-25.0,igc-1.0.", metavar="NAMES"),
    ] = None,
    running: sheets.Running,
    jobs: sheets.Jobs = None,
    output: sheets.Output,
    build_flags: options.BuildFlags,
) -> None:
    """Check kernels against a baseline or against limits.

    Exits with 1 if a kernel fails.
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
