"""Counts the traffic of proven addresses, with the emulator's counter."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from isatool.analysis.values.proven import Address
from isatool.emulation.traffic import INTEL_SHAPE, NVIDIA_SHAPE, MemoryShape, Request, counts_of
from isatool.isa.machines import MACHINES
from isatool.isa.model import Access, Message, Program, Space
from isatool.results.profile import MemorySpace, Traffic

_SPACES: dict[Space, MemorySpace] = {Space.GLOBAL: "global", Space.LOCAL: "local"}


def proven_traffic(
    program: Program, addresses: Mapping[int, Address], executions: Sequence[int]
) -> dict[int, Traffic]:
    shape, traffic = _memory_shape(program), {}
    for index, address in addresses.items():
        message = program.instructions[index].message
        if message and shape and (counts := _request_counts(message, address, shape)):
            totals: dict[str, Any] = {name: count * executions[index] for name, count in counts.items()}
            traffic[index] = Traffic(instruction=index, space=_SPACES[message.space], **totals)
    return traffic


def _memory_shape(program: Program) -> MemoryShape | None:
    if not (machine := MACHINES.get(program.generation or "")):
        return None
    if program.dialect == "amdgcn":
        return MemoryShape(machine.line_bytes, machine.sector_bytes, machine.local_banks)
    return NVIDIA_SHAPE if program.dialect == "sass" else INTEL_SHAPE


def _request_counts(message: Message, address: Address, shape: MemoryShape) -> dict[str, int] | None:
    """Counts one request, as if its lowest address started a line.

    Lanes that are a run-time value apart in global memory are taken to be at least a line apart.
    """
    size, lanes = message.bytes_per_address, address.lanes
    if not size or message.space not in _SPACES:
        return None
    if lanes is None and address.spread_lanes and message.space is Space.GLOBAL:
        apart = -(-size // shape.line_bytes) * shape.line_bytes
        lanes = tuple(lane % address.spread_lanes * apart for lane in range(message.lanes or 0))
    if not lanes:
        return None
    is_atomic, writes = message.access is Access.ATOMIC, message.access is not Access.LOAD
    width = max(message.lanes or 0, len(lanes))
    parts = 1 + address.has_halves
    counts = _counts(
        Request(0, _SPACES[message.space], size // parts, is_atomic, width, writes), lanes, shape
    )
    return {name: count if name in ("requests", "lanes") else count * parts for name, count in counts.items()}


@lru_cache(maxsize=1 << 10)
def _counts(request: Request, lanes: tuple[int, ...], shape: MemoryShape) -> dict[str, int]:
    lowest = min(lanes)
    addresses = np.array([[each - lowest for each in lanes] + [-1] * (request.lanes - len(lanes))])
    return {name: int(count[0]) for name, count in counts_of(request, addresses, shape).items()}
