"""The steps of a corpus run, in order."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path

from isatool.base.errors import InputError, IsatoolError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.base.registry import Api, api_of, api_title
from isatool.base.spelling import names_in
from isatool.case.build_options import BuildOptions
from isatool.case.side import options_for
from isatool.compilers.compiler import target_for
from isatool.compilers.targets import find_target
from isatool.engine.batch.builder import Builder, open_builder
from isatool.engine.batch.job import Job
from isatool.engine.cost import same_shape
from isatool.engine.toolchains import toolchain_for
from isatool.report.view.sheets.corpus import sheet_of_corpus
from isatool.results.corpus import Corpus, CorpusRow, CorpusSummary
from isatool.results.row import Row
from isatool.toolchain.compile_cache import cached
from isatool.worker.pool import cores
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.corpus import changes
from isatool.workflows.corpus.diffs import diff_page
from isatool.workflows.corpus.measures import measures_of
from isatool.workflows.quoting import build_arguments, escaped
from isatool.workflows.saving import Outputs
from isatool.workflows.sources import sources_in

DEFAULT_DIFFS = 10

_JobPairs = dict[tuple[str, str | None], tuple[Job, Job]]
"""The two jobs of each program, by its source and its entry."""


def corpus(
    folder: str | Path,
    *,
    left: str | Sequence[str],
    right: str | Sequence[str],
    target: str | None = None,
    options: BuildOptions | None = None,
    diffs: int = DEFAULT_DIFFS,
    timeout: float = DEFAULT_DEADLINE,
    jobs: int | None = None,
    executor: Executor | None = None,
    cluster: str | None = None,
    out: str | Path | None = None,
    html: str | Path | None = None,
    csv: str | Path | None = None,
) -> Corpus:
    """Compiles every source under the folder on both sides, and saves the run.

    A side is a toolchain, or one for each API. A kernel that fails is a row: see `Corpus.raise_if_failed`.
    """
    outputs = Outputs.of(out, html, csv, always=True)
    root, options = Path(folder), options or BuildOptions()
    sources, left_out = sources_in(root, [target] if target else [])
    target = find_target(target).name if target else target_for(api_of(sources[0]))
    pairs = _toolchain_pairs(sources, names_in(left), names_in(right), target)
    rows = [_skipped(source, root) for source in sources if api_of(source) not in pairs]
    with open_builder(timeout, jobs, executor, cluster) as builder:
        work = [
            builder.job(_name(source, root), source, options_for(source, options), toolchain, target)
            for source in sources
            for toolchain in pairs.get(api_of(source), ())
        ]
        results = iter(builder.rows_by_kernel(work))
        built: _JobPairs = {}
        for ours, theirs in zip(results, results, strict=True):
            for (left_job, left_row), (right_job, right_row) in _by_kernel(ours, theirs):
                rows.append(changes.compared(left_row, right_row))
                built[rows[-1].source, rows[-1].entry] = left_job, right_job
        rows.sort(key=changes.worst_first)
        pages = _diff_pages(builder, [row for row in rows if _is_worse(row)][: max(diffs, 0)], built)
    shared = [row for row in rows if row.left.compiled and row.right.compiled]
    summary = CorpusSummary(
        name=root.resolve().name,
        target=target,
        options=build_arguments(options),
        left=sorted({job.toolchain for job in work[0::2]}),
        right=sorted({job.toolchain for job in work[1::2]}),
        programs=len(rows),
        failed=sum(row.status not in ("ok", "skipped") for row in rows),
        skipped=sum(row.status == "skipped" for row in rows),
        helped=sum(row.change == "helped" for row in rows),
        hurt=sum(row.change == "hurt" for row in rows),
        lost=sorted(row.name for row in rows if changes.widened_by(row) < 0),
        gained=sorted(row.name for row in rows if changes.widened_by(row) > 0),
        unequal=sum(not same_shape(row.left, row.right) for row in shared),
        measures=measures_of(shared),
        schedulers=changes.scheduler_transitions(shared),
        widths=changes.width_transitions(shared),
        findings=changes.finding_counts(shared),
        compiled=builder.compiled,
        reused=builder.reused,
        left_out={_name(path, root): why for path, why in left_out.items()},
    )
    return outputs.save(f"{summary.name}-corpus", Corpus(rows=rows, summary=summary), sheet_of_corpus, pages)


def _toolchain_pairs(
    sources: Sequence[Path], left: list[str], right: list[str], target: str
) -> dict[Api, tuple[str, str]]:
    pairs = {}
    for api in sorted(set(map(api_of, sources))):
        ours, theirs = (
            toolchain_for(left, api, target, "--left"),
            toolchain_for(right, api, target, "--right"),
        )
        if ours and theirs:
            pairs[api] = ours, theirs
    if not pairs:
        raise InputError(
            f"No source here is compiled by both {','.join(left)} and {','.join(right)}. Name two "
            "versions of the compiler for these sources. `isatool compare` compares one API with another."
        )
    return pairs


def _name(source: Path, root: Path) -> str:
    return escaped(source.relative_to(root))


def _skipped(source: Path, root: Path) -> CorpusRow:
    why = f"--left and --right do not both name a compiler for {api_title(api_of(source))}."
    row = Row(source=_name(source, root), status="skipped", error=why)
    return changes.compared(row, row)


def _by_kernel(
    left: list[tuple[Job, Row]], right: list[tuple[Job, Row]]
) -> Iterator[tuple[tuple[Job, Row], tuple[Job, Row]]]:
    """Pairs the rows by kernel. A side that failed as a whole is paired with each of the other's."""
    sides = [{row.entry: (job, row) for job, row in side} for side in (left, right)]

    def of(side: dict[str | None, tuple[Job, Row]], entry: str | None) -> tuple[Job, Row]:
        job, row = next(iter(side.values()))
        absent = Row(
            source=row.source, entry=entry, status="error", error=f"{job.toolchain} finds no {entry}."
        )
        return side.get(entry) or (job, absent if row.compiled else row)

    entries: list[str | None] = [each for each in sides[0] | sides[1] if each]
    for entry in entries or [None]:
        yield of(sides[0], entry), of(sides[1], entry)


def _is_worse(row: CorpusRow) -> bool:
    fell = row.right.fall_from(row.left) > 0 or bool(row.findings_came)
    return row.change == "hurt" or (row.change == "changed" and fell)


def _diff_pages(builder: Builder, rows: list[CorpusRow], built: _JobPairs) -> dict[str, str]:
    """Returns the pages by their names in the run folder."""

    def page_of(row: CorpusRow) -> str | None:
        jobs = built[row.source, row.entry]
        keys = [builder.key(job) for job in jobs]
        try:
            return cached(keys if all(keys) else None, str, lambda: builder.run_here(diff_page, *jobs))
        except IsatoolError as error:
            progress().say(f"There is no diff of {row.name}: {error}")
            return None

    pages = {}
    with progress().step("Diffing the worst"), Threads(cores()) as threads:
        for rank, (row, page) in enumerate(zip(rows, threads.map(page_of, rows), strict=True), 1):
            if page:
                row.diff = f"diffs/{rank}-{re.sub(r'[^A-Za-z0-9_.-]+', '_', row.name)[-100:]}.html"
                pages[row.diff] = page
    return pages
