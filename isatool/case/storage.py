"""An array's values as the bytes that a device holds, and the bytes that views share.

NumPy has no bfloat16, so the host keeps such values as float32, of which they are the upper half.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isatool.case.model import Array, Side

Values = NDArray[Any]
Raw = NDArray[np.uint8]

_CHUNK_BYTES = 1 << 20


def host_type(element: str) -> np.dtype[Any]:
    return np.dtype("float32" if element == "bfloat16" else element)


def stored(values: Any, element: str) -> Values:
    """Rounds or wraps the values to the type. Those that already have it are not copied."""
    with np.errstate(all="ignore"):
        converted = np.asarray(values).astype(host_type(element), order="C", copy=False)
        if element != "bfloat16":
            return converted
        bits = converted.view(np.uint32)
        rounded = np.where(np.isnan(converted), bits | 0x400000, bits + 0x7FFF + (bits >> 16 & 1))
        return np.asarray(rounded & np.uint32(0xFFFF0000)).view(np.float32)


def encoded(values: Values, element: str) -> Raw:
    """Returns the bytes of stored values. Only those of bfloat16 are a copy."""
    flat = values.reshape(-1)
    return np.ascontiguousarray(flat.view(np.uint16)[1::2] if element == "bfloat16" else flat).view(np.uint8)


def decoded(raw: Raw, element: str) -> Values:
    if element == "bfloat16":
        widened: Values = np.left_shift(raw.view(np.uint16), 16, dtype=np.uint32)
        return widened.view(np.float32)
    return raw.view(element)


def values_in(allocation: Raw, array: Array) -> Values:
    """Returns an array's values, given the bytes of its parent, or its own if it is no view."""
    return decoded(allocation[array.span], array.type).reshape(array.shape)


def same_bytes(raw: Raw, other: Raw) -> bool:
    parts = (slice(start, start + _CHUNK_BYTES) for start in range(0, raw.size, _CHUNK_BYTES))
    return all(np.array_equal(raw[part], other[part]) for part in parts)


def results_in(
    side: Side, parent: str, before: Raw, after: Raw, writable: Collection[str]
) -> dict[str, Values]:
    """Returns the outputs in one allocation, and the other arrays in it that changed. It consumes `after`.

    A changed byte belongs to the marked views that cover it, else to the first writable view that does, else
    to the parent. In any other array it keeps its fill.
    """
    whole, views = side.arrays[parent], side.views_of(parent)
    results = {name: values_in(after, view).copy() for name, view in views.items() if view.output}
    for view in views.values():
        if view.output or view.scratch:
            after[view.span] = before[view.span]
    if whole.scratch:
        return results
    for name, view in views.items():
        if name in writable and not whole.output and not same_bytes(after[view.span], before[view.span]):
            results[name] = values_in(after, view).copy()
            after[view.span] = before[view.span]
    if whole.expect is not None or (whole.output and not results) or not same_bytes(after, before):
        results[parent] = values_in(after, whole)
    return results


def overlaid(whole: Array, values: Values, parts: Mapping[Array, Values]) -> Values:
    """Returns a copy of a parent's values, in which some of its views have other values."""
    raw = encoded(values, whole.type).copy()
    for view, own in parts.items():
        raw[view.span] = encoded(own, view.type)
    return values_in(raw, whole)
