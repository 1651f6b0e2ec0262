"""Which elements of an output are out of tolerance, and the measurements that may yet excuse them.

No tolerance that is read off the output can know how a kernel magnifies an error. So the kernel is run again
with a known perturbation, and each element is allowed as much error as that causes in it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Literal, NamedTuple, get_args

import numpy as np

from isatool.case.contents import Contents, jittered, same_bits
from isatool.case.model import Array, DataFile, Side
from isatool.case.storage import Values, host_type, overlaid, stored
from isatool.results.finding import SideName

# About a thousand roundings for float32, which covers long sums in any order. Ten for float16, where more
# would let real faults through, and five for bfloat16.
DEFAULT_RTOL = {"bfloat16": 2e-2, "float16": 1e-2, "float32": 1e-4, "float64": 1e-11}
# Small enough for the temporaries to stay in cache.
_CHUNK = 2**16
# That of the smallest double, as frexp gives it.
_LEAST_EXPONENT = -1073
_BINADES = 1024 - _LEAST_EXPONENT + 1
Perturbation = Literal["built-ins", "inputs"]
"""A perturbed run has built-ins at their maximum allowed error, or inputs off by the tolerance."""
Rerun = Callable[[SideName, Perturbation, int], Contents | None]
"""Reruns a side with a seed, and returns its outputs. None if it has nothing of that kind to perturb."""

_MOST_ROUNDS = 40
# A round allows an element that is right with a chance of at least a half, so it gets this many tries.
_MOST_TRIES = 12
# No later round moves an element this many times further than the first two moved any.
_FAR_BEYOND = 100
# An error of this share of the value leaves room for a wrong kernel.
_COARSE = 0.05
# Fewer such elements are those that lie on a threshold.
_MOST_COARSE = 0.01
_MOST_ROUNDED = 0.001
_SAMPLE = 2**16
_OTHER_FACTORS = 2**24


class Tolerance(NamedTuple):
    rtol: float
    atol: float
    ceiling: float | None = None
    """The cap on what measured rounding may add. None if the case's own tolerance is final."""


def tolerance_of(array: Array, reference: Values, fill: Values | None = None) -> Tolerance:
    """What a recorded output keeps of its `fill` may be garbage, so that does not count."""
    rtol = DEFAULT_RTOL.get(array.type, 0.0) if array.rtol is None else array.rtol
    if array.atol is not None or array.rtol == 0:
        return Tolerance(rtol, array.atol or 0.0)
    if array.image is not None and array.image.normalized:
        # Both APIs let the conversion from float round to either neighbour.
        return Tolerance(rtol, 1.0, 0.0)
    if not rtol:
        return Tolerance(0.0, 0.0, 0.0)
    smallest, median = _typical_magnitudes(reference, fill if isinstance(array.expect, DataFile) else None)
    return Tolerance(rtol, min(max(rtol * smallest, _flushed(array.type)), rtol * median), 2 * rtol * median)


def _flushed(type_name: str) -> float:
    """Returns the error of a subnormal that is flushed to zero, as the result or as a factor of it."""
    if type_name not in DEFAULT_RTOL:
        return 0.0
    # In half, that room would hide real faults.
    return float(np.finfo(host_type(type_name)).tiny) * (1 if type_name == "float16" else _OTHER_FACTORS)


def chunks(size: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, size, _CHUNK))


def distance(values: Values, reference: Values) -> Values:
    """Returns the absolute error: 0 for two NaNs, and infinity where only one is finite or a NaN."""
    with np.errstate(all="ignore"):
        if values.dtype == reference.dtype and values.dtype.kind != "f":
            # A double cannot tell neighbouring 64-bit integers apart, but their unsigned difference can.
            gap = np.maximum(values, reference) - np.minimum(values, reference)
            whole: Values = gap.view(f"u{gap.dtype.itemsize}").astype(np.float64)
            return whole
        error: Values = np.abs(np.subtract(values, reference, dtype=np.float64))
        if (unordered := np.isnan(error)).any():
            alike = (values == reference) | (np.isnan(values) & np.isnan(reference))
            error[unordered] = np.where(alike, 0, np.inf)[unordered]
    return error


