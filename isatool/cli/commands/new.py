"""`isatool new`."""

from pathlib import Path
from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.output import console, show_json

app = typer.Typer()


@app.command()
def new(
    left: Annotated[Path, typer.Argument(help="A .cl, .comp or .spv file.")],
    right: Annotated[Path | None, typer.Argument(help="The source to compare it with.")] = None,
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
    """Write a case for your own kernels, in the working directory."""
    from isatool.workflows.new import new

    build = options.build_options(defines, include_dirs, entry, spec, simd, robust, cl_options)
    result = new(left, right, options=build, timeout=timeout)
    if json:
        show_json(result)
    else:
        from isatool.report.terminal.cases import paint_new_case

        console().print(paint_new_case(result), soft_wrap=True)
