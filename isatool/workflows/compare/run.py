"""The steps of a comparison, in order."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from isatool.base.errors import DeadlineExceeded, DriverCrash, InputError, IsatoolError, NoDevice
from isatool.base.progress import progress
from isatool.base.run_folder import check_destination, new_run_folder
from isatool.case.build_options import BuildOptions, checked_options
from isatool.case.interface import Interfaces
from isatool.case.model import Case
from isatool.engine.emulation.case import emulate_case
from isatool.engine.listings import Listings, gather_from_gpu, gather_listings
from isatool.engine.toolchains import install_to_compile, install_to_run, offline_compilers, offline_target
from isatool.measure.plan import Plan
from isatool.results.comparison import Aborted, Comparison
from isatool.results.diff import Diff
from isatool.results.execution import Execution
from isatool.results.finding import SideName
from isatool.toolchain.components import CPU_DRIVERS
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.compare.case import named_toolchains, opened_case

if TYPE_CHECKING:
    from isatool.report.view.model import View
    from isatool.tuning.labs import LabRequest


class Compared(NamedTuple):
    run: Comparison | Aborted
    view: "View | None" = None
    failure: BaseException | None = None
    """The error that ended the run. Raise it once the run has been shown."""


def compare(
    case: str | os.PathLike[str],
    right_source: str | Path | None = None,
    *,
    device: str | None = None,
    target: str | None = None,
    left: str | None = None,
    right: str | None = None,
    run: bool = True,
    experiments: bool = False,
    out: str | Path | None = None,
    options: BuildOptions | None = None,
    plan: Plan | None = None,
    timeout: float = DEFAULT_DEADLINE,
) -> Comparison | Aborted:
    """Verifies, times, dumps and diffs a case, or diffs two bare sources, and saves the run.

    `right_source` may also be a second case, if both have one side. Each is then checked by itself.
    `left` and `right` are toolchains. Results that differ and a kernel that crashes or hangs still give a
    comparison: see `Comparison.raise_if_failed`. Where the GPU that was timed has no listing of a side,
    the result is an `Aborted`, which has the verdict and the times but no diff. `experiments` tries the
    remedies of the slower side's first findings, and ranks those by what they win.
    """
    toolchains = named_toolchains(left, right)
    with opened_case(os.fspath(case), right_source, checked_options(options), toolchains) as loaded:
        compared = compare_case(
            loaded,
            toolchains,
            device=device,
            target=target,
            run=run,
            out=out,
            plan=plan,
            timeout=timeout,
            experiments=experiments,
        )
    if compared.failure:
        raise compared.failure
    return compared.run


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
    experiments: bool = False,
) -> Compared:
    request = _lab_request(case, toolchains, device, run, plan, timeout) if experiments else None
    destination = None if out is None else Path(out)
    check_destination(destination)
    runs = run and case.runnable and not (case.confined and device is None)
    compilers = offline_compilers(case, toolchains, target)
    if runs:
        install_to_run(case, device, timeout, compilers, even_on_a_gpu=target is not None)
    else:
        install_to_compile(case, compilers)
    # A named target is compiled for first, so that a mistake in it is met before the longer run.
    built = gather_listings(case, None, toolchains, target, timeout) if target else None
    execution: Execution | None = None
    interfaces: Interfaces = {}
    if runs:
        execution, interfaces = _run(case, toolchains, device, target, plan, timeout)
    elif run and case.confined and device is None:
        progress().say("A saved run is only compiled and emulated. Name a GPU with --device to run it too.")
    elif run:
        progress().say(
            "Sources alone give no sizes, so nothing is run. `isatool new` writes a case for them."
        )
    if execution is None and offline_target(case, target) is None:
        built = gather_from_gpu(case, device, timeout)
    try:
        built = built or gather_listings(case, execution, toolchains, None, timeout)
        if not (built.failure or built.unlisted):
            if run:
                built.emulations = emulate_case(case, built.listings, interfaces, timeout)
            return _save(case, built, execution, interfaces, destination, request)
    except (Exception, KeyboardInterrupt) as failure:
        if not (execution and execution.timing):
            raise
        built = built or Listings(execution.listings)
        built.failure = failure
    return _abort(case, built, execution, destination)


def _lab_request(
    case: Case,
    toolchains: dict[SideName, str],
    device: str | None,
    run: bool,
    plan: Plan | None,
    deadline: float,
) -> "LabRequest":
    from isatool.tuning.labs import LabRequest, require_trusted

    require_trusted(case)
    if not run:
        raise InputError("--experiments runs or emulates each edit, so it cannot go with --no-run.")
    return LabRequest(case=case, device=device, toolchains=toolchains, plan=plan or Plan(), deadline=deadline)


def _run(
    case: Case,
    toolchains: dict[SideName, str],
    device: str | None,
    target: str | None,
    plan: Plan | None,
    deadline: float,
) -> tuple[Execution | None, Interfaces]:
    """An API that has no CPU driver is only compiled where there is no GPU for it."""
    from isatool.engine.run.execute import execution_of, measure
    from isatool.workflows.compare.early_verdict import say_results, say_times

    try:
        measurement = measure(
            case,
            device=device,
            toolchains=toolchains,
            listings=not target,
            plan=plan,
            deadline=deadline,
            on_checked=say_results,
        )
    except NoDevice as error:
        if all(side.api in CPU_DRIVERS for side in case.sides.values()) or not offline_target(case, target):
            raise
        progress().say(f"Nothing is run. {error}")
        return None, {}
    execution = execution_of(measurement)
    say_times(execution)
    return execution, measurement.interfaces


def _save(
    case: Case,
    built: Listings,
    execution: Execution | None,
    interfaces: Interfaces,
    out: Path | None,
    request: "LabRequest | None",
) -> Compared:
    from isatool.workflows.compare.saving import write_comparison

    interrupt: KeyboardInterrupt | None = None

    def with_experiments(diff: Diff) -> Diff:
        """Ctrl-C costs only the experiments."""
        from isatool.workflows.compare.experiments import experimented

        nonlocal interrupt
        assert request
        try:
            return experimented(diff, request, built, execution)
        except KeyboardInterrupt as error:
            interrupt = error
            return diff

    experiment = with_experiments if request else None
    _match_times(case, built, execution)
    with new_run_folder(case.name, out, private=case.holds_recorded_data) as folder:
        comparison, view = write_comparison(folder.path, case, built, execution, interfaces, experiment)
    comparison.folder = str(folder.path)
    if interrupt:
        progress().say(f"Saved {folder.path}/report.html, without the experiments.")
    return Compared(comparison, view, interrupt)


def _abort(case: Case, built: Listings, execution: Execution | None, out: Path | None) -> Compared:
    from isatool.workflows.compare.saving import save_aborted

    failure = built.failure
    if failure and not (execution or built.listings or isinstance(failure, DriverCrash | DeadlineExceeded)):
        raise failure
    _match_times(case, built, execution)
    run = save_aborted(case, built, execution, out)
    if run.folder and isinstance(failure, IsatoolError):
        failure.args = (f"{failure}\nThe partial results are in {run.folder}.",)
    elif run.folder and failure:
        failure.add_note(f"The partial results are in {run.folder}.")
    return Compared(run, failure=built.failure)


def _match_times(case: Case, built: Listings, execution: Execution | None) -> None:
    if execution and execution.timing:
        timed = [listing for listing in built.listings.values() if listing.build.device]
        execution.timing.matches_listing = len(timed) == len(case.sides)
