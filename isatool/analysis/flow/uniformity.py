"""Proof, by data flow, that every live lane of an instruction computes the same thing.

Immediates and broadcast operands are the same in all lanes by their form. A vector is so only if each
write that may reach it is uniform, fills the same lanes in the same layout, and is not made by some
lanes alone on the way there. All else, a thread's inputs included, is not proven.
"""

from collections.abc import Iterable
from functools import lru_cache
from heapq import heappop, heappush

from isatool.analysis.flow.control_flow import ControlFlow
from isatool.analysis.flow.dependences import Dependences, overlaps
from isatool.isa.model import (
    Access,
    Footprint,
    Instruction,
    Kind,
    Operand,
    Program,
    RegisterFile,
    Space,
    file_of,
)

Span = tuple[int, int]
"""A first instruction, and the one after the last."""


_MOST_ROUNDS = 4
"""After this many rounds of divergence causing more divergence, every branch is taken to diverge."""


def uniform_instructions(
    program: Program, flow: ControlFlow, dependences: Dependences, *, regions: bool
) -> set[int]:
    """Returns the uniform loads and the uniform inputs of addresses. A load is uniform if its address is.

    Without `regions` a lane sees only its own part of each register, so any two layouts are alike.
    """
    instructions = program.instructions
    loads = [index for index, each in enumerate(instructions) if _is_plain_load(each)]
    if any(each.destination and each.destination.indirect for each in instructions):
        # Such a write may land in any register.
        return {index for index in loads if _vector_writers(program, dependences, index, regions) == []}
    branches = [index for index, each in enumerate(instructions) if each.targets and each.reads]
    inputs, varying = _trace_back(program, dependences, loads + branches, regions)
    readers: dict[int, list[int]] = {}
    for reader, writers in inputs.items():
        for writer in writers:
            readers.setdefault(writer, []).append(reader)

    may_diverge = {index for index in branches if not instructions[index].all_lanes}
    divergent: set[int] = set()
    spreading = list(varying)
    for round_number in range(_MOST_ROUNDS + 1):
        _spread(spreading, readers, varying)
        now = may_diverge if round_number >= _MOST_ROUNDS - 1 else may_diverge & varying
        if now == divergent:
            break
        divergent = now
        spans = divergent_spans(instructions, flow, divergent)
        spreading = _read_after_rejoining(spans, readers, dependences, varying)
        varying.update(spreading)
    return inputs.keys() - varying


def _is_plain_load(instruction: Instruction) -> bool:
    """Scratch memory is private to each lane, and a sampler message has more inputs than an address."""
    message = instruction.message
    return (
        message is not None
        and message.access is Access.LOAD
        and not message.block
        and message.space not in (Space.SCRATCH, Space.SAMPLER)
    )


def _trace_back(
    program: Program, dependences: Dependences, roots: list[int], regions: bool
) -> tuple[dict[int, list[int]], set[int]]:
    """Returns the vector inputs of all that `roots` depend on, and the instructions that always vary."""
    inputs: dict[int, list[int]] = {}
    varying: set[int] = set()
    while roots:
        index = roots.pop()
        if index not in inputs and index not in varying:
            writers = _vector_writers(program, dependences, index, regions)
            if writers is None:
                varying.add(index)
            else:
                inputs[index] = writers
                roots += writers
    return inputs, varying


def _vector_writers(
    program: Program, dependences: Dependences, index: int, regions: bool
) -> list[int] | None:
    """Returns the writers that must be uniform for the instruction to be, or None if it never is."""
    instruction = program.instructions[index]
    if not _preserves_uniformity(instruction):
        return None
    vectors = [source for source in instruction.sources if source.footprint and not source.broadcast]
    read = _unnamed_vectors(instruction)
    for vector in vectors:
        read += vector.footprint
    if index in dependences.conditional_writes:
        read += instruction.writes
        vectors += filter(None, [instruction.destination])
    if index in dependences.unknown and overlaps(tuple(dependences.unknown[index]), read):
        return None
    writers = dependences.writers_of(index, read)
    laid_out = vectors if regions else []
    for writer in writers:
        if not _writes_the_lanes_read(program.instructions[writer], instruction, laid_out, program):
            return None
    return writers


def _preserves_uniformity(instruction: Instruction) -> bool:
    if instruction.message:
        if not (_is_plain_load(instruction) and instruction.sources and instruction.sources[0].footprint):
            return False
    elif instruction.kind is Kind.MATRIX or not (instruction.sources or instruction.reads):
        return False
    return all(
        each.broadcast or not (each.per_lane_immediate or each.indirect) for each in instruction.sources
    )


