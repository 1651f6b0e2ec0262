"""The steps of a comparison, in order."""

from pathlib import Path
from typing import TYPE_CHECKING

from isatool.case.build_options import BuildOptions
from isatool.case.model import Case
from isatool.measure.plan import Plan
from isatool.results.comparison import Comparison
from isatool.results.errors import DeadlineExceeded, DriverCrash
from isatool.results.execution import Execution
from isatool.results.finding import SideName
from isatool.results.progress import progress
from isatool.results.run_folder import check_destination, new_run_folder
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.compare.case import named_toolchains, opened_case
from isatool.workflows.compare.listings import Gathered, gather_listings
from isatool.workflows.downloads import install_to_compile, install_to_run, offline_compilers

if TYPE_CHECKING:
    from isatool.report.view.model import View


def compare(
    case: str | Path,
    right_source: str | Path | None = None,
    *,
    device: str | None = None,
    target: str | None = None,
    left: str | None = None,
    right: str | None = None,
    run: bool = True,
    out: str | Path | None = None,
    options: BuildOptions | None = None,
    plan: Plan | None = None,
    timeout: float = DEFAULT_DEADLINE,
) -> Comparison:
    """Verifies, times, dumps and diffs a case, or diffs two bare sources, and saves the run.

    `left` and `right` are toolchains. Results that differ and a kernel that crashes or hangs still give a
    comparison: see `Comparison.raise_if_failed`.
    """
    toolchains = named_toolchains(left, right)
    with opened_case(case, right_source, options or BuildOptions(), toolchains) as loaded:
        return compare_case(
            loaded, toolchains, device=device, target=target, run=run, out=out, plan=plan, timeout=timeout
        )[0]


def compare_case(
    case: Case,
    toolchains: dict[SideName, str],
    *,
    device: str | None,
    target: str | None,
    run: bool,
    out: str | Path | None,
    plan: Plan | None,
    timeout: float,
) -> tuple[Comparison, "View"]:
    destination = None if out is None else Path(out)
    check_destination(destination)
    runs = run and case.runnable and not (case.confined and device is None)
    compilers = offline_compilers(case, toolchains, target)
    if runs:
        install_to_run(case, device, timeout, compilers, even_on_a_gpu=target is not None)
    else:
        install_to_compile(case, compilers)
    # A named target is compiled for first, so that a mistake in it is met before the longer run.
    gathered = gather_listings(case, {}, toolchains, target, timeout, _load_reports) if target else None
    execution = None
    if runs:
        from isatool.workflows.execute import execute

        execution = execute(
            case, device=device, toolchains=toolchains, listings=not target, plan=plan, deadline=timeout
        )
    elif run and case.confined and device is None:
        progress().say("A saved run is only compiled. Name a GPU with --device to run its kernels too.")
    elif run:
        progress().say(
            "Sources alone give no sizes, so nothing is run. `isatool new` writes a case for them."
        )
    gathered = gathered or gather_listings(
        case, execution.listings if execution else {}, toolchains, None, timeout, _load_reports
    )
    if execution and execution.timing:
        execution.timing.matches_listing = gathered.listings == execution.listings
    return _save(case, gathered, execution, destination)


def _load_reports() -> None:
    """The compilers start sooner for not waiting on these imports."""
    import isatool.report.terminal.story
    import isatool.workflows.compare.saving  # noqa: F401
    from isatool.report.html.page import prepare_html

    prepare_html()


def _save(
    case: Case, gathered: Gathered, execution: Execution | None, out: Path | None
) -> tuple[Comparison, "View"]:
    from isatool.workflows.compare.saving import write_aborted, write_comparison

    if failure := gathered.failure:
        if not (execution or gathered.listings or isinstance(failure, DriverCrash | DeadlineExceeded)):
            raise failure
        with new_run_folder(case.name, out) as folder:
            write_aborted(folder.path, case, gathered, execution)
        failure.args = (f"{failure}\nWhat was gathered is in {folder.path}.",)
        raise failure
    with new_run_folder(case.name, out) as folder:
        comparison, view = write_comparison(folder.path, case, gathered, execution)
    comparison.folder = str(folder.path)
    return comparison, view
