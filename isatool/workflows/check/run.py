"""The steps of a check, in order."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from isatool import __version__
from isatool.base.errors import InputError, IsatoolError
from isatool.base.progress import progress
from isatool.base.registry import Api, caveats
from isatool.base.spelling import names_in
from isatool.case.build_options import BuildOptions
from isatool.case.load import other_side
from isatool.engine.batch.builder import Builder, open_builder
from isatool.engine.batch.job import Job
from isatool.engine.cost import with_launch
from isatool.engine.run.side_run import RunSetup, SideRun, find_setup
from isatool.measure.plan import Plan
from isatool.report.view.sheets.check import sheet_of_check
from isatool.results.check import CheckRow, CheckRun, CheckSummary
from isatool.results.limits import Limits
from isatool.results.row import Row
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.check.baseline import (
    FORMAT,
    Baseline,
    SavedKernel,
    read_baseline,
    require_new,
    write_baseline,
)
from isatool.workflows.check.request import CheckRequest, Key, Subject
from isatool.workflows.check.verdict import judged
from isatool.workflows.limits import is_relative, validated
from isatool.workflows.quoting import build_arguments, escaped, shown
from isatool.workflows.saving import Outputs


def check(
    kernels: str | Path | Sequence[str | Path] = (),
    limits: Limits | None = None,
    *,
    baseline: str | Path | None = None,
    save: str | Path | None = None,
    update: bool = False,
    targets: str | Sequence[str] | None = None,
    toolchains: str | Sequence[str] | None = None,
    options: BuildOptions | None = None,
    run: bool = True,
    device: str | None = None,
    plan: Plan | None = None,
    timeout: float = DEFAULT_DEADLINE,
    jobs: int | None = None,
    executor: Executor | None = None,
    out: str | Path | None = None,
    html: str | Path | None = None,
    csv: str | Path | None = None,
) -> CheckRun:
    """Kernels are sources, folders of them, and cases. A baseline supplies all that is not given here.

    `save` writes a new baseline, and `update` replaces the one named. Neither writes if a kernel fails.
    """
    outputs = Outputs.of(out, html, csv, always=False)
    names = [kernels] if isinstance(kernels, str | os.PathLike) else list(kernels)
    limits = validated(limits)
    _require_criteria(bool(names), limits, baseline, save, update)
    file = Path(baseline or save or "baseline")
    saved = read_baseline(file) if baseline else None
    if save:
        require_new(file)
    request = CheckRequest(
        folder=file.resolve().parent,
        kernels=[os.fspath(name) for name in names],
        targets=names_in(targets),
        toolchains=names_in(toolchains),
        options=options or BuildOptions(),
        limits=limits,
    ).completed_by(saved)
    validated(request.limits)
    before = {(each.source, each.entry, each.target): each for each in saved.kernel} if saved else {}
    pinned = {(source, target): each.toolchain for (source, _, target), each in before.items()}
    subjects = request.subjects(pinned)
    if not subjects and (update or not before):
        raise InputError(f"None of the kernels that {file} lists is there. Name the kernels to check.")

    runnable = {each.side.api: each for each in subjects if run and each.case.runnable}
    setups = {
        api: find_setup(each.case, each.side_name, device, plan, timeout, cpu_too=True)
        for api, each in runnable.items()
    }
    with open_builder(timeout, jobs, executor, emulates=run) as builder:
        found = dict(_built(subjects, setups, builder, targets_are_named=bool(request.targets)))
        references = {key: before[key].row() for key in found if key in before and not update}
        unedited = _unedited(found, references, builder)

    not_taken = _not_taken(found, request, {source for source, _, _ in before}) if saved else {}
    found = {key: each for key, each in found.items() if each[1].source not in not_taken}
    rows = []
    for key, (job, row) in found.items():
        reference = unedited.get(key) or references.get(key)
        rows.append(judged(row, request.limits, reference, bool(saved) and not update, key not in unedited))
        if job and rows[-1].verdict == "failed":
            rows[-1].command = _dump_command(job)
    sources = {each.key for each in subjects}
    unmet = [(each, request.covers(each, sources)) for key, each in before.items() if key not in found]
    missing = [_missing(each) for each, is_covered in unmet if is_covered and not update]
    rows = sorted([*rows, *missing], key=lambda row: row.verdict not in ("failed", "missing"))
    if not _has_absolute_limit(request.limits) and all(row.verdict == "new" for row in rows):
        raise InputError(
            f"{file} has none of these kernels for this target, so nothing was checked. "
            "Add them with --update, or state a limit such as --no-spills."
        )
    failed = sum(row.verdict in ("failed", "missing") for row in rows)
    writes = bool(save or update) and not failed
    if writes:
        kept = [each for each, is_covered in unmet if not is_covered]
        entries = [*kept, *(SavedKernel.of(row, key[0]) for key, (_, row) in found.items())]
        entries.sort(key=lambda each: (each.source, each.entry or "", each.target))
        new = Baseline(
            format=FORMAT,
            isatool=__version__,
            build=request.build(saved),
            limits=request.limits,
            kernel=entries,
        )
        write_baseline(file, new, overwrite=update)
    elif save or update:
        progress().say(f"{file} was not written, since a kernel fails.")
    elif saved and saved.isatool != __version__:
        progress().say(
            f"The baseline's estimates are those of isatool {saved.isatool}. --update renews them."
        )
    summary = CheckSummary(
        kernels=len(rows),
        failed=failed,
        options=build_arguments(request.options),
        limits=request.limits,
        baseline=escaped(file) if saved and not update else None,
        saved=escaped(file) if writes else None,
        left_out=request.left_out(file) | not_taken,
    )
    return outputs.save("check", CheckRun(rows=rows, summary=summary), sheet_of_check)


def _require_criteria(
    has_kernels: bool, limits: Limits, baseline: str | Path | None, save: str | Path | None, update: bool
) -> None:
    """A check that cannot fail is a mistake."""
    if baseline and save:
        raise InputError("Give --baseline to check or --save to start a new one, not both.")
    if update and not baseline:
        raise InputError("--update needs the --baseline that it is to replace.")
    if baseline:
        return
    if not has_kernels:
        raise InputError("Name the kernels to check, or a --baseline that lists them.")
    if not save and not limits:
        raise InputError("Say what to check them against: --baseline FILE, or a limit such as --no-spills.")
    if not save and any(map(is_relative, limits.most.values())):
        raise InputError("A relative limit needs a --baseline. --save writes one.")


def _not_taken(
    found: dict[Key, tuple[Job | None, Row]], request: CheckRequest, saved_sources: set[str]
) -> dict[str, str]:
    """Returns the sources that a folder adds to a baseline and that do not compile, each with a reason.

    That is only for a language whose compiler is not the application's, which may well accept them.
    """
    return {
        row.source: "not in the baseline, and it does not compile here"
        for (source, _, _), (job, row) in found.items()
        if job
        and row.status == "error"
        and source not in saved_sources
        and caveats([job.source])
        and request.is_only_in_a_folder(row.source)
    }


def _has_absolute_limit(limits: Limits) -> bool:
    return bool(limits.findings or limits.schedulers) or not all(map(is_relative, limits.most.values()))


def _built(
    subjects: list[Subject], setups: dict[Api, RunSetup | None], builder: Builder, targets_are_named: bool
) -> Iterator[tuple[Key, tuple[Job | None, Row]]]:
    """A row with no job is of the GPU's own build."""
    offline = []
    for each in subjects:
        setup = setups.get(each.side.api) if each.case.runnable and not targets_are_named else None
        if setup and setup.uses_own_driver(each.named_toolchain, each.target):
            with progress().step(f"Running {each.name}"):
                row = setup.own_row(each.name, each.case, each.side_name)
            yield (each.key, None, row.target or each.target), (None, row)
        else:
            offline.append(each)
    work = [
        builder.job_for_side(each.name, each.case, each.side_name, each.toolchain, each.target)
        for each in offline
    ]
    runs: dict[str, SideRun] = {}
    for subject, built in zip(offline, builder.rows_by_kernel(work), strict=True):
        for job, row in built:
            yield (
                (subject.key, row.entry, job.target),
                (job, _run(subject, with_launch(row, subject.side), setups, runs)),
            )


