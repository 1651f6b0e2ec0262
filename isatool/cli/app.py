"""The command tree, in the order of `--help`."""

import gc
import os
from typing import Annotated

import typer

from isatool import __version__
from isatool.base.progress import set_progress
from isatool.cli.commands import (
    bisect,
    bug,
    capture,
    cases,
    check,
    compare,
    corpus,
    devices,
    diff,
    doctor,
    dump,
    inspect,
    new,
    probe,
    record,
    report,
    shrink,
    sweep,
    time,
    toolchain,
    tune,
)
from isatool.cli.ending import run_to_the_end
from isatool.cli.output import StderrProgress

_PAIRS = "Compare two kernels"
_LISTINGS = "Get and read ISA"
_BATCHES = "Compare many builds"
_MACHINE = "This machine"

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)

app.command(rich_help_panel=_PAIRS)(compare.compare)
app.command(rich_help_panel=_PAIRS)(cases.cases)
app.command(rich_help_panel=_PAIRS, context_settings={"allow_interspersed_args": False})(record.record)
app.command(rich_help_panel=_PAIRS)(new.new)
app.command(rich_help_panel=_PAIRS)(time.time)
app.command(rich_help_panel=_PAIRS)(tune.tune)
app.command(rich_help_panel=_PAIRS)(shrink.shrink)
app.command(rich_help_panel=_PAIRS)(report.report)
app.command(rich_help_panel=_PAIRS)(bug.bug)

app.command(rich_help_panel=_LISTINGS)(dump.dump)
app.command(rich_help_panel=_LISTINGS, context_settings={"allow_interspersed_args": False})(capture.capture)
app.command(rich_help_panel=_LISTINGS)(inspect.inspect)
app.command(rich_help_panel=_LISTINGS)(diff.diff)

app.command(rich_help_panel=_BATCHES)(sweep.sweep)
app.command(rich_help_panel=_BATCHES)(corpus.corpus)
app.command(rich_help_panel=_BATCHES)(bisect.bisect)
app.command(rich_help_panel=_BATCHES)(check.check)

app.command(rich_help_panel=_MACHINE)(devices.devices)
app.command(rich_help_panel=_MACHINE)(doctor.doctor)
app.add_typer(probe.app, name="probe", rich_help_panel=_MACHINE)
app.add_typer(toolchain.app, name="toolchain", rich_help_panel=_MACHINE)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"isatool {__version__}")
        raise typer.Exit


@app.callback()
def isatool(
    context: typer.Context,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Find out why a GPU kernel is slow, and prove it.

    A case is a TOML file that names two kernels, the left and the right side, and their inputs.

    A toolchain is one version of a compiler, such as mesa-25.0, or the path of your own build.
    """
    set_progress(StderrProgress())
    # Once numpy is loaded, a BLAS thread on each core would spin for 30 ms. A user's program is left alone.
    if context.invoked_subcommand not in ("record", "capture"):
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


def main() -> None:
    # Parsing and analysis make many small objects and few cycles, which the default would scan over and over.
    gc.set_threshold(200_000)
    run_to_the_end(lambda: app(prog_name="isatool"))
