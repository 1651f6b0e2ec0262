from pathlib import Path
from typing import Annotated, Any

import typer

from isatool.cli import options, sampling, sheets

app = typer.Typer()


def _limit(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Limits")


@app.command()
def check(
    kernels: Annotated[
        list[str] | None, typer.Argument(help="Sources, folders and cases. The default is the baseline's.")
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
        list[str] | None, typer.Option(metavar="TARGETS", help="Compile for these: tgl,dg2.")
    ] = None,
    toolchain: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="One for each API: mesa-25.0,igc-1.0.")
    ] = None,
    no_run: sheets.NoRun = False,
    device: options.Device = None,
    cold: sampling.Cold = False,
    max_time: sampling.MaxTime = None,
    jobs: sheets.Jobs = None,
    timeout: options.Timeout = 60.0,
    out: options.Out = None,
    html: options.Html = None,
    csv: sheets.Csv = None,
    full: sheets.Full = False,
    json: options.Json = False,
    defines: options.Defines = None,
    include_dirs: options.IncludeDirs = None,
    entry: options.Entry = None,
    spec: options.Spec = None,
    simd: options.Simd = None,
    robust: options.Robust = False,
    cl_options: options.ClOptions = "",
) -> None:
    """Hold kernels to a saved baseline or to stated limits. Exit 1 if one fails."""
    from isatool.report.sheets.check import sheet_of_check
    from isatool.workflows.check.run import check as run_check

    result = run_check(
        kernels or (),
        sheets.limits(no_scheduler, no_finding, no_spills, most),
        baseline=baseline,
        save=save,
        update=update,
        targets=target,
        toolchains=toolchain,
        options=options.build_options(defines, include_dirs, entry, spec, simd, robust, cl_options),
        run=not no_run,
        device=device,
        plan=sampling.plan(cold, max_time, None),
        jobs=jobs,
        timeout=timeout,
        out=out,
        html=html,
        csv=csv,
    )
    sheets.show(result, sheet_of_check, json, full)
    result.raise_if_failed()
