from typing import Annotated

import typer

from isatool.cli import completion
from isatool.cli.options import Json
from isatool.cli.output import show

app = typer.Typer(no_args_is_help=True, help="Manage the compilers and drivers that isatool downloads.")

Names = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="NAME...",
        help="Toolchains, such as mesa-25.0, igc-latest or pocl.",
        autocompletion=completion.installable,
    ),
]
Everything = Annotated[bool, typer.Option("--all", help="Everything that `toolchain list` shows.")]


@app.command("list")
def list_(json: Json = False) -> None:
    """List the installed and the available toolchains."""
    from isatool.report.terminal.toolchains import paint_toolchains
    from isatool.workflows.toolchains import list_toolchains

    show(list_toolchains(), paint_toolchains, json)


@app.command()
def install(names: Names = None, everything: Everything = False, json: Json = False) -> None:
    """Install toolchains ahead of their first use, update a `latest` one, or repair a damaged one."""
    from isatool.report.terminal.toolchains import paint_toolchains
    from isatool.workflows.toolchains import install_toolchains

    show(install_toolchains(_chosen(names, everything)), paint_toolchains, json)


@app.command()
def remove(names: Names = None, everything: Everything = False, json: Json = False) -> None:
    """Delete toolchains. Packages that another toolchain uses are kept."""
    from isatool.report.terminal.toolchains import paint_removal
    from isatool.workflows.toolchains import remove_toolchains

    show(remove_toolchains(_chosen(names, everything)), paint_removal, json)


def _chosen(names: list[str] | None, everything: bool) -> list[str] | None:
    if bool(names) == everything:
        raise typer.BadParameter("Give one or more names, or --all.")
    return names or None
