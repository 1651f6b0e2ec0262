"""Executes sends: memory messages, barriers and the end of a thread."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from isatool.emulation.intel import block_2d
from isatool.emulation.intel.decoding import Decoded
from isatool.emulation.intel.registers import Registers
from isatool.emulation.intel.surfaces import AddressSpace, Port
from isatool.emulation.intel.transfers import Sent, Transfer, queried_size, transfer_of
from isatool.emulation.memory import Memory
from isatool.emulation.threads import Array, Mask, NotEmulated, Step
from isatool.isa.dialects.intel import dotted, lsc
from isatool.isa.dialects.intel.syntax import AddressRegister
from isatool.isa.model import Access

Action = Callable[[Mask | None], object]
"""Does a message for the enabled lanes."""

_BARRIER = 4
_HEADER_BASE_AT = 20


class Messages:
    def __init__(self, space: AddressSpace, registers: Registers, memory: Memory) -> None:
        self._space, self._registers, self._threads = space, registers, registers.threads
        self._port = Port(space, registers.threads, memory)

    def bind(self, instruction: Decoded) -> Step:
        threads, enabled = self._threads, self._registers.enabled(instruction)
        if instruction.mnemonic not in ("send", "sendc") or len(instruction.operands) not in (4, 5):
            raise NotEmulated(f"The instruction {instruction.mnemonic} is not known.")
        if "EOT" in instruction.options:
            return lambda: threads.end(_any_lane(enabled()) if instruction.predicate else None)
        written = [dotted.read_descriptor(each, 4) for each in instruction.operands[-2:]]
        if instruction.suffix == "gtwy":
            if not isinstance(written[1], int) or written[1] & 7 != _BARRIER:
                raise NotEmulated("Its message to the gateway is not a workgroup's barrier.")
            return lambda: threads.arrive(_any_lane(enabled()) if instruction.predicate else None)

        inputs = [
            self._registers.view("a", each.byte, np.uint32, 1)
            for each in written
            if isinstance(each, AddressRegister)
        ]
        if (gather := dotted.read_payload(instruction.operands[1]).gather) is not None:
            if not isinstance(written[1], int):
                raise NotEmulated("It gathers a payload of unknown length.")
            inputs.append(self._registers.view("s", gather, np.uint8, written[1] >> 25 & 0xF))
        action_of = cache(lambda *values: self._action(instruction, written, list(values)))
        if not inputs:
            action = action_of()
            return lambda: action(enabled())

        def step() -> None:
            """Threads may differ in their descriptors, so those that agree go together."""
            mask, values = enabled(), inputs[0] if len(inputs) == 1 else np.hstack(inputs)
            if mask is None and (values == values[0]).all():
                action_of(*values[0].tolist())(None)
                return
            mask = np.ones((threads.count, instruction.width), bool) if mask is None else mask
            waiting = np.asarray(mask.any(axis=1))
            threads.require_defined(values * waiting[:, None], "A message's descriptor")
            while waiting[first := waiting.argmax()]:
                alike = waiting & (values == values[first]).all(axis=1)
                action_of(*values[first].tolist())(mask & alike[:, None])
                waiting &= ~alike

        return step

    def _action(
        self, instruction: Decoded, written: Sequence[int | AddressRegister], values: list[int]
    ) -> Action:
        """`values` are those of the descriptors that are in registers, and then any gathered registers."""
        extended, descriptor = (each if isinstance(each, int) else values.pop(0) for each in written)
        size, in_register = self._registers.register_bytes, not isinstance(written[0], int)
        has_whole_offset = "ExBSO" in instruction.options or (size == 64 and in_register)
        result, first, *rest = (dotted.read_payload(each).register for each in instruction.operands[:-2])
        second, first_length = rest[0] if rest else None, descriptor >> 25 & 0xF
        sent = Sent(
            instruction.suffix,
            descriptor,
            extended,
            surface_state=extended & -64 if has_whole_offset else extended >> 12 << 6,
            offset_bits=written[0] if isinstance(written[0], int) else written[0].immediate,
            lanes=instruction.width,
            register_bytes=size,
            second_part_at=None if second is None else first_length * size,
        )
        if sent.unit == "smpl" and result is not None:
            reply = self._registers.view("r", result * size, np.uint32, sent.lanes)
            nbytes = queried_size(sent, self._space)
            return lambda mask: np.copyto(reply, nbytes, where=True if mask is None else mask)
        layout = lsc.layout_of(descriptor)
        if sent.unit == "ugm" and layout.two_dimensional and first is not None:
            stores = layout.access is Access.STORE
            if (data := second if stores else result) is None:
                return lambda _: None
            return block_2d.bind(sent, first, data, stores, self._registers, self._port.memory)
        transfer = transfer_of(sent, self._space)
        # A load with no destination is a prefetch.
        if transfer is None or (transfer.access is Access.LOAD and result is None):
            return lambda _: None
        if first is not None:
            values = list(range(first, first + first_length))
        if second is not None:
            values += range(second, self._registers.files["r"].shape[1] // size)
        return _Move(transfer, instruction, values, self._registers, self._port).action(result)


def _any_lane(mask: Mask | None) -> Mask | None:
    return None if mask is None else np.asarray(mask.any(axis=1))


class _Move:
    """Binds one memory message to the registers of a batch."""

    def __init__(
        self,
        transfer: Transfer,
        instruction: Decoded,
        payload: Sequence[int],
        registers: Registers,
        port: Port,
    ) -> None:
        self._transfer, self._payload, self._registers, self._port = transfer, payload, registers, port
        self._lanes = 1 if transfer.is_block else instruction.width
        self._has_many_lanes = transfer.is_block and instruction.width > 1
        self._slot, self._element = (
            np.dtype(f"u{transfer.slot_bytes}"),
            np.dtype(f"u{transfer.element_bytes}"),
        )
        self._offsets = self._bind_offsets()

    def action(self, result: int | None) -> Action:
        transfer, reply = self._transfer, None
        if result is not None and transfer.access is not Access.STORE:
            start, shape = result * self._registers.register_bytes, (self._lanes, len(transfer.elements))
            steps = 1, transfer.stride // transfer.slot_bytes
            reply = self._registers.strided("r", start, self._slot, shape, steps)
        if transfer.atomic:
            return self._atomic(reply)
        return self._store() if reply is None else self._load(reply)

    def _load(self, reply: Array) -> Action:
        transfer, offsets, load, element = self._transfer, self._offsets, self._port.load, self._element
        surface, is_block, span = transfer.surface, transfer.is_block, transfer.elements[-1] + 1
        size, has_gaps = span * transfer.element_bytes, span != len(transfer.elements)

        def action(mask: Mask | None) -> None:
            if mask is not None and self._has_many_lanes:
                mask = mask.any(axis=1, keepdims=True)  # type: ignore[assignment]
            values = load(surface, offsets(), mask, size, is_block).view(element)
            values = values[:, :, transfer.elements] if has_gaps else values
            np.copyto(reply, values, where=True if mask is None else mask[:, :, None])

        return action

    def _store(self) -> Action:
        transfer, offsets, store, element = self._transfer, self._offsets, self._port.store, self._element
        surface, count = transfer.surface, len(transfer.elements)
        data = self._sent(transfer.data_at, self._slot, self._lanes, count, transfer.stride)

        def action(mask: Mask | None) -> None:
            values = data().astype(element, order="C")
            if mask is not None and self._has_many_lanes:
                # Each channel enables its own words of a block, which is how a spill keeps the others'.
                if (mask != mask[:, :1]).any():
                    words = np.arange(count)
                    store(
                        surface, offsets() + 4 * words, mask[:, words % mask.shape[1]], values[:, 0, :, None]
                    )
                    return
                mask = mask[:, :1]
            if transfer.elements[-1] < count:
                store(surface, offsets(), mask, values)
                return
            for index, place in enumerate(transfer.elements):
                store(surface, offsets() + place * element.itemsize, mask, values[:, :, index, None])

        return action

    def _atomic(self, reply: Array | None) -> Action:
        transfer, port, element = self._transfer, self._port, self._element
        assert transfer.atomic
        combine, kind, count, constant = transfer.atomic
        dtype = np.dtype(f"{kind}{transfer.element_bytes}")
        data = (
            self._sent(transfer.data_at, self._slot, self._lanes, count, transfer.stride) if count else None
        )

        def action(mask: Mask | None) -> None:
            offsets, taking = self._offsets(), mask
            operands = [np.full(offsets.shape, constant, dtype)]
            if data:
                operands = list(data().astype(element).view(dtype).transpose(2, 0, 1))
            if (stopped := port.stopped(transfer.surface, offsets, mask, element.itemsize)) is not None:
                taking = ~stopped if mask is None else mask & ~stopped
            space, addresses = port.locate(transfer.surface, offsets, taking)
            found = port.memory.atomic(space, addresses, taking, combine, *operands).view(element)
            if reply is not None:
                found = found if stopped is None else found * ~stopped
                np.copyto(reply[:, :, 0], found, where=True if mask is None else mask)

        return action

    def _bind_offsets(self) -> Callable[[], Array]:
        transfer = self._transfer
        scale, offset = transfer.scale, transfer.offset
        if not transfer.address_bytes:
            fixed = np.full((self._registers.threads.count, 1), offset)
            return lambda: fixed
        dtype = np.dtype("i8" if transfer.address_bytes == 8 else f"u{transfer.address_bytes}")
        addresses = self._sent(transfer.address_at, dtype, self._lanes)
        if transfer.address_bytes == 8:
            # The upper bits only repeat the sign of a 48-bit address.
            return lambda: addresses()[:, :, 0] + offset & 2**48 - 1
        # IGC sets a high bit in pointers to local memory, so that none is null. The hardware ignores it.
        kept = 2**28 - 1 if transfer.surface.space == "local" else 2**32 - 1
        base = self._sent(_HEADER_BASE_AT, np.dtype("u4"), 1) if transfer.has_header_base else None

        def offsets() -> Array:
            found = addresses()[:, :, 0].astype(np.int64)
            if scale != 1:
                found *= scale
            if base:
                found += base()[:, 0] & 0xFFFFFC00
            if offset:
                found += offset
            found &= kept
            return found

        return offsets

    def _sent(
        self, start: int, dtype: np.dtype[Any], lanes: int, count: int = 1, stride: int = 0
    ) -> Callable[[], Array]:
        """Returns what gives `count` elements for each lane, from a byte of the payload on."""
        size, stop = self._registers.register_bytes, start + (count - 1) * stride + lanes * dtype.itemsize
        if stop > len(self._payload) * size:
            raise NotEmulated("Its payload is shorter than its message needs.")
        used, step = self._payload[start // size : -(-stop // size)], stride // dtype.itemsize
        if list(used) == list(range(used[0], used[0] + len(used))):
            view = self._registers.strided(
                "r", used[0] * size + start % size, dtype, (lanes, count), (1, step)
            )
            return lambda: view
        places = start + dtype.itemsize * np.arange(lanes)[:, None] + stride * np.arange(count)
        columns = (np.array(self._payload)[places // size] * size + places % size) // dtype.itemsize
        file = self._registers.files["r"].view(dtype)
        return lambda: file[:, columns]
