"""The registers and constant banks of a batch of warps, as operands read and write them.

A vector register has a column for each lane, a uniform one has one column, and a constant has one row too.
Beside numpy's codes, an operand's type may be:

- `p`, a predicate;
- `addend`, 32 bits as uint64, where a negated 0 is 2**32, since it carries;
- `h2` or `b2`, a last axis of two halves, or of two bfloat16 as float32;
- `x1`, `x2` or `x4`, a last axis of that many registers;
- `lanes`, the lanes that execute the instruction.
"""

import re
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from isatool.emulation import floats
from isatool.emulation.memory import Memory
from isatool.emulation.nvidia.syntax import Form, Typed
from isatool.emulation.threads import Array, Mask, NotEmulated, Threads

LANES = 32
LANE = np.arange(LANES, dtype=np.uint32)[None]

Read = Callable[[], Any]
Write = Callable[[Array, Mask | None], None]

_OPERAND = re.compile(r"([-~!]?)(\|?)(.*?[^|])\|?((?:\.(?:[BH]\d|H\d_H\d|SIGN|ROW|COL))?)\|?")
_REGISTER = re.compile(r"(U?R)(\d+|Z)")
_PREDICATE = re.compile(r"U?P[0-6T]")
_CONSTANT = re.compile(r"c(x?)\[(\w+)\]\[([-+\w]+)\]")
_NUMBER = re.compile(r"-?0x[\da-f]+")
_PLACE = re.compile(r"32@(lo|hi)\((.+)\)")
_SHIFTS = {".B0": 0, ".B1": 8, ".B2": 16, ".B3": 24, ".H0": 0, ".H1": 16, ".H0_H0": 0, ".H1_H1": 16}
_SWIZZLES = {"": slice(2), ".H0_H1": slice(2), ".H0_H0": slice(1), ".H1_H1": slice(1, 2)}
# A uniform buffer's descriptor has its address in units of 64 bytes, below its size.
HANDLE_ADDRESS_BITS, HANDLE_SHIFT = 51, 6


class Bank(NamedTuple):
    data: Array
    unknown: Array
    """It is 255 for each byte that is not known, and else 0."""


