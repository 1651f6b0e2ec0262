"""Verifies and times a case."""

from os import PathLike

from isatool.base.registry import caveats
from isatool.case.build_options import BuildOptions
from isatool.case.defines import avoid_redefinitions
from isatool.case.load import load_case
from isatool.engine.run.execute import execution_of, measure
from isatool.engine.toolchains import install_to_run
from isatool.measure.plan import Plan
from isatool.results.execution import Execution
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.compare.case import named_toolchains, require_compatible


def time(
    case: str | PathLike[str],
    *,
    device: str | None = None,
    left: str | None = None,
    right: str | None = None,
    options: BuildOptions | None = None,
    plan: Plan | None = None,
    timeout: float = DEFAULT_DEADLINE,
) -> Execution:
    """`left` and `right` name toolchains whose drivers replace the system's on an Intel GPU."""
    toolchains = named_toolchains(left, right)
    loaded = avoid_redefinitions(load_case(case, options))
    require_compatible(loaded, toolchains)
    if loaded.runnable:
        install_to_run(loaded, device, timeout, compilers=[], even_on_a_gpu=False)
    result = execution_of(measure(loaded, device=device, toolchains=toolchains, plan=plan, deadline=timeout))
    result.notes += caveats(side.source for side in loaded.sides.values())
    return result
