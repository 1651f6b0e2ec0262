"""The files that fill a reproducer's arrays. The program repeats a file until its array is full."""

import hashlib
import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from isatool.apis.reproducer import FOLDER
from isatool.base.errors import InputError
from isatool.case.contents import initial_contents, poison
from isatool.case.expression import number
from isatool.case.model import Array, ExpressionFill, RandomFill, Side
from isatool.case.storage import encoded

MOST_BYTES = 64 << 20
MOST_PACKED_BYTES = 16 << 20
# A prime, so that the rows of a matrix do not come out alike.
PERIOD = 65_521


class Inputs(NamedTuple):
    paths: dict[str, str]
    """Maps each array that is no view to the file that fills it."""
    files: dict[str, bytes]
    exact: bool
    """False when some random values repeat, where the case's do not."""


def inputs_of(side: Side, prefer_exact: bool) -> Inputs:
    """Raises InputError if the inputs are too large to attach."""
    if prefer_exact:
        with suppress(InputError):
            return _inputs(side, repeat_noise=False)
    return _inputs(side, repeat_noise=True)


def _inputs(side: Side, repeat_noise: bool) -> Inputs:
    # An array that another is computed from must stay as it is, or the two would no longer fit.
    fills = (array.fill for array in side.arrays.values())
    used = {
        word for fill in fills if isinstance(fill, ExpressionFill) for word in re.findall(r"\w+", fill.text)
    }
    used |= {side.allocation_of(name) for name in used & side.arrays.keys()}
    arrays, exact = {name: each for name, each in side.arrays.items() if not each.view}, True
    for name in arrays.keys() - used:
        array = arrays[name]
        if _is_constant(array, side):
            arrays[name] = replace(array, shape=(1,))
        elif repeat_noise and isinstance(array.fill, RandomFill) and array.size > PERIOD:
            arrays[name], exact = replace(array, shape=(PERIOD,)), False
    if sum(array.nbytes for array in arrays.values()) > MOST_BYTES:
        raise InputError(f"its inputs take more than {MOST_BYTES >> 20} MiB")
    views = {name: each for name, each in side.arrays.items() if each.view and name in used}
    values = initial_contents(replace(side, arguments=arrays | views))
    contents = {
        name: encoded(values.get(name, poison(array, 0)), array.type).tobytes()
        for name, array in arrays.items()
    }
    if sum(len(zlib.compress(each, 1)) for each in contents.values()) > MOST_PACKED_BYTES:
        raise InputError(f"its inputs take more than {MOST_PACKED_BYTES >> 20} MiB in an archive")
    # Named by content, so that both sides share a file.
    paths = {
        name: f"{FOLDER}/inputs/{hashlib.sha256(data).hexdigest()[:12]}.bin"
        for name, data in contents.items()
    }
    return Inputs(paths, {paths[name]: data for name, data in contents.items()}, exact)


def _is_constant(array: Array, side: Side) -> bool:
    if isinstance(array.fill, ExpressionFill):
        with suppress(InputError):
            number(array.fill.text, side.parameters, "fill")
            return True
    return array.fill is None
