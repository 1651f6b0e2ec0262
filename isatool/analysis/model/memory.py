"""Which messages would go to memory, where no launch shows the data's footprint.

Two kinds of load are taken to hit a cache at any size, since many threads read the same data: those of one
address for all lanes, and the operands of a tile product.
"""

from collections import defaultdict

from isatool.analysis.flow.loads import LoadUse
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.work import LOADED, STORED, TEXEL, is_read_per_lane, lane_share, work_done
from isatool.isa.model import Kind, Space

_ELEMENT_BYTES = 4
"""The assumed size of a texel, whose format the listing does not tell, and of a factor."""
_TILE_PRODUCTS = 2
"""A value that is multiplied by this many other loaded values is part of a tile."""
_IN_MEMORY = (Space.GLOBAL, Space.IMAGE, Space.SAMPLER)


def streamed_bytes(facts: Facts) -> dict[int, float]:
    """Returns what each message that may miss the caches moves for a lane."""
    shared = {load.index for load in facts.loads if _is_broadcast_load(facts, load)}
    # What a loop accesses in every pass stays in a cache.
    shared |= {
        index
        for loop in facts.flow.loops
        for index in facts.flow.own_indices[loop]
        if index in facts.proven.addresses and facts.proven.addresses[index].step == 0
    }
    products, sizes = _products(facts), {}
    for index, instruction in enumerate(facts.program.instructions):
        message = instruction.message
        if message and message.space in _IN_MEMORY and index not in shared:
            work = work_done(facts, [index], in_loop=True)
            size = work.get(LOADED, 0) + work.get(STORED, 0) + work.get(TEXEL, 0) * _ELEMENT_BYTES
            if products[index] < _TILE_PRODUCTS * size / _ELEMENT_BYTES:
                sizes[index] = size
    return sizes


def _is_broadcast_load(facts: Facts, load: LoadUse) -> bool:
    if load.block:
        return not is_read_per_lane(facts.program, facts.dependences, load.index)
    return bool(load.uniform or load.broadcast)


def _products(facts: Facts) -> dict[int, float]:
    """Counts how often a lane multiplies each load's data, or a copy of it, by that of another load."""
    instructions, writers = facts.program.instructions, facts.dependences.writers
    origins = {load.index: load.index for load in facts.loads}
    products: dict[int, float] = defaultdict(float)
    for index, (instruction, role) in enumerate(zip(instructions, facts.roles, strict=True)):
        if role is not Role.MAD and role is not Role.MOVE:
            continue
        loads = {origins[each] for each in writers(index) if each in origins}
        if role is Role.MOVE and loads:
            origins[index] = max(loads)
        elif len(loads) > 1:
            share = (
                float("inf") if instruction.kind is Kind.MATRIX else lane_share(facts.program, instruction)
            )
            for load in loads:
                products[load] += share
    return products
