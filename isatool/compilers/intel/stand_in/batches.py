"""Reads batch buffers as the command streamer does, as far as compute work needs.

The commands and their fields are those that Mesa's genxml describes, from Gen12 to Xe3.
"""

import struct
from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Protocol

from msgspec.structs import replace

from isatool.emulation.intel.walker import Bases, Walker
from isatool.emulation.threads import NotEmulated

Words = Sequence[int]

_BATCH_END, _BATCH_START, _STORE_DATA, _FLUSH = 0x0A, 0x31, 0x20, 0x26
_SECOND_LEVEL, _PREDICATED = 1 << 22, 1 << 15
_MOST_COMMANDS = 1 << 16
_BASE_WORDS = {"general": 1, "surface": 4, "dynamic": 6, "indirect": 8, "instruction": 10, "bindless": 16}
_LOCAL_KIB = (0, 1, 2, 4, 8, 16, 32, 64, 24, 48, 96, 128, 192, 256, 384)
_WALK_ORDERS = tuple(permutations(range(3)))
_GEN12_REGISTER_BYTES = 32


class GpuMemory(Protocol):
    def read(self, address: int, nbytes: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...


class CommandStreamer:
    """It keeps its state from one batch to the next, as a hardware context does.

    It runs no kernel, but makes the writes by which a driver learns that its work is done.
    """

    def __init__(self, memory: GpuMemory, generation: str) -> None:
        self.walkers: list[Walker] = []
        self._memory, self._is_xe2 = memory, generation in ("xe2", "xe3")
        self._bases = Bases()
        self._table_pool: int | None = None
        self._scratch = self._constants = self._descriptors = 0
        self._commands: dict[int, Callable[[Words], None]] = {
            0x6101: self._state_base_address,
            0x7919: self._binding_table_pool,
            0x7000: self._front_end_state,
            0x7200: self._front_end_state,
            0x7001: self._curbe_load,
            0x7002: self._descriptor_load,
            0x7105: self._gpgpu_walker,
            0x7208: self._compute_walker,
            0x7A00: self._pipe_control,
        }

    def run(self, address: int) -> None:
        returns: list[int] = []
        for _ in range(_MOST_COMMANDS):
            (head,) = self._words(address, 1)
            words = self._words(address, _length(head))
            address += 4 * len(words)
            if (opcode := head >> 23) == _BATCH_END:
                if not returns:
                    return
                address = returns.pop()
            # A predicated jump skips state that is set already, so it is safe never to take one.
            elif opcode == _BATCH_START and not head & _PREDICATED:
                returns += [address] if head & _SECOND_LEVEL else []
                address = _address(words, 1, 4)
            elif opcode == _STORE_DATA or (opcode == _FLUSH and head >> 14 & 3 == 1):
                self._store(_address(words, 1, 4 if opcode == _STORE_DATA else 8), words[3:])
            elif command := self._commands.get(head >> 16):
                command(words)
        raise NotEmulated("The driver's batch of commands does not end.")

    def _words(self, address: int, count: int) -> Words:
        return struct.unpack(f"{count}I", self._memory.read(address, 4 * count))

    def _store(self, address: int, words: Words) -> None:
        self._memory.write(address, struct.pack(f"{len(words)}I", *words))

    def _pipe_control(self, words: Words) -> None:
        if words[1] >> 14 & 3 == 1:
            self._store(_address(words, 2, 4), words[4:6])

    def _state_base_address(self, words: Words) -> None:
        changed = {name: _address(words, at, 4096) for name, at in _BASE_WORDS.items() if words[at] & 1}
        self._bases = replace(self._bases, **changed)

    def _binding_table_pool(self, words: Words) -> None:
        self._table_pool = _address(words, 1, 4096) if words[3] >> 12 else None

    def _front_end_state(self, words: Words) -> None:
        self._scratch = words[1]

    def _curbe_load(self, words: Words) -> None:
        self._constants = words[3]

    def _descriptor_load(self, words: Words) -> None:
        self._descriptors = words[3]

    def _gpgpu_walker(self, words: Words) -> None:
        bases = self._bases
        descriptor = self._words(bases.dynamic + self._descriptors + 32 * (words[1] & 0x3F), 8)
        walker = self._walker(
            descriptor, descriptor[6], words[4], words[13], (words[7], words[10], words[12])
        )
        shared, own = (_GEN12_REGISTER_BYTES * each for each in (descriptor[7] & 0xFF, descriptor[5] >> 16))
        is_indirect = bool(words[2] & 0x1FFFF)
        start = bases.indirect + (words[3] & -64) if is_indirect else bases.dynamic + self._constants
        data = self._memory.read(start, shared + own * walker.threads) if shared or own else b""
        for thread in range(walker.threads):
            parts = data[:shared], data[shared + own * thread :][:own]
            walker.pushed.append(b"".join(reversed(parts) if is_indirect else parts))
        walker.scratch_bytes = 1024 << (self._scratch & 0xF) if walker.scratch else 0
        self._add(walker, (words[5], words[8], words[11]))

    def _compute_walker(self, words: Words) -> None:
        descriptor, flags = words[18 + self._is_xe2 :][:8], words[4]
        walker = self._walker(descriptor, descriptor[5], flags, words[5], (words[7], words[8], words[9]))
        walker.indirect_data = words[3] & -64
        if flags >> 25 & 1:
            walker.inline_data = struct.pack("8I", *words[-8:])
        if flags >> 29 & 1:
            x, y, z = ((words[6] >> shift & 0x3FF) + 1 for shift in (0, 10, 20))
            walker.generated_ids = tuple(axis for axis in range(3) if flags >> 26 + axis & 1)
            walker.group_size, walker.walk_order = (x, y, z), _WALK_ORDERS[flags >> 22 & 7]
            if flags >> 19 & 7:
                raise NotEmulated("Its work-items are handed out in tiles, as for an image.")
        self._add(walker, words[10:13])

    def _walker(
        self, descriptor: Words, group: int, flags: int, last_mask: int, groups: tuple[int, int, int]
    ) -> Walker:
        """`group` is the word of the interface descriptor that describes a workgroup."""
        bases = self._bases
        tables = bases.surface if self._table_pool is None else self._table_pool
        rounding, keeps_subnormals, is_alternate = (
            group >> 22 & 3,
            descriptor[2] >> 19 & 1,
            descriptor[2] >> 16 & 1,
        )
        return Walker(
            groups=groups,
            threads=group & 0x3FF,
            simd=8 << (flags >> 30),
            last_mask=last_mask,
            kernel=bases.instruction + _address(descriptor, 0, 64),
            control=is_alternate | rounding << 4 | keeps_subnormals << 7,
            local_bytes=1024 * _LOCAL_KIB[group >> 16 & 0x1F],
            bases=bases,
            binding_table=tables + (descriptor[4] & 0x1FFFE0),
            scratch=self._scratch & -1024,
        )

    def _add(self, walker: Walker, first_group: Words) -> None:
        if any(first_group):
            raise NotEmulated("The driver starts a launch at another workgroup than the first.")
        if all(walker.groups):
            self.walkers.append(walker)


def _address(words: Words, at: int, alignment: int) -> int:
    return (words[at] | words[at + 1] << 32) & 2**48 - alignment


def _length(head: int) -> int:
    kind = head >> 29
    is_one_word = (kind == 0 and head >> 23 < 0x10) or (kind == 3 and head >> 27 & 3 == 1)
    return 1 if is_one_word else (head & (0x3F if head >> 23 == _FLUSH else 0xFF)) + 2
