"""The steps of a sweep, in order."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from math import prod
from pathlib import Path
from typing import Any

from isatool.base.errors import CompileError, EnvironmentFailure, InputError
from isatool.base.wording import counted
from isatool.case.build_options import BuildOptions, as_text
from isatool.compilers.targets import TARGETS, find_target
from isatool.engine.batch.builder import open_builder
from isatool.engine.run.side_run import find_setup
from isatool.measure.plan import Plan
from isatool.report.view.sheets.sweep import sheet_of_sweep
from isatool.results.sweep import AUTO, GROUP_SIZE, SIMD, SPEC, TARGET, TOOLCHAIN, Sweep, SweepSummary
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.inputs import choose_side, open_case
from isatool.workflows.quoting import build_arguments, shown
from isatool.workflows.saving import Outputs
from isatool.workflows.sweep.axes import (
    MOST_POINTS,
    MOST_UNFILTERED,
    Axes,
    Setting,
    Values,
    require_used,
    resizing,
    settings_of,
    size_of,
    spec_in,
    values_of,
    widths_of,
)
from isatool.workflows.sweep.best import find_best
from isatool.workflows.sweep.cliffs import find_cliffs
from isatool.workflows.sweep.constants import constants_of
from isatool.workflows.sweep.points import AS_WRITTEN, Point, Sweeper
from isatool.workflows.sweep.where import Conditions


def sweep(
    case: str | Path,
    *,
    defines: Mapping[str, Values] | None = None,
    spec: Mapping[str, Values] | None = None,
    group_sizes: Values | None = None,
    simd: Values | None = None,
    targets: Values | None = None,
    toolchains: Values | None = None,
    where: str | Sequence[str] | None = None,
    side: str | None = None,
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
) -> Sweep:
    """Builds one side of a case, or a bare source, at every combination of the values, and saves the run.

    `where` has conditions that a setting must meet, such as `"N % ROWS == 0"`.
    With no `simd`, each setting that spills or is in a fallback scheduler is also built narrower.
    """
    outputs = Outputs.of(out, html, csv, always=True)
    texts = _condition_texts(where)
    most = MOST_UNFILTERED if texts else MOST_POINTS
    fixed_defines, varied_defines = _fixed_and_varied(defines, "-D", most)
    fixed_spec, varied_spec = _fixed_and_varied(spec, "--spec", most)
    options = (options or BuildOptions()).overridden_by(BuildOptions(defines=fixed_defines, spec=fixed_spec))
    case = os.fspath(case)
    written = open_case(case, options)
    given = varied_defines | {SPEC + name: values for name, values in varied_spec.items()}
    given[GROUP_SIZE] = [each.lower() for each in values_of(group_sizes, "--group-size", most=most)]
    given[TARGET] = [*dict.fromkeys(find_target(each).name for each in values_of(targets, "--target"))]
    given[TOOLCHAIN] = values_of(toolchains, "--toolchain", ranges=False)
    name, target = choose_side(written, side, given[TOOLCHAIN], next(iter(given[TARGET]), None))
    arguments = build_arguments(options)
    # A swept define may declare a constant that the source lacks as it is written.
    required = [key for key in varied_spec if key.isdecimal() or not varied_defines]
    constants = constants_of(written.sides[name], timeout, required)
    names, options = constants.axis_names([*varied_spec, *options.spec]), written.overrides
    require_used(varied_defines, written, written.sides[name])
    for size in given[GROUP_SIZE]:
        resizing(written.sides[name], size_of(size))
    setup = find_setup(written, name, device, plan, timeout, cpu_too=True) if run else None
    if setup and not given[TARGET]:
        target = setup.target or target
    axes = {axis: values for axis, values in given.items() if values}
    if simd is None and all(len(values) == 1 for values in axes.values()) and GROUP_SIZE not in axes:
        simd = [AUTO, *find_target(target).widths]
    axes[SIMD] = widths_of(simd) or [AUTO]
    conditions = Conditions(texts, written, name, axes, constants, timeout)
    settings = settings_of(axes, conditions.allow if texts else None)
    left_out = prod(map(len, axes.values())) - len(settings)
    axes = _values_in(settings, axes)

    with open_builder(timeout, jobs, executor, emulates=run) as builder:
        sweeper = Sweeper(case, options, written, name, target, builder, setup, constants, names)
        points = sweeper.points(settings)
        _require_some_build(points)
        points += _current(sweeper, points)
        if simd is None:
            points += _added(sweeper, list(filter(conditions.allow, _narrower(points))))
        places = dict.fromkeys(point.place for point in points)
        best = [
            find_best(sweeper, points, [at for at, point in enumerate(points) if point.place == place])
            for place in places
        ]
    rows = [point.row for point in points]
    current = {point.place: point.row.label for point in points if point.row.current}
    for point in (each for each in points if each.row.compared_with == AS_WRITTEN):
        point.row.compared_with = current[point.place]
    summary = SweepSummary(
        name=written.name,
        source=shown(written.sides[name].source),
        options=arguments,
        axes=axes,
        best=best,
        cliffs=find_cliffs(points, axes, name, names),
        notes=list(_notes(sweeper, points, axes, run)),
        axis_names=names,
        where=texts,
        settings_left_out=left_out,
    )
    return outputs.save(f"{written.name}-sweep", Sweep(rows=rows, summary=summary), sheet_of_sweep)


def _condition_texts(where: str | Sequence[str] | None) -> list[str]:
    texts: list[Any] = list(where) if isinstance(where, list | tuple) else [] if where is None else [where]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"where takes conditions as text, such as 'N % ROWS == 0', and not {where!r}.")
    return texts


def _values_in(settings: Sequence[Setting], axes: Axes) -> Axes:
    """Returns the axes without the values that no setting has."""
    used = {item for setting in settings for item in setting.items()}
    return {axis: [value for value in values if (axis, value) in used] for axis, values in axes.items()}


def _fixed_and_varied(given: Mapping[str, Values] | None, flag: str, most: int) -> tuple[Setting, Axes]:
    """A name with one value is a build option, as it is for every other command."""
    axes = {
        as_text(name, flag): values_of(values, f"{flag} {name}", most=most)
        for name, values in (given or {}).items()
    }
    fixed = {name: values[0] for name, values in axes.items() if len(values) == 1}
    return fixed, {name: values for name, values in axes.items() if name not in fixed}


def _require_some_build(points: Sequence[Point]) -> None:
    if not any(point.row.compiled for point in points):
        row = min(points, key=lambda point: point.lacks_width).row
        kind = CompileError if row.status == "error" else EnvironmentFailure
        raise kind(f"No setting compiles. At {row.label}:\n{row.error}")


def _added(sweeper: Sweeper, settings: list[Setting]) -> list[Point]:
    points = sweeper.points(settings)
    for point in points:
        point.row.asked = False
    return points


def _current(sweeper: Sweeper, points: Sequence[Point]) -> list[Point]:
    """Marks the kernel as it is written, and gives the points for it that the sweep lacks."""
    missing = []
    places = dict.fromkeys(point.place for point in points)
    settings = [
        {axis: value for axis, value in zip((TARGET, TOOLCHAIN), place, strict=True) if value} | {SIMD: AUTO}
        for place in places
    ]
    if not any(point.row.setting[SIMD] == AUTO for point in points):
        settings = [_spelled_out(sweeper, points, setting) for setting in settings]
    for written in _added(sweeper, settings):
        peers = [point for point in points if point.place == written.place]
        same = [point for point in peers if sweeper.is_as_written(point)]
        # A default inside the source shows only in the code that it gives.
        alike = [point for point in peers if _is_alike(sweeper, point, written)]
        current = next(iter(same), alike[0] if len(alike) == 1 else written)
        current.row.current = True
        if sweeper.setup and sweeper.setup.on_gpu:
            # Until now it may have passed for a variant, and so have been compared with itself.
            sweeper.verify(current)
        if current is written:
            missing.append(written)
    return missing


def _spelled_out(sweeper: Sweeper, points: Sequence[Point], setting: Setting) -> Setting:
    """Adds the other axes' values if some point differs from the written kernel only in its width."""
    candidates = {tuple((point.row.setting | setting).items()): None for point in points}
    loaded = (sweeper.loaded(dict(each)) for each in candidates)
    return next((point.row.setting for point in loaded if sweeper.is_as_written(point)), setting)


