"""The command tree."""

import gc
import pkgutil
from importlib import import_module

import typer

from isatool.cli import commands
from isatool.cli.ending import run_to_the_end
from isatool.cli.output import StderrProgress
from isatool.results.progress import set_progress

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def isatool() -> None:
    """Find out why a GPU kernel is slower in Vulkan than in OpenCL, and prove it."""
    set_progress(StderrProgress())


for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    # Parsing and analysis make many small objects and few cycles, which the default would scan over and over.
    gc.set_threshold(200_000)
    run_to_the_end(lambda: app(prog_name="isatool"))
