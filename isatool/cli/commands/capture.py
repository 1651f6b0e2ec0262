from typing import Annotated

import typer

from isatool.cli import completion, options
from isatool.cli.output import console, show_json


def capture(
    command: Annotated[list[str], typer.Argument(metavar="-- PROGRAM [ARGS]", help="What to run.")],
    target: Annotated[
        str | None,
        typer.Option(
            metavar="T",
            help="Run on a stand-in for this GPU: tgl, dg2, a PCI id, ...",
            autocompletion=completion.targets,
        ),
    ] = None,
    toolchain: Annotated[
        list[str] | None,
        options.toolchain("Run on the stand-in with this driver. Once for Mesa, once for IGC.", metavar="X"),
    ] = None,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Run an unmodified program, and save the ISA of its kernels.

    Ends with the program's exit status.
    """
    from isatool.report.terminal.capture import paint_capture
    from isatool.workflows.capture.run import capture as capture_program

    result = capture_program(
        command, target=target, toolchains=toolchain or (), out=out, keep_stdout_clear=json
    )
    if json:
        show_json(result)
    else:
        # Standard output is the program's.
        console(stderr=True).print(paint_capture(result))
    raise typer.Exit(result.exit_status)