def _is_alike(sweeper: Sweeper, point: Point, written: Point) -> bool:
    return (
        point.case is not None
        and point.row.compiled
        and (point.row.code, point.row.setting[SIMD]) == (written.row.code, AUTO)
        and point.case.parameters == sweeper.case.parameters
        and sweeper.constants.are_unchanged(spec_in(point.row.setting))
    )


def _narrower(points: Sequence[Point]) -> Iterator[Setting]:
    for row in (point.row for point in points):
        if (row.fallbacks or row.spills) and row.simd_width and row.target:
            known = row.target in TARGETS or row.target.startswith("0x")
            for width in find_target(row.target).widths if known else ():
                if width < row.simd_width:
                    yield row.setting | {SIMD: str(width)}


def _notes(sweeper: Sweeper, points: Sequence[Point], axes: Axes, run: bool) -> Iterator[str]:
    rows = [point.row for point in points if point.row.compiled]
    for axis in (
        name for name, values in axes.items() if len(values) > 1 and name not in (TARGET, TOOLCHAIN)
    ):
        codes: dict[tuple[str, ...], set[str | None]] = {}
        asked = [row for row in rows if row.asked]
        for row in asked:
            rest = tuple(value for name, value in row.setting.items() if name != axis)
            codes.setdefault(rest, set()).add(row.code)
        if len(asked) > len(codes) and all(len(each) == 1 for each in codes.values()):
            yield f"Every value of {sweeper.names.get(axis, axis)} gives the same code."
    if any(not row.asked and row.setting[SIMD] != AUTO for row in rows):
        yield f"Settings that spill or fall back were also built narrower. --simd {AUTO} leaves that out."
    if sweeper.setup is None:
        yield "Nothing was run" + (": that needs a case's sizes. `isatool new` writes one." if run else ".")
    elif not sweeper.setup.on_gpu:
        ran = sum(row.verified is not None or bool(row.doubt or row.error) for row in rows)
        yield f"Nothing was timed. {counted(ran, 'setting')} ran on a CPU, the cheapest first."
    elif any(row.measured and not row.measured.matches_listing for row in rows):
        yield "The times are of the GPU's own builds, and the other figures of offline ones."
