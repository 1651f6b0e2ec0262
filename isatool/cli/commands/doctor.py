import typer

from isatool.base.errors import EnvironmentFailure
from isatool.cli.options import DEFAULT_TIMEOUT, Json, Timeout
from isatool.cli.output import show


def doctor(timeout: Timeout = DEFAULT_TIMEOUT, json: Json = False) -> None:
    """Check the compilers and drivers, and suggest fixes.

    Each one is tried. Nothing is installed.
    """
    from isatool.report.terminal.toolchains import paint_diagnosis
    from isatool.workflows.doctor import doctor as diagnose

    diagnosis = diagnose(timeout)
    show(diagnosis, paint_diagnosis, json)
    if not diagnosis.ok:
        raise typer.Exit(EnvironmentFailure.exit_code)
