from pathlib import Path
from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.groups import with_option_groups
from isatool.cli.output import console, show_json


@with_option_groups
def new(
    *,
    left: Annotated[Path, typer.Argument(help=f"A kernel's source: {options.SOURCES}.")],
    right: Annotated[Path | None, typer.Argument(help="The source to compare it with.")] = None,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    json: options.Json = False,
    build_flags: options.BuildFlags,
) -> None:
    """Write a case file for your own kernels.

    It goes in the working directory.
    """
    from isatool.workflows.new import new

    result = new(left, right, options=build_flags.options(), timeout=timeout)
    if json:
        show_json(result)
    else:
        from isatool.report.terminal.cases import paint_new_case

        console().print(paint_new_case(result), soft_wrap=True)
