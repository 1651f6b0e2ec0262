"""The untimed runs that verify one side: instrumented, as built, and perturbed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from isatool.base.errors import CompileError, DriverCrash, Unsupported
from isatool.case.checking import SideResult
from isatool.case.contents import Contents, poison, same_bits
from isatool.case.model import Array
from isatool.case.steps import Dispatch, Memory, bound_memories, elements_of
from isatool.case.storage import Values, encoded, results_in, values_in
from isatool.case.tolerance import Mismatch, Perturbation, jittered_inputs, tolerance_of
from isatool.engine.run.runner import Runner
from isatool.languages.protocol import Instrumented, Place, SanitizerReport
from isatool.results.finding import SideName
from isatool.results.verification import Doubt, DoubtCause, Verification

_RERUNS = 3
_UNDEFINED = "Its result is the same here, but such a read is undefined, and can fault on another device."


def subgroup_size_doubt(name: SideName, runner: Runner) -> Doubt | None:
    """A kernel that has no subgroup operations gives the same results at every subgroup size."""
    wanted, sizes = runner.side.options.simd, runner.device.subgroup_sizes
    if runner.simd == wanted or not uses_subgroups(runner):
        return None
    has = f"has {', '.join(map(str, sizes))}" if sizes else "cannot be given one"
    message = f"The {name} side needs subgroup size {wanted}, and {runner.device.name} {has}."
    return Doubt(side=name, cause="subgroup-size", message=message)


def uses_subgroups(runner: Runner) -> bool:
    return any(each.front_end.uses_subgroups(each.code, each.variant) for each in runner.kernels)


class CheckedRun:
    def __init__(self, name: SideName, runner: Runner) -> None:
        self._name, self._runner = name, runner
        self.doubts: list[Doubt] = []
        self._outputs: Contents = {}

    def first(self, inputs: Contents) -> SideResult | None:
        """Runs the kernels that will be timed. Returns None if the driver would cut their loops short.

        An instrumented copy of each runs first. If that writes out of bounds, the kernel itself is not run.
        """
        runner = self._runner
        runner.load(inputs)
        runner.in_place = [name for name in runner.inputs if name in runner.writable]
        found = _sanitize(runner)
        if found.writes:
            runner.in_place = [name for name in runner.in_place if runner.arrays[name].output]
            return SideResult(runner.side, {}, {}, overruns=found.writes)
        for cause, problem in found.doubts.items():
            self._doubt(cause, problem)
        return None if "loop-cap" in found.doubts else self._as_built(found)

    def plain(self) -> SideResult:
        """Runs the kernels on the inputs that are loaded, with no instrumented copy before them."""
        self._runner.in_place = [name for name in self._runner.inputs if name in self._runner.writable]
        return self._as_built(_Violations())

    def _as_built(self, found: "_Violations") -> SideResult:
        runner = self._runner
        redirected = self._changed(runner.arrays) if found.reads else {}
        try:
            runner.run_seconds = runner.run()
        except DriverCrash:
            # The copy ran to its end, and it differs only in keeping those reads inside.
            if not found.reads:
                raise
            return SideResult(runner.side, {}, {}, overruns=found.reads)
        self._outputs = self._changed(runner.arrays)
        runner.in_place = [
            name
            for name in runner.inputs
            if name in self._outputs or (name in runner.in_place and self._is_scratch(name))
        ]
        overruns = {
            name: f"writes outside {name}, at element {index:,} of {array.size:,}"
            for name, array in runner.allocations.items()
            if name in self._writable() and (index := runner.runtime.overrun(name)) is not None
        }
        if found.reads and self._differ_from(redirected):
            overruns |= {
                name: f"{problem}, and its result depends on that" for name, problem in found.reads.items()
            }
        elif found.reads:
            self._doubt("out-of-bounds", f"{' and '.join(found.reads.values())}. {_UNDEFINED}")
        has_floats = any(each.front_end.has_floats(each.code) for each in runner.kernels)
        return SideResult(
            runner.side,
            runner.inputs,
            self._outputs,
            self._unwritten(),
            overruns=overruns,
            has_floats=has_floats,
        )

    def perturbed(self, kind: Perturbation, seed: int) -> Contents | None:
        """Returns the outputs of a perturbed run, or None if there is nothing of that kind to perturb."""
        runner = self._runner
        if kind == "inputs":
            if not (inputs := jittered_inputs(runner.side, runner.inputs, runner.bound, seed)):
                return None
            runner.run(inputs=inputs)
        else:
            try:
                dispatches = list(self._with_errors(seed))
            except CompileError:
                # A source that has macros of its own for built-in functions may not take these.
                return None
            if dispatches == runner.dispatches:
                return None
            runner.run(dispatches)
        return self._changed(self._outputs)

    def excuse_unsteady_outputs(self, verification: Verification) -> None:
        """A recording is only one of the right results of a kernel that orders its output by atomics."""
        failures = [
            each for each in verification.failures if (each.side, each.against) == (self._name, "recorded")
        ]
        for _ in range(_RERUNS if failures else 0):
            self._runner.run()
            again = self._changed(self._outputs)
            for check in [each for each in failures if self._is_another(each.output, again.get(each.output))]:
                failures.remove(check)
                verification.checks.remove(check)
                message = (
                    f"The {self._name} side gives another {check.output} from run to run, as when atomics "
                    "decide an order. So the recorded output cannot check it."
                )
                doubt = Doubt(side=self._name, cause="race", output=check.output, message=message)
                verification.doubts.append(doubt)

    def _with_errors(self, seed: int) -> Iterator[Dispatch]:
        runner = self._runner
        for dispatch in runner.dispatches:
            variant, front_end, code = runner.kernels[dispatch.kernel]
            changed = front_end.with_errors(code, variant, seed)
            yield runner.with_kernel(dispatch, changed) if changed else dispatch

    def _unwritten(self) -> dict[str, Values]:
        """An element may equal the first poison by chance, so a suspect must keep the second too."""
        runner = self._runner

        def poisoned(outputs: Contents, attempt: int) -> dict[str, Values]:
            masks = {
                name: same_bits(each, poison(runner.arrays[name], attempt)) for name, each in outputs.items()
            }
            return {name: mask for name, mask in masks.items() if mask.any()}

        suspects = poisoned(
            {name: each for name, each in self._outputs.items() if name not in runner.inputs}, 0
        )
        if not suspects:
            return {}
        runner.run(attempt=1)
        again = poisoned({name: values_in(runner.read(name), runner.arrays[name]) for name in suspects}, 1)
        return {name: both for name, mask in again.items() if (both := mask & suspects[name]).any()}

    def _writable(self) -> set[str]:
        """Returns the allocations that a kernel is able to write."""
        return set(map(self._runner.side.allocation_of, self._runner.writable))

    def _is_scratch(self, name: str) -> bool:
        side = self._runner.side
        return side.arrays[name].scratch or side.arrays[side.allocation_of(name)].scratch

    def _changed(self, names: Iterable[str]) -> Contents:
        """Reads back the outputs that lie with these arrays, and what else there the latest run changed."""
        runner, side, writable = self._runner, self._runner.side, self._writable()
        changed: Contents = {}
        for name in dict.fromkeys(map(side.allocation_of, names)):
            array = side.arrays[name]
            has_outputs = any(each.output for each in (array, *side.views_of(name).values()))
            if array.fill is None and array.output:
                changed[name] = values_in(runner.read(name), array)
            elif has_outputs or (name in writable and not array.scratch):
                before = encoded(runner.inputs[name], array.type)
                changed |= results_in(side, name, before, runner.read(name), runner.writable)
        return changed

    def _differ_from(self, others: Contents) -> bool:
        return others.keys() != self._outputs.keys() or any(map(self._is_another, others, others.values()))

    def _is_another(self, name: str, values: Values | None) -> bool:
        """True if the values differ from the first run's by more than the tolerance."""
        own, runner = self._outputs[name], self._runner
        tolerance = tolerance_of(runner.arrays[name], own, runner.inputs.get(name))
        return values is None or bool(Mismatch(name, values, own, tolerance, {}).positions.size)

    def _doubt(self, cause: DoubtCause, problem: str) -> None:
        self.doubts.append(Doubt(side=self._name, cause=cause, message=f"The {self._name} side {problem}"))


