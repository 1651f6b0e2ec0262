"""Says what a run has shown as soon as it is known, since the report may be many seconds away."""

from isatool.base.progress import progress
from isatool.base.registry import api_title
from isatool.report.view.model import Statement
from isatool.report.view.statements import diff_statements, speed_statement
from isatool.report.view.verification import verification_statement
from isatool.results.diff import Diff
from isatool.results.execution import Execution
from isatool.results.finding import SideName


def say_results(execution: Execution) -> None:
    """The details are left to the report, which keeps recorded values out of them."""
    if execution.verification and execution.error is None:
        results = verification_statement(execution.verification, execution.verified_on, _titles(execution))
        _say(results._replace(detail=""))


def say_times(execution: Execution) -> None:
    """A CPU's time says nothing about a GPU, so it is left out, as it is from the report's verdict."""
    timing = execution.timing
    if timing and timing.ratio is not None and timing.device_kind == "gpu":
        _say(speed_statement(timing, execution, _titles(execution)))
        for difference in execution.unfair:
            progress().say(f"unfair: {difference}")


def say_estimate(diff: Diff, execution: Execution | None, titles: dict[SideName, str]) -> None:
    """It is the verdict only where no GPU was timed."""
    if not (execution and execution.timing and execution.timing.device_kind == "gpu"):
        _say(diff_statements(diff, titles, titles)[0]._replace(detail=""))


def _say(statement: Statement) -> None:
    progress().say(f"{statement.origin}: {statement.text}" if statement.origin else statement.text)


def _titles(execution: Execution) -> dict[SideName, str]:
    apis = {name: api_title(device.api) for name, device in execution.devices.items()}
    return apis if len({*apis.values()}) == 2 else {"left": "Left", "right": "Right"}
