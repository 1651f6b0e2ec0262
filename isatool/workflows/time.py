"""Verifies and times a case."""

from pathlib import Path

from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.measure.plan import Plan
from isatool.results.execution import Execution
from isatool.results.finding import SideName
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.execute import execute


def time(
    case: str | Path,
    *,
    device: str | None = None,
    left: str | None = None,
    right: str | None = None,
    options: BuildOptions | None = None,
    plan: Plan | None = None,
    timeout: float = DEFAULT_DEADLINE,
) -> Execution:
    """`left` and `right` name toolchains whose drivers replace the system's on an Intel GPU."""
    named: dict[SideName, str | None] = {"left": left, "right": right}
    toolchains = {side: toolchain for side, toolchain in named.items() if toolchain is not None}
    return execute(
        load_case(case, options), device=device, toolchains=toolchains, plan=plan, deadline=timeout
    )
