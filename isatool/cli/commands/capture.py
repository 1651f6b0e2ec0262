from typing import Annotated

import typer

from isatool.cli import completion, options
from isatool.cli.output import console, show_json


def capture(
    command: Annotated[
        list[str], typer.Argument(metavar="-- PROGRAM [ARGS]", help="The program to run, and its arguments.")
    ],
    target: Annotated[
        str | None,
        typer.Option(
            metavar="GPU",
            help="Use a simulated device, which compiles for this GPU but runs nothing: "
            "tgl, dg2, a PCI id, ...",
            autocompletion=completion.targets,
        ),
    ] = None,
    toolchain: Annotated[
        list[str] | None,
        options.toolchain("The driver for the simulated device. Give it twice for both Mesa and IGC."),
    ] = None,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Run an unmodified program, and save the ISA of its kernels.

    Exits with the program's exit status.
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
