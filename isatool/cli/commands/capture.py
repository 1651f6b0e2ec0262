from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.options import Texts, option
from isatool.cli.output import console, show_json


def capture(
    command: Annotated[list[str], typer.Argument(metavar="-- PROGRAM [ARGS]", help="The program to run.")],
    target: Annotated[
        str | None, option("--target GPU", "Use a mock device that compiles for this GPU, and runs nothing.")
    ] = None,
    toolchain: Annotated[
        Texts, option("--toolchain TOOLCHAIN", "The mock device's driver. Give it twice for Mesa and IGC.")
    ] = None,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Run an unmodified program, and save the ISA of its kernels.

    Exits with the program's exit status.
    """
    from isatool.report.terminal.capture import paint_capture
    from isatool.workflows.programs.capture import capture as capture_program

    result = capture_program(
        command, target=target, toolchains=toolchain or (), out=out, keep_stdout_clear=json
    )
    if json:
        show_json(result)
    else:
        # Standard output is the program's.
        console(stderr=True).print(paint_capture(result))
    raise typer.Exit(result.exit_status)
