"""The runs of one side that its verdict rests on. None of them is timed."""

from collections.abc import Iterator

import numpy as np

from isatool.base.errors import CompileError, DriverCrash
from isatool.case.array_expression import Values
from isatool.case.checking import Outcome
from isatool.case.contents import Contents, jittered, poison, same_bits
from isatool.case.mismatch import Disturbance, Mismatch
from isatool.case.steps import Dispatch
from isatool.case.tolerance import DEFAULT_RTOL, tolerance_of
from isatool.engine.run.runner import Runner
from isatool.engine.run.watch import watch
from isatool.results.finding import SideName
from isatool.results.verification import Doubt, DoubtCause

_UNDEFINED = "Its result is the same here, but such a read is undefined, and can fault on another device."


def why_not_as_built(name: SideName, runner: Runner) -> Doubt | None:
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

    def first(self, inputs: Contents) -> Outcome | None:
        """Runs the very kernels that will be timed. None if the driver would not run them to their end.

        Each is first run as a copy that is watched. One that writes out of bounds is not run itself.
        """
        runner = self._runner
        runner.load(inputs)
        runner.in_place = [name for name in runner.inputs if name in runner.writable]
        seen = watch(runner)
        if seen.writes:
            runner.in_place = [name for name in runner.in_place if runner.arrays[name].output]
            return Outcome(runner.side, {}, {}, overruns=seen.writes)
        for cause, deed in seen.doubts.items():
            self._doubt(cause, deed)
        if "loop-cap" in seen.doubts:
            return None
        redirected = self._changed() if seen.reads else {}
        try:
            runner.run_seconds = runner.run()
        except DriverCrash:
            # The copy ran to its end, and it differs only in keeping those reads inside.
            if not seen.reads:
                raise
            return Outcome(runner.side, {}, {}, overruns=seen.reads)
        self._outputs = self._changed()
        runner.in_place = [
            name
            for name in inputs
            if name in self._outputs or (name in runner.in_place and runner.arrays[name].scratch)
        ]
        overruns = {
            name: f"writes outside {name}, at element {index:,} of {array.size:,}"
            for name, array in runner.arrays.items()
            if name in runner.writable and (index := runner.runtime.overrun(name)) is not None
        }
        if seen.reads and self._differ_from(redirected):
            overruns |= {name: f"{deed}, and its result depends on that" for name, deed in seen.reads.items()}
        elif seen.reads:
            self._doubt("out-of-bounds", f"{' and '.join(seen.reads.values())}. {_UNDEFINED}")
        has_floats = any(each.front_end.has_floats(each.code) for each in runner.kernels)
        return Outcome(
            runner.side,
            runner.inputs,
            self._outputs,
            self._unwritten(),
            overruns=overruns,
            has_floats=has_floats,
        )

    def disturbed(self, kind: Disturbance, seed: int) -> Contents | None:
        """The outputs of another run, or None if the side has nothing of that kind to disturb."""
        runner = self._runner
        if kind == "inputs":
            generator = np.random.default_rng(seed)
            inputs = {
                name: jittered(values, DEFAULT_RTOL[values.dtype.name], generator)
                for name, values in runner.inputs.items()
                if values.dtype.kind == "f"
            }
            if not inputs:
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
        return {name: runner.runtime.read(name) for name in self._outputs}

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
        again = poisoned({name: runner.runtime.read(name) for name in suspects}, 1)
        return {name: both for name, mask in again.items() if (both := mask & suspects[name]).any()}

    def _changed(self) -> Contents:
        """The outputs, and the other arrays that the latest run changed."""
        runner, changed = self._runner, {}
        for name, array in runner.arrays.items():
            if array.output or (name in runner.writable and not array.scratch):
                values = runner.runtime.read(name)
                if array.output or not same_bits(values, runner.inputs[name]).all():
                    changed[name] = values
        return changed

    def _differ_from(self, others: Contents) -> bool:
        return others.keys() != self._outputs.keys() or any(
            Mismatch(name, others[name], own, tolerance_of(self._runner.arrays[name], own), {}).positions.size
            for name, own in self._outputs.items()
        )

    def _doubt(self, cause: DoubtCause, deed: str) -> None:
        self.doubts.append(Doubt(side=self._name, cause=cause, message=f"The {self._name} side {deed}"))
