"""Roughly where a program's time goes: to which loop, or to the code outside them all."""

from collections.abc import Mapping

from isatool.analysis.flow.control_flow import ControlFlow, Region
from isatool.analysis.flow.counters import NO_COUNTER, LoopCounter
from isatool.analysis.flow.dependences import Dependences
from isatool.analysis.flow.roles import Role
from isatool.isa.model import Access, Instruction, Kind, Space
from isatool.results.part import Trips

_HEAT = {Kind.WAIT: 0, Kind.MAD: 2, Kind.MATH: 4, Kind.MATRIX: 16, Kind.SEND: 8}
# Passes where the listing shows no count. An outermost loop grows with the problem, and the code
# around it does not. An inner one more often walks a tile.
_OUTERMOST_PASSES, _INNER_PASSES = 100, 10


def heat(
    instructions: list[Instruction], flow: ControlFlow, passes: Mapping[Region, int]
) -> dict[Region, int]:
    """Weighs each loop's own instructions over all its iterations, and last the code outside loops."""
    runs = runs_of(flow, passes)
    found = dict.fromkeys([*flow.loops, flow.whole], 0)
    for block in flow.blocks:
        found[block.loop or flow.whole] += runs[block.loop] * sum(
            map(weight_of, instructions[block.start : block.stop])
        )
    return found


def weight_of(instruction: Instruction) -> int:
    return _HEAT.get(instruction.kind, 1)


def runs_of(flow: ControlFlow, passes: Mapping[Region, int]) -> dict[Region | None, int]:
    """Returns how often a thread runs each loop's body, and under None the code outside loops."""
    runs: dict[Region | None, int] = {None: 1}
    for loop in flow.loops:
        runs[loop] = runs[flow.parents[loop]] * passes[loop]
    return runs


def trip_counts(
    dependences: Dependences, flow: ControlFlow, roles: list[Role], counters: dict[Region, LoopCounter]
) -> dict[Region, tuple[int, Trips]]:
    """Returns the trip count that each loop is taken to have, and how well that is known."""
    found: dict[Region, tuple[int, Trips]] = {}
    for loop in flow.loops:
        counter = counters.get(loop, NO_COUNTER)
        if counter.passes:
            found[loop] = counter.passes, "counted" if counter.step or counter.steps_to_bound else "short"
        elif _runs_about_once(dependences, loop, roles, loop in counters):
            found[loop] = 1, "short"
        else:
            found[loop] = _OUTERMOST_PASSES if loop.depth == 1 else _INNER_PASSES, "unknown"
    return found


def _runs_about_once(dependences: Dependences, loop: Region, roles: list[Role], has_counter: bool) -> bool:
    body = dependences.instructions[loop.start : loop.stop]
    computes = _has_float_arithmetic(body, roles[loop.start : loop.stop])
    if _only_fills_local_memory(body) and not computes:
        return True
    return (
        loop.innermost
        and not has_counter
        and (_is_waterfall_loop(dependences, loop) or (_only_polls_or_signals(body) and not computes))
    )


def _has_float_arithmetic(body: list[Instruction], roles: list[Role]) -> bool:
    return any(
        role in (Role.MAD, Role.ARITHMETIC) and each.destination and each.destination.type[:1] in ("f", "b")
        for each, role in zip(body, roles, strict=True)
    )


def _only_fills_local_memory(body: list[Instruction]) -> bool:
    """Such a loop shares a tile among a whole workgroup, so each thread runs it about once."""
    messages = {(each.message.access, each.message.space is Space.LOCAL) for each in body if each.message}
    return messages - {(Access.LOAD, False)} == {(Access.STORE, True)}


def _only_polls_or_signals(body: list[Instruction]) -> bool:
    """True if the loop polls a barrier or starts a bulk copy. A message of unknown space may be a load."""
    messages = [each.message for each in body if each.message]
    return bool(messages) and all(
        each.access is Access.OTHER and each.space in (Space.GLOBAL, Space.LOCAL) for each in messages
    )


def _is_waterfall_loop(dependences: Dependences, loop: Region) -> bool:
    """A waterfall loop repeats a load for each distinct buffer among the lanes, and so mostly runs once.

    Such a loop is known by its messages: all are loads whose data is read only after it.
    """
    instructions = dependences.instructions
    readers = [
        set(dependences.consumers[index]) - {index} for index in loop.indices if instructions[index].message
    ]
    return bool(readers) and all(
        each and not any(reader in loop.indices for reader in each) for each in readers
    )
