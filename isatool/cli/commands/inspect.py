from typing import TYPE_CHECKING, Annotated

from isatool.cli import options, sheets
from isatool.cli.groups import with_option_groups
from isatool.cli.options import SOURCES, option
from isatool.cli.output import console, show_json

if TYPE_CHECKING:
    from isatool.workflows.inspect.ranking import Ranking
    from isatool.workflows.inspect.run import Detailed

_INPUT = (
    f"An ISA listing, a log, or - for standard input; a source ({SOURCES}); a case file or a bundled case; "
    "a saved run; or a folder of listings, sources or cases, such as a recording."
)
_TOOLCHAIN = "A compiler like mesa-25.0, or one for each API. By default, the case's or the newest."


@with_option_groups
def inspect(
    *,
    input: Annotated[str, options.case(_INPUT)],
    target: options.Target = None,
    toolchain: Annotated[str, option("--toolchain TOOLCHAINS", _TOOLCHAIN)] = "",
    device: Annotated[
        str | None, option("--device DEVICE", "Build with the driver of this GPU from `isatool devices`.")
    ] = None,
    generation: options.Generation = None,
    no_run: options.NoRun = False,
    jobs: sheets.Jobs = None,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    full: options.Full = False,
    json: options.Json = False,
    build_flags: options.BuildFlags,
) -> None:
    """Show a kernel's figures and findings, or rank a folder.

    Sources and cases are compiled, and a case's machine code is emulated. Nothing runs on a device.
    """
    from isatool.workflows.inspect.request import Request
    from isatool.workflows.inspect.run import Detailed, inspected

    found = inspected(
        input,
        Request(generation, target, toolchain, device, build_flags.options(), timeout, jobs, not no_run),
    )
    if isinstance(found, Detailed):
        _show_details(found, full, json)
    else:
        _show_ranking(found, full, json)


def _show_details(found: "Detailed", full: bool, json: bool) -> None:
    if json:
        show_json(found.result)
        return

    from isatool.report.terminal.story import paint_stories

    paint_stories(found.views(), console(), full)


def _show_ranking(ranking: "Ranking", full: bool, json: bool) -> None:
    result = ranking.with_programs() if json else ranking.without_programs()
    if json:
        show_json(result)
    else:
        from isatool.report.terminal.sheet import paint_sheet
        from isatool.report.view.sheets.folder import sheet_of_folder

        paint_sheet(sheet_of_folder(result, None if full else console().width), console(), full)
    result.raise_if_failed()
