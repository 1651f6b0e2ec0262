"""The view of a saved comparison. It needs the run folder and no driver."""

import shlex
from collections.abc import Mapping
from pathlib import Path, PurePath

from isatool.base.registry import api_title, caveats, is_binary
from isatool.base.run_folder import read_run_file
from isatool.base.wording import counted
from isatool.isa.read import read_programs
from isatool.report.view.figures import program_figures, timing_figures, width_figures
from isatool.report.view.model import SideView, SourceText, View
from isatool.report.view.sides import finding_views, side_view, unparsed_notes
from isatool.report.view.statements import statements_of
from isatool.report.view.verification import doubt_messages
from isatool.report.view.wording import UNFAIR
from isatool.results.comparison import Comparison
from isatool.results.execution import Execution, recording_notes
from isatool.results.fairness import UNKNOWN_WORK, build_settings, differing
from isatool.results.finding import SIDES, SideName
from isatool.results.listing import Build


def view_of_run(run: Comparison, folder: Path, with_data: bool = False) -> View:
    run = run if with_data else run.without_recorded_values()
    titles = side_titles(*(run.sides[name].build for name in SIDES))
    settings = {name: settings_of(run.sides[name].build) for name in SIDES}
    shared = [setting for setting in settings["left"] if setting in settings["right"]]
    sides = []
    for name in SIDES:
        own = " ".join(each for each in settings[name] if each not in (*shared, titles[name]))
        sides.append(_side(run, folder, name, titles[name], own))
    # One side's time compares nothing, and a CPU's says nothing about a GPU's listing.
    timing = run.timing if run.timing and run.timing.ratio is not None else None
    gpu_timing = timing if timing and timing.device_kind == "gpu" else None
    is_by_the_clock = bool(run.conclusion and run.conclusion.timed_ratio)
    return View(
        title=run.name,
        subtitle=" ".join(shared),
        statements=statements_of(run, titles),
        sides=sides,
        findings=finding_views(
            run.findings, sides, of_the_gap=is_by_the_clock or not run.estimate_contradicted
        ),
        figures=[
            *(
                timing_figures([gpu_timing.left, gpu_timing.right])
                if gpu_timing and gpu_timing.matches_listing
                else []
            ),
            *program_figures([run.left, run.right], run.gap),
            *width_figures([run.sides[name].other_widths for name in SIDES]),
        ],
        notes=[
            *unfair_notes(run),
            *(gpu_timing.warnings if gpu_timing else []),
            *(execution_notes(run.execution) if run.execution else _origins(run)),
            *(note for name in SIDES for note in warning_notes(titles[name], run.sides[name].warnings)),
            *caveats(side.build.source for side in run.sides.values()),
            *unparsed_notes(sides),
        ],
        diff=run,
        timing=timing,
        documents=[document for name in SIDES for document in _documents(run, folder, name)],
        environment=_environment(run, titles),
        command=shlex.join(run.command),
    )


def unfair_notes(run: Comparison) -> list[str]:
    """A difference in build settings is unfair whether or not the kernels ran."""
    left, right = (run.sides[name].build for name in SIDES)
    built = differing(build_settings((left.api, left), (right.api, right)))
    built = [UNKNOWN_WORK, *built] if run.may_differ_in_work else built
    return [f"{UNFAIR}{each}" for each in (run.execution and run.execution.unfair) or built]


def _origins(run: Comparison) -> list[str]:
    return recording_notes({name: side.recording for name, side in run.sides.items() if side.recording}, {})


def execution_notes(execution: Execution) -> list[str]:
    """The verdict states the doubts itself, so they are notes only where it states a failure instead."""
    verification = execution.verification
    if verification and (verification.failures or execution.error is not None):
        return [*doubt_messages(verification), *execution.notes]
    return execution.notes


def warning_notes(title: str, warnings: str) -> list[str]:
    """Returns the first of a compiler's warnings. run.json has them all."""
    lines = [line.strip() for line in warnings.splitlines() if "warning" in line.lower()]
    more = f" (and {counted(len(lines) - 1, 'more warning')})" if lines[1:] else ""
    return [f"{title}: {line[:300]}{more}" for line in lines[:1]]


def side_titles(*builds: Build) -> dict[SideName, str]:
    """Names the sides by the first of their API, toolchain and file name that differs."""
    left, right = next(
        pair
        for pair in (
            [api_title(build.api) for build in builds],
            [build.toolchain for build in builds],
            [PurePath(build.source).name for build in builds],
            ["Left", "Right"],
        )
        if pair[0] != pair[1]
    )
    return {"left": left, "right": right}


def build_flags(build: Build) -> list[str]:
    flags = [f"-D {shlex.quote(f'{name}={value}')}" for name, value in build.defines.items()]
    flags += [f"-I {shlex.quote(folder)}" for folder in build.include_dirs]
    flags += [f"--spec {name}={value}" for name, value in build.spec.items()]
    flags += [f"--simd {build.simd}"] if build.simd else []
    flags += ["--robust"] if build.robust else []
    flags += [f"(features: {', '.join(build.features)})"] if build.features else []
    flags += [f"--cl-options {shlex.quote(build.cl_options)}"] if build.cl_options else []
    flags += [f"{name}={shlex.quote(value)}" for name, value in build.variables.items()]
    defaults = ", ".join(f"{name}={value}" for name, value in build.spec_defaults.items())
    return [*flags, f"(constants at their defaults: {defaults})"] if defaults else flags


def settings_of(build: Build) -> list[str]:
    where = f"on {build.device}" if build.device else f"for {build.target}"
    named = f"system compiler {build.version}" if build.toolchain == "system" else build.toolchain
    return [f"driver {build.version}" if build.device else named, where, *build_flags(build)]


def _side(run: Comparison, folder: Path, name: SideName, title: str, subtitle: str) -> SideView:
    side, result = run.sides[name], run.program(name)
    text = read_run_file(folder, side.files.listing)
    program = read_programs(text, generation=result.generation)[0]
    return side_view(
        name,
        title,
        subtitle,
        result=result,
        program=program,
        text=text,
        findings=run.findings,
        build=side.build,
    )


def _documents(run: Comparison, folder: Path, name: SideName) -> list[SourceText]:
    files = run.sides[name].files
    sources = [] if is_binary(PurePath(files.source)) else [files.source]
    return [
        SourceText(name, PurePath(file).name, read_run_file(folder, file), is_source=file in sources)
        for file in [*sources, *files.intermediates]
    ]


def _environment(run: Comparison, titles: Mapping[SideName, str]) -> list[tuple[str, str]]:
    facts = []
    for name in SIDES:
        build, title = run.sides[name].build, titles[name]
        facts += [
            (f"{title}: compiler", f"{build.toolchain}, version {build.version}"),
            (
                f"{title}: listing",
                f"built on {build.device}" if build.device else f"offline for {build.target}",
            ),
            (f"{title}: source", ", kernel ".join(filter(None, [PurePath(build.source).name, build.entry]))),
            (f"{title}: options", " ".join(build_flags(build)) or "none"),
        ]
        if run.execution and (device := run.execution.devices.get(name)):
            facts.append((f"{title}: ran on", f"{device.name}, {device.driver} {device.driver_version}"))
    host = run.host
    return [
        *facts,
        ("System", f"{host.system}, Linux {host.kernel}, {host.architecture}"),
        ("isatool", f"{host.isatool}, Python {host.python}"),
        ("Date", run.created),
    ]