class Registers:
    def __init__(
        self,
        threads: Threads,
        memory: Memory,
        banks: Mapping[int, Bank],
        special: Mapping[str, Array],
        variables: Mapping[str, int],
    ) -> None:
        self.threads, self.memory = threads, memory
        self._banks, self._special, self._variables = banks, special, variables
        self._held = {name: np.zeros((1, 1), np.uint32) for name in ("RZ", "URZ")}
        self._held |= {name: np.ones((1, 1), bool) for name in ("PT", "UPT")}

    def enabled(self, form: Form, is_uniform: bool = False) -> Callable[[], Mask | None]:
        """Returns what gives the lanes, or the warps, that execute an instruction. None is all of them."""
        threads = self.threads

        def running() -> Mask | None:
            if is_uniform:
                return None if threads.all_running else threads.running[:, None]
            return None if threads.all_active else threads.active

        if not form.guard:
            return running
        guard = self.reader(Typed(form.guard, "p"))
        if is_uniform and "U" not in form.guard:
            # R2UR writes a warp's register if the guard holds for any of its lanes.
            lanes = self.enabled(form)
            return lambda: None if (mask := lanes()) is None else np.asarray(mask.any(axis=1))[:, None]
        everyone = np.ones((threads.count, 1 if is_uniform else LANES), bool)

        def guarded() -> Mask | None:
            mask: Mask = guard() & (everyone if (rows := running()) is None else rows)
            return None if mask.all() else mask

        return guarded

    def reader(self, operand: Typed) -> Read:
        found = self.source(operand)
        return found if callable(found) else lambda: found

    def source(self, operand: Typed) -> Array | Read:
        """Returns a view if one will do, since that costs nothing at each step."""
        word, type = operand
        if not (parts := _OPERAND.fullmatch(word)):
            raise _unknown(word)
        sign, bars, name, part = parts.groups()
        if _NUMBER.fullmatch(name):
            sign, name = "", sign + name
        if type == "p":
            if part == ".SIGN":
                value = _then(self._bits(name, "i4"), lambda bits: bits < 0)
            elif _PREDICATE.fullmatch(name):
                value = self._register(name)
            else:
                raise _unknown(word)
            return _then(value, np.logical_not) if sign else value
        if type == "addend":
            value = _then(self.source(Typed(word.removeprefix("-") if sign else word, "u4")), np.uint64)
            return _then(value, lambda bits: (1 << 32) - bits) if sign == "-" else value
        if type[0] == "x":
            words = [self._register(each) for each in self._names(name, int(type[1]))]
            shape = self.threads.count, LANES
            return lambda: np.stack([np.broadcast_to(each, shape) for each in words], axis=2)
        if type in ("h2", "b2") and part in _SWIZZLES:
            value = _then(self._bits(name, "u4"), lambda bits: pair_of(bits, type)[..., _SWIZZLES[part]])
        elif part in _SHIFTS and type in ("u4", "i4"):
            value = _then(self._bits(name, type), lambda bits: bits >> _SHIFTS[part])
        elif part:
            raise _unknown(word)
        else:
            value = self._bits(name, type)
        value = _then(value, np.abs) if bars else value
        return _then(value, np.negative if sign == "-" else np.invert) if sign else value

    def writer(self, operand: Typed) -> Write:
        word, type = operand
        if word in ("RZ", "URZ", "PT", "UPT"):
            return lambda values, mask: None
        if type == "p":
            if not _PREDICATE.fullmatch(word):
                raise _unknown(word)
            return _assigning(self._register(word))
        count = int(type[1]) if type[0] == "x" else 2 if type[1] == "8" else 1
        words = [self._register(each) for each in self._names(word, count)]
        if type[1] == "4" and count == 1:
            return _assigning(words[0].view(type))
        parts = list(map(_assigning, words))

        def write(values: Array, mask: Mask | None) -> None:
            if type[0] != "x":
                values = np.ascontiguousarray(values)[..., None].view(np.uint32)
            for index, part in enumerate(parts):
                part(values[..., index], mask)

        return write

    def constant(self, word: str, size: int, enabled: Callable[[], Mask | None]) -> Array | Read:
        """Gives the bytes as a last axis."""
        if not (parts := _CONSTANT.fullmatch(word)):
            raise _unknown(word)
        offset = self.sum_of(parts[3].split("+"))
        if parts[1]:
            return self._from_uniform_buffer(self.reader(Typed(parts[2], "i8")), offset, size, enabled)
        if not (bank := self._banks.get(int(parts[2], 16))):
            raise NotEmulated(
                f"The data of constant bank {int(parts[2], 16)} was not saved with the listing."
            )
        noise = self.threads.undefined(size)[:, None]

        def read() -> Array:
            places = offset()[..., None] + np.arange(size, dtype=np.uint32)
            # The last byte of a bank is not known, and stands for all beyond it.
            values: Array = bank.data.take(places, mode="clip")
            unknown = bank.unknown.take(places, mode="clip")
            return values ^ (noise & unknown) if unknown.any() else values

        return read if "R" in parts[3].replace("RZ", "") else read()

    def sum_of(self, terms: list[str]) -> Read:
        """Adds the terms of a 32-bit address."""
        first, *rest = map(self._term, terms)

        def total() -> Any:
            value = first()
            for term in rest:
                value = value + term()
            return value

        return total

    def _term(self, term: str) -> Read:
        word, _, scale = term.partition(".X")
        read = self.reader(Typed(word, "u4"))
        return (lambda: read() * int(scale)) if scale else read

    def _from_uniform_buffer(
        self, handle: Read, offset: Read, size: int, enabled: Callable[[], Mask | None]
    ) -> Read:
        def read() -> Array:
            addresses = (handle() % (1 << HANDLE_ADDRESS_BITS) << HANDLE_SHIFT) + offset()
            if (mask := enabled()) is not None and mask.shape != addresses.shape:
                mask = np.logical_or.reduce(mask, axis=1, keepdims=True)
            return self.memory.load("global", addresses, mask, size, is_counted=False)

        return read

    def _bits(self, name: str, type: str) -> Array | Read:
        size = int(type[1])
        if _NUMBER.fullmatch(name):
            # The immediate of a double is its high word.
            number = int(name, 16) << 32 if type == "f8" else int(name, 16)
            return np.full((1, 1), number % 256**size, f"u{size}").view(type)
        if name.startswith("c"):
            found = self.constant(name, size, lambda: self.threads.active)
            if callable(found):
                return lambda: found().view(type)[..., 0]
            return found.view(type)[..., 0]
        if name in self._special:
            return self._special[name].astype(type)
        if (place := _PLACE.fullmatch(name)) and place[2] in self._variables:
            address = self._variables[place[2]]
            return self._bits(hex(address >> 32 if place[1] == "hi" else address), type)
        words = [self._register(each) for each in self._names(name, size // 4)]
        if size == 4:
            return words[0].view(type)
        low, high = words
        both = np.empty((*low.shape, 2), np.uint32)

        def joined() -> Array:
            both[..., 0], both[..., 1] = low, high
            return both.view(type)[..., 0]

        return joined

    def _names(self, first: str, count: int) -> list[str]:
        if not (parts := _REGISTER.fullmatch(first)):
            raise _unknown(first)
        return [first if parts[2] == "Z" else f"{parts[1]}{int(parts[2]) + index}" for index in range(count)]

    def _register(self, name: str) -> Array:
        if name not in self._held:
            noise = self.threads.undefined(4 if name[0] == "U" else 4 * LANES).view(np.uint32)
            noise ^= np.uint32(zlib.crc32(name.encode()))
            self._held[name] = noise & 1 == 0 if "P" in name else noise
        return self._held[name]


def _unknown(word: str) -> NotEmulated:
    return NotEmulated(f"The emulator does not know the operand {word}.")


def _then(value: Array | Read, change: Callable[[Array], Any]) -> Array | Read:
    if callable(value):
        return lambda: change(value())
    return change(value) if len(value) == 1 else lambda: change(value)


def pair_of(bits: Array, type: str) -> Array:
    if type == "h2":
        return bits[..., None].view(np.float16)
    return floats.from_bfloat16(bits[..., None].view(np.uint16))


def _assigning(register: Array) -> Write:
    def write(values: Array, mask: Mask | None) -> None:
        if mask is None:
            register[...] = values
        else:
            np.copyto(register, values, "unsafe", mask)

    return write
