"""Verifies a winner beside its original in a run of their own, as `isatool time` would."""

from collections.abc import Iterable

from isatool.base.errors import DeadlineExceeded, InputError, NoDevice
from isatool.case.model import Case
from isatool.engine.run.bench import open_bench
from isatool.results.verification import Verification
from isatool.tuning.edits.protocol import Draft
from isatool.tuning.inputs import only_side
from isatool.tuning.lab import Check, Recipe
from isatool.tuning.variants import beside_original

NO_OTHER_INPUTS = Check(None, "The case has no random or recorded floats to vary, and no second launch.")


def verdict_of(found: Verification, case: Case, inputs: str) -> Check:
    """A message may quote a value, which a recording keeps private."""
    reason = (found.without_values() if case.holds_recorded_data else found).reason
    return Check(found.passed, reason and f"On {inputs}: {reason}", (inputs,) * bool(found.passed))


def joined(checks: Iterable[Check]) -> Check:
    checks = list(checks)
    worst = min(checks, key=lambda each: (False, None, True).index(each.verified))
    return worst._replace(inputs=tuple(dict.fromkeys(name for each in checks for name in each.inputs)))


def check_by_running(pair: Case, inputs: str, device: str | None, deadline: float) -> Check:
    try:
        with open_bench(pair, device=device, deadline=deadline) as bench:
            found = bench.verify()
    except (InputError, NoDevice, DeadlineExceeded) as error:
        return Check(None, f"It could not be run on {inputs}: {error}")
    if any(each.side == "left" for each in found.failures):
        return Check(None, f"The original fails its own check on {inputs}.")
    return verdict_of(found, pair, inputs)


def on_second_launch(launches: list[Case], draft: Draft, recipe: Recipe) -> tuple[Case, str] | None:
    """Returns the pair for another recorded launch of the same pipeline, with its name in words."""
    for case in launches:
        if (side := only_side(case)).options == draft.side.options:
            pair = beside_original(case, next(iter(case.sides)), Draft(side, draft.interface), recipe)
            return pair, f"the recorded launch {case.name}"
    return None
