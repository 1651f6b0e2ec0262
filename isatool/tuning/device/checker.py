"""Verifies variants on the original's own buffers."""

import dataclasses
from collections.abc import Iterator

from isatool.base.errors import InputError
from isatool.case.checking import SideResult, verify, why_trivial
from isatool.case.contents import Contents
from isatool.engine.run.bench import Bench
from isatool.engine.run.checked_run import CheckedRun
from isatool.engine.run.runner import Runner
from isatool.results.finding import SideName
from isatool.results.verification import Doubt, Verification
from isatool.tuning.lab import Check, Rejected
from isatool.tuning.rechecks import verdict_of


class Checker:
    """An output is held to its `expect`, or else to the original's."""

    def __init__(self, bench: Bench, side: SideName, found: Verification) -> None:
        """`found` is the bench's verdict on the case."""
        self._case, self._side, self._original = bench.case, side, bench.runners[side]
        self._outcome, self.inputs = bench.outcomes[side], self._original.inputs
        self._doubts = [*_doubts_about(self._outcome, side, found)]
        self._right_results = {self._checksums(self._original)}
        try:
            self.require_right(self._original)
        except Rejected:
            raise InputError(
                f"{self._original.side.source.name} gives another result from run to run, as when atomics "
                "decide an order. So no edit of it can be verified."
            ) from None

    @property
    def on_the_case(self) -> Check:
        """Returns what it proves that a variant passed `require_right`."""
        if self._doubts:
            return verdict_of(Verification(checks=[], doubts=self._doubts), self._case, "the case")
        return Check(True, inputs=("the case",))

    def require_right(self, variant: Runner) -> None:
        """Most edits change no bit of the result, and then no output has to leave the worker."""
        if (checksums := self._checksums(variant)) in self._right_results:
            return
        run = CheckedRun(self._side, variant)
        found = self._verification(run, run.plain(), self._outcome)
        if found.failures or found.doubts:
            # It may have written to the inputs too.
            self._original.load(self.inputs)
            reason = verdict_of(found, self._case, "the case").reason
            raise Rejected("wrong" if found.failures else "unsafe", reason)
        self._right_results.add(checksums)

    def check_on(self, variant: Runner, inputs: Contents, title: str) -> Check:
        """Runs an instrumented copy first. The buffers are made anew, since placed ones have no guards."""
        original, in_place = self._original, self._original.in_place
        original.unload()
        original.load(inputs)
        reference, run = CheckedRun(self._side, original).plain(), CheckedRun(self._side, variant)
        found = self._verification(run, run.first(inputs), reference)
        original.load(self.inputs)
        original.in_place = in_place
        check = verdict_of(found, self._case, title)
        # The original had no race and no stray read, so these are the edit's own.
        is_unsafe = any(each.cause in ("race", "out-of-bounds") for each in found.doubts)
        return check._replace(verified=False) if is_unsafe else check

    def _verification(
        self, run: CheckedRun, outcome: SideResult | None, original: SideResult
    ) -> Verification:
        """Keeps only the doubts that the original does not raise too."""
        if outcome is None:
            return Verification(checks=[], doubts=run.doubts)
        # An array that only the original changes would otherwise go unchecked.
        kept = {name: outcome.inputs[name] for name in original.outputs if name in outcome.inputs}
        outcome = dataclasses.replace(
            outcome,
            outputs=outcome.outputs if outcome.overruns else kept | outcome.outputs,
            expected=original.outputs | original.expected,
            from_original=frozenset(original.outputs.keys() - original.expected.keys()),
        )
        found = verify({self._side: outcome}, run.doubts, lambda _, *how: run.perturbed(*how))
        known = {(each.cause, each.output) for each in self._doubts}
        found.doubts = [each for each in found.doubts if (each.cause, each.output) not in known]
        return found

    def _checksums(self, runner: Runner) -> tuple[object, ...]:
        """Runs it once. The sums cover all that the original is able to write."""
        runner.rerun()
        written = {*self._original.writable, *self._outcome.outputs}
        return tuple(map(runner.runtime.checksum, sorted({*map(self._original.side.allocation_of, written)})))


def _doubts_about(outcome: SideResult, name: SideName, found: Verification) -> Iterator[Doubt]:
    """The original is the reference of an output that has no other, so it must be worth comparing with."""
    for doubt in found.of_side(name).doubts:
        if doubt.cause != "no-reference" or doubt.output is None:
            yield doubt
        elif trivial := why_trivial(
            doubt.output, outcome.outputs[doubt.output], outcome.inputs.get(doubt.output)
        ):
            yield Doubt(side=name, cause=trivial[0], output=doubt.output, message=trivial[1])