def _unnamed_vectors(instruction: Instruction) -> Footprint:
    """Returns the per-lane registers that are read besides the sources: a predicate, or an accumulator."""
    named = {register for source in instruction.sources for register, _ in source.footprint}
    return tuple(
        (register, mask)
        for register, mask in instruction.reads
        if (file := file_of(register)) is RegisterFile.FLAG
        or (register not in named and file not in (RegisterFile.ADDRESS, RegisterFile.SCALAR))
    )


def _writes_the_lanes_read(
    writer: Instruction, reader: Instruction, vectors: list[Operand], program: Program
) -> bool:
    """True if the reader's lanes all get this writer's value, and each the same part of it."""
    if writer.width < reader.width:
        return False
    first, stop = writer.lane_offset, writer.lane_offset + writer.width
    if not writer.all_lanes and (reader.all_lanes or not first <= reader.lane_offset <= stop - reader.width):
        return False
    result = writer.destination
    for vector in vectors:
        if result and overlaps(result.footprint, vector.footprint):
            start, pitch = _layout(vector.footprint, reader.width, program.register_bytes)
            result_start, result_pitch = _layout(result.footprint, writer.width, program.register_bytes)
            offset = start - result_start
            if writer.message:
                # A load returns one vector of 32-bit elements for each component of the data.
                result_pitch, offset = 4, offset % (4 * writer.width)
            if pitch != result_pitch or not 0 <= offset <= (writer.width - reader.width) * pitch:
                return False
    return True


@lru_cache(maxsize=1 << 12)
def _layout(footprint: Footprint, lanes: int, register_bytes: int) -> tuple[int, int]:
    """Returns the byte at which the first lane's element starts, and the pitch between lanes."""
    (first, low), (last, high) = min(footprint), max(footprint)
    start = first * register_bytes + (low & -low).bit_length() - 1
    stop = last * register_bytes + high.bit_length()
    pitch = 1 << ((stop - start - 1) // lanes).bit_length()
    return start - start % pitch, pitch


def _spread(pending: list[int], readers: dict[int, list[int]], varying: set[int]) -> None:
    while pending:
        for reader in readers.get(pending.pop(), ()):
            if reader not in varying:
                varying.add(reader)
                pending.append(reader)


def _read_after_rejoining(
    spans: set[Span], readers: dict[int, list[int]], dependences: Dependences, varying: set[int]
) -> list[int]:
    """Returns the readers of a value that has left a divergent span, even if only around a loop."""
    found = []
    for writer, (start, stop) in tightest_spans(spans, readers.keys() - varying).items():
        for reader in readers[writer]:
            loop = dependences.carried.get(reader, {}).get(writer)
            if not start <= reader < stop or (loop and (loop.start < start or loop.stop > stop)):
                found.append(reader)
    return found


class _OpenSpans:
    """Spans are added by start, and asked about at rising positions."""

    def __init__(self) -> None:
        self._spans: list[Span] = []
        self._stops: list[int] = []

    def add(self, span: Span) -> None:
        self._spans.append(span)
        heappush(self._stops, span[1])

    def common_at(self, position: int) -> Span | None:
        while self._spans and self._spans[-1][1] <= position:
            self._spans.pop()
        while self._stops and self._stops[0] <= position:
            heappop(self._stops)
        return (self._spans[-1][0], self._stops[0]) if self._spans else None


def divergent_spans(instructions: list[Instruction], flow: ControlFlow, branches: set[int]) -> set[Span]:
    """`branches` are those on which lanes may disagree."""
    spans: set[Span] = set()
    skippable = _OpenSpans()
    for block in flow.blocks:
        branch = block.stop - 1
        around = skippable.common_at(branch)
        for target in instructions[branch].targets:
            # A jump out of a stretch that only some lanes entered parts them too, as an `else` does.
            if branch not in branches and (around is None or around[0] <= target <= around[1]):
                continue
            loop, skipped_from = block.loop, branch + 1
            while loop and not loop.start < target < loop.stop:
                spans.add((loop.start, loop.stop))
                skipped_from = loop.stop
                loop = None if target == loop.start else flow.parents[loop]
            if target > skipped_from:
                spans.add((skipped_from, target))
                skippable.add((skipped_from, target))
            elif target <= branch:
                spans.add((target, branch + 1))
    return spans


def tightest_spans(spans: set[Span], positions: Iterable[int]) -> dict[int, Span]:
    """Returns, for each position inside any span, the intersection of all the spans around it."""
    upcoming = sorted(spans, reverse=True)
    opened = _OpenSpans()
    tightest = {}
    for position in sorted(positions):
        while upcoming and upcoming[-1][0] <= position:
            opened.add(upcoming.pop())
        if common := opened.common_at(position):
            tightest[position] = common
    return tightest