def _run(subject: Subject, row: Row, setups: dict[Api, RunSetup | None], runs: dict[str, SideRun]) -> Row:
    """Only a case can run. No target changes what runs, so `runs` has one run for all of them."""
    case, side = subject.case, subject.side_name
    if not (row.compiled and case.runnable and (setup := setups.get(subject.side.api))):
        return row
    if subject.key not in runs:
        with progress().step(f"Running {subject.name}"):
            runs[subject.key] = setup.run(case, side, subject.named_toolchain, other_side(case, side))
    return runs[subject.key].added_to(row)


def _unedited(
    found: dict[Key, tuple[Job | None, Row]], saved: dict[Key, Row], builder: Builder
) -> dict[Key, Row]:
    """Re-estimates the saved rows of kernels that their saved toolchain still compiles unchanged.

    For those only the compiler changed, so loops whose passes are unknown do the same work as before.
    """
    jobs = {}
    for key, reference in saved.items():
        job, row = found[key]
        if (
            job
            and row.compiled
            and row.code != reference.code
            and reference.toolchain not in (job.toolchain, None)
        ):
            with suppress(IsatoolError):
                jobs[key] = builder.with_toolchain(job, str(reference.toolchain))
    rebuilt = dict(zip(jobs, builder.rows(list(jobs.values())), strict=True)) if jobs else {}
    return {
        key: replace(saved[key], estimated=row.estimated)
        for key, row in rebuilt.items()
        if row.code == saved[key].code
    }


def _missing(kernel: SavedKernel) -> CheckRow:
    why = "It is in the baseline, but was not found. If that is meant, run --update."
    return CheckRow(
        source=kernel.source,
        entry=kernel.entry,
        target=kernel.target,
        status="error",
        error=why,
        verdict="missing",
    )


def _dump_command(job: Job) -> list[str]:
    where = ["--target", job.target, "--toolchain", job.toolchain]
    return ["isatool", "dump", shown(job.source), *where, *build_arguments(job.options)]
