from typing import TYPE_CHECKING, Annotated

import typer

from isatool.cli import completion
from isatool.cli.options import Json
from isatool.cli.output import console, show_json

if TYPE_CHECKING:
    from isatool.results.toolchains import ToolchainList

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
    from isatool.workflows.toolchains import list_toolchains

    _show(list_toolchains(), json)


@app.command()
def install(names: Names = None, everything: Everything = False, json: Json = False) -> None:
    """Install toolchains ahead of their first use, update a `latest` one, or repair a damaged one."""
    from isatool.workflows.toolchains import install_toolchains

    _show(install_toolchains(_chosen(names, everything)), json)


@app.command()
def remove(names: Names = None, everything: Everything = False, json: Json = False) -> None:
    """Delete toolchains. Packages that another toolchain uses are kept."""
    from isatool.report.terminal.toolchains import paint_removal
    from isatool.workflows.toolchains import remove_toolchains

    result = remove_toolchains(_chosen(names, everything))
    if json:
        show_json(result)
    else:
        console().print(paint_removal(result))


def _chosen(names: list[str] | None, everything: bool) -> list[str] | None:
    if bool(names) == everything:
        raise typer.BadParameter("Give one or more names, or --all.")
    return names or None


def _show(result: "ToolchainList", json: bool) -> None:
    from isatool.report.terminal.toolchains import paint_toolchains

    if json:
        show_json(result)
    else:
        console().print(paint_toolchains(result))
