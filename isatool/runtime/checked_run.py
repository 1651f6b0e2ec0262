"""The runs of one side that its verdict rests on. None of them is timed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from isatool.case.array_expression import Values
from isatool.case.checking import Outcome
from isatool.case.contents import Contents, jittered, poison, same_bits
from isatool.case.files import included_files, text_of
from isatool.case.mismatch import Disturbance, Mismatch
from isatool.case.model import Array, Launch
from isatool.case.steps import Dispatch, Memory, bound_memories
from isatool.case.tolerance import DEFAULT_RTOL, tolerance_of
from isatool.compilers.instrument.bounds import Place
from isatool.compilers.instrument.built_ins import program_with_errors, shader_with_errors
from isatool.compilers.instrument.watched import Sightings, Watched, watched_program, watched_shader
from isatool.drivers.vulkan.shader import Shader
from isatool.results.errors import CompileError, DriverCrash, Unsupported
from isatool.results.finding import SideName
from isatool.results.verification import Doubt, DoubtCause
from isatool.runtime.runner import Kernel, Runner

_SUBGROUP_CAPABILITY = re.compile("GroupNonUniform|Subgroup|CooperativeMatrix")
_SUBGROUP_FUNCTION = re.compile(r"\w*(?<!intel_reqd_)sub_group\w*\s*\(")


def why_not_as_built(name: SideName, runner: Runner) -> Doubt | None:
    """A kernel that has no subgroup operations gives the same results at every subgroup size."""
    wanted, sizes = runner.side.options.simd, runner.device.subgroup_sizes
    if runner.simd == wanted or not any(map(_uses_subgroups, runner.kernels, runner.side.launches)):
        return None
    has = f"has {', '.join(map(str, sizes))}" if sizes else "cannot be given one"
    message = f"The {name} side needs subgroup size {wanted}, and {runner.device.name} {has}."
    return Doubt(side=name, cause="subgroup-size", message=message)


def _uses_subgroups(kernel: Kernel, launch: Launch) -> bool:
    if isinstance(kernel, Shader):
        return any(map(_SUBGROUP_CAPABILITY.match, kernel.interface.capabilities))
    return bool(_SUBGROUP_FUNCTION.search(_whole_code(kernel.text, launch)))


def _whole_code(text: str, launch: Launch) -> str:
    included = (text_of(file, launch.source) for file in included_files(launch.source, launch.options))
    return "\n".join([text, *included])


class Strays(NamedTuple):
    """A side's accesses out of bounds, in words, by array."""

    writes: dict[str, str]
    reads: dict[str, str]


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
        strays = self._watch()
        if strays is None:
            return None
        if strays.writes:
            return Outcome(runner.side, {}, {}, overruns=strays.writes)
        redirected = self._changed() if strays.reads else {}
        try:
            runner.run_seconds = runner.run()
        except DriverCrash:
            # The copy ran to its end, and it differs only in keeping those reads inside.
            if not strays.reads:
                raise
            return Outcome(runner.side, {}, {}, overruns=strays.reads)
        self._outputs = self._changed()
        runner.in_place = [name for name in self._outputs if name in inputs]
        overruns = {
            name: f"writes outside {name}, at element {index:,} of {array.size:,}"
            for name, array in runner.arrays.items()
            if name in runner.writable and (index := runner.overrun(name)) is not None
        }
        if strays.reads and self._differ_from(redirected):
            overruns |= strays.reads
        return Outcome(runner.side, runner.inputs, self._outputs, self._unwritten(), overruns=overruns)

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
        return {name: runner.read(name) for name in self._outputs}

    def _with_errors(self, seed: int) -> Iterator[Dispatch]:
        runner = self._runner
        for dispatch, kernel, launch in zip(
            runner.dispatches, runner.kernels, runner.side.launches, strict=True
        ):
            changed = (
                shader_with_errors(kernel, seed)
                if isinstance(kernel, Shader)
                else program_with_errors(kernel, _whole_code(kernel.text, launch), seed)
            )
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
        again = poisoned({name: runner.read(name) for name in suspects}, 1)
        return {name: both for name, mask in again.items() if (both := mask & suspects[name]).any()}

    def _changed(self) -> Contents:
        """The outputs, and the other arrays that the latest run changed."""
        runner, changed = self._runner, {}
        for name, array in runner.arrays.items():
            if array.output or (name in runner.writable and not array.scratch):
                values = runner.read(name)
                if array.output or not same_bits(values, runner.inputs[name]).all():
                    changed[name] = values
        return changed

    def _differ_from(self, others: Contents) -> bool:
        return others.keys() != self._outputs.keys() or any(
            Mismatch(name, others[name], own, tolerance_of(self._runner.arrays[name], own), {}).positions.size
            for name, own in self._outputs.items()
        )

    def _watch(self) -> Strays | None:
        """Runs copies of the kernels that report what a driver hides. None if it cut their loops short."""
        strays = Strays({}, {})
        try:
            seen = self._sightings(loops_only=False)
        except (CompileError, Unsupported) as error:
            self._doubt("unsupported", f"could not be checked for accesses out of bounds: {error}")
            return strays
        for dispatch, sightings in seen:
            for (array, writes), unsigned in sightings.overruns.items():
                names = dict.fromkeys(self._buffers(dispatch).get(array, [str(array)]))
                name, index = " or ".join(names), unsigned - (unsigned >> 31 << 32)
                if writes:
                    strays.writes[name] = f"writes outside {name}, at index {index:,}"
                elif isinstance(array, str) or not self._runner.side.options.robust:
                    strays.reads[name] = f"depends on a read outside {name}, at index {index:,}"
        if strays.writes:
            return strays
        # The checks can keep a compiler from unrolling a loop, so only a copy without them settles this.
        if any(each.loops_cut for _, each in seen) and any(
            each.loops_cut for _, each in self._sightings(True)
        ):
            device = self._runner.device.name
            self._doubt(
                "loop-cap", f"needs more than the 65,535 loop passes that {device} allows. Lower a size."
            )
            return None
        for variable in dict.fromkeys(each.race for _, each in seen if each.race):
            self._doubt(
                "race",
                f"passes data between invocations through {variable} with no barrier between the write and "
                "the read, so its result may depend on the device.",
            )
        return strays

    def _sightings(self, loops_only: bool) -> list[tuple[Dispatch, Sightings]]:
        runner, dispatches, reports = self._runner, [], []
        for dispatch in runner.dispatches:
            changed = dispatch
            if copy := self._watched(dispatch, loops_only):
                try:
                    changed = runner.with_kernel(
                        dispatch, copy.kernel, Array(type="uint32", shape=(copy.words,), fill=None)
                    )
                    reports.append((dispatch, copy, changed.values[-1]))
                except CompileError:
                    # Macros can hide from the rewriting what OpenCL C means. Its guards still stand.
                    if runner.side.api != "opencl":
                        raise
            dispatches.append(changed)
        if reports:
            runner.run(dispatches)
        return [
            (dispatch, copy.read(runner.read(report.name)[: copy.summary_words].tolist()))
            for dispatch, copy, report in reports
            if isinstance(report, Memory)
        ]

    def _watched(self, dispatch: Dispatch, loops_only: bool) -> Watched | None:
        runner, buffers = self._runner, self._buffers(dispatch).items()
        kernel = runner.kernels[dispatch.kernel]
        sizes = {key: [runner.arrays[name].nbytes for name in names] for key, names in buffers}
        if isinstance(kernel, Shader):
            places = {key: each for key, each in sizes.items() if not isinstance(key, str)}
            return watched_shader(kernel, None if loops_only else places)
        entry = runner.interfaces[dispatch.kernel].entry
        return watched_program(kernel, entry, {str(key): size for key, (size,) in sizes.items()})

    def _buffers(self, dispatch: Dispatch) -> dict[Place | str, list[str]]:
        """The arrays behind each OpenCL parameter or Vulkan binding. Views of one binding count once."""
        views = defaultdict(list)
        parameters = self._runner.interfaces[dispatch.kernel].parameters
        for each, name in bound_memories(parameters, dispatch.values):
            if each.kind == "buffer":
                views[each].append(name)
        return {
            each.name if each.binding is None else (each.set or 0, each.binding): names
            for each, names in views.items()
        }

    def _doubt(self, cause: DoubtCause, predicate: str) -> None:
        self.doubts.append(Doubt(side=self._name, cause=cause, message=f"The {self._name} side {predicate}"))