def _typical_magnitudes(reference: Values, ignored: Values | None) -> tuple[float, float]:
    """Returns the medians of the smallest population of values and of all, to the nearest binade.

    Sums that cancel spread evenly around zero, so their number doubles with each binade up to their typical
    size. Where it stops doubling for long, larger values are another population, such as a mask or outliers.
    """
    flat = reference.reshape(-1)
    counts, zeros = np.zeros(_BINADES, np.int64), 0
    for part in chunks(flat.size):
        counted = np.isfinite(flat[part])
        if ignored is not None:
            counted &= ~same_bits(flat[part], ignored.reshape(-1)[part])
        values = flat[part][counted]
        zeros += values.size - int(np.count_nonzero(values))
        counts += np.bincount(np.frexp(values[values != 0])[1] - _LEAST_EXPONENT, minlength=_BINADES)
    up_to = np.cumsum(counts)
    if not (total := up_to[-1]):
        return 0.0, 0.0

    def binade(count: float) -> int:
        return int(np.searchsorted(up_to, count))

    def magnitude(count: float) -> float:
        return float(np.ldexp(0.7, binade(count) + _LEAST_EXPONENT))

    median = binade(total / 2)
    crosses_zero = np.count_nonzero(counts[max(median - 7, 0) : median + 1]) >= 6
    if zeros >= 10 and not crosses_zero:
        return 0.0, magnitude(total / 2)
    for low in np.flatnonzero(counts[:median]):
        count = up_to[low]
        stalled = binade(2 * count) - low
        # So few and so small, beside values that cross zero, are what rounding leaves of an exact zero.
        residue = crosses_zero and count < total / 50 and low < median - 16
        # The chance that an even spread stalls so long is about 2 to the power of minus this product.
        if (stalled - 3) * count >= 12 and not residue:
            return magnitude(up_to[low + stalled - 1] / 2), magnitude(total / 2)
    return magnitude(total / 2), magnitude(total / 2)


class Mismatch:
    """Compares an output with a reference. `computed` has the values of each side that takes part."""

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
        """The largest finite error."""
        self.allowed = 0
        """The number of elements that a perturbed run excused."""
        flat, flat_reference = values.reshape(-1), reference.reshape(-1)
        positions, excess = [np.empty(0, np.uint32)], [np.empty(0)]
        for part in chunks(flat.size):
            if flat.dtype == flat_reference.dtype and same_bits(flat[part], flat_reference[part]).all():
                continue
            error = distance(flat[part], flat_reference[part])
            self.max_error = max(self.max_error, float(error.max(initial=0, where=np.isfinite(error))))
            with np.errstate(all="ignore"):
                size = np.nan_to_num(np.abs(flat_reference[part], dtype=np.float64), copy=False, posinf=0)
                error -= tolerance.atol + tolerance.rtol * size
            outside = np.flatnonzero(error > 0)
            positions.append((outside + part.start).astype(np.uint32))
            excess.append(error[outside])
        self.positions: Values = np.concatenate(positions)
        """The flat indices of the failing elements, in ascending order."""
        self._excess: Values = np.concatenate(excess)
        self._moved: dict[tuple[SideName, Perturbation], Values] = {}
        self._ceiling = 1.0 if self.is_rare_rounding else tolerance.ceiling or 0.0
        self._furthest = 0.0
        self._failed_tries, self._coarse = 0, 0.0

    @property
    def is_too_coarse(self) -> bool:
        """True if the allowed errors are too large to show that the output is right, or that it is wrong."""
        # Errors that are allowed do no harm where hardly an element makes use of them.
        needed = self.allowed + self.positions.size > _MOST_COARSE * self._coarse * self.values.size
        return self._coarse > _MOST_COARSE and needed and self.is_within_reach()

    @property
    def is_rare_rounding(self) -> bool:
        """True if so few integers are off, and by only 1, that floats may have been rounded either way."""
        exact_by_default = self.tolerance[:2] == (0, 0) and self.tolerance.ceiling is not None
        rare = 0 < self.positions.size <= _MOST_ROUNDED * self.values.size
        return exact_by_default and self.values.dtype.kind != "f" and self.max_error == 1 and rare

    def hides_update(self, fill: Values) -> bool:
        """True if the tolerance passed errors that are a large part of a small update in place."""
        if self.tolerance.ceiling is None or fill.dtype.kind != "f" or fill.size != self.values.size:
            return False
        values, reference, before = (_sample(each) for each in (self.values, self.reference, fill))
        update = distance(reference, before)
        with np.errstate(all="ignore"):
            allowed = self.tolerance.atol + self.tolerance.rtol * np.abs(reference, dtype=np.float64)
            small = update < 10 * allowed
        hidden = small & (distance(values, reference) > update / 10)
        return bool(np.count_nonzero(hidden) > _COARSE * np.count_nonzero(update))

    def is_open(self, built_ins_known: bool) -> bool:
        """True if another round could still excuse every failing element."""
        settled = not self.positions.size or self._failed_tries >= _MOST_TRIES or self.is_too_coarse
        if settled or self.tolerance.ceiling is None:
            return False
        return self.is_within_reach() if built_ins_known else bool(self._excess.max() < np.inf)

    def is_within_reach(self) -> bool:
        return bool(self._excess.max(initial=0) <= self._ceiling + _FAR_BEYOND * self._furthest)

    def record(self, side: SideName, kind: Perturbation, perturbed: Values) -> None:
        before, after = (each.reshape(-1)[self.positions] for each in (self.computed[side], perturbed))
        moved = np.nan_to_num(distance(after, before), posinf=0)
        self._moved[side, kind] = np.maximum(moved, self._moved.get((side, kind), 0))
        if kind == "built-ins":
            self._furthest = max(self._furthest, moved.max())
            self._coarse = max(self._coarse, _coarse_share(perturbed, self.computed[side]))

    def end_round(self) -> None:
        """An input that lies on a threshold moves a result any distance, so what inputs explain is capped."""
        by_inputs, by_built_ins = (
            sum(moved for (_, each), moved in self._moved.items() if each == kind)
            for kind in ("inputs", "built-ins")
        )
        failing = self._excess > np.minimum(by_inputs, self._ceiling) + by_built_ins
        self.allowed += int(np.sum(~failing))
        self._failed_tries = self._failed_tries + failing.size if failing.all() else 0
        self.positions, self._excess = self.positions[failing], self._excess[failing]
        self._moved = {key: moved[failing] for key, moved in self._moved.items()}


