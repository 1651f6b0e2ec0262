"""Finds loops of which a thread runs only one, such as a main loop and its copy for the last rows."""

from collections.abc import Callable, Hashable, Mapping

from isatool.analysis.flow.control_flow import ControlFlow, Region
from isatool.isa.model import Instruction

_TAKE_ALL_LANES = ("else", "goto", "break", "cont", "halt")
"""With no predicate, the thread goes on to the next instruction only for lanes that were waiting there."""
_CLEARLY_MORE = 2


def unlikely_loops(
    instructions: list[Instruction],
    flow: ControlFlow,
    heat: Mapping[Region, int],
    weigh: Callable[[Instruction], int],
    sides: Mapping[Region, Mapping[Hashable, Hashable]],
) -> list[Region]:
    """Returns the outermost loops that cannot run with the one that is taken to be the main one.

    The copy for odd cases is the larger, since it tests for them. So of the loops that exclude the hottest,
    the main one is the first, unless another does clearly more in each pass without a test. `sides` has the
    side of each divergent branch that a loop is on: a thread runs both sides of those.
    """
    hottest: Region | None = max(heat, key=heat.__getitem__)
    while hottest and hottest.depth > 1:
        hottest = flow.parents[hottest]
    outermost = [loop for loop in flow.loops if loop.depth == 1]
    if not hottest or hottest.depth == 0 or len(outermost) < 2:
        return []
    before = _loops_before(instructions, flow, outermost)
    bits = {loop: 1 << at for at, loop in enumerate(outermost)}

    def excluded_by(one: Region) -> list[Region]:
        ours = sides.get(one, {})
        return [
            other
            for other in outermost
            if not (other == one or before[one] & bits[other] or before[other] & bits[one])
            and all(ours.get(branch, side) == side for branch, side in sides.get(other, {}).items())
        ]

    candidates = sorted([hottest, *excluded_by(hottest)])
    weights = [_untested_weight(instructions, flow, loop, weigh) for loop in candidates]
    main = next(
        loop for loop, each in zip(candidates, weights, strict=True) if _CLEARLY_MORE * each >= max(weights)
    )
    return excluded_by(main)


def _loops_before(
    instructions: list[Instruction], flow: ControlFlow, outermost: list[Region]
) -> dict[Region, int]:
    """Returns a bit for each of the loops that may have run by the end of each."""
    bits = {block.start: 1 << at for at, loop in enumerate(outermost) for block in flow.blocks_in(loop)}
    passed = [bits.get(block.start, 0) for block in flow.blocks]
    # The second round is for blocks that are placed out of line, and jump back.
    for number, block in 2 * list(enumerate(flow.blocks)):
        last = instructions[block.stop - 1]
        for successor in block.successors:
            is_jump = flow.blocks[successor].start in last.targets
            if is_jump or last.predicated or not last.targets or last.opcode not in _TAKE_ALL_LANES:
                passed[successor] |= passed[number]
    found = dict.fromkeys(outermost, 0)
    for block, loops in zip(flow.blocks, passed, strict=True):
        if bit := bits.get(block.start):
            found[outermost[bit.bit_length() - 1]] |= loops
    return found


def _untested_weight(
    instructions: list[Instruction], flow: ControlFlow, loop: Region, weigh: Callable[[Instruction], int]
) -> int:
    """Weighs what no branch within the loop can skip. An inner loop counts once."""
    weight = skipped_until = 0
    for block in flow.blocks_in(loop):
        if block.start >= skipped_until:
            weight += sum(map(weigh, instructions[block.start : block.stop]))
        last = instructions[block.stop - 1]
        skipped_until = max(skipped_until, *(each for each in last.targets if each < loop.stop), 0)
    return weight
