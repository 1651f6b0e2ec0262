"""Induction variables, and what they tell of trip counts."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from isatool.analysis.flow.control_flow import ControlFlow, Region
from isatool.analysis.flow.dependences import Dependences, overlaps
from isatool.isa.model import Instruction, Kind, RegisterFile, Space, file_of

_SHIFTS = ("shl", "shr", "asr", "shf", "lshl", "lshr", "ashr")
_MASKS = ("and", "lop3")
_REDUCTION_PASSES = 8
"""A counter that is halved or doubled folds a workgroup, which has some 256 lanes."""
_STEPS_TO_BRANCH = 3
"""A comparison's flag may be copied, or combined with a mask, before a branch reads it."""
_MOST_IN_A_BOUND = 16
_MOST_UNROLLED = 64


class LoopCounter(NamedTuple):
    step: int | None
    """What an iteration adds to it. None for a counter that is shifted."""
    steps_to_bound: int | None
    """Known when the first value and the bound are constants. By where the test stands, the loop
    makes this many passes or one more."""
    passes: int | None
    """The approximate trip count. None where that depends on the kernel's arguments or data."""


NO_COUNTER = LoopCounter(None, None, None)


class LoopBound(NamedTuple):
    """What decides when a loop ends."""

    operations: str = ""
    """The operations and constants that compute the bound. They tell `n` from `4 * n`."""
    inputs: str = ""
    """The places of the arguments and loaded values behind the bound. They tell `n` from `m`."""
    resumes: bool = False
    """Whether it could be a remainder loop, which resumes a count or counts to `n & mask`."""
    stride: str = ""
    """The operations and constants that advance its counter. Adding a constant is one word, such as `+4`."""


def loop_counters(
    flow: ControlFlow, dependences: Dependences, proven: Mapping[Region, int]
) -> dict[Region, LoopCounter]:
    """Finds the loops that have a proven trip count, or one induction variable whose comparison ends them."""
    found: dict[Region, set[LoopCounter]] = defaultdict(set)
    for block in flow.blocks:
        for index in range(block.start, block.stop) if block.loop else ():
            carried = index in dependences.carried.get(index, ())
            if carried and block.loop and (counter := _counter(dependences, block.loop, index)):
                found[block.loop].add(counter)
    counters = {loop: each.pop() for loop, each in found.items() if len(each) == 1}
    for loop, passes in proven.items():
        counter = counters.get(loop, NO_COUNTER)
        is_shifted = loop in counters and not counter.step
        counters[loop] = LoopCounter(
            counter.step, None if is_shifted else counter.steps_to_bound or passes, passes
        )
    return counters