def _sample(values: Values) -> Values:
    flat = values.reshape(-1)
    return flat if flat.size <= _SAMPLE else flat[np.random.default_rng(0).integers(flat.size, size=_SAMPLE)]


def _coarse_share(perturbed: Values, values: Values) -> float:
    """Returns the share of elements that moved far, relative to their own size and to the median."""
    values = _sample(values)
    moved = np.nan_to_num(distance(_sample(perturbed), values), posinf=0)
    sizes, moved = np.abs(values[moved > 0], dtype=np.float64), moved[moved > 0]
    return (
        float(np.sum(moved > _COARSE * np.maximum(sizes, np.median(sizes))) / values.size)
        if moved.size
        else 0.0
    )


def jittered_inputs(side: Side, fills: Contents, bound: set[str], seed: int, share: float = 0) -> Contents:
    """Returns each allocation that holds floats, moved by `share` or else by the tolerance.

    Bytes that are also read as another type are kept.
    """
    arrays, generator = side.arrays, np.random.default_rng(seed)
    moved = {
        name: stored(jittered(values, share or DEFAULT_RTOL[element], generator), element)
        for name, values in fills.items()
        if name in bound
        and (element := arrays[name].type) in DEFAULT_RTOL
        and all(arrays[other].type == element for other in bound.intersection(side.overlapping(name)))
    }
    inputs = {name: values for name, values in moved.items() if arrays[name].view is None}
    for parent in fills.keys() - inputs.keys():
        if parts := {view: moved[name] for name, view in side.views_of(parent).items() if name in moved}:
            inputs[parent] = overlaid(arrays[parent], fills[parent], parts)
    return inputs


def measure_allowances(mismatches: Sequence[Mismatch], rerun: Rerun) -> None:
    """Stops once all elements are allowed, or it is plain that some never will be."""
    sides = dict.fromkeys(side for mismatch in mismatches for side in mismatch.computed)
    kinds: tuple[Perturbation, ...] = get_args(Perturbation)
    absent: set[tuple[SideName, Perturbation]] = set()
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
