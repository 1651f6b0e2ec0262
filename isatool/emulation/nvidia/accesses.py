"""Loads, stores and atomics. NVIDIA's shared memory is the core's local, and its local memory is private."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from isatool.emulation import atomics, floats
from isatool.emulation.nvidia.floating import packed, rounded_to_odd
from isatool.emulation.nvidia.registers import LANE, LANES, Read, Registers, pair_of
from isatool.emulation.nvidia.syntax import Form, Typed
from isatool.emulation.threads import Array, Mask, NotEmulated, Step
from isatool.results.profile import MemorySpace

WINDOWS: dict[MemorySpace, int] = {"local": 0x7FF1 << 32, "private": 0x7FF2 << 32}
"""Where generic addresses reach these spaces. A program reads the places, so any will do."""

_SPACES: dict[str, MemorySpace] = {"G": "global", "S": "local", "L": "private"}
_ADDRESS = re.compile(r"(?:desc\[UR\d+\])?\[([-+\w.]+)\]")
_SIZES = {"U8": "u1", "S8": "i1", "U16": "u2", "S16": "i2", "32": "x1", "64": "x2", "128": "x4"}
_HINTS = (
    *("CONSTANT", "STRONG", "PRIVATE", "MMIO", "CTA", "SM", "GPU", "SYS"),
    *("EF", "EL", "EN", "EU", "LU", "NA", "U", "BYPASS", "LTC64B", "LTC128B", "LTC256B"),
)
_ATOMIC_TYPES = {"32": "u4", "S32": "i4", "64": "u8", "S64": "i8", "F32": "f4", "F64": "f8"}
_PAIR_SUMS: dict[str, atomics.Combine] = {
    "F16x2": lambda a, b: packed(pair_of(a, "h2") + pair_of(b, "h2")),
    "BF16x2": lambda a, b: packed(rounded_to_odd(floats.add, pair_of(a, "b2"), pair_of(b, "b2"))),
}
_ATOMICS: dict[str, atomics.Combine] = {
    "ADD": np.add,
    "MIN": np.minimum,
    "MAX": np.maximum,
    "AND": np.bitwise_and,
    "OR": np.bitwise_or,
    "XOR": np.bitwise_xor,
    "INC": lambda old, most: np.where(old >= most, 0, old + 1),
    "DEC": lambda old, most: np.where((old == 0) | (old > most), most, old - 1),
    "EXCH": atomics.exchange,
    "CAS": atomics.compare_exchange,
    "CAST": atomics.compare_exchange,
}

_Part = tuple[MemorySpace, Array, Mask | None]
_Locate = Callable[[Mask | None], Iterator[_Part]]


class Spaces(NamedTuple):
    local_start: int
    """The driver keeps the shared memory below this address."""
    frame_bytes: int
    """Each lane's private memory."""
    knows_frame: bool


