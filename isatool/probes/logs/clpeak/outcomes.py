"""What clpeak puts in the place of a value."""

import math

from isatool.probes.logs.mapping import MOVED_NOTHING
from isatool.probes.logs.model import Outcome, Test
from isatool.probes.logs.values import number_of, outcome_of
from isatool.results.probe import Status

STATUSES: dict[str, Status] = {"unsupported": "unsupported", "skipped": "skipped", "error": "failed"}
_INSTANT_MAP = Outcome(
    "invalid",
    reason="It is infinite: a map that has no data to move takes no time. The device is not at fault.",
)


def valued(test: Test, text: str) -> Outcome:
    if test.setup.operation in ("map", "unmap"):
        # Since 2.0 clpeak prints 0, on purpose, for a map that it finds too fast to have copied.
        if number_of(text) == 0:
            return MOVED_NOTHING
        if number_of(text) == math.inf:
            return _INSTANT_MAP
    return outcome_of(text)


def without_value(status: str, reason: str) -> Outcome:
    return Outcome(STATUSES.get(status.lower(), "failed"), reason=reason or f"clpeak says {status}.")
