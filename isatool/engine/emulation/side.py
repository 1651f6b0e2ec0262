"""Emulates one side: takes its profile at the real size, and checks its outputs against their `expect`."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import inf

import numpy as np
from msgspec.structs import asdict, replace

from isatool.case.checking import SideResult, verify
from isatool.case.contents import Contents, expected_outputs, initial_contents
from isatool.case.host_memory import require_host_memory
from isatool.case.interface import Parameter
from isatool.case.model import Side
from isatool.case.steps import accesses
from isatool.case.storage import Values, encoded, results_in, values_in
from isatool.case.tolerance import Perturbation, jittered_inputs
from isatool.case.value_types import bits_of, is_float
from isatool.emulation.floats import perturbing_halves
from isatool.emulation.threads import Budget
from isatool.engine.analysis import program_of
from isatool.engine.emulation.across import SideReport, Unchecked
from isatool.engine.emulation.half_precision import computes_in_half, measured_rtols, with_rtols
from isatool.engine.emulation.job import Job
from isatool.engine.emulation.launches import LoadedSide, Run, Stopped, addresses_in
from isatool.isa.model import Program
from isatool.results.emulation import Coverage, Emulated, LineFault
from isatool.results.finding import SideName
from isatool.results.profile import Fault
from isatool.results.verification import Verification

# The fill, the memory that the kernel changes, the marks of what it wrote, and the expected values.
_COPIES = 4
# A sample whose stores scale up to less of an output than this may be of a launch that leaves a part out.
_LEAST_COVERED = 0.9


def emulate_side(job: Job) -> SideReport:
    return load_side(job)()


def load_side(job: Job) -> Callable[[], SideReport]:
    """Does the part that waits for a driver, and returns what does the rest."""
    try:
        programs = _programs(job, _COPIES)
        return partial(_report, job, programs, LoadedSide(job, job.small or job.real, programs))
    except Stopped as stop:
        return partial(not_emulated, str(stop))


def profile_side(job: Job) -> Emulated:
    """Takes only the profile and the faults, at the real size."""
    programs: list[Program] = []
    try:
        programs = _programs(job, copies=2)
        run = LoadedSide(job, job.real, programs).profiled()
    except Stopped as stop:
        return _stopped(job, programs, stop).emulated
    faults = [_worded(job, programs, *each) for each in _faults(run, job.real.side)]
    counts = asdict(run.profiles[job.real.side.listed]) | {"faults": faults}
    return replace(Emulated(verified=None, reason="Its outputs were not checked."), **counts)


def not_emulated(reason: str) -> SideReport:
    return SideReport(Emulated(verified=None, reason=reason), {})


def _programs(job: Job, copies: int) -> list[Program]:
    """Refuses a side that has images, or whose buffers do not fit in memory that many times."""
    arrays = job.real.side.arrays.values()
    if any(array.image for array in arrays):
        raise Stopped("Images are not emulated.")
    require_host_memory(copies * sum(each.nbytes for each in arrays if not each.view), "Emulating the case")
    return [program_of(listing) for listing in job.listings]


def _report(job: Job, programs: Sequence[Program], loaded: LoadedSide) -> SideReport:
    try:
        return _Emulation(job, programs, loaded).report()
    except Stopped as stop:
        return _stopped(job, programs, stop)


def _stopped(job: Job, programs: Sequence[Program], stop: Stopped) -> SideReport:
    if stop.launch is None or stop.instruction is None:
        return not_emulated(str(stop))
    line, place = _place(job, programs, stop.launch, stop.instruction)
    faults = [
        _worded(job, programs, stop.launch, each) for each in stop.faults if _matters(each, job.real.side)
    ]
    reason = f"It stopped at {place}. {stop}"
    return SideReport(Emulated(verified=None, reason=reason, line=line, faults=faults), {})


def _place(job: Job, programs: Sequence[Program], launch: int, instruction: int) -> tuple[int | None, str]:
    """Returns the line if it is one of the listed kernel's, and the place in words."""
    instructions = programs[launch].instructions
    line = instructions[min(instruction, len(instructions) - 1)].line
    if job.listings[launch] == job.listings[job.real.side.listed]:
        return line, f"line {line}"
    return None, f"line {line} of launch {launch + 1}'s listing"


