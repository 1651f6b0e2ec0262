"""The steps of a bisection, in order."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

from isatool.base.errors import CompileError, InputError
from isatool.base.spelling import names_in
from isatool.case.build_options import BuildOptions
from isatool.compilers.targets import find_target
from isatool.engine.batch.builder import open_builder
from isatool.engine.run.side_run import find_setup
from isatool.engine.toolchains import toolchains_for
from isatool.measure.plan import Plan
from isatool.report.view.sheets.bisection import sheet_of_bisection
from isatool.report.view.sheets.wording import describe_limits
from isatool.results.bisection import Answer, Bisection, BisectRow, BisectSummary
from isatool.results.limits import Limits
from isatool.results.row import Row
from isatool.toolchain.resolve import family_of
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.bisect.predicate import Predicate
from isatool.workflows.bisect.search import ALL_TRIED_UP_TO, search, turns_in
from isatool.workflows.inputs import choose_side, open_case
from isatool.workflows.limits import is_relative, validated
from isatool.workflows.quoting import build_arguments, shown
from isatool.workflows.saving import Outputs


def bisect(
    case: str | Path,
    condition: Limits | None = None,
    *,
    toolchains: str | Sequence[str] | None = None,
    build: str | Path | None = None,
    fails: bool = False,
    gone: bool = False,
    against: str | None = None,
    target: str | None = None,
    side: str | None = None,
    options: BuildOptions | None = None,
    run: bool = True,
    device: str | None = None,
    plan: Plan | None = None,
    timeout: float = DEFAULT_DEADLINE,
    executor: Executor | None = None,
    out: str | Path | None = None,
    html: str | Path | None = None,
    csv: str | Path | None = None,
) -> Bisection:
    """Finds the first of `toolchains`, oldest first, whose answer differs from that of the one before.

    The condition holds where any of its limits is broken. With `gone`, only a turn in which it goes counts.
    With `build`, that one toolchain is judged: bad if the condition holds, or with `gone` if it does not.
    A relative limit refers to the toolchain `against`, or else the first of the list.
    """
    outputs = Outputs.of(out, html, csv, always=False)
    limits, names = validated(condition), names_in(toolchains)
    if not limits and not fails:
        raise InputError("Say what to look for: --scheduler, --finding, --spills, --above or --fails.")
    if build is None and len(names) == 1:
        build = names.pop()
    if build is not None and names:
        raise InputError("Give a list with --toolchains, or one build with --build, not both.")
    needs_reference = any(map(is_relative, limits.most.values()))
    if build is not None and needs_reference and not against:
        raise InputError("A relative limit needs a reference toolchain. Name it with --against.")
    loaded = open_case(os.fspath(case), options or BuildOptions())
    name, chosen = choose_side(loaded, side, _known(build, names), target)
    model = find_target(chosen)
    if build is None:
        names = names or toolchains_for(model.toolchains, loaded.sides[name].api, model.name)
        if len(names) < 2:
            raise InputError(f"Only {''.join(names)} knows {model.name}. Name more with --toolchains.")
    setup = find_setup(loaded, name, device, plan, timeout, cpu_too=False) if run else None
    if "time" in limits.most and not (setup and setup.on_gpu):
        raise InputError("A limit on time needs a case that can run, and a GPU.")

    with open_builder(timeout, None, executor, emulates=run) as builder:
        predicate = Predicate(
            loaded, name, model.name, limits, fails, builder, setup, target_is_named=bool(target)
        )
        predicate.build(names if len(names) <= ALL_TRIED_UP_TO else ())
        first = against or next(iter(names), None)
        reference = predicate.row(first) if first else None
        if reference and needs_reference and not reference.compiled:
            raise InputError(f"A relative limit has no reference, since {first} fails: {reference.error}")
        if build is None:
            rows = _searched(predicate, names, reference, reference_is_first=not against)
        else:
            rows = [predicate.evaluate(predicate.row(str(build)), reference)]
    summary = BisectSummary(
        name=loaded.name,
        options=build_arguments(loaded.overrides),
        condition=" or ".join([*describe_limits(limits), *["a failure"] * fails]),
        outcome="unknown",
        first=None,
        turns=turns_in(rows),
        reference=reference.toolchain if reference else None,
        command=None,
    )
    if build is None:
        _conclude(summary, rows, gone, predicate)
    elif rows[0].answer != "unknown":
        summary.outcome = "bad" if (rows[0].answer == "yes") != gone else "good"
    return outputs.save(f"{loaded.name}-bisect", Bisection(rows=rows, summary=summary), sheet_of_bisection)


def _known(build: str | Path | None, names: list[str]) -> list[str]:
    """Returns the toolchains that decide which side is meant. A broken build decides nothing."""
    if build is None:
        return names
    try:
        family_of(str(build))
    except InputError:
        return []
    return [str(build)]


def _searched(
    predicate: Predicate, names: list[str], reference: Row | None, reference_is_first: bool
) -> list[BisectRow]:
    source = shown(predicate.case.sides[predicate.side].source)
    rows = [BisectRow(source=source, status="skipped", toolchain=each, answer="untried") for each in names]

    def ask(index: int) -> Answer:
        if rows[index].answer == "untried":
            row = (
                reference if reference and reference_is_first and index == 0 else predicate.row(names[index])
            )
            rows[index] = predicate.evaluate(row, reference)
        return rows[index].answer

    search(len(names), ask)
    if not predicate.fails and all(row.status == "error" for row in rows):
        raise CompileError(f"No toolchain compiles it. {rows[-1].toolchain} says:\n{rows[-1].error}")
    return rows


def _conclude(summary: BisectSummary, rows: list[BisectRow], gone: bool, predicate: Predicate) -> None:
    turn = next((each for each in summary.turns if not gone or each.direction == "goes"), None)
    if turn is None:
        summary.outcome = "unknown" if any(row.answer == "unknown" for row in rows) else "unchanged"
    elif not turn.undecided:
        side = predicate.case.sides[predicate.side]
        summary.outcome, summary.first = "found", turn.first
        summary.command = [
            *("isatool", "compare", shown(side.source), "--left", turn.last_before, "--right", turn.first),
            *("--target", predicate.target, *build_arguments(side.options)),
        ]