@dataclass
class _Violations:
    """What instrumented runs found. Each text completes "The left side ...", as in "writes outside y"."""

    writes: dict[str, str] = field(default_factory=dict)
    """Describes the out-of-bounds write to each array."""
    reads: dict[str, str] = field(default_factory=dict)
    """Describes the out-of-bounds read of each array. It was redirected to a valid element."""
    doubts: dict[DoubtCause, str] = field(default_factory=dict)


def _sanitize(runner: Runner) -> _Violations:
    """Runs instrumented copies of the kernels. Afterwards the device holds their results."""
    found = _Violations()
    try:
        reports = _run_instrumented(runner, loops_only=False)
    except (CompileError, Unsupported) as error:
        return _Violations(
            doubts={"unsupported": f"could not be checked for accesses out of bounds: {error}"}
        )
    for dispatch, each in reports:
        for (array, writes), unsigned in each.overruns.items():
            unnamed = array if isinstance(array, str) else "set{}_binding{}".format(*array)
            buffers = _buffers(runner, dispatch)
            name = " or ".join(dict.fromkeys(buffers.get(array, [unnamed])))
            # A buffer that a recording lacks has no size of its own, and what is read from it is dead.
            if not (writes or isinstance(array, str) or array in buffers):
                continue
            where = f"outside {name}, at index {unsigned - (unsigned >> 31 << 32):,}"
            robust = runner.side.options.robust and not isinstance(array, str)
            # Such a read gives zero, and such a write is dropped.
            if robust and "robust2" in runner.side.options.features:
                continue
            if writes and robust:
                found.doubts["out-of-bounds"] = (
                    f"writes {where}. Robust access may put that anywhere in {name}."
                )
            elif writes:
                found.writes[name] = f"writes {where}"
            elif not robust:
                found.reads[name] = f"reads {where}"
    if races := dict.fromkeys(each.race for _, each in reports if each.race):
        found.doubts["race"] = (
            f"passes data between invocations through {' and '.join(races)} with no barrier between the "
            "write and the read, so its result may depend on the device."
        )
    # The checks can keep a compiler from unrolling a loop, so only a copy without them settles this.
    if (
        not found.writes
        and _hit_loop_cap(reports)
        and _hit_loop_cap(_run_instrumented(runner, loops_only=True))
    ):
        device = runner.device.name
        found.doubts["loop-cap"] = (
            f"needs more than the 65,535 loop iterations that {device} allows. Lower a size."
        )
    return found


