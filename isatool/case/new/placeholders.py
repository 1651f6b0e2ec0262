"""The values that a new case starts with. They are to expose a wrong port, and to stay inside the buffers.

No two scalars are equal, so that a swap shows. A bound that work-items are compared with is below the
launch's size, so that an error in the comparison shows. Any other stride is at least that size, so that rows
do not overlap.
"""

from collections.abc import Sequence
from itertools import count
from math import prod
from typing import NamedTuple

from isatool.case.arguments import WIDE_FILL
from isatool.case.binding import Slot, numbers_in
from isatool.case.new.pairing import Arguments
from isatool.case.new.roles import Role, Roles
from isatool.case.value_types import bits_of, is_float

# Tiles and vectors divide it, and it keeps an offset in bytes aligned.
_STEP = 64
# Inside the range of the default fill, so that a threshold splits the inputs.
_LEAST_FLOAT, _GREATEST_FLOAT = 0.23, 0.87
_MOST_FOR_AN_ITEM, _LARGEST_MARGIN = 64, 1024
# A larger one stands for infinity.
_LARGEST_LIMIT = 1000
_GLOBAL_ID = frozenset({"get_global_id", "gl_GlobalInvocationID"})
_GROUP_ID = frozenset({"get_group_id", "gl_WorkGroupID"})


class GuessedShape(NamedTuple):
    axes: int
    """The number of axes that are as long as the launch."""
    extent: str
    each: int
    """The number of elements per work-item."""


