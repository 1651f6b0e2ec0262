"""Builds the sources and cases of a folder, or the pipelines of a recording, as a batch."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from isatool.base.errors import InputError, IsatoolError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.base.registry import SUFFIXES, api_title, is_source
from isatool.base.run_folder import read_run_bytes, run_file
from isatool.base.spelling import names_in
from isatool.base.text_file import read_text_file
from isatool.base.wording import counted
from isatool.case.build_options import FLAGS, BuildOptions, SeveralKernels
from isatool.case.confine import NotConfined
from isatool.case.defines import avoid_redefinitions
from isatool.case.document import MOST_BYTES
from isatool.case.files import builds_of
from isatool.case.load import load_case
from isatool.case.model import Case
from isatool.case.variant import variant_of
from isatool.compilers.compiler import driver_for, user_variables
from isatool.compilers.offline import for_target
from isatool.engine.batch.builder import Builder, open_builder
from isatool.engine.batch.job import Job, status_of
from isatool.engine.cost import with_launch
from isatool.engine.emulation.case import emulate_case, inputs_of
from isatool.engine.launch import launch_shape_before_building
from isatool.engine.listings import gather_from_gpu
from isatool.engine.rows import DetailedRow, detailed_row_of
from isatool.engine.toolchains import newest
from isatool.languages.protocol import front_end_of
from isatool.results.finding import SideName
from isatool.results.inspection import FolderSummary, KernelRow, RecordedTime
from isatool.results.recording import RECORDING_FILE, RecordedCase, Recording, SkippedLaunch
from isatool.toolchain.compile_cache import cached
from isatool.worker.pool import cores
from isatool.workflows.inputs import open_case
from isatool.workflows.inspect.planning import BuildPlan, Planner, PresentGpu, effective_flags, is_used
from isatool.workflows.inspect.ranking import Kernel, Ranking, folder_name, kernel_of
from isatool.workflows.inspect.request import Request
from isatool.workflows.quoting import build_arguments, escaped, path_argument, shown
from isatool.workflows.sources import kernel_files_in

_FORMAT = re.compile(r"^\s*format\s*=", re.MULTILINE)
_SIDE = re.compile(r"^\s*\[*\s*(?:left|right)\s*[].=]", re.MULTILINE)


class _Item(NamedTuple):
    """A source or a case in the folder."""

    path: Path
    name: str
    label: str
    recorded: RecordedTime | None = None
    recording: Path | None = None
    """The folder of the recording that lists it."""


class _Planned(NamedTuple):
    item: _Item
    case: Case
    plan: BuildPlan


def rank_kernels(folder: Path, request: Request) -> Ranking:
    sources, cases, left_out = _kernel_files(folder)
    if not (sources or cases):
        raise InputError(
            f"{folder} has no source ({', '.join(SUFFIXES)}) and no case, so {flags[0]} has no effect."
            if (flags := request.build_flags())
            else f"No file in the folder {folder} holds GPU instructions, a kernel's source "
            f"({', '.join(SUFFIXES)}) or a case."
        )

    def item(path: Path) -> _Item:
        name = escaped(path.relative_to(folder))
        return _Item(path, name, name if is_source(path) else name.removesuffix(".toml"))

    planner = Planner(request)
    planned, failed = _planned([*map(item, cases)], planner)
    # A source may need its case's defines, and is built with them.
    sides = (side for each in planned for side in each.case.sides.values())
    used = {build.source.resolve() for side in sides for build in builds_of(side)}
    left_out |= {source: "built by its case" for source in sources if source.resolve() in used}
    bare, unbuilt = _planned([item(source) for source in sources if source not in left_out], planner)
    summary = FolderSummary(
        name=folder_name(folder),
        ranked_by="findings",
        options=build_arguments(request.options),
        left_out={escaped(path.relative_to(folder)): why for path, why in sorted(left_out.items())},
    )
    return Ranking(_built([*planned, *bare], [*failed, *unbuilt], planner, summary), summary)


def rank_recording(folder: Path, request: Request) -> Ranking:
    try:
        recording = msgspec.json.decode(read_run_bytes(folder, RECORDING_FILE), type=Recording)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{folder / RECORDING_FILE} is not what `isatool record` writes: {error}.") from None
    cases, caseless = recording.pipelines()
    launches: list[RecordedCase | SkippedLaunch] = [*cases, *caseless]
    if not launches:
        raise InputError(f"{folder} is a recording in which {recording.program} launched no kernel.")
    total = sum(each.seconds or 0 for each in launches)
    gpu_apis = {case.api for case in recording.cases if not case.on_cpu}

    def time_of(launch: RecordedCase | SkippedLaunch) -> RecordedTime:
        return RecordedTime(
            dispatches=launch.dispatches,
            seconds=launch.seconds,
            share=launch.seconds / total if total and launch.seconds is not None else None,
            device=launch.device if isinstance(launch, RecordedCase) else None,
            on_cpu=launch.on_cpu
            if isinstance(launch, RecordedCase)
            else bool(recording.cases) and launch.api not in gpu_apis,
        )

    # Programs give many pipelines one name, and then the files tell them apart.
    uses = Counter(case.name for case in cases)
    items = [
        _Item(
            folder / case.path,
            case.path,
            case.name if uses[case.name] == 1 else Path(case.path).stem,
            time_of(case),
            folder,
        )
        for case in cases
    ]
    skipped = [
        Kernel(
            KernelRow(
                source=each.name, label=each.name, status="skipped", error=each.reason, recorded=time_of(each)
            )
        )
        for each in caseless
    ]
    planner = Planner(request)
    planned, failed = _planned(items, planner)
    summary = FolderSummary(
        name=folder_name(folder), ranked_by="recorded-time", options=build_arguments(request.options)
    )
    return Ranking([*_built(planned, failed, planner, summary), *skipped], summary)


def uncompiled_note(folder: Path) -> str | None:
    """Says what else a folder of listings holds."""
    with suppress(InputError):
        sources, cases, _ = _kernel_files(folder)
        if sources or cases:
            others = counted(len(cases), "case") if cases else counted(len(sources), "source")
            return f"Only the folder's listings are shown. Give --target to compile its {others} instead."
    return None


def _kernel_files(folder: Path) -> tuple[list[Path], list[Path], dict[Path, str]]:
    """Returns the sources, the cases, and why any other file that looks like one is left out."""
    sources, left_out = kernel_files_in(folder)
    tables = [path for path in left_out if path.suffix.lower() == ".toml" and not path.name.startswith(".")]
    cases = sorted(filter(_is_case, tables))
    others = {path: why for path, why in left_out.items() if is_source(path) or path.is_dir()}
    return sources, cases, others | dict.fromkeys(sorted({*tables} - {*cases}), "not a case")


def _is_case(path: Path) -> bool:
    """The text is only searched, so that a case with a syntax error becomes a failed row."""
    with suppress(InputError):
        text = read_text_file(path, MOST_BYTES, "") if path.is_file() else ""
        return bool(_FORMAT.search(text) and _SIDE.search(text))
    return False


def _planned(items: Sequence[_Item], planner: Planner) -> tuple[list[_Planned], list[Kernel]]:
    """Also returns a row for each item that cannot be built."""
    planned, failed, request = [], [], planner.request
    for item in items:
        try:
            case = avoid_redefinitions(_opened(item, request.options))
        except InputError as error:
            failed.append(_failed(item, error, request))
            continue
        try:
            planned.append(_Planned(item, case, planner.plan(case)))
        except InputError as error:
            # The named target or GPU is not for this API, which is no fault of the kernel's.
            failed.append(Kernel(replace(_failed(item, error, request).row, status="skipped", command=[])))
    return planned, failed


def _opened(item: _Item, options: BuildOptions) -> Case:
    """A recording may be someone else's, so its cases are confined, as a saved run's is."""
    if item.recording is None:
        return open_case(item.path, options)
    run_file(item.recording, item.name)
    try:
        return load_case(item.path, options, confined=True)
    except NotConfined as error:
        raise InputError(f"{error} If you have read and trust it, name the case file itself.") from None


def _built(
    planned: Sequence[_Planned], unbuilt: list[Kernel], planner: Planner, summary: FolderSummary
) -> list[Kernel]:
    if planned:
        planner.refuse_idle_options([(each.case, each.plan) for each in planned])
    elif unbuilt and all(each.row.status == "skipped" for each in unbuilt):
        raise InputError(unbuilt[0].row.error)
    summary.notes += dict.fromkeys(each.plan.note for each in planned if each.plan.note)
    request, kernels, work = planner.request, [*unbuilt], []
    sides = [(each, side) for each in planned for side in each.plan.targets]
    with open_builder(request.timeout, request.jobs, emulates=request.run) as builder:
        for each, side in sides:
            named = planner.toolchain(each.case.sides[side], each.plan.targets[side])
            try:
                work.append((each, side, _job(builder, each, side, named)))
            except InputError as error:
                # A toolchain that one case names wrongly costs only that row.
                if named:
                    raise
                kernels.append(_failed(each.item, error, request))
        # The kernels of one source are built in a row, since a worker keeps only its last program.
        order = sorted(range(len(work)), key=lambda at: work[at][2].source)
        results = dict(zip(order, builder.results_by_kernel([work[at][2] for at in order]), strict=True))
    for at, (each, side, _) in enumerate(work):
        parts = results[at]
        kernels += [_kernel(each, side, DetailedRow(done.row, done.program), request) for _, done in parts]
    summary.compiled, summary.reused = builder.compiled, builder.reused
    live = [each for each in planned if each.plan.gpu]
    with (
        progress().step("Building on the GPU", len(live)) as advance,
        Threads(request.jobs or cores()) as threads,
    ):
        for built in threads.map(lambda each: list(_built_on_gpu(each, request)), live):
            kernels += built
            advance(1)
    return kernels


def _job(builder: Builder, planned: _Planned, name: SideName, named: str | None) -> Job:
    side, target = planned.case.sides[name], planned.plan.targets[name]
    toolchain = named or for_target(side.toolchain, side.api, target)
    job = builder.job_for_side(
        planned.item.name, planned.case, name, toolchain or newest(side.api, target), target
    )
    return replace(job, keeps_program=True)


def _built_on_gpu(planned: _Planned, request: Request, entry: str | None = None) -> Iterator[Kernel]:
    item, case, (_, gpu, _) = planned
    assert gpu

    def build() -> dict[SideName, DetailedRow]:
        listings = gather_from_gpu(case, gpu.selector, request.timeout, source_lines=False).listings
        emulations = emulate_case(case, listings, deadline=request.timeout) if request.run else {}
        return {
            name: detailed_row_of(item.name, listing, emulations.get(name))
            for name, listing in listings.items()
        }

    try:
        rows = cached(_live_key(case, gpu, request), dict[SideName, DetailedRow], build)
    except IsatoolError as error:
        if not (isinstance(error, SeveralKernels) and is_source(item.path)):
            yield _failed(item, error, request)
            return
        for kernel in error.names:
            one = open_case(item.path, replace(request.options, entry=kernel))
            yield from _built_on_gpu(planned._replace(case=one), request, kernel)
        return
    for name, built in sorted(rows.items()):
        built.row = replace(built.row, source=item.name, entry=entry)
        yield _kernel(planned, name, built, request)


def _live_key(case: Case, gpu: PresentGpu, request: Request) -> object | None:
    """A device's description has its driver's version."""
    emulated = inputs_of(case) if request.run else ()
    if emulated is None:
        return None
    key: list[object] = [emulated]
    for name, side in case.sides.items():
        inputs, driver = front_end_of(side.source).inputs(variant_of(side)), driver_for(gpu.devices[side.api])
        if inputs is None or driver is None:
            return None
        launch = launch_shape_before_building(case, name, request.timeout)
        key.append((name, inputs, gpu.devices[side.api], user_variables(driver), launch))
    return key


def _kernel(planned: _Planned, name: SideName, built: DetailedRow, request: Request) -> Kernel:
    item, case, plan = planned
    side, entry = case.sides[name], built.row.entry
    label = f"{item.label}:{entry}" if entry else item.label
    if two_sided := len(case.sides) == 2:
        one_api = len({each.api for each in case.sides.values()}) == 1
        label += f" ({name if one_api else api_title(side.api)})"
    return kernel_of(
        DetailedRow(with_launch(built.row, side), built.packed),
        shown(side.source),
        label=label,
        side=name if two_sided else None,
        device=plan.gpu.devices[side.api].name if plan.gpu else None,
        recorded=item.recorded,
        command=_command(item, request, planned, entry),
    )


def _failed(item: _Item, error: Exception, request: Request) -> Kernel:
    row = KernelRow(source=item.name, label=item.label, status=status_of(error), recorded=item.recorded)
    message = str(error).removeprefix(f"{item.path}: ").encode(errors="replace").decode()
    return Kernel(replace(row, error=message, command=_command(item, request)))


def _command(
    item: _Item, request: Request, planned: _Planned | None = None, entry: str | None = None
) -> list[str]:
    """It has only the options that bear on this kernel, since the others would be refused."""
    options, toolchains = request.options, names_in(request.toolchains)
    if planned:
        builds = [(planned.case, planned.plan)]
        flags = effective_flags(builds, options)
        options = BuildOptions(
            **{field: getattr(options, field) for field, flag in FLAGS.items() if flag in flags}
        )
        toolchains = [each for each in toolchains if is_used(each, builds)]
    named = {"--target": request.target, "--toolchain": ",".join(toolchains), "--device": request.device}
    return [
        *("isatool", "inspect", path_argument(item.path)),
        *(word for flag, value in named.items() if value for word in (flag, value)),
        *build_arguments(replace(options, entry=entry or options.entry)),
        *["--no-run"] * (not request.run),
    ]