class Accesses:
    def __init__(self, registers: Registers, spaces: Spaces) -> None:
        self._registers, self._memory, self._spaces = registers, registers.memory, spaces
        self._shape = registers.threads.count, LANES

    def step(self, form: Form) -> Step | None:
        """Returns None for an instruction of another kind."""
        binders: dict[str, Callable[[Form], Step]] = {
            **dict.fromkeys(("LD", "LDG", "LDS", "LDL"), self._load),
            **dict.fromkeys(("ST", "STG", "STS", "STL"), self._store),
            **dict.fromkeys(("ATOM", "ATOMG", "ATOMS", "RED", "REDG"), self._atomic),
            **dict.fromkeys(("LDC", "ULDC", "LDCU"), self._load_constant),
            "LDSM": self._load_matrices,
            "STSM": self._store_matrices,
            "LDGSTS": self._copy,
        }
        if form.name not in binders:
            return None
        form.allow(*_HINTS)
        return binders[form.name](form)

    def _locator(self, form: Form, word: str, size: int, writes: bool, letter: str = "") -> _Locate:
        """Returns what yields each space that lanes reach, their addresses in it, and those lanes."""
        space = _SPACES.get(letter or form.name[-1])
        if not (parts := _ADDRESS.fullmatch(word)):
            raise form.unknown()
        if space in ("global", None):
            form.need(["E"])
            address = self._wide_address(parts[1].split("+"))
        else:
            address = self._registers.sum_of(parts[1].split("+"))

        def locate(mask: Mask | None) -> Iterator[_Part]:
            if (addresses := address()).shape != self._shape:
                addresses = np.broadcast_to(addresses, self._shape)
            if space:
                yield self._within(space, addresses, mask, size, writes)
                return
            left = np.ones(self._shape, bool) if mask is None else mask
            for name, start in WINDOWS.items():
                if (inside := left & (addresses >> 32 == start >> 32)).any():
                    left = left & ~inside
                    yield self._within(name, addresses.astype(np.uint32), inside, size, writes)
            yield "global", addresses, left

        return locate

    def _within(
        self, space: MemorySpace, addresses: Array, mask: Mask | None, size: int, writes: bool
    ) -> _Part:
        if space == "global":
            return space, addresses, mask
        if space == "local":
            return space, (addresses - np.uint32(self._spaces.local_start)).astype(np.int64), mask
        addresses, frame = addresses.view(np.int32).astype(np.int64), self._spaces.frame_bytes
        outside = (addresses < 0) | (addresses > frame - size)
        if (outside := outside if mask is None else outside & mask).any():
            self._registers.threads.require_defined(addresses * outside, "An address")
            if not self._spaces.knows_frame:
                raise NotEmulated("The size of its stack is not known.")
            self._memory.out_of_bounds(space, addresses, outside, writes)
            mask = ~outside if mask is None else mask & ~outside
        return space, addresses + LANE * frame, mask

    def _wide_address(self, terms: list[str]) -> Read:
        types = ("u4" if term.endswith(".U32") else "i8" for term in terms)
        words = (term.removesuffix(".U32").removesuffix(".64") for term in terms)
        *rest, last = (self._registers.reader(each) for each in map(Typed, words, types))

        def total() -> Any:
            value = last()
            for term in reversed(rest):
                value = value + term()
            return value

        return total

    def _loading(
        self, form: Form, word: str, size: int, test: str | None, letter: str = ""
    ) -> Callable[..., Array]:
        """Lanes for which the test fails read zeros, and no memory."""
        locate = self._locator(form, word, size, False, letter)
        passes = self._registers.reader(Typed(test, "p")) if test else None

        def load(mask: Mask | None) -> Array:
            if is_tested := passes is not None and not (passed := passes()).all():
                mask = np.broadcast_to(passed, self._shape) if mask is None else mask & passed
            values: Any = None
            for space, addresses, lanes in locate(mask):
                found = self._memory.load(space, addresses, lanes, size)
                values = (
                    found if values is None or lanes is None else np.where(lanes[..., None], found, values)
                )
            return values * passed[..., None] if is_tested else values  # type: ignore[no-any-return]

        return load

    def _receiving(self, word: str, type: str) -> Callable[[Array, Mask | None], None]:
        write = self._registers.writer(Typed(word, type if type[0] == "x" else "u4"))
        if type[0] == "x":
            return lambda data, mask: write(data.view(np.uint32), mask)
        return lambda data, mask: write(data.view(type)[..., 0], mask)

    def _load(self, form: Form) -> Step:
        type, enabled = _SIZES[form.take(_SIZES, "32")], self._registers.enabled(form)
        result, address, *test = form.operands
        load = self._loading(form, address, _size_of(type), test[0] if test else None)
        receive = self._receiving(result, type)

        def step() -> None:
            if (mask := enabled()) is None or mask.any():
                receive(load(mask), mask)

        return step

    def _load_constant(self, form: Form) -> Step:
        type, enabled = _SIZES[form.take(_SIZES, "32")], self._registers.enabled(form, form.name != "LDC")
        result, source = form.operands
        found, receive = (
            self._registers.constant(source, _size_of(type), enabled),
            self._receiving(result, type),
        )
        return lambda: receive(found() if callable(found) else found, enabled())

    def _store(self, form: Form) -> Step:
        type, enabled = _SIZES[form.take(_SIZES, "32")], self._registers.enabled(form)
        address, source = form.operands
        locate = self._locator(form, address, _size_of(type), True)
        read = self._registers.reader(Typed(source, type if type[0] == "x" else "x1"))

        def step() -> None:
            if (mask := enabled()) is None or mask.any():
                values = read() if type[0] == "x" else read().astype(type)
                for space, addresses, lanes in locate(mask):
                    self._memory.store(space, addresses, lanes, values)

        return step

    def _copy(self, form: Form) -> Step:
        """The data arrives at once, which is one of the times at which it may."""
        size, enabled = _size_of(_SIZES[form.take(_SIZES, "32")]), self._registers.enabled(form)
        destination, source, *test = form.operands
        load = self._loading(form, source, size, test[0] if test else None, "G")
        locate = self._locator(form, destination, size, True, "S")

        def step() -> None:
            for space, addresses, lanes in locate(enabled()):
                self._memory.store(space, addresses, lanes, load(lanes))

        return step

    def _load_matrices(self, form: Form) -> Step:
        (count, oriented, giving), (result, address) = self._matrices(form), form.operands
        load, write = (
            self._loading(form, address, 16, None, "S"),
            self._registers.writer(Typed(result, f"x{count}")),
        )
        enabled = self._registers.enabled(form)
        return lambda: write(oriented(load(giving())).reshape(-1, 4, LANES).swapaxes(1, 2), enabled())

    def _store_matrices(self, form: Form) -> Step:
        (count, oriented, giving), (address, source) = self._matrices(form), form.operands
        locate = self._locator(form, address, 16, True, "S")
        read = self._registers.reader(Typed(source, f"x{count}"))

        def step() -> None:
            rows = oriented(read().swapaxes(1, 2)[:, np.arange(4) % count]).reshape(-1, LANES, 4)
            for space, addresses, lanes in locate(giving()):
                self._memory.store(space, addresses, lanes, rows)

        return step

    def _matrices(self, form: Form) -> tuple[int, Callable[[Array], Array], Callable[[], Mask]]:
        """Each eight lanes give the addresses of the rows of a matrix of 8 by 8 halves.

        Returns how many matrices there are, what turns four as the form says, and what gives those lanes.
        """
        form.need(["16"])
        is_transposed, count = form.need(("M88", "MT88")) == "MT88", int(form.take(("2", "4"), "1"))
        enabled, giving = self._registers.enabled(form), np.broadcast_to(8 * count > LANE, self._shape)

        def oriented(data: Array) -> Array:
            rows = np.ascontiguousarray(data).view(np.uint16).reshape(-1, 4, 8, 8)
            return np.ascontiguousarray(rows.swapaxes(2, 3) if is_transposed else rows).view(np.uint32)

        return count, oriented, lambda: giving if (mask := enabled()) is None else giving & mask

    def _atomic(self, form: Form) -> Step:
        registers, counts_lanes = self._registers, form.has("POPC")
        name, type = form.need(_ATOMICS), _ATOMIC_TYPES[form.take(_ATOMIC_TYPES, "32")]
        flushes, combine, words = form.has("FTZ"), _ATOMICS[name], list(form.operands)
        combine = _PAIR_SUMS.get(form.take(_PAIR_SUMS), combine) if name == "ADD" else combine
        form.allow("RN", "SPIN")
        if name == "CAST" and form.has_predicate(0):
            # From sm_100 on, a predicate says whether the exchange was made.
            words, result_type = ["PT", *words], "p"
        else:
            result_type = type
        # A generic atomic says whether it was done, since shared memory lacks some.
        done = registers.writer(Typed(words.pop(0) if form.has_predicate(0) else "PT", "p"))
        result = "RZ" if form.name.startswith("RED") else words.pop(0)
        write = registers.writer(Typed(result, result_type))
        locate, enabled = self._locator(form, words.pop(0), int(type[1]), True), registers.enabled(form)
        if counts_lanes:
            combine, words = np.add, ["0x1"]
        if len(words) != 1 + name.startswith("CAS") or (counts_lanes and name != "INC"):
            raise form.unknown()
        readers = [registers.reader(Typed(word, type)) for word in words]

        def step() -> None:
            operands = [np.broadcast_to(read(), self._shape).copy() for read in readers]
            operands = list(map(floats.flushed, operands)) if flushes else operands
            for space, addresses, lanes in list(locate(mask := enabled())):
                old = self._memory.atomic(space, addresses, lanes, combine, *operands, merges=counts_lanes)
                write((old == operands[0]).astype(type) if name == "CAST" else old, lanes)
            done(np.ones((1, 1), bool), mask)

        return step


def _size_of(type: str) -> int:
    return int(type[1]) * (4 if type[0] == "x" else 1)
