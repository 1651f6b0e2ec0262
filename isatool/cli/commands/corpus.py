from pathlib import Path
from typing import Annotated

import typer

from isatool.cli import options, sheets
from isatool.cli.groups import with_option_groups
from isatool.cli.options import SOURCES, option


@with_option_groups
def corpus(
    *,
    folder: Annotated[Path, typer.Argument(help=f"A folder of sources ({SOURCES}), at any depth.")],
    left: Annotated[
        list[str], option("--left TOOLCHAINS", "The old compiler, or one for each API: mesa-25.0,igc-1.0.")
    ],
    right: Annotated[list[str], option("--right TOOLCHAINS", "The new compiler, or one for each API.")],
    target: options.Target = None,
    diffs: Annotated[int, option("--diffs N", "Save ISA diffs of the N worst regressions.", least=0)] = 10,
    jobs: sheets.Jobs = None,
    cluster: Annotated[str | None, option("--cluster ADDRESS", "Compile on this Dask cluster.")] = None,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    output: sheets.Output,
    build_flags: options.BuildFlags,
) -> None:
    """Compare two compilers over a folder, as shader-db does.

    Builds are cached, so the same command resumes an interrupted run.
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
