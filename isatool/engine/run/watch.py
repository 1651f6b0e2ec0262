"""Runs copies of a side's kernels that report what a driver hides: overruns, races and cut loops."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from isatool.base.errors import CompileError, Unsupported
from isatool.case.model import Array
from isatool.case.steps import Dispatch, Memory, bound_memories
from isatool.engine.run.runner import Runner
from isatool.languages.protocol import Place, Sightings, Watched
from isatool.results.verification import DoubtCause


@dataclass
class Seen:
    """Each text says what a side does, as in "writes outside y"."""

    writes: dict[str, str] = field(default_factory=dict)
    """Out of bounds, by array."""
    reads: dict[str, str] = field(default_factory=dict)
    """Likewise. Each went to another element instead."""
    doubts: dict[DoubtCause, str] = field(default_factory=dict)


def watch(runner: Runner) -> Seen:
    """Afterwards the device holds the results of the copies."""
    seen = Seen()
    try:
        sightings = _run_watched(runner, loops_only=False)
    except (CompileError, Unsupported) as error:
        return Seen(doubts={"unsupported": f"could not be checked for accesses out of bounds: {error}"})
    for dispatch, each in sightings:
        for (array, writes), unsigned in each.overruns.items():
            name = " or ".join(dict.fromkeys(_buffers(runner, dispatch).get(array, [str(array)])))
            where = f"outside {name}, at index {unsigned - (unsigned >> 31 << 32):,}"
            robust = runner.side.options.robust and not isinstance(array, str)
            if writes and robust:
                seen.doubts["out-of-bounds"] = (
                    f"writes {where}. Robust access may put that anywhere in {name}."
                )
            elif writes:
                seen.writes[name] = f"writes {where}"
            elif not robust:
                seen.reads[name] = f"reads {where}"
    if races := dict.fromkeys(each.race for _, each in sightings if each.race):
        seen.doubts["race"] = (
            f"passes data between invocations through {' and '.join(races)} with no barrier between the "
            "write and the read, so its result may depend on the device."
        )
    # The checks can keep a compiler from unrolling a loop, so only a copy without them settles this.
    if not seen.writes and _are_cut(sightings) and _are_cut(_run_watched(runner, loops_only=True)):
        device = runner.device.name
        seen.doubts["loop-cap"] = (
            f"needs more than the 65,535 loop passes that {device} allows. Lower a size."
        )
    return seen


def _are_cut(sightings: list[tuple[Dispatch, Sightings]]) -> bool:
    return any(each.loops_cut for _, each in sightings)


def _run_watched(runner: Runner, loops_only: bool) -> list[tuple[Dispatch, Sightings]]:
    dispatches, reports = [], []
    for dispatch in runner.dispatches:
        changed = dispatch
        if copy := _watched(runner, dispatch, loops_only):
            zeros = Array(type="uint32", shape=(copy.summary_words + copy.scratch_words,), fill=None)
            try:
                changed = runner.with_kernel(dispatch, copy.code, zeros)
                reports.append((dispatch, copy, changed.values[-1]))
            except CompileError:
                # Macros can hide from the rewriting what the text means. Its guards still stand.
                if not runner.kernels[dispatch.kernel].front_end.rewrites_text:
                    raise
        dispatches.append(changed)
    if reports:
        runner.run(dispatches)
    return [
        (dispatch, copy.read(runner.runtime.read(report.name)[: copy.summary_words].tolist()))
        for dispatch, copy, report in reports
        if isinstance(report, Memory)
    ]


def _watched(runner: Runner, dispatch: Dispatch, loops_only: bool) -> Watched[Any] | None:
    kernel, buffers = runner.kernels[dispatch.kernel], _buffers(runner, dispatch)
    sizes = {key: [runner.arrays[name].nbytes for name in names] for key, names in buffers.items()}
    entry = runner.interfaces[dispatch.kernel].entry
    return kernel.front_end.watched(kernel.code, entry, None if loops_only else sizes)


def _buffers(runner: Runner, dispatch: Dispatch) -> dict[Place | str, list[str]]:
    """The arrays behind each C parameter or Vulkan binding. Views of one binding count once."""
    views = defaultdict(list)
    for each, name in bound_memories(runner.interfaces[dispatch.kernel].parameters, dispatch.values):
        if each.kind == "buffer":
            views[each].append(name)
    return {
        each.name if each.binding is None else (each.set or 0, each.binding): names
        for each, names in views.items()
    }
