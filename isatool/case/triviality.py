"""Outputs on which a wrong kernel could agree with a right one."""

import numpy as np

from isatool.case.array_expression import Values
from isatool.case.contents import same_bits
from isatool.results.verification import DoubtCause

# A square root or a logarithm of the default fill is NaN half of the time, and still says enough.
_MOST_NANS = 0.6
# A mask of infinities is a result too, so they may be far more.
_FEWEST_FINITE = 0.1
# Fewer equal elements may be equal by chance.
_FEWEST_ALIKE = 4
_LARGE = 1024


def triviality(name: str, values: Values, fill: Values | None) -> tuple[DoubtCause, str] | None:
    """Why an output with no `expect` proves nothing. Only the elements that changed are judged."""
    written, whole = values.reshape(-1), True
    if fill is not None:
        changed = ~same_bits(written, fill.reshape(-1))
        written = written[changed]
        # Scattered changes, such as those of a clamp in place, say something even if they are all alike.
        whole = bool(np.count_nonzero(changed[1:] != changed[:-1]) <= 2 or np.all(values == written[0]))
    nans, finite = np.count_nonzero(np.isnan(written)), np.count_nonzero(np.isfinite(written))
    if nans > _MOST_NANS * written.size or finite < _FEWEST_FINITE * written.size:
        return "not-finite", (
            f"{written.size - finite:,} of the {written.size:,} elements written to {name} are NaN or "
            "infinite, which proves little. Choose scalars and fills with which the arithmetic stays finite."
        )
    ordered = np.sort(written[: 2 * _FEWEST_ALIKE + 1])
    usual = ordered[ordered.size // 2]
    others = np.count_nonzero(written != usual)
    alike = others < _FEWEST_ALIKE if written.size >= _LARGE else not others
    if whole and alike and (written.size >= _FEWEST_ALIKE or usual == 0):
        which = f"All but {others} of the" if others else "All"
        return "constant", (
            f"{which} elements written to {name} are {usual}, which proves nothing. "
            "Choose scalars and fills that make it vary, or give it an `expect`."
        )
    return None
