"""What a program has written into its descriptor sets."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

BUFFER_INFO = struct.Struct("<3Q")
"""A buffer, an offset and a range."""
_BINDING = struct.Struct("<4I8x")
_TEMPLATE_ENTRY = struct.Struct("<4I2Q")
_BUFFER_TYPES, _DYNAMIC_TYPES = range(6, 10), (8, 9)
# Update after bind, and partially bound.
_LATE_FLAGS = 0b101


class LayoutBinding(NamedTuple):
    kind: int
    descriptors: int
    may_change_later: bool = False
    """True if it may be invalid, or change between the recording of a dispatch and its run."""


class SetLayout:
    def __init__(self, bindings: bytes) -> None:
        self.bindings = {
            number: LayoutBinding(kind, count) for number, kind, count, _ in _BINDING.iter_unpack(bindings)
        }

    def set_flags(self, flags: Sequence[int]) -> None:
        for (number, binding), bits in zip(self.bindings.items(), flags, strict=False):
            self.bindings[number] = binding._replace(may_change_later=bool(bits & _LATE_FLAGS))

    def slots(self, binding: int, element: int) -> Iterator[tuple[int, int]]:
        """Yields the descriptors from this one on. An update that is too long goes on into later bindings."""
        for number in sorted(number for number in self.bindings if number >= binding):
            count = self.bindings[number].descriptors
            yield from ((number, index) for index in range(element, count))
            element = max(element - count, 0)

    @property
    def dynamic_slots(self) -> list[tuple[int, int]]:
        """These take a bound set's dynamic offsets, in this order."""
        dynamic = sorted(item for item in self.bindings.items() if item[1].kind in _DYNAMIC_TYPES)
        return [(number, index) for number, binding in dynamic for index in range(binding.descriptors)]


@dataclass
class DescriptorSet:
    """Most updates are overwritten unread, so they are kept as they came."""

    layout: SetLayout
    _writes: dict[tuple[int, int, int], bytes] = field(default_factory=dict)

    def write(self, binding: int, element: int, infos: bytes) -> None:
        key = binding, element, len(infos)
        self._writes.pop(key, None)
        self._writes[key] = infos

    def write_by_template(self, entries: bytes, data: bytes) -> None:
        for binding, element, count, kind, offset, stride in _TEMPLATE_ENTRY.iter_unpack(entries):
            if kind in _BUFFER_TYPES:
                starts = (offset + stride * index for index in range(count))
                self.write(binding, element, b"".join(data[at : at + BUFFER_INFO.size] for at in starts))

    def copy_from(
        self, source: "DescriptorSet", start: tuple[int, int], to: tuple[int, int], count: int
    ) -> None:
        held = source.buffers()
        slots = (slot for slot, _ in zip(source.layout.slots(*start), range(count), strict=False))
        self.write(*to, b"".join(BUFFER_INFO.pack(*held.get(slot, (0, 0, 0))) for slot in slots))

    def buffers(self) -> dict[tuple[int, int], tuple[int, ...]]:
        """Returns the buffer, offset and range of each descriptor, by binding and element."""
        return {
            slot: info
            for (binding, element, _), infos in self._writes.items()
            for slot, info in zip(
                self.layout.slots(binding, element), BUFFER_INFO.iter_unpack(infos), strict=False
            )
        }
