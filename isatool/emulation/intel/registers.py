"""The registers of a batch of threads, and which channels an instruction enables."""

from collections.abc import Callable
from typing import Any

import numpy as np

from isatool.emulation.intel.decoding import Decoded, Predicate
from isatool.emulation.threads import Array, Mask, NotEmulated, Threads

_FLAG_BITS = 128
_ACCUMULATORS = 16
# The bytes of each architecture register that is plain storage.
_STORED = {"a": 64, "s": 64, "cr": 16, "sr": 16, "msg": 16, "f": _FLAG_BITS // 8, "ce": 16}
# Unless a kernel says otherwise, only single precision flushes subnormals.
_INITIAL_CONTROL = 0x440


class Registers:
    def __init__(self, threads: Threads, register_bytes: int, count: int) -> None:
        self.threads, self.register_bytes = threads, register_bytes
        sizes = {"r": count * register_bytes, "acc": _ACCUMULATORS * register_bytes, **_STORED}
        self.files: dict[str, Array] = {}
        """The bytes of `r`, `acc`, `a`, `s`, `cr` and `sr`, with a row for each thread."""
        # Rows whose distance is an even number of cache lines would evict each other.
        self._rows = threads.undefined((sum(sizes.values()) + _FLAG_BITS + 63) // 64 * 64 | 64)
        self._starts: dict[str, int] = {}
        self._views: dict[object, Array] = {}
        start = 0
        for name, size in sizes.items():
            self.files[name], self._starts[name] = self._rows[:, start : start + size], start
            start += size
        self.flags: Mask = self._rows[:, start : start + _FLAG_BITS] > 127
        """A column for each bit of f0 to f3."""
        self._control = self.view("cr", 0, np.uint32, 1)
        self._shared_control: int | None = None
        self._control[:] = _INITIAL_CONTROL

    def view(self, file: str, start: int, dtype: Any, count: int) -> Array:
        """Returns `count` adjacent elements of each thread, from a byte offset on. They can be written."""
        return self.strided(file, start, np.dtype(dtype), (count,), (1,))

    def strided(
        self, file: str, start: int, dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...]
    ) -> Array:
        if (known := self._views.get(key := (file, start, dtype, shape, strides))) is not None:
            return known
        if file not in self.files:
            raise NotEmulated(f"The register {file}0 is not known.")
        last = sum((count - 1) * stride for count, stride in zip(shape, strides, strict=True))
        if start + (last + 1) * dtype.itemsize > self.files[file].shape[1]:
            raise NotEmulated("An operand reaches past the last register.")
        steps = self._rows.strides[0], *(stride * dtype.itemsize for stride in strides)
        view = np.ndarray((len(self._rows), *shape), dtype, self._rows, self._starts[file] + start, steps)
        return self._views.setdefault(key, view)

    def pack(self, file: str, bits: Mask) -> None:
        """Flags and masks are kept as booleans, and become bytes when an operand names their register."""
        packed = np.packbits(bits, axis=1, bitorder="little")
        self.files[file][:] = 0
        self.files[file][:, : packed.shape[1]] = packed

    def note_dispatch_mask(self) -> None:
        """Copies the lanes with which the threads start to sr0.2 and sr0.3."""
        self.pack("ce", self.threads.lanes)
        self.view("sr", 8, np.uint32, 2)[:] = self.view("ce", 0, np.uint32, 1)

    def control(self) -> int:
        """Returns cr0.0 of the running threads, which has the rounding and denormal modes."""
        if self._shared_control is not None:
            return self._shared_control
        values = self._control[self.threads.running]
        if (values != (value := int(values[0, 0]))).any():
            raise NotEmulated("Its threads are in different floating-point modes.")
        if (self._control == value).all():
            self._shared_control = value
        return value

    def control_changed(self) -> None:
        self._shared_control = None

    def enabled(self, instruction: Decoded, predicated: bool = True) -> Callable[[], Mask | None]:
        """Returns what gives the enabled channels, a column for each, or None if all of every thread are."""
        unpredicated = self._execution_mask(instruction)
        if not (predicated and instruction.predicate):
            return unpredicated
        holds = self.predicate(instruction.predicate, instruction.offset, instruction.width)
        return lambda: holds() if (mask := unpredicated()) is None else mask & holds()

    def predicate(self, predicate: Predicate, offset: int, width: int) -> Callable[[], Mask]:
        """Returns what gives a new array of the channels for which the predicate holds."""
        control, inverted = predicate.control, predicate.inverted
        if not control:
            bits = self.flag_bits(predicate.flag, offset, width)
            return bits.__invert__ if inverted else bits.copy
        if control[:3] not in ("any", "all") or control[3:] not in ("", "2h", "4h", "8h", "16h", "32h"):
            raise NotEmulated(f"The predicate control {control} is not known.")
        size = int(control[3:-1] or width)
        groups = self.flag_bits(predicate.flag, offset // size * size, max(width, size))
        groups = groups.reshape(len(groups), -1, size)
        combined = groups.any if control.startswith("any") else groups.all
        return lambda: np.repeat(combined(axis=2) ^ inverted, min(size, width), axis=1)

    def flag_bits(self, flag: int, offset: int, width: int) -> Mask:
        """The upper channels of an instruction that names f0.1 use f0.1 too."""
        first = flag | offset
        return self.flags[:, first : first + width]

    def _execution_mask(self, instruction: Decoded) -> Callable[[], Mask | None]:
        threads, width = self.threads, instruction.width
        if instruction.no_mask:
            return lambda: None if threads.all_running else threads.running[:, None].repeat(width, axis=1)
        channels = np.s_[:, instruction.offset : instruction.offset + width]
        if (missing := instruction.offset + width - threads.lanes.shape[1]) > 0:
            return lambda: np.pad(threads.active, ((0, 0), (0, missing)))[channels]
        return lambda: None if threads.all_active else threads.active[channels]
