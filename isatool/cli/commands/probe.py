from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from isatool.cli import completion, options
from isatool.cli.output import console, say, show_json
from isatool.probes.tests import PROBES

if TYPE_CHECKING:
    from isatool.results.probe import ProbeRun


class _RunByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        names_a_command = bool(args) and args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if names_a_command else ["run", *args])


app = typer.Typer(
    cls=_RunByDefault,
    help="Measure a GPU's transfers, memory, compute and latency.\n\n"
    "It reports what is slow, and why. "
    "`isatool probe transfer` is short for `isatool probe run transfer`, and `isatool probe` runs them all.",
)


@app.command("run")
def run_probes(
    probes: Annotated[
        list[str] | None,
        typer.Argument(help=f"{', '.join(PROBES)}. Default: all.", autocompletion=completion.probes),
    ] = None,
    device: options.Device = None,
    api: Annotated[
        list[str] | None,
        typer.Option(
            "--api", metavar="API", help="opencl, vulkan, level-zero or xrt. Default: all that are installed."
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORDS", help="Run only tests with all these words in their name: 'copy pinned'."
        ),
    ] = None,
    thorough: Annotated[
        bool,
        typer.Option(
            "--thorough", help="Test every size, alignment, width and shape, and sample for longer."
        ),
    ] = False,
    max_time: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The time to spend on sampling each figure.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.1, help="The time limit for one test.")
    ] = 30.0,
    out: options.Out = None,
    html: options.Html = None,
    full: Annotated[
        bool, typer.Option("--full", help="Print every test, not a summary of each sweep.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Run probes on one device, through each API that reaches it."""
    from isatool.workflows.probe import probe

    run = probe(
        probes or (),
        device=device,
        apis=api or (),
        only=only or (),
        thorough=thorough,
        max_seconds=max_time,
        timeout=timeout,
        out=out,
    )
    _show(run, json, html, full)
    say(f"Saved {run.folder}")
    run.raise_if_failed()


def _show(run: "ProbeRun", json: bool, html: Path | None, full: bool) -> None:
    if html:
        from isatool.base.whole_file import write_whole
        from isatool.workflows.report import render_report

        write_whole(html, render_report(run))
        say(f"Wrote {html}")
    if json:
        show_json(run)
    else:
        from isatool.report.terminal.sheet import paint_sheet
        from isatool.report.view.sheets.probe import sheet_of_probe
        from isatool.report.view.sheets.probe_logs import sheet_of_log

        paint_sheet(sheet_of_log(run) if run.log else sheet_of_probe(run), console(), full)


@app.command("read")
def read_logs(
    log: Annotated[
        Path,
        typer.Argument(help="A benchmark's output, whole or in part, or a saved run. - is standard input."),
    ],
    other: Annotated[
        Path | None, typer.Argument(help="A second log or run, to compare with the first.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="Save the log as a run, for `isatool bug`.")
    ] = None,
    html: options.Html = None,
    full: Annotated[bool, typer.Option("--full", help="Print every row.")] = False,
    json: options.Json = False,
) -> None:
    """Diagnose the output of clpeak, ze_peak, ze_bandwidth or compute-benchmarks, or compare two."""
    from isatool.workflows.probe_logs import compare_probe_logs, read_probe_log

    if other is None:
        run = read_probe_log(log, out=out)
        _show(run, json, html, full)
        if out:
            say(f"Saved {run.folder}")
        return
    if out or html:
        raise typer.BadParameter(
            "--out and --html take one log. A comparison is printed, or given by --json."
        )
    comparison = compare_probe_logs(log, other)
    if json:
        show_json(comparison)
    else:
        from isatool.report.terminal.sheet import paint_sheet
        from isatool.report.view.sheets.probe_logs import sheet_of_probe_comparison

        paint_sheet(sheet_of_probe_comparison(comparison), console(), full)
