"""The meaning of instructions in which a warp's lanes work together."""

from typing import Any

import numpy as np

from isatool.emulation import floats
from isatool.emulation.nvidia.integers import INTEGER_TYPES
from isatool.emulation.nvidia.registers import LANE, LANES
from isatool.emulation.nvidia.syntax import Compute, Form, Meaning, Table
from isatool.emulation.threads import Array, Mask

_REDUCTIONS: dict[str, np.ufunc] = {
    "SUM": np.add,
    "MIN": np.minimum,
    "MAX": np.maximum,
    "AND": np.bitwise_and,
    "OR": np.bitwise_or,
    "XOR": np.bitwise_xor,
}


def ballot(lanes: Mask) -> Array:
    """Packs the last axis, of 32 lanes, into one of a single word."""
    return np.packbits(lanes, bitorder="little").view(np.uint32).reshape(*lanes.shape[:-1], 1)


def _of_first(values: Array, lanes: Mask) -> Array:
    return np.take_along_axis(np.broadcast_to(values, lanes.shape), lanes.argmax(axis=1)[:, None], axis=1)


def _with_lanes(form: Form, signature: str, compute: Compute) -> Meaning:
    return form.means(f"{signature} lanes", compute, [*form.operands, ""])


def _shuffle(form: Form) -> Meaning:
    mode = form.need(("IDX", "UP", "DOWN", "BFLY"))

    def compute(values: Array, step: Array, bounds: Array) -> tuple[Array, Array]:
        lane, step, segment = LANE.view(np.int32), step & 31, bounds >> 8 & 31
        first = lane & segment
        last = first | bounds & 31 & ~segment
        source = {
            "IDX": first | step & ~segment,
            "UP": lane - step,
            "DOWN": lane + step,
            "BFLY": lane ^ step,
        }[mode]
        is_inside = source >= last if mode == "UP" else source <= last
        source = np.where(is_inside, source, lane)
        if values.shape[1] == 1:
            return is_inside, values
        return is_inside, values[:, source[0]] if len(source) == 1 else np.take_along_axis(values, source, 1)

    return form.means("p u4 = u4 i4 i4", compute)


def _vote(form: Form) -> Meaning:
    mode, has_ballot = form.need(("ALL", "ANY", "EQ")), not form.has_predicate(0)

    def compute(votes: Mask, lanes: Mask) -> Any:
        ayes, voters = ballot(votes & lanes), ballot(lanes)
        result = {"ALL": ayes == voters, "ANY": ayes != 0, "EQ": (ayes == voters) | (ayes == 0)}[mode]
        return (ayes, result) if has_ballot else result

    return _with_lanes(form, f"{'u4' * has_ballot} p = p", compute)


def _match(form: Form) -> Meaning:
    type = "u8" if form.has("U64") else "u4"
    if form.need(("ANY", "ALL")) == "ANY":
        return _with_lanes(
            form,
            f"u4 = {type}",
            lambda a, lanes: ballot((a[:, :, None] == a[:, None]) & lanes[:, None])[..., 0],
        )

    def all_match(values: Array, lanes: Mask) -> tuple[Array, Array]:
        agree = ballot((values != _of_first(values, lanes)) & lanes) == 0
        return agree, ballot(lanes) * agree

    return _with_lanes(form, f"p u4 = {type}", all_match)


def _reduce(form: Form) -> Meaning:
    name, type = form.take(_REDUCTIONS, "AND"), "i4" if form.has("S32") else "u4"

    def compute(values: Array, lanes: Mask) -> Any:
        filler = 0 if name in ("SUM", "XOR") else _of_first(values, lanes)
        return _REDUCTIONS[name].reduce(np.where(lanes, values, filler), axis=1, dtype=type, keepdims=True)

    return _with_lanes(form, f"{type} = {type}", compute)


def _tiles(registers: Array, down: int) -> Array:
    """Takes (warp, lane, register, element). Each register is a tile of 8 rows, with four lanes to a row.

    The registers go `down` a column of tiles first.
    """
    warps, _, count, elements = registers.shape
    tiles = registers.reshape(warps, 8, 4, count // down, down, elements)
    return tiles.transpose(0, 4, 1, 3, 2, 5).reshape(warps, 8 * down, -1)


def _matrix_product(
    form: Form, widths: tuple[int, int], first: Compute, second: Compute, sum: str, rows: int = 16
) -> Meaning:
    """The product has 8 columns. The sum is exact and rounded once, where the hardware truncates."""
    down = rows // 8
    sums = f"x{int(sum[1]) * down // 2}"

    def compute(a: Array, b: Array, c: Array) -> Array:
        left, right = _tiles(first(a[..., None]), down), _tiles(second(b[..., None]), 1)
        product = left.astype(np.float64) @ right.astype(np.float64).transpose(0, 2, 1)
        by_lane = product.reshape(-1, down, 8, 4, 2).transpose(0, 2, 3, 1, 4).reshape(-1, LANES, 2 * down)
        total = by_lane + c.view(sum)
        return floats.perturbed((total.astype(np.int64) if sum == "i4" else total).astype(sum)).view(
            np.uint32
        )

    return form.means(f"{sums} = x{widths[0]} x{widths[1]} {sums}", compute)


def _float_matrices(form: Form) -> Meaning:
    shape, sum = form.need(("1688", "16816")), "f4" if form.need(("F16", "F32")) == "F32" else "f2"
    elements: dict[str, Compute] = {
        "": lambda bits: bits.view(np.float16),
        "BF16": lambda bits: floats.from_bfloat16(bits.view(np.uint16)),
        "TF32": lambda bits: (bits & 0xFFFFE000).view(np.float32),
    }
    kind = form.take(elements)
    widths = (4, 2) if shape == "16816" or kind == "TF32" else (2, 1)
    return _matrix_product(form, widths, elements[kind], elements[kind], sum)


def _integer_matrices(form: Form) -> Meaning:
    shapes = {"8816": (8, (1, 1)), "16816": (16, (2, 1)), "16832": (16, (4, 2))}
    rows, widths = shapes[form.need(shapes)]
    first, second = INTEGER_TYPES[form.need(("S8", "U8"))], INTEGER_TYPES[form.need(("S8", "U8"))]
    return _matrix_product(
        form, widths, lambda bits: bits.view(first), lambda bits: bits.view(second), "i4", rows
    )


def _transpose(form: Form) -> Meaning:
    form.need(["16"])
    form.need(["MT88"])
    return form.means(
        "x1 = x1",
        lambda a: a.view(np.uint16).reshape(-1, 8, 8).swapaxes(1, 2).reshape(-1, LANES, 2).view(np.uint32),
    )


TABLE: Table = {
    "SHFL": _shuffle,
    "VOTE": _vote,
    "VOTEU": _vote,
    "MATCH": _match,
    "REDUX": _reduce,
    "CREDUX": _reduce,
    "MOVM": _transpose,
    "R2UR": lambda form: _with_lanes(form, "u4 = u4", _of_first),
    "HMMA": _float_matrices,
    "IMMA": _integer_matrices,
}
