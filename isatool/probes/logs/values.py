"""Printed numbers, and which of them are results."""

import math
import re

from isatool.probes.logs.model import LoggedResult

# `1.#J` is Microsoft's `1.#INF`, rounded to two places as if its letters were digits.
NUMBER = r"[-+]?(?:1[.,]#[a-z]{1,4}0*|\d[\d.,]{0,60}+(?:e[-+]?\d{1,3})?|inf(?:inity)?|nan(?:\(ind\))?)"
MOVED_NOTHING = LoggedResult("skipped", reason="No data had to move, so it has no rate.")
CUT_OFF = LoggedResult("skipped", reason="The text is cut off in this row.")

_NUMBER = re.compile(NUMBER, re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[-+]?\d{1,3}([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
# No rate or time that these tools print comes near either, and ratios of such numbers stay finite.
_LEAST, _MOST = 1e-12, 1e15


def number_of(text: str) -> float | None:
    """Returns None if it is not a number. A lone comma is a decimal mark: no tool groups digits."""
    if not _NUMBER.fullmatch(text):
        return None
    if "#" in text or "(" in text:
        return math.inf if re.search("#(?:J|INF)", text.upper()) else math.nan
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def result_of_number(text: str) -> LoggedResult:
    """Validates a rate or a time, which must be finite and above zero."""
    value = number_of(text)
    if value is None or math.isnan(value):
        reason = "It is not a number."
    elif value < 0:
        reason = "It is negative: the timestamps were out of order, or wrapped around."
    elif value > _MOST:
        reason = "It is infinite, or nearly: the timer saw no time pass, or wrapped around."
    elif value < _LEAST:
        reason = "It is zero: nothing was timed, or it is below the last digit printed."
    else:
        return LoggedResult("ok", value)
    return LoggedResult("invalid", reason=reason)
