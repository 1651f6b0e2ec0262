"""When one thread issues each instruction, on an in-order core with a scoreboard."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from isatool.analysis.model.timing import Timing
from isatool.isa.model import Instruction, RegisterFile

LOW, MIDDLE, HIGH = LEVELS = range(3)
"""Indices into whatever is given at low, middle and high memory latency."""

_WARM_UP = 500
"""A loop's last instructions, run first so that what they leave in flight meets the next pass."""
_TOKEN_DONE, _TOKEN_READ, _SLOTS = (RegisterFile.SPECIAL + 1024 * step for step in (1, 2, 3))


class Step(NamedTuple):
    """An instruction as the scoreboard sees it. A slot is a register, a token or a renamed value."""

    instruction: int
    waits: list[int]
    sets: list[int]
    """Slots that are ready when the result is."""
    holds: list[int]
    """Slots that are ready when the sources are read."""


class Simulation(NamedTuple):
    """One entry for each step."""

    issue: list[int]
    stall: list[int]
    stalled_on: list[int | None]
    """The instruction that the stall waited for."""
    cycles: int


def scoreboard_steps(instructions: list[Instruction], exclusive_tokens: bool) -> list[Step]:
    """Makes each instruction wait for the registers that it reads or overwrites, and for its tokens."""
    steps = []
    for index, instruction in enumerate(instructions):
        sets = [register for register, _ in instruction.writes]
        reads = [register for register, _ in instruction.reads]
        waits = reads + sets
        holds = reads if instruction.message else []
        token, read_token, results, sources = instruction.sync[:4]
        for other in results:
            waits.append(_TOKEN_DONE + other)
        for other in sources:
            waits.append(_TOKEN_READ + other)
        if token is not None:
            if exclusive_tokens:
                waits.append(_TOKEN_DONE + token)
            sets.append(_TOKEN_DONE + token)
            holds.append(_TOKEN_READ + token)
        if read_token is not None:
            holds += (_TOKEN_DONE + read_token, _TOKEN_READ + read_token)
        steps.append(Step(index, waits, sets, holds))
    return steps


def simulate(
    steps: list[Step],
    timings: Sequence[Timing] | Mapping[int, Timing],
    level: int,
    repeats: bool,
    renamed: bool = True,
) -> Simulation:
    """Runs one thread through the steps. With `repeats`, this is an iteration that follows another.

    Steps that are `renamed` may have a slot for each instruction.
    """
    warm_up = steps[-_WARM_UP:] if repeats else []
    ready = [0] * max(_SLOTS, len(timings) if renamed else 0)
    owner = list(ready)
    unit_free: dict[str, int] = defaultdict(int)
    clock = 0
    for part in (warm_up, steps):
        origin = clock
        issues, stalls = [], []
        causes: list[int | None] = []
        for index, waits, sets, holds in part:
            unit, issue, busy, hold, latency, _, _ = timings[index]
            start, cause = clock, None
            for slot in waits:
                if ready[slot] > start:
                    start, cause = ready[slot], owner[slot]
            if unit_free[unit] - issue > start:
                start = unit_free[unit] - issue
            issues.append(start - origin)
            stalls.append(start - clock)
            causes.append(cause)
            clock = start + issue
            unit_free[unit] = clock + busy
            for slot in holds:
                ready[slot], owner[slot] = clock + hold, index
            done = clock + latency[level]
            for slot in sets:
                ready[slot], owner[slot] = done, index
    return Simulation(issues, stalls, causes, clock - origin)
