"""Finds the instructions that addresses and branches depend on, and the bytes that are live for them."""

from collections.abc import Callable, Mapping
from heapq import heappop, heappush
from typing import NamedTuple

from isatool.analysis.flow.control_flow import BasicBlock
from isatool.analysis.values.thread import Effect
from isatool.isa.model import Footprint

Live = dict[int, int]
"""For each register, a mask of its bytes."""


class Slice(NamedTuple):
    """Each list has an entry for each of the blocks."""

    needed: list[list[int]]
    live_in: list[Live]
    live_out: list[Live]


def backward_slice(
    blocks: list[BasicBlock],
    effects: list[Effect],
    roots: Mapping[int, Footprint],
    spend: Callable[[float], None],
    first: int = 0,
) -> Slice:
    """`roots` are what instructions read for their own sake. The blocks are numbered from `first`."""
    found = Slice([[] for _ in blocks], [{} for _ in blocks], [{} for _ in blocks])
    waiting = list(range(1 - len(blocks), 1))
    queued = set(range(len(blocks)))
    while waiting:
        queued.remove(number := -heappop(waiting))
        block, live = blocks[number], dict(found.live_out[number])
        spend(block.stop - block.start + len(live))
        needed = found.needed[number] = []
        for index in range(block.stop - 1, block.start - 1, -1):
            reads, writes, is_certain = effects[index]
            for register, mask in writes:
                if register in live and live[register] & mask:
                    needed.append(index)
                    _remove(live, writes if is_certain else ())
                    _add(live, reads)
                    break
            if index in roots:
                _add(live, roots[index])
        needed.reverse()
        found.live_in[number] = live
        for before in (each - first for each in block.predecessors if 0 <= each - first < len(blocks)):
            out = found.live_out[before]
            if any(mask & ~out.get(register, 0) for register, mask in live.items()):
                _add(out, tuple(live.items()))
                if before not in queued:
                    queued.add(before)
                    heappush(waiting, -before)
    return found


def _add(live: Live, footprint: Footprint) -> None:
    for register, mask in footprint:
        live[register] = live.get(register, 0) | mask


def _remove(live: Live, footprint: Footprint) -> None:
    for register, mask in footprint:
        if rest := live.pop(register, 0) & ~mask:
            live[register] = rest
