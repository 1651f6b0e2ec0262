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
_WIDEST_VECTOR = 4
# Changes in runs of this length are whole rows, and were not chosen by the data.
_ROW = 32


def triviality(name: str, values: Values, fill: Values | None) -> tuple[DoubtCause, str] | None:
    """Why an output with no `expect` proves nothing. What still holds its fill is not judged."""
    written = span = values.reshape(-1)
    if fill is not None:
        changed = np.flatnonzero(~same_bits(written, fill.reshape(-1)))
        written, runs = written[changed], 1 + np.count_nonzero(np.diff(changed) > 1)
        # Scattered changes, such as those of a clamp in place, say something even if they are all alike.
        span = written if written.size >= _ROW * runs else span[changed[0] : changed[-1] + 1]
    nans, finite = np.count_nonzero(np.isnan(written)), np.count_nonzero(np.isfinite(written))
    if nans > _MOST_NANS * written.size or finite < _FEWEST_FINITE * written.size:
        return "not-finite", (
            f"{written.size - finite:,} of the {written.size:,} elements written to {name} are NaN or "
            "infinite, which proves little. Choose scalars and fills with which the arithmetic stays finite."
        )
    for lanes in range(1, min(_WIDEST_VECTOR, span.size) + 1):
        vectors = span[: span.size // lanes * lanes].reshape(-1, lanes)
        first = np.sort(vectors[: 2 * _FEWEST_ALIKE + 1], axis=0)
        usual = first[len(first) // 2]
        others = np.count_nonzero(vectors != usual)
        alike = others < _FEWEST_ALIKE if span.size >= _LARGE else not others
        if alike and (len(vectors) >= _FEWEST_ALIKE or not span.any()):
            which = f"All but {others} of the" if others else "All"
            value = f"are {usual[0]}" if lanes == 1 else f"repeat {', '.join(map(str, usual))}"
            return "constant", (
                f"{which} elements written to {name} {value}, which proves nothing. "
                "Choose scalars and fills that make it vary, or give it an `expect`."
            )
    return None
