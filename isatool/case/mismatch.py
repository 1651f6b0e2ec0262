"""The elements of an output that are out of tolerance, and the measurements that may yet allow them.

No tolerance that is read off the output can know how a kernel magnifies an error. So the kernel is run again
with a known error put in, and an element is allowed as much as that moves it.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Literal, get_args

import numpy as np

from isatool.case.array_expression import Values
from isatool.case.contents import Contents
from isatool.case.tolerance import Tolerance, chunks, distance
from isatool.results.finding import SideName

Disturbance = Literal["built-ins", "inputs"]
"""Built-in functions are as far off as their specification allows, or inputs are off by the tolerance."""
Rerun = Callable[[SideName, Disturbance, int], Contents | None]
"""Runs a side again with a seed, and gives its outputs. None if it has nothing of that kind to disturb."""

_MOST_ROUNDS = 40
# A round allows an element that is right with a chance of at least a half, so it gets this many tries.
_PATIENCE = 12
# No later round moves an element this many times further than the first two moved any.
_FAR_BEYOND = 100
# An error of this share of the value leaves room for a wrong kernel.
_COARSE = 0.05
# Fewer such elements are those that lie on a threshold.
_MOST_COARSE = 0.01
_MOST_ROUNDED = 0.001
_SAMPLE = 2**16


class Mismatch:
    """`computed` has what each side that takes part computed. numpy's reference is not among them."""

    def __init__(
        self,
        name: str,
        values: Values,
        reference: Values,
        tolerance: Tolerance,
        computed: Mapping[SideName, Values],
    ) -> None:
        self.name, self.values, self.reference, self.tolerance = name, values, reference, tolerance
        self.computed = computed
        self.max_error = 0.0
        """The largest that is finite."""
        self.allowed = 0
        """How many elements a measurement allowed."""
        flat, flat_reference = values.reshape(-1), reference.reshape(-1)
        positions, excess = [], []
        for part in chunks(flat.size):
            error = distance(flat[part], flat_reference[part])
            self.max_error = max(self.max_error, float(error.max(initial=0, where=np.isfinite(error))))
            with np.errstate(all="ignore"):
                size = np.nan_to_num(np.abs(flat_reference[part], dtype=np.float64), copy=False, posinf=0)
                error -= tolerance.atol + tolerance.rtol * size
            outside = np.flatnonzero(error > 0)
            positions.append((outside + part.start).astype(np.uint32))
            excess.append(error[outside])
        self.positions: Values = np.concatenate(positions)
        """Of the elements that fail, in memory order."""
        self._excess: Values = np.concatenate(excess)
        self._moved: dict[tuple[SideName, Disturbance], Values] = {}
        self._ceiling = 1.0 if self.is_rare_rounding else tolerance.ceiling or 0.0
        self._furthest = 0.0
        self._vain_tries, self._coarse = 0, 0.0

    @property
    def is_swamped(self) -> bool:
        """Whether the allowed errors are too large to show that the output is right, or that it is wrong."""
        # Errors that are allowed do no harm where hardly an element makes use of them.
        needed = self.allowed + self.positions.size > _MOST_COARSE * self._coarse * self.values.size
        return self._coarse > _MOST_COARSE and needed and self._is_within_reach()

    @property
    def is_rare_rounding(self) -> bool:
        """Whether so few integers are off, and by only 1, that floats may have been rounded either way."""
        exact_by_default = self.tolerance[:2] == (0, 0) and self.tolerance.ceiling is not None
        rare = 0 < self.positions.size <= _MOST_ROUNDED * self.values.size
        return exact_by_default and self.values.dtype.kind != "f" and self.max_error == 1 and rare

    def hides_update(self, fill: Values) -> bool:
        """Whether the tolerance passed errors that are a large part of a small update in place."""
        if self.tolerance.ceiling is None or fill.dtype.kind != "f" or fill.size != self.values.size:
            return False
        values, reference, before = (_sample(each) for each in (self.values, self.reference, fill))
        update = distance(reference, before)
        small = update < 10 * (
            self.tolerance.atol + self.tolerance.rtol * np.abs(reference, dtype=np.float64)
        )
        hidden = small & (distance(values, reference) > update / 10)
        return bool(np.count_nonzero(hidden) > _COARSE * np.count_nonzero(update))

    def is_open(self, built_ins_known: bool) -> bool:
        """Whether another round could allow all that fails."""
        settled = not self.positions.size or self._vain_tries >= _PATIENCE or self.is_swamped
        if settled or self.tolerance.ceiling is None:
            return False
        return self._is_within_reach() if built_ins_known else bool(self._excess.max() < np.inf)

    def _is_within_reach(self) -> bool:
        return bool(self._excess.max(initial=0) <= self._ceiling + _FAR_BEYOND * self._furthest)

    def record(self, side: SideName, kind: Disturbance, disturbed: Values) -> None:
        before, after = (each.reshape(-1)[self.positions] for each in (self.computed[side], disturbed))
        moved = np.nan_to_num(distance(after, before), posinf=0)
        self._moved[side, kind] = np.maximum(moved, self._moved.get((side, kind), 0))
        if kind == "built-ins":
            self._furthest = max(self._furthest, moved.max())
            self._coarse = max(self._coarse, _coarse_share(disturbed, self.computed[side]))

    def end_round(self) -> None:
        """An input that lies on a threshold moves a result any distance, so what inputs explain is capped."""
        by_inputs, by_built_ins = (
            sum(moved for (_, each), moved in self._moved.items() if each == kind)
            for kind in ("inputs", "built-ins")
        )
        failing = self._excess > np.minimum(by_inputs, self._ceiling) + by_built_ins
        self.allowed += int(np.sum(~failing))
        self._vain_tries = self._vain_tries + failing.size if failing.all() else 0
        self.positions, self._excess = self.positions[failing], self._excess[failing]
        self._moved = {key: moved[failing] for key, moved in self._moved.items()}


def _sample(values: Values) -> Values:
    flat = values.reshape(-1)
    return flat if flat.size <= _SAMPLE else flat[np.random.default_rng(0).integers(flat.size, size=_SAMPLE)]


def _coarse_share(disturbed: Values, values: Values) -> float:
    """The share that moved far, both for their own size and for the median size of those that moved."""
    values = _sample(values)
    moved = np.nan_to_num(distance(_sample(disturbed), values), posinf=0)
    sizes, moved = np.abs(values[moved > 0], dtype=np.float64), moved[moved > 0]
    return (
        float(np.sum(moved > _COARSE * np.maximum(sizes, np.median(sizes))) / values.size)
        if moved.size
        else 0.0
    )


def measure_allowances(mismatches: Sequence[Mismatch], rerun: Rerun) -> None:
    """Stops once all elements are allowed, or it is plain that some never will be."""
    sides = dict.fromkeys(side for mismatch in mismatches for side in mismatch.computed)
    kinds: tuple[Disturbance, ...] = get_args(Disturbance)
    absent: set[tuple[SideName, Disturbance]] = set()
    for seed in range(_MOST_ROUNDS):
        current = [each for each in mismatches if each.is_open(built_ins_known=seed > 1)]
        for kind, side in product(kinds, sides):
            # Rounding matters only to an error that is not too large for it, given what built-ins explain.
            concerned = [each for each in current if side in each.computed and each.is_open(kind == "inputs")]
            if not concerned or (side, kind) in absent:
                continue
            if (outputs := rerun(side, kind, seed)) is None:
                absent.add((side, kind))
                continue
            for mismatch in concerned:
                mismatch.record(side, kind, outputs.get(mismatch.name, mismatch.computed[side]))
        for mismatch in current:
            mismatch.end_round()
