"""The fewest lines of each listing that show the cause, in a form that `isatool diff` reads back."""

from collections.abc import Collection

from isatool.report.issue.names import side_name
from isatool.report.markdown.story import code_excerpt
from isatool.report.markdown.syntax import as_text
from isatool.report.view.excerpt import Fold, excerpt
from isatool.report.view.model import SideView, View
from isatool.report.view.wording import where_the_time_goes
from isatool.results.comparison import Comparison
from isatool.results.finding import Finding, SideName

_ROWS = range(5, 17)
# One instance could be chance, and a third shows nothing new.
_INSTANCES = 2


def excerpts(run: Comparison, view: View, blamed: SideName | None, findings: list[Finding]) -> list[str]:
    blocks = []
    for side in view.sides:
        cited = (finding.lines for finding in findings if side.name == blamed)
        evidence = _strongest(side, list(cited)) or view.leading_evidence(side)
        head = f"{side_name(run, side.name)}, {where_the_time_goes(side.result)} of listings/{side.name}.asm"
        blocks += [
            f"**{as_text(head)}.** {as_text(side.result.pattern)}:",
            code_excerpt(side, _fewest_rows(side, evidence[:_INSTANCES]), evidence[:_INSTANCES]),
        ]
    return blocks


def _strongest(side: SideView, cited: list[list[int]]) -> list[int]:
    """The lines of the first finding that shows itself more than once in the loop, or else of the first."""
    focus = {line.instruction.line for line in side.focus}
    shown = [inside for lines in cited if (inside := [line for line in lines if line in focus])]
    loads = (lines for lines in shown if len(lines) >= _INSTANCES and side.lines[lines[0]].load)
    return next(loads, shown[0] if shown else [])


def _fewest_rows(side: SideView, evidence: Collection[int]) -> int:
    """Enough for each line of evidence, and for the first use of each that is a load."""
    focus = {line.instruction.line: line for line in side.focus}
    uses = [load.first_use for at in evidence if at in focus and (load := focus[at].load)]
    wanted = focus.keys() & {*evidence, *uses}
    for rows in _ROWS:
        shown = {
            row.instruction.line for row in excerpt(side.focus, rows, evidence) if not isinstance(row, Fold)
        }
        if wanted and wanted <= shown:
            return rows
    return _ROWS[len(_ROWS) // 2]