def _hit_loop_cap(reports: list[tuple[Dispatch, SanitizerReport]]) -> bool:
    return any(each.loops_cut for _, each in reports)


def _run_instrumented(runner: Runner, loops_only: bool) -> list[tuple[Dispatch, SanitizerReport]]:
    dispatches, reports = [], []
    for dispatch in runner.dispatches:
        changed = dispatch
        if copy := _instrumented(runner, dispatch, loops_only):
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
        (dispatch, copy.read(runner.runtime.read(report.name).view(np.uint32)[: copy.summary_words].tolist()))
        for dispatch, copy, report in reports
        if isinstance(report, Memory)
    ]


def _instrumented(runner: Runner, dispatch: Dispatch, loops_only: bool) -> Instrumented[Any] | None:
    kernel, buffers = runner.kernels[dispatch.kernel], _buffers(runner, dispatch)
    sizes = {key: [runner.arrays[name].nbytes for name in names] for key, names in buffers.items()}
    interface = runner.interfaces[dispatch.kernel]
    # A buffer that a recording lacks is a few bytes of zeros.
    for each, value in zip(interface.parameters, dispatch.values, strict=True):
        zeros = [len(part) for part in elements_of(value) if isinstance(part, bytes)]
        if zeros and each.kind == "buffer" and each.binding is not None:
            sizes[each.set or 0, each.binding] = zeros
    return kernel.front_end.instrumented(kernel.code, interface.entry, None if loops_only else sizes)


def _buffers(runner: Runner, dispatch: Dispatch) -> dict[Place | str, list[str]]:
    """Returns the arrays behind each C parameter or Vulkan binding. Aliases of a binding count once."""
    views = defaultdict(list)
    for each, name in bound_memories(runner.interfaces[dispatch.kernel].parameters, dispatch.values):
        if each.kind == "buffer":
            views[each].append(name)
    return {
        each.name if each.binding is None else (each.set or 0, each.binding): names
        for each, names in views.items()
    }
