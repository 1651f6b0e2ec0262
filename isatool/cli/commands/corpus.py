from pathlib import Path
from typing import Annotated

import typer

from isatool.cli import options, sheets

app = typer.Typer()


@app.command()
def corpus(
    folder: Annotated[Path, typer.Argument(help="A folder of .comp, .spv and .cl files, at any depth.")],
    left: Annotated[
        list[str],
        typer.Option(metavar="TOOLCHAIN", help="The compiler before. One for each API: mesa-25.0,igc-1.0."),
    ],
    right: Annotated[list[str], typer.Option(metavar="TOOLCHAIN", help="The compiler after.")],
    target: options.Target = None,
    diffs: Annotated[int, typer.Option(metavar="N", min=0, help="Save the diffs of the N worst.")] = 10,
    jobs: sheets.Jobs = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Compile on this Dask scheduler's workers.")
    ] = None,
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
    """Compile a folder with two toolchains, and report helped and HURT. A killed run resumes."""
    from isatool.report.sheets.corpus import sheet_of_corpus
    from isatool.workflows.corpus.run import corpus as run_corpus

    result = run_corpus(
        folder,
        left=left,
        right=right,
        target=target,
        options=options.build_options(defines, include_dirs, entry, spec, simd, robust, cl_options),
        diffs=diffs,
        jobs=jobs,
        cluster=cluster,
        timeout=timeout,
        out=out,
        html=html,
        csv=csv,
    )
    sheets.show(result, sheet_of_corpus, json, full)
    result.raise_if_failed()
