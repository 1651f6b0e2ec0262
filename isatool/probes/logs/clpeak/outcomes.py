"""What clpeak puts in the place of a value."""

from isatool.probes.logs.mapping import MOVED_NOTHING
from isatool.probes.logs.model import Outcome, Test
from isatool.probes.logs.values import number_of, outcome_of
from isatool.results.probe import Status

STATUSES: dict[str, Status] = {"unsupported": "unsupported", "skipped": "skipped", "error": "failed"}


def valued(test: Test, text: str) -> Outcome:
    # Since 2.0 clpeak prints 0, on purpose, for a map that it finds too fast to have copied.
    if test.setup.operation in ("map", "unmap") and number_of(text) == 0:
        return MOVED_NOTHING
    return outcome_of(text)


def without_value(status: str, reason: str) -> Outcome:
    return Outcome(STATUSES.get(status.lower(), "failed"), reason=reason or f"clpeak says {status}.")
