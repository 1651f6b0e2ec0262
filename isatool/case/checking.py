"""Holds the sides' outputs against each other and against numpy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from isatool.case.array_expression import Values
from isatool.case.contents import Contents
from isatool.case.model import Array, Side
from isatool.results.errors import InputError
from isatool.results.finding import SideName
from isatool.results.verification import Check, Element, Status, Verification

# About a thousand roundings for float32, which covers long sums in any order and the few ulps that both
# APIs allow their transcendental functions. Ten for float16, where more would let real faults through.
_DEFAULT_RTOL = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-11}
# Small enough for the temporaries to stay in cache.
_CHUNK = 2**16
_MAGNITUDE_SAMPLE = 2**16


@dataclass(frozen=True)
class Outcome:
    """One side's run."""

    side: Side
    inputs: Contents
    outputs: Contents
    unwritten: Mapping[str, Values]
    """A mask, for each output that kept some of its poison."""
    expected: Contents


def require_comparable(left: Side, right: Side) -> None:
    for name in _shared_outputs(left, right):
        ours, theirs = left.arrays[name], right.arrays[name]
        if ours.size != theirs.size:
            raise InputError(
                f"The output {name!r} has {ours.size:,} elements on the left and {theirs.size:,} on the "
                "right. Give outputs that cannot be compared different names."
            )


def verify(outcomes: Mapping[SideName, Outcome]) -> Verification:
    checks = []
    for side, outcome in outcomes.items():
        for name, values in outcome.outputs.items():
            if fault := _fault(name, side, outcome):
                checks.append(fault)
            elif name in outcome.expected:
                array = outcome.side.arrays[name]
                checks.append(_compare(name, side, values, "numpy", outcome.expected[name], [array]))
    if len(outcomes) == 2:
        left, right = outcomes["left"], outcomes["right"]
        faulty = {check.output for check in checks if check.against is None}
        for name in _shared_outputs(left.side, right.side):
            if name not in faulty:
                arrays = [left.side.arrays[name], right.side.arrays[name]]
                checks.append(
                    _compare(name, "right", right.outputs[name], "left", left.outputs[name], arrays)
                )
    return Verification(checks=checks)


def same_bits(values: Values, other: Values) -> Values:
    bits = f"u{values.dtype.itemsize}"
    equal: Values = values.view(bits) == other.view(bits)
    return equal


def _shared_outputs(left: Side, right: Side) -> list[str]:
    theirs = {name for name, array in right.arrays.items() if array.output}
    return [name for name, array in left.arrays.items() if array.output and name in theirs]


def _fault(name: str, side: SideName, outcome: Outcome) -> Check | None:
    """What two sides could agree on without computing anything."""
    values = outcome.outputs[name]
    status: Status
    failing, first = values.size, None
    if name in outcome.unwritten:
        mask = outcome.unwritten[name]
        status, failing = "unwritten", int(np.count_nonzero(mask))
        first = _element(int(mask.argmax()), values, None)
        message = (
            f"The {side} side did not write {failing:,} of the {values.size:,} elements of {name}, first "
            f"{name}{first.index}. Check the launch size; if that is meant, give {name} a `fill`."
        )
    elif name in outcome.expected:
        return None
    elif name in outcome.inputs and same_bits(values, outcome.inputs[name]).all():
        status = "unchanged"
        message = (
            f"The {side} side left {name} as it was filled, so it proves nothing. "
            f"If {name} is an input, remove its `output`."
        )
    elif not np.isfinite(values).any():
        status = "not-finite"
        unfilled = "" if name in outcome.inputs else f"If the kernel reads {name}, give it a `fill`. "
        message = (
            f"Every element of {name} is NaN or infinite on the {side} side, so it proves nothing. "
            f"{unfilled}Choose scalars and fills with which the arithmetic stays finite."
        )
    else:
        return None
    return Check(
        output=name,
        side=side,
        against=None,
        status=status,
        elements=values.size,
        failing=failing,
        first=first,
        message=message,
    )


def _compare(
    name: str,
    side: SideName,
    values: Values,
    against: Literal["left", "numpy"],
    reference: Values,
    arrays: list[Array],
) -> Check:
    rtol, atol = max(_tolerance(array, reference) for array in arrays)
    flat, flat_reference = values.reshape(-1), reference.reshape(-1)
    failing, first, max_error = 0, None, 0.0
    for start in range(0, flat.size, _CHUNK):
        part = slice(start, start + _CHUNK)
        wrong, error = _differences(flat[part], flat_reference[part], rtol, atol)
        max_error = max(max_error, error)
        failing += int(np.count_nonzero(wrong))
        if failing and first is None:
            first = _element(start + int(wrong.argmax()), values, reference)
    other = "numpy" if against == "numpy" else "the left side"
    message = f"{name} on the {side} side agrees with {other}."
    if first is not None:
        message = (
            f"{name}{first.index} is {first.value} on the {side} side, but {other} gives {first.reference}. "
            f"{failing:,} of {flat.size:,} elements differ (rtol {rtol:.3g}, atol {atol:.3g})."
        )
    return Check(
        output=name,
        side=side,
        against=against,
        status="differs" if failing else "agrees",
        elements=flat.size,
        failing=failing,
        first=first,
        max_error=max_error,
        rtol=rtol,
        atol=atol,
        message=message,
    )


def _differences(values: Values, reference: Values, rtol: float, atol: float) -> tuple[Values, float]:
    """Which elements are out of tolerance, and the largest finite error."""
    with np.errstate(all="ignore"):
        wide, wide_reference = values.astype(np.float64), reference.astype(np.float64)
        if values.dtype == reference.dtype and values.dtype.kind != "f":
            # A double cannot tell neighbouring 64-bit integers apart, but their unsigned difference can.
            gap = np.maximum(values, reference) - np.minimum(values, reference)
            error = gap.view(f"u{gap.dtype.itemsize}").astype(np.float64)
        else:
            error = np.abs(wide - wide_reference)
        finite = np.isfinite(error)
        close = finite & (error <= atol + rtol * np.abs(wide_reference))
    alike = (values == reference) | (np.isnan(wide) & np.isnan(wide_reference))
    return ~(close | alike), float(error.max(initial=0, where=finite))


def _tolerance(array: Array, reference: Values) -> tuple[float, float]:
    rtol = _DEFAULT_RTOL.get(array.type, 0.0) if array.rtol is None else array.rtol
    if array.atol is not None:
        return rtol, array.atol
    if array.image is not None and array.image.normalized:
        # Both APIs let the conversion from float round to either neighbour.
        return rtol, 1.0
    picks = np.random.default_rng(0).integers(reference.size, size=_MAGNITUDE_SAMPLE)
    flat = reference.reshape(-1)
    magnitudes = np.abs((flat if flat.size <= picks.size else flat[picks]).astype(np.float64))
    magnitudes = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    return rtol, rtol * float(np.median(magnitudes)) if magnitudes.size else 0.0


def _element(position: int, values: Values, reference: Values | None) -> Element:
    return Element(
        index=[int(axis) for axis in np.unravel_index(position, values.shape)],
        value=str(values.flat[position]),
        reference=None if reference is None else str(reference.flat[position]),
    )
