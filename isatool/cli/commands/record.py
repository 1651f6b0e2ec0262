from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.options import Texts, option
from isatool.cli.output import console, show_json


def record(
    command: Annotated[list[str], typer.Argument(metavar="-- PROGRAM [ARGS]", help="The program to run.")],
    kernel: Annotated[
        Texts,
        option("--kernel -k NAME", "Record only kernels whose names contain this. It may have * in it."),
    ] = None,
    max_size: Annotated[str, option("--max-size SIZE", "The most buffer data to save.")] = "1G",
    api: Annotated[
        str | None, option("--api API", "Record only vulkan or opencl, and set up no other driver.")
    ] = None,
    target: Annotated[
        str | None,
        option("--target GPU", "Show the program this GPU. Nothing runs, so inputs are generated."),
    ] = None,
    toolchain: Annotated[
        Texts, option("--toolchain TOOLCHAIN", "The driver for --target. Give it twice for Mesa and IGC.")
    ] = None,
    out: options.Out = None,
    full: Annotated[bool, option("--full", "List every kernel.")] = False,
    json: options.Json = False,
) -> None:
    """Run an unmodified program, and save its launches as cases.

    Prints the kernels by their time on the device, and exits with the program's exit status.
    """
    from isatool.report.terminal.sheet import paint_sheet
    from isatool.report.view.sheets.recording import sheet_of_recording
    from isatool.workflows.programs.record import record as record_program

    result = record_program(
        command,
        target=target,
        toolchains=toolchain or (),
        api=api,
        kernels=kernel or (),
        max_size=max_size,
        out=out,
        keep_stdout_clear=json,
    )
    if json:
        show_json(result)
    else:
        # Standard output is the program's.
        paint_sheet(sheet_of_recording(result), console(stderr=True), full)
    raise typer.Exit(result.exit_status)
