"""`isatool time`."""

from typing import Annotated

import typer

from isatool.cli import options, sampling
from isatool.cli.output import console, show_json

app = typer.Typer()


@app.command()
def time(
    case: Annotated[str, typer.Argument(help="A case file, or a bundled name such as matmul.")],
    device: options.Device = None,
    left: Annotated[
        str | None, typer.Option(metavar="TOOLCHAIN", help="On an Intel GPU, the left side's driver.")
    ] = None,
    right: Annotated[
        str | None, typer.Option(metavar="TOOLCHAIN", help="On an Intel GPU, the right side's driver.")
    ] = None,
    cold: sampling.Cold = False,
    max_time: sampling.MaxTime = None,
    margin: sampling.Margin = None,
    timeout: options.Timeout = 60.0,
    json: options.Json = False,
    defines: options.Defines = None,
    include_dirs: options.IncludeDirs = None,
    entry: options.Entry = None,
    spec: options.Spec = None,
    simd: options.Simd = None,
    robust: options.Robust = False,
    cl_options: options.ClOptions = "",
) -> None:
    """Check that a case's sides agree, and time them."""
    from isatool.workflows.time import time

    result = time(
        case,
        device=device,
        left=left,
        right=right,
        options=options.build_options(defines, include_dirs, entry, spec, simd, robust, cl_options),
        plan=sampling.plan(cold, max_time, margin),
        timeout=timeout,
    )
    if json:
        show_json(result)
    else:
        from isatool.report.terminal.execution import paint_execution

        console().print(paint_execution(result))
    result.raise_if_failed()
