"""Many lanes' atomics at once, with the result of doing them one after another."""

from collections.abc import Callable

import numpy as np

from isatool.emulation.threads import Array

Combine = Callable[..., Array]
"""Gives the new values from the old ones and the operands. A ufunc, such as `np.add`, is much the fastest."""

# An address that more lanes than this meet at is worth a call of its own.
_CROWD = 8


def exchange(_: Array, new: Array) -> Array:
    return new


def compare_exchange(old: Array, expected: Array, new: Array) -> Array:
    return np.where(old == expected, new, old)


def apply(cells: Array, places: Array, combine: Combine, operands: list[Array]) -> tuple[Array, int]:
    """Returns what each lane found at its place in `cells`, and how many calls of numpy that took."""
    order = np.argsort(places, kind="stable")
    places, operands = places[order], [each[order] for each in operands]
    starts = np.flatnonzero(np.diff(places, prepend=-1))
    lengths, found = np.diff(starts, append=len(places)), np.empty(len(places), cells.dtype)
    crowded = lengths > _CROWD
    crowded &= isinstance(combine, np.ufunc) or combine in (exchange, compare_exchange)
    for start, stop in zip(starts[crowded].tolist(), (starts + lengths)[crowded].tolist(), strict=True):
        history = _history(cells[places[start]], combine, [each[start:stop] for each in operands])
        found[start:stop], cells[places[start]] = history[:-1], history[-1]
    starts, lengths = starts[~crowded], lengths[~crowded]
    for turn in range(turns := lengths.max(initial=0)):
        lanes = starts[lengths > turn] + turn
        found[lanes] = old = cells[places[lanes]]
        cells[places[lanes]] = combine(old, *(each[lanes] for each in operands))
    found[order] = found.copy()
    return found, int(turns + np.count_nonzero(crowded))


def _history(first: np.generic, combine: Combine, operands: list[Array]) -> Array:
    """Returns all the values that one address holds in turn."""
    values = np.concatenate([[first], operands[-1]], dtype=first.dtype)
    if isinstance(combine, np.ufunc):
        return combine.accumulate(values, dtype=first.dtype)
    if combine is exchange:
        return values
    held = [first.item()]
    for expected, new in zip(operands[0].tolist(), operands[1].tolist(), strict=True):
        held.append(new if held[-1] == expected else held[-1])
    return np.array(held, first.dtype)