def _counter(dependences: Dependences, loop: Region, index: int) -> LoopCounter | None:
    instructions = dependences.instructions
    update = instructions[index]
    shifts = any(name in update.opcode for name in _SHIFTS)
    step = _added(update)
    if not (shifts or step) or (update.predicated and not update.all_lanes):
        return None
    if update.destination and update.destination.type.startswith("f"):
        return None
    offsets = dict(_tests(dependences, loop, index))
    tests = [instructions[each] for each in offsets]
    if not tests:
        return None
    if not step:
        return LoopCounter(None, None, _REDUCTION_PASSES)
    firsts = [instructions[each] for each in dependences.producers[index] if each < loop.start]
    start = _only({_constant(each) if each.kind is Kind.MOVE else None for each in firsts})
    bound = _only(set(map(_constant, tests)))
    offset = _only(set(offsets.values()))
    if start is not None and bound is not None and offset is not None:
        steps = max(-((start + offset - bound) // step), 0)
        # A test of the last element of an unrolled pass lets one more pass run.
        return LoopCounter(abs(step), steps, max(steps + bool(offset), 1))
    # Counting up to a constant from a lane's number takes no more passes than from zero.
    if bound and bound > 0 < step and not any(test.condition in ("eq", "ne") for test in tests):
        return LoopCounter(step, None, -(-bound // step))
    return LoopCounter(abs(step), None, None)


def _tests(dependences: Dependences, loop: Region, update: int) -> Iterator[tuple[int, int]]:
    """Yields the counter's exit tests, each with what is added to the counter before the test."""
    readers = [each for each in dependences.consumers[update] if each in loop.indices]
    direct = [each for each in readers if _is_exit_test(dependences, loop, each)]
    yield from ((each, 0) for each in direct)
    for reader in () if direct else readers:
        instruction = dependences.instructions[reader]
        if reader < update and instruction.opcode in ("add", "or") and (offset := _constant(instruction)):
            tests = (each for each in dependences.consumers[reader] if _is_exit_test(dependences, loop, each))
            yield from ((each, offset) for each in tests)


def loop_bound(dependences: Dependences, loop: Region, own: list[int]) -> LoopBound:
    instructions, producers = dependences.instructions, dependences.producers
    comparisons = [index for index in own if instructions[index].condition not in ("", "sat")]
    tests = [index for index in comparisons if _is_exit_test(dependences, loop, index)] or comparisons
    updates = [each for test in tests for each in dependences.writers(test) if each in loop.indices]
    firsts = {each for update in updates for each in producers[update] if each < loop.start}
    bounds = {each for test in tests for each in producers[test] if each < loop.start} - firsts
    to_constant = any(source.immediate for test in tests for source in instructions[test].sources)
    behind = _backward_slice(dependences, sorted(firsts if to_constant else bounds), _MOST_IN_A_BOUND)
    words = {source.immediate for test in tests for source in instructions[test].sources}
    for each in map(instructions.__getitem__, behind):
        if not each.message and not _rounds_a_bound(each):
            words |= {source.immediate for source in each.sources}
            words.add(None if each.kind is Kind.MOVE else each.opcode)
    resumes = not to_constant and any(instructions[each].reads for each in firsts)
    masked = any(_masks(instructions[each]) for each in behind)
    # A computed first value is mostly a lane's number, whose place changes with the driver and the width.
    starts = () if to_constant else _computed_starts(dependences, own)
    feeding = _backward_slice(dependences, list(tests), 4 * _MOST_IN_A_BOUND, starts)
    inputs = {place for index in feeding for place in _inputs(dependences, index)}
    operations = filter(None, words - {"0", "0.0"})
    stride = {word for test in tests for word in _stride(dependences, loop, test)}
    return LoopBound(
        " ".join(sorted(operations)), " ".join(sorted(inputs)), resumes or masked, " ".join(sorted(stride))
    )


def _stride(dependences: Dependences, loop: Region, test: int) -> Iterator[str]:
    """Yields the words that tell `j *= 2` from `j *= 4`, and `j += m` from `j += 4 * m` and `j += 1`."""
    instructions = dependences.instructions
    for index in _sources_in_loop(dependences, loop, test):
        update = instructions[index]
        if (
            update.kind is Kind.MOVE
            or update.message
            or (update.destination and "f" in update.destination.type)
        ):
            continue
        # IGC's workaround for fused threads is a `csel` of a register with itself.
        if "sel" in update.opcode or index not in _sources_in_loop(dependences, loop, index):
            continue
        if step := _added(update):
            yield f"+{abs(step)}"
            continue
        amounts = [
            each
            for each in dependences.producers[index]
            if each < loop.start and not overlaps(instructions[each].writes, update.writes)
        ]
        for each in map(
            instructions.__getitem__, (index, *_backward_slice(dependences, amounts, _MOST_IN_A_BOUND))
        ):
            if not each.message and each.kind is not Kind.MOVE:
                yield each.opcode
                yield from filter(None, (source.immediate for source in each.sources))


def _sources_in_loop(dependences: Dependences, loop: Region, index: int) -> list[int]:
    """Returns the writers of an instruction's sources, looking through copies and constant offsets."""
    found: list[int] = []
    readers = [index]
    for reader in readers:
        for each in dependences.writers(reader):
            if each in loop.indices and each not in found:
                found.append(each)
                instruction = dependences.instructions[each]
                readers += [each] if instruction.kind is Kind.MOVE or _added(instruction) else []
    return found


def _added(instruction: Instruction) -> int | None:
    return _constant(instruction) if "add" in instruction.opcode else None


def _computed_starts(dependences: Dependences, own: list[int]) -> set[int]:
    """Returns what computes the first values of a loop's variables. Moves of an argument are left out."""
    instructions = dependences.instructions
    return {
        first
        for reader in own
        for update in dependences.carried.get(reader, ())
        for first in dependences.producers[reader]
        if first < own[0]
        and (instructions[first].kind is not Kind.MOVE or dependences.producers[first])
        and overlaps(instructions[first].writes, instructions[update].writes)
    }


def _backward_slice(
    dependences: Dependences, found: list[int], most: int, but: Container[int] = ()
) -> list[int]:
    """Extends the list by what computes those instructions' sources, as far as any loads."""
    for index in found:
        if len(found) < most and not dependences.instructions[index].message:
            found += [each for each in dependences.producers[index] if each not in found and each not in but]
    return found


def _inputs(dependences: Dependences, index: int) -> Iterator[str]:
    """Yields the places of the arguments and the loaded values that an instruction reads."""
    instructions = dependences.instructions
    for source in instructions[index].sources:
        if source.text.lstrip("-~|").startswith("c["):
            yield source.text.strip("-~|")
        if instructions[index].message or not source.footprint:
            continue
        register, mask = source.footprint[0]
        byte = (mask & -mask).bit_length() - 1
        writers = dependences.writers_of(index, source.footprint)
        for load in writers:
            message = instructions[load].message
            # A fill is no input, nor is a block that gives each lane its own number.
            if message and message.space is not Space.SCRATCH and (source.broadcast or not message.block):
                yield _loaded(dependences, load, register, byte)
        if source.broadcast and not writers:
            if file_of(register) is RegisterFile.SCALAR:
                yield f"s{register - RegisterFile.SCALAR}"
            elif file_of(register) is RegisterFile.GENERAL and register:
                yield f"r{register - dependences.first_argument_register}.{byte}"


def _loaded(dependences: Dependences, load: int, register: int, byte: int) -> str:
    """Returns the constant part of the address from which a load filled that byte."""
    send = dependences.instructions[load]
    assert send.message is not None
    place = max(register - send.writes[0][0], 0) * send.writes[0][1].bit_length() + byte
    if not send.message.block and file_of(register) is RegisterFile.GENERAL:
        # A gather returns the first word of every lane, then the second of every lane.
        place = place // (4 * send.width) * 4
    offsets, feeding = {send.message.offset or _constant(send) or 0}, list(dependences.producers[load])
    for each in feeding:
        if dependences.instructions[each].kind is Kind.MOVE and len(feeding) < _MOST_IN_A_BOUND:
            offsets.add(_constant(dependences.instructions[each]) or 0)
            feeding += dependences.producers[each]
    # The older block loads may count their address in units of 16 bytes.
    is_scaled = send.message.block and send.message.unit == "dataport"
    return f"[{sum(offsets)}:{place}]" if is_scaled else f"[{sum(offsets) + place}]"


def _masks(instruction: Instruction) -> bool:
    return any(name in instruction.opcode for name in _MASKS)


def _rounds_a_bound(instruction: Instruction) -> bool:
    """True for what unrolling does to a bound: a mask, or an offset of less than one iteration."""
    offset = _constant(instruction) if "add" in instruction.opcode or "sub" in instruction.opcode else None
    return _masks(instruction) or (offset is not None and abs(offset) <= _MOST_UNROLLED)


def _is_exit_test(dependences: Dependences, loop: Region, test: int) -> bool:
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
    """Returns the instruction's only immediate as a signed 32-bit number. Zero may be a float."""
    values = [each.immediate for each in instruction.sources if each.immediate is not None]
    digits = values[0].removesuffix(".0") if len(values) == 1 else ""
    return (int(digits) + 2**31) % 2**32 - 2**31 if digits.removeprefix("-").isdecimal() else None