class _Emulation:
    def __init__(self, job: Job, programs: Sequence[Program], loaded: LoadedSide) -> None:
        """Makes the run that is checked."""
        self._job, self._programs, self._loaded = job, programs, loaded
        self._bound = job.small or job.real
        self._side = self._bound.side
        self._rerun_budget = Budget(job.effort.most)
        self._inputs = initial_contents(self._side)
        self._run = self._loaded.checked(self._inputs, job.effort.needed if job.small else job.effort.whole)
        self._positions: dict[str, Values] = {}
        """The flat indices of what a sample wrote to each output."""

    def report(self) -> SideReport:
        job, run = self._job, self._run
        verified, reason, unchecked = self._verdict(run)
        is_wrong = verified is False
        real = LoadedSide(job, job.real, self._programs).profiled() if job.small and not is_wrong else run
        faults: dict[tuple[str, str], tuple[int, Fault]] = {}
        for launch, fault in (*_faults(real, self._side), *_faults(run, self._side)):
            place = _place(job, self._programs, launch, fault.instruction)[1]
            faults.setdefault((fault.kind, place), (launch, fault))
        worded = [_worded(job, self._programs, *each) for each in faults.values()]
        for (_, fault), words in zip(faults.values(), worded, strict=True):
            if fault.kind == "out-of-bounds" and (fault.writes or is_wrong):
                verified, reason = False, words.message
                break
        else:
            for launch, fault in faults.values():
                # Both sides get the same noise, so they would agree on it.
                if fault.kind == "undefined-store" and (is_wrong or unchecked):
                    raise Stopped("It stores a value that nothing has written.", launch, fault.instruction)
        kinds = {each.kind for each in worded}
        if verified and "local-race" in kinds:
            verified = None
            reason = "It has a race, so its outputs may be right only in the order that was run."
        elif verified and unchecked and "out-of-bounds" in kinds:
            verified, reason = None, "It reads out of bounds, so agreeing with the other side proves nothing."
        checked = Coverage(
            parameters=job.small_parameters,
            workgroups=sum(each.workgroups for each in run.profiles),
            launched_workgroups=sum(each.launched_workgroups for each in run.profiles),
        )
        emulated = Emulated(verified=verified, reason=reason, checked=checked, faults=worded)
        if verified is False:
            return SideReport(emulated, {})
        counts = asdict(real.profiles[self._side.listed])
        return SideReport(replace(emulated, **counts | {"faults": worded}), unchecked)

    def _verdict(self, run: Run) -> tuple[bool | None, str | None, dict[str, Unchecked]]:
        side, name = self._side, self._job.name
        if run.communicates:
            return None, "Its workgroups depend on each other, so a sample of them proves nothing.", {}
        outputs = self._outputs(run, self._inputs)
        written = {key: _written(run, side, key) for key in outputs}
        if not run.is_whole:
            self._positions = {key: np.flatnonzero(mask) for key, mask in written.items()}
        unwritten = {key: ~mask for key, mask in written.items() if run.is_whole and key not in self._inputs}
        expected = expected_outputs(side, self._inputs)
        uncovered = None if run.is_whole else self._uncovered(outputs, expected)
        outputs = self._sampled(outputs)
        outcome = SideResult(
            side,
            self._sampled({key: values for key, values in self._inputs.items() if key in outputs}),
            outputs,
            {key: mask for key, mask in unwritten.items() if mask.any()},
            self._sampled(expected),
            has_floats=any(is_float(array.type) for array in side.arrays.values()),
        )
        if not run.is_whole and not outputs:
            return None, "The sampled workgroups write nothing that can be checked.", {}
        rtols = self._half_rtols(outcome)
        side = with_rtols(side, rtols)
        found = verify({name: dataclasses.replace(outcome, side=side)}, rerun=self._perturbed)
        if found.failures and rtols:
            uncapped = dataclasses.replace(outcome, side=with_rtols(self._side, rtols, most=inf))
            if not verify({name: uncapped}).failures:
                output = found.failures[0].output
                return (
                    None,
                    f"Rounding in half moves {output} so far that it could hide a fault. Set its `rtol`.",
                    {},
                )
        lacking = [each.output for each in found.doubts if each.cause == "no-reference" and each.output]
        unchecked = {
            key: Unchecked(side.arrays[key], outputs[key], self._positions.get(key)) for key in lacking
        }
        found.doubts = [each for each in found.doubts if each.cause != "no-reference"]
        if uncovered and not found.failures:
            return None, uncovered, unchecked
        if unchecked and not (found.failures or found.doubts):
            return True, None, unchecked
        return found.passed, self._reason(found), {} if found.failures else unchecked

    def _uncovered(self, outputs: Contents, expected: Contents) -> str | None:
        """A sample shows no element that the launch leaves out, but its stores show how many there are."""
        for name in outputs:
            array = self._side.arrays[name]
            if name not in self._inputs:
                due = array.size
            elif name in expected:
                before, after = self._inputs[name], expected[name]
                due = int(np.count_nonzero((before != after) & (after == after)))
            else:
                continue
            stored = self._run.regions[self._side.allocation_of(name)].stored_bytes * 8 / bits_of(array.type)
            if stored < _LEAST_COVERED * due:
                return f"To judge by the sample, the launch writes only {stored / due:.0%} of {name}."
        return None

    def _half_rtols(self, outcome: SideResult) -> dict[str, float]:
        """What was computed in half has a half's errors, even if it is stored as a float32."""
        has_singles = any(self._side.arrays[name].type == "float32" for name in outcome.outputs)
        if not (has_singles and computes_in_half(self._job, self._programs, self._run.profiles)):
            return {}
        if verify({self._job.name: outcome}).passed:
            return {}
        with perturbing_halves():
            return measured_rtols(self._side, outcome.outputs, self._repeated(self._inputs) or {})

    def _reason(self, found: Verification) -> str | None:
        """The check saw only the sampled elements, so its index is put back into the array's terms."""
        reason = (found.without_values() if self._side.holds_recorded_data else found).reason
        failure = next(iter(found.failures), None)
        # That command runs a driver, whose values are not the emulator's.
        reason = reason and reason.replace(" `isatool time` shows them.", "")
        if reason and failure and failure.first and failure.output in self._positions:
            output, index = failure.output, failure.first.index
            whole = np.unravel_index(self._positions[output][index[0]], self._side.arrays[output].shape)
            reason = reason.replace(f"{output}{index}", f"{output}{list(map(int, whole))}", 1)
        return reason

    def _outputs(self, run: Run, inputs: Contents) -> Contents:
        side, outputs = self._side, Contents()
        writable = {name for parameter, name in self._accesses() if parameter.may_be_written}
        addresses = {name: region.address for name, region in run.regions.items()}
        for name, region in run.regions.items():
            array = side.arrays[name]
            has_outputs = any(each.output for each in (array, *side.views_of(name).values()))
            if name not in inputs:
                outputs |= {name: values_in(region.data, array)} if array.output else {}
            elif has_outputs or (region.data.flags.writeable and not array.scratch):
                before, after = encoded(inputs[name], array.type), region.writable()
                for span, address in addresses_in(side, name, addresses):
                    if np.array_equal(after[span], address):
                        after[span] = before[span]
                outputs |= results_in(side, name, before, after, writable)
        return outputs

    def _accesses(self) -> Iterator[tuple[Parameter, str]]:
        for interface, dispatch in zip(self._job.interfaces, self._bound.dispatches, strict=True):
            yield from accesses(self._side, interface.parameters, dispatch.values)

    def _sampled(self, contents: Contents) -> Contents:
        if self._run.is_whole:
            return contents
        taken = ((name, self._positions.get(name, ())) for name in contents)
        return {name: contents[name].reshape(-1)[positions] for name, positions in taken if len(positions)}

    def _perturbed(self, _side: SideName, kind: Perturbation, seed: int) -> Contents | None:
        """Emulated built-in functions are as exact as numpy's, so only the inputs are perturbed."""
        bound = {name for _, name in self._accesses()}
        if kind != "inputs" or not (moved := jittered_inputs(self._side, self._inputs, bound, seed)):
            return None
        return self._repeated(self._inputs | moved)

    def _repeated(self, inputs: Contents) -> Contents | None:
        try:
            run = self._loaded.repeated(self._run, inputs, self._rerun_budget)
        except Stopped:
            return None
        return self._sampled(self._outputs(run, inputs))


