"""The variables that count the passes of loops."""

from collections import defaultdict
from typing import NamedTuple

from isatool.analysis.control_flow import ControlFlow, Region
from isatool.analysis.dependences import Dependences
from isatool.isa.model import Instruction, Kind

_SHIFTS = ("shl", "shr", "asr", "shf", "lshl", "lshr", "ashr")
_TREE_PASSES = 8
"""A counter that is halved or doubled folds a workgroup, which has some 256 lanes."""
_STEPS_TO_BRANCH = 3
"""A comparison's flag may be copied, or combined with a mask, before a branch reads it."""


class Counter(NamedTuple):
    step: int | None
    """None for one that is shifted."""
    steps_to_bound: int | None
    """Known when the first value and the bound are constants. By where the test stands, the loop
    makes this many passes or one more."""
    passes: int | None
    """About how many the loop makes. None where that is up to the kernel's arguments or data."""


def loop_counters(flow: ControlFlow, dependences: Dependences) -> dict[Region, Counter]:
    """Of the loops that have one value which changes by a constant, and whose comparison ends them."""
    found: dict[Region, set[Counter]] = defaultdict(set)
    for block in flow.blocks:
        for index in range(block.start, block.stop) if block.loop else ():
            carried = index in dependences.carried.get(index, ())
            if carried and block.loop and (counter := _counter(dependences, block.loop, index)):
                found[block.loop].add(counter)
    return {loop: counters.pop() for loop, counters in found.items() if len(counters) == 1}


def _counter(dependences: Dependences, loop: Region, index: int) -> Counter | None:
    instructions = dependences.instructions
    update = instructions[index]
    shifts = any(name in update.opcode for name in _SHIFTS)
    step = _constant(update) if "add" in update.opcode else None
    if not (shifts or step) or (update.predicated and not update.all_lanes):
        return None
    tests = [
        instructions[each] for each in dependences.consumers[index] if _ends_loop(dependences, loop, each)
    ]
    if not tests:
        return None
    if not step:
        return Counter(None, None, _TREE_PASSES)
    firsts = [instructions[each] for each in dependences.producers[index] if each < loop.start]
    start = _only({_constant(each) if each.kind is Kind.MOVE else None for each in firsts})
    bound = _only(set(map(_constant, tests)))
    if start is not None and bound is not None:
        steps = max(-((start - bound) // step), 0)
        return Counter(abs(step), steps, max(steps, 1))
    # Counting up to a constant from a lane's number takes no more passes than from zero.
    if bound and bound > 0 < step and not any(test.condition in ("eq", "ne") for test in tests):
        return Counter(step, None, -(-bound // step))
    return Counter(abs(step), None, None)


def _ends_loop(dependences: Dependences, loop: Region, test: int) -> bool:
    instructions, readers = dependences.instructions, {test}
    for _ in range(_STEPS_TO_BRANCH if instructions[test].condition else 0):
        readers = {
            each for reader in readers for each in dependences.consumers[reader] if each in loop.indices
        }
        if any(
            not loop.start < target < loop.stop for each in readers for target in instructions[each].targets
        ):
            return True
    return False


def _only(values: set[int | None]) -> int | None:
    return values.pop() if len(values) == 1 else None


def _constant(instruction: Instruction) -> int | None:
    """Its one immediate, as a signed 32-bit number. Zero is moved as a float too."""
    values = [each.immediate for each in instruction.sources if each.immediate is not None]
    digits = values[0].removesuffix(".0") if len(values) == 1 else ""
    return (int(digits) + 2**31) % 2**32 - 2**31 if digits.removeprefix("-").isdecimal() else None
