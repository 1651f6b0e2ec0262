"""The files that fill a reproducer's arrays. The program repeats a file until its array is full."""

import hashlib
import re
import zlib
from typing import NamedTuple

from isatool.case.contents import initial_contents, poison
from isatool.case.model import ExpressionFill, RandomFill, Side
from isatool.results.errors import InputError
from isatool.workflows.bug.reproducer.host_api import FOLDER

MOST_BYTES = 64 << 20
MOST_PACKED_BYTES = 16 << 20
# A prime, so that the rows of a matrix do not come out alike.
PERIOD = 65_521


class Inputs(NamedTuple):
    paths: dict[str, str]
    """By array."""
    files: dict[str, bytes]
    exact: bool
    """False when some random values repeat, where the case's do not."""


def inputs_of(side: Side, prefer_exact: bool) -> Inputs:
    """An InputError if they are too large to attach."""
    if (needed := sum(array.nbytes for array in side.arrays.values())) > 32 * MOST_BYTES:
        raise InputError(f"its arrays take {needed / 2**30:.1f} GiB")
    values = initial_contents(side)
    whole = {
        name: values[name].ravel() if name in values else poison(array, 0).ravel()
        for name, array in side.arrays.items()
    }
    expressions = " ".join(
        each.fill.text for each in side.arrays.values() if isinstance(each.fill, ExpressionFill)
    )
    # An array that another is computed from must stay as it is, or the two would no longer fit.
    noise = {
        name
        for name, array in side.arrays.items()
        if isinstance(array.fill, RandomFill)
        and array.size > PERIOD
        and name not in re.findall(r"\w+", expressions)
    }
    constant = {name for name, each in whole.items() if each.tobytes() == each[:1].tobytes() * each.size}
    for shortened in [set(), noise] if prefer_exact else [noise]:
        lengths = dict.fromkeys(shortened, PERIOD) | dict.fromkeys(constant, 1)
        contents = {name: each[: lengths.get(name)].tobytes() for name, each in whole.items()}
        if _fit(list(contents.values())):
            # Named by content, so that both sides share a file.
            paths = {
                name: f"{FOLDER}/inputs/{hashlib.sha256(data).hexdigest()[:12]}.bin"
                for name, data in contents.items()
            }
            return Inputs(paths, {paths[name]: data for name, data in contents.items()}, not shortened)
    raise InputError(f"its inputs take more than {MOST_PACKED_BYTES >> 20} MiB in an archive")


def _fit(contents: list[bytes]) -> bool:
    return (
        sum(map(len, contents)) <= MOST_BYTES
        and sum(len(zlib.compress(each, 1)) for each in contents) <= MOST_PACKED_BYTES
    )
