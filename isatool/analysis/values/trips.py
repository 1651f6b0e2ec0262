"""Counts a loop's passes, by running only what decides when it ends."""

import numpy as np

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.values.interpreter import Interpreter
from isatool.analysis.values.paths import Path
from isatool.emulation.threads import Array

_MOST_PASSES_RUN = 40
"""A counter that is shifted ends within this many. One that is added to is moved on without running."""


def trip_count(interpreter: Interpreter, loop: Region) -> int | None:
    """Returns how often each entry reaches the middle of the loop, if that is the same for all lanes."""
    layout, entry = interpreter.layout, interpreter.seen.entries[loop]
    inside = layout.numbers[loop]
    exits = [layout.blocks[number].stop - 1 for number in layout.exits(loop)]
    ends_thread = any(
        index in interpreter.branches and not interpreter.instructions[index].targets
        for index in loop.indices
    )
    if len(exits) != 1 or ends_thread or layout.irregular.intersection(inside):
        return None
    plan = interpreter.plan({exits[0]: interpreter.branches.get(exits[0], ())}, {}, inside)
    head = layout.heads[loop]
    entry = entry._replace(state={register: entry.state[register] for register in plan.live_in(head)})
    done, predicted = 0, None
    history: list[tuple[Path, list[Array]]] = []
    try:
        for _ in range(_MOST_PASSES_RUN):
            differences = interpreter.worlds.comparisons = []
            back, leaving = interpreter.run_pass(plan, loop, entry, is_final=False)
            if (back and leaving) or (predicted and not _are_equal(predicted, differences)):
                return None
            if not back:
                return done + layout.is_past_middle(loop, exits[0])
            history.append((entry, differences))
            done, predicted, entry = done + 1, None, entry._replace(state=back.state)
            if len(history) >= 3 and (skipped := _skippable([each for _, each in history[-3:]])):
                (_, before), (last, _) = history[-2:]
                state = {
                    register: words + np.uint32(skipped) * (words - last.state[register])
                    for register, words in entry.state.items()
                }
                predicted = [
                    now + (skipped + 1) * (now - then) for then, now in zip(before, differences, strict=True)
                ]
                done, entry, history = done + skipped, entry._replace(state=state), []
    finally:
        interpreter.worlds.comparisons = None
    return None


def _skippable(passes: list[list[Array]]) -> int:
    """Takes the differences that three passes compared. Returns how many more will surely compare alike."""
    if len(set(map(len, passes))) > 1:
        return 0
    soonest = []
    for first, second, third in zip(*passes, strict=True):
        slope = third - second
        if not np.array_equal(second - first, slope) or np.any((third == 0) & (slope != 0)):
            return 0
        if (nears := np.sign(third) * np.sign(slope) < 0).any():
            soonest.append(int((np.abs(third[nears]) // np.abs(slope[nears])).min()))
    return min(max(min(soonest, default=0) - 2, 0), 2**31)


def _are_equal(ours: list[Array], theirs: list[Array]) -> bool:
    return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))
