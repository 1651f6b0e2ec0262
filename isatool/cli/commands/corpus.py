from pathlib import Path
from typing import Annotated

import typer

from isatool.cli import options, sheets
from isatool.cli.groups import with_option_groups


@with_option_groups
def corpus(
    *,
    folder: Annotated[Path, typer.Argument(help="A folder of .comp, .spv and .cl files, at any depth.")],
    left: Annotated[
        list[str], options.toolchain("The compiler before. One for each API: mesa-25.0,igc-1.0.")
    ],
    right: Annotated[list[str], options.toolchain("The compiler after.")],
    target: options.Target = None,
    diffs: Annotated[int, typer.Option(metavar="N", min=0, help="Save the diffs of the N worst.")] = 10,
    jobs: sheets.Jobs = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Compile on this Dask scheduler's workers.")
    ] = None,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    output: sheets.Output,
    build_flags: options.BuildFlags,
) -> None:
    """Compile a folder with two toolchains: helped and HURT.

    A killed run resumes.
    """
    from isatool.report.view.sheets.corpus import sheet_of_corpus
    from isatool.workflows.corpus.run import corpus as run_corpus

    result = run_corpus(
        folder,
        left=left,
        right=right,
        target=target,
        options=build_flags.options(),
        diffs=diffs,
        jobs=jobs,
        cluster=cluster,
        timeout=timeout,
        **output.keywords(),
    )
    output.show(result, sheet_of_corpus)
    result.raise_if_failed()
