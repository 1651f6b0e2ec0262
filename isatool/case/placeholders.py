"""The values that a new case starts with. They are to expose a wrong port, and to stay inside the buffers.

No two scalars are equal, so that a swap shows. A bound that work-items are compared with is below the
launch's size, so that an error in the comparison shows. Any other stride is at least that size, so that rows
do not overlap.
"""

import re
from collections.abc import Sequence
from itertools import count

from isatool.case.binding import Slot
from isatool.case.packing import numbers_in
from isatool.case.pairing import Arguments
from isatool.case.roles import Role, Roles

# Tiles and vectors divide it, and it keeps an offset in bytes aligned.
_STEP = 64
# Inside the range of the default fill, so that a threshold splits the inputs.
_LEAST_FLOAT, _GREATEST_FLOAT = 0.23, 0.87


class Placeholders:
    """`size` names the parameter that holds the launch's extent."""

    def __init__(self, arguments: Arguments, codes: Sequence[str], size: str) -> None:
        self._arguments, self._size = arguments, size
        self._readings = [Roles(code) for code in codes]
        buffers = {
            name for key in arguments if arguments[key][0].family != "number" for name in self._names(key)
        }
        self._roles = {key: self._roles_of(key, buffers) for key in arguments}
        self.margin = 0
        """By how much a buffer must be longer than the launch, along each axis."""
        self._below, self._above, self._offsets, self._small = count(1), count(0), count(1), count(3, 2)
        numbers = {key: _typed(slots) for key, slots in arguments.items() if slots[0].family == "number"}
        floats = sum(length for is_float, length in numbers.values() if is_float)
        # They ascend, since a lower limit is usually declared before an upper one.
        ratio = _GREATEST_FLOAT / _LEAST_FLOAT
        rising = (
            round(_LEAST_FLOAT * ratio ** ((k + 0.5) / floats), 2 + len(str(floats))) for k in range(floats)
        )
        self.scalars: dict[str, list[object]] = {
            key: [next(rising) if is_float else self._integer(key) for _ in range(length)]
            for key, (is_float, length) in numbers.items()
        }

    def has_rows(self, key: str) -> bool:
        """Whether a scalar is a stride in the buffer, which must then be larger than a launch in one axis."""
        strides = set().union(*(reading.strides_in(self._names(key)) for reading in self._readings))
        return any(
            self._names(scalar) & strides
            for scalar, values in self.scalars.items()
            if isinstance(values[0], str)
        )

    def integer_fill(self, key: str, element: str) -> tuple[str, str]:
        """The keys that fill a buffer of integers, and what in them is a guess."""
        roles, bits = self._roles[key], int(re.sub(r"\D", "", element))
        if roles is None:
            return "", 'if these are not indices, set fill = "random bits"'
        unsigned = element.startswith("u")
        low = ", low = 1" if "divisor" in roles else ""
        if "shift" in roles:
            return f"{low}, high = {min(bits, 32)}", ""
        if (
            "loop" in roles
            or ("index" in roles and element != "uint8")
            or ("modular-index" in roles and not unsigned)
        ):
            return low, "these are indices or counts, so set their range with `low` and `high`"
        return (
            f"{low}, high = {2 ** (min(bits, 63) - (not unsigned))}" if low else ', fill = "random bits"'
        ), ""

    def _integer(self, key: str) -> object:
        roles, slots = self._roles[key], self._arguments[key]
        if roles is None:
            roles = {"index"} if "offset" in key.lower() else {"guard"}
        narrow = any(str((slot.member or slot.parameter).dtype).endswith(("8", "16")) for slot in slots)
        if "guard" in roles and not narrow:
            return _shifted(self._size, -_STEP * next(self._below))
        if "stride" in roles and not narrow:
            beyond = _STEP * next(self._above)
            self.margin += _STEP if beyond else 0
            return _shifted(self._size, beyond)
        value = _STEP * next(self._offsets) if roles == {"index"} and not narrow else next(self._small)
        if roles & {"index", "loop"}:
            self.margin += -(-value // _STEP) * _STEP
        return value

    def _names(self, key: str) -> set[str]:
        """Those by which the sources' expressions refer to an argument."""
        names = set()
        for slot in self._arguments[key]:
            if slot.family == "number":
                names |= {slot.names[-1], f".{slot.names[-1]}"}
            else:
                names |= {*slot.names, *(member.name for member in slot.parameter.members)}
        return names

    def _roles_of(self, key: str, buffers: set[str]) -> set[Role] | None:
        """None if no source names the argument, as with SPIR-V."""
        names = self._names(key)
        found = [reading.of(names, buffers) for reading in self._readings if reading.names & names]
        return set().union(*found) if found else None

    @property
    def extent(self) -> str:
        return _shifted(self._size, self.margin)


def _typed(slots: list[Slot]) -> tuple[bool, int]:
    """Whether a scalar holds floats, and how many numbers."""
    known = next((each for slot in slots if (each := slot.member or slot.parameter).dtype), None)
    return (str(known.dtype).startswith("float"), numbers_in(known)) if known else (False, 1)


def _shifted(size: str, by: int) -> str:
    return f"{size} {'-' if by < 0 else '+'} {abs(by)}" if by else size