class Placeholders:
    """`size` names the parameter that holds the launch's extent."""

    def __init__(self, arguments: Arguments, codes: Sequence[str], size: str) -> None:
        self._arguments, self._size = arguments, size
        self._readings = [Roles(code) for code in codes]
        numbers = {key: _typed(slots) for key, slots in arguments.items() if slots[0].family == "number"}
        self._buffers = {name for key in arguments.keys() - numbers.keys() for name in self._names(key)}
        self._roles = {key: self._roles_of(key) for key in arguments}
        self._below, self._above, self._offsets, self._small = count(1), count(0), count(1), count(3, 2)
        self.guards: set[str] = set()
        """The scalars that are below the launch's size."""
        self.flags: set[str] = set()
        """The scalars that pick a branch."""
        self._extents: set[str] = set()
        self._margins: dict[str, int] = {}
        """By how much each scalar may take an index past the launch's size."""
        floats = sum(length for is_float, length in numbers.values() if is_float)
        # They ascend, since a lower limit is usually declared before an upper one.
        ratio, digits = _GREATEST_FLOAT / _LEAST_FLOAT, 2 + len(str(floats))
        rising = (round(_LEAST_FLOAT * ratio ** ((k + 0.5) / floats), digits) for k in range(floats))
        self.scalars: dict[str, list[object]] = {
            key: [next(rising) if is_float else self._integer(key) for _ in range(length)]
            for key, (is_float, length) in numbers.items()
        }

    def shape(self, key: str, axes: int, group_size: Sequence[int]) -> GuessedShape:
        """Guesses a buffer's shape for a launch with that many axes. It errs towards too large."""
        indices: set[str] = set()
        factors: dict[int, int] = {}
        varying = _GLOBAL_ID | _GROUP_ID | self._buffers
        for reading in self._readings:
            indices |= (own := reading.indices_into(self._names(key)))
            for one, other in reading.products_in(own):
                # Each work-item of a launch in one axis may take a row, or a few elements.
                if any(one & self._names(extent) for extent in self._extents):
                    axes = max(axes, 2)
                elif other & varying and not one & varying:
                    sharing = group_size if other & _GROUP_ID else ()
                    for number in _numbers(one):
                        dividing = (size for size in sharing if size > 1 and number % size == 0)
                        factors[number] = number // min(dividing, default=1)
        each = min(prod(filter(None, factors.values())), _MOST_FOR_AN_ITEM)
        # A loop's counter starts at a small number too, and goes on from there.
        added = [
            number for number in _numbers(indices) if number not in factors and (number >= each or each == 1)
        ]
        reach = min(max(added, default=-1) + 1, _LARGEST_MARGIN) - _STEP * bool(self.guards)
        margin = max(_whole_steps(reach), 0)
        # A loop's bound reaches an index through the counter.
        if indices - _GLOBAL_ID - {".x", ".y", ".z"}:
            margin += sum(self._margins.values())
        return GuessedShape(axes, _shifted(self._size, margin), each)

    def fill(self, key: str, element: str) -> tuple[dict[str, object], str]:
        """Returns the keys that fill a buffer, and a note on what was guessed."""
        if is_float(element):
            limits = [
                limit
                for reading in self._readings
                for limit in reading.limits_on(self._names(key), self._buffers)
            ]
            reach = 4 * max((limit for limit in limits if 0.5 <= limit <= _LARGEST_LIMIT), default=0)
            return {"fill": WIDE_FILL, "low": -reach, "high": reach} if reach else {}, ""
        roles, bits = self._roles[key], bits_of(element)
        if roles is None:
            return {}, f'if these are not indices, set fill = "{WIDE_FILL}"'
        low: dict[str, object] = {"low": 1} if "divisor" in roles else {}
        if "shift" in roles:
            return low | {"high": min(bits, 32)}, ""
        signed = not element.startswith("u")
        if (
            "loop" in roles
            or ("index" in roles and element != "uint8")
            or ("modular-index" in roles and signed)
        ):
            return low, "these are indices or counts, so set their range with `low` and `high`"
        return {"fill": WIDE_FILL, **low}, ""

    def _integer(self, key: str) -> object:
        roles, slots = self._roles[key], self._arguments[key]
        if roles is None:
            roles = {"index"} if "offset" in key.lower() else {"guard"}
        narrow = any(str((slot.member or slot.parameter).dtype).endswith(("8", "16")) for slot in slots)
        if roles & {"guard", "stride"} and not narrow:
            shift = _STEP * (-next(self._below) if "guard" in roles else next(self._above))
            self._extents.add(key)
            self.guards |= {key} if shift < 0 else set()
            self._margins[key] = max(shift, 0)
            return _shifted(self._size, shift)
        choices = [each for reading in self._readings for each in reading.choices_of(self._names(key))]
        if (choices or "flag" in roles) and not roles & {"index", "loop"}:
            self.flags.add(key)
            return max([*choices, 0]) or next(self._small)
        value = _STEP * next(self._offsets) if roles == {"index"} and not narrow else next(self._small)
        if roles & {"index", "loop"}:
            self._margins[key] = _whole_steps(value)
        return value

    def _names(self, key: str) -> set[str]:
        """Returns the names by which the sources' expressions refer to an argument."""
        names = set()
        for slot in self._arguments[key]:
            if slot.family == "number":
                names |= {slot.names[-1], f".{slot.names[-1]}"}
            else:
                names |= {*slot.names, *(member.name for member in slot.parameter.members)}
        return names

    def _roles_of(self, key: str) -> set[Role] | None:
        """Returns None if no source names the argument, as with SPIR-V."""
        names = self._names(key)
        found = [reading.of(names, self._buffers) for reading in self._readings if reading.names & names]
        return set().union(*found) if found else None


def _typed(slots: list[Slot]) -> tuple[bool, int]:
    """Returns whether a scalar holds floats, and how many numbers it holds."""
    known = next((each for slot in slots if (each := slot.member or slot.parameter).dtype), None)
    return (is_float(str(known.dtype)), numbers_in(known)) if known else (False, 1)


def _numbers(names: set[str]) -> list[int]:
    return [int(name) for name in names if name.isdecimal() and len(name) < 10]


def _whole_steps(length: int) -> int:
    return -(-length // _STEP) * _STEP


def _shifted(size: str, by: int) -> str:
    return f"{size} {'-' if by < 0 else '+'} {abs(by)}" if by else size