def _faults(run: Run, side: Side) -> Iterator[tuple[int, Fault]]:
    """Leaves out what a sample of an earlier launch may have caused."""
    follows_sample = False
    for launch, profile in enumerate(run.profiles):
        for fault in profile.faults:
            if _matters(fault, side) and (fault.kind == "local-race" or not follows_sample):
                yield launch, fault
        follows_sample |= profile.workgroups < profile.launched_workgroups


def _worded(job: Job, programs: Sequence[Program], launch: int, fault: Fault) -> LineFault:
    """An offset may have been read from a buffer, so recorded data has none."""
    line, place = _place(job, programs, launch, fault.instruction)
    memory = fault.buffer or f"{fault.space} memory"
    where = "" if job.real.side.holds_recorded_data else f", at byte {fault.offset:,}"
    verb = "writes" if fault.writes else "reads"
    if fault.other_instruction is not None:
        other = _place(job, programs, launch, fault.other_instruction)[1]
        problem = f"{verb} {memory} that another thread uses at {other}, with no barrier between"
    elif fault.kind == "undefined-store":
        problem = f"stores a value that nothing has written to {memory}{where}"
    else:
        problem = f"{verb} outside {memory}{where}, in workgroup {list(fault.workgroup)}"
    return LineFault(kind=fault.kind, line=line, message=f"L{place[1:]} {problem}.")


def _matters(fault: Fault, side: Side) -> bool:
    """Robust access makes it harmless to go outside a buffer."""
    return not (side.options.robust and fault.kind == "out-of-bounds" and fault.space == "global")


def _written(run: Run, side: Side, name: str) -> Values:
    """Returns which elements had all of their bytes stored to."""
    array = side.arrays[name]
    marks = run.regions[side.allocation_of(name)].written[array.span]
    whole: Values = marks.view(f"i{bits_of(array.type) // 8}") == -1
    return whole.reshape(array.shape)
