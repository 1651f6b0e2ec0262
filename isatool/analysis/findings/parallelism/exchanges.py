"""Reductions and scans that are written out in steps: through local memory, or by shuffles."""

from collections.abc import Iterator
from itertools import groupby
from math import log2
from typing import NamedTuple

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.model.facts import Facts
from isatool.isa.model import Access, Instruction, Kind, RegisterFile, Space

_LEAST_ROUNDS = 3
_MOST_LOADS_FOR_A_STORE = 2
_MOST_MOVES = 3
_ASSUMED_LANES = 256


class Tree(NamedTuple):
    messages: list[int]
    loads: set[int]
    rounds: float
    is_counted: bool


def local_trees(facts: Facts, messages: list[int]) -> Iterator[Tree]:
    """Yields runs of rounds that each store one operation on what they load, at a distance that changes."""
    instructions = facts.program.instructions
    loop_of = facts.idioms.graph.loops
    for (loop, is_local), run in groupby(
        messages, lambda index: (loop_of[index], _is_local(instructions[index]))
    ):
        if is_local and (tree := _tree(facts, loop, list(run))):
            yield tree


def _tree(facts: Facts, loop: Region | None, run: list[int]) -> Tree | None:
    instructions = facts.program.instructions
    accesses = {index: message.access for index in run if (message := instructions[index].message)}
    loads, stores, epochs, epoch = set[int](), [], set[int](), 0
    for index, access in accesses.items():
        epoch += access in (Access.BARRIER, Access.FENCE)
        if access is Access.STORE and (combined := _combined_loads(facts, index) & accesses.keys()):
            loads |= combined
            stores.append(index)
            epochs.add(epoch)
    if not (stores and epoch) or len(loads) > _MOST_LOADS_FOR_A_STORE * len(stores):
        return None
    addresses = [facts.proven.addresses.get(index) for index in loads]
    if loop and len(epochs) < _LEAST_ROUNDS:
        # A stencil reads the same neighbours in every pass.
        is_whole_body = len(run) == sum(
            bool(instructions[index].message) for index in facts.ran(loop.indices)
        )
        if not is_whole_body or all(address and address.step == 0 for address in addresses):
            return None
        is_counted = facts.knows_passes(loop)
        most = log2(facts.launch.workgroup_lanes or _ASSUMED_LANES)
        rounds = len(epochs) * facts.passes(loop) if is_counted else most
        return Tree(run, loads, rounds, is_counted) if _LEAST_ROUNDS <= rounds <= most + 1 else None
    places = {address[:3] if address else index for index, address in zip(loads, addresses, strict=True)}
    if len(epochs) < _LEAST_ROUNDS or len(places) <= len(loads) / len(epochs):
        return None
    first, last = min(loads), stores[-1]
    ends = (index for index in run if index > last and accesses[index] is Access.BARRIER)
    last = next(ends, last)
    return Tree([index for index in run if first <= index <= last], loads, len(epochs), is_counted=True)


def _is_local(instruction: Instruction) -> bool:
    message = instruction.message
    return message is not None and (
        message.access in (Access.BARRIER, Access.FENCE)
        or (message.space is Space.LOCAL and message.access in (Access.LOAD, Access.STORE))
    )


def _combined_loads(facts: Facts, store: int) -> set[int]:
    """Returns the loads of which one operation makes the stored value."""
    instructions = facts.program.instructions
    data = instructions[store].sources[:2][-1].footprint
    found = set()
    for operation in _origins(facts, facts.dependences.writers_of(store, data)):
        if _combines(instructions[operation]):
            inputs = _origins(facts, _data_writers(facts, operation))
            found |= {index for index in inputs if instructions[index].message}
    return found


def _combines(instruction: Instruction) -> bool:
    return instruction.kind is Kind.ARITHMETIC and "mul" not in instruction.opcode


def _data_writers(facts: Facts, index: int) -> list[int]:
    """A move that only some lanes make leaves the others what they had."""
    instruction = facts.program.instructions[index]
    read = tuple(
        part for each in instruction.sources for part in each.footprint if part[0] < RegisterFile.FLAG
    )
    if instruction.kind is Kind.MOVE and index in facts.dependences.conditional_writes:
        read += instruction.writes
    return facts.dependences.writers_of(index, read)


def _origins(facts: Facts, writers: list[int]) -> set[int]:
    """Looks through copies and conversions."""
    instructions, found = facts.program.instructions, set(writers)
    for _ in range(_MOST_MOVES):
        moves = {index for index in found if instructions[index].kind is Kind.MOVE}
        found = found - moves | {writer for index in moves for writer in _data_writers(facts, index)}
    return found


def shuffle_chains(facts: Facts) -> Iterator[list[int]]:
    """Yields runs of shuffles that each combine a value with its own copy, where the GPU reduces faster."""
    machine, instructions = facts.machine, facts.program.instructions
    if not (machine and machine.shuffles):
        return
    chains: dict[int, list[int]] = {}
    for index in facts.ran(
        index for index, each in enumerate(instructions) if each.opcode in machine.shuffles
    ):
        inputs = _data_writers(facts, index)
        for reader in facts.dependences.consumers[index]:
            each = instructions[reader]
            reduces = machine.reduces_floats or (each.destination and each.destination.type[:1] in ("s", "u"))
            shared = set(inputs).intersection(facts.dependences.writers(reader))
            if reader > index and _combines(each) and reduces and shared and not each.predicated:
                chain = next((chains.pop(writer) for writer in shared if writer in chains), [])
                chains[reader] = [*chain, index]
                break
    least = log2(facts.program.simd_width or 1) - 1
    yield from (chain for chain in chains.values() if len(chain) >= max(least, _LEAST_ROUNDS))
