"""The options and the output that sweep, corpus, bisect and check share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypedDict, TypeVar

from typer import BadParameter

from isatool.cli import options
from isatool.cli.options import Texts, option
from isatool.cli.output import console, say, show_json
from isatool.results.metrics import ROW_METRICS

if TYPE_CHECKING:
    from isatool.measure.plan import Plan
    from isatool.report.view.sheets.model import Sheet
    from isatool.results.bisection import Bisection
    from isatool.results.check import CheckRun
    from isatool.results.corpus import Corpus
    from isatool.results.limits import Limits
    from isatool.results.sweep import Sweep

R = TypeVar("R", "Sweep", "Corpus", "Bisection", "CheckRun")

FIGURES = (
    f"The figures are {', '.join(ROW_METRICS)}. "
    "Cost is the estimated cycles for the same work, and time is in seconds."
)

Csv = Annotated[Path | None, option("--csv FILE", "Also write every row as CSV.")]
Full = Annotated[bool, option("--full", "Print every row and column.")]
Jobs = Annotated[int | None, option("--jobs -j N", "Parallel builds. The default is one per core.", least=1)]
Side = Annotated[str | None, option("--side left|right", "The case's side to use. The default is the right.")]


def limits(schedulers: Texts, findings: Texts, spills: bool, most: Texts) -> "Limits":
    from isatool.results.limits import Limits

    def names(texts: Texts) -> tuple[str, ...]:
        return tuple(name.strip().lower() for text in texts or [] for name in text.split(","))

    amounts = {}
    for text in names(most):
        figure, equals, amount = (part.strip() for part in text.partition("="))
        if not equals:
            raise BadParameter(f"{text!r} has no amount. Write FIGURE=NUMBER, or a rise such as cost=+5%.")
        amounts[figure] = amount
    return Limits(schedulers=names(schedulers), findings=names(findings) + ("spills",) * spills, most=amounts)


class _RunKeywords(TypedDict):
    run: bool
    device: str | None
    plan: "Plan"
    timeout: float


@dataclass
class Running(options.TimingFlags):
    no_run: options.NoRun = False
    device: options.Device = None
    timeout: options.Timeout = options.DEFAULT_TIMEOUT

    def keywords(self, margin: float | None = None) -> _RunKeywords:
        return _RunKeywords(
            run=not self.no_run, device=self.device, plan=self.plan(margin), timeout=self.timeout
        )


class _FileKeywords(TypedDict):
    out: Path | None
    html: Path | None
    csv: Path | None


@dataclass
class Output:
    out: options.Out = None
    html: options.Html = None
    csv: Csv = None
    full: Full = False
    json: options.Json = False

    def keywords(self) -> _FileKeywords:
        return _FileKeywords(out=self.out, html=self.html, csv=self.csv)

    def show(self, result: R, view: "Callable[[R], Sheet]") -> None:
        if self.json:
            show_json(result)
        else:
            from isatool.report.terminal.sheet import paint_sheet

            paint_sheet(view(result), console(), self.full)
        if result.folder:
            say(f"Saved {result.folder}/report.html")
