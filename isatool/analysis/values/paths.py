"""What is known at a point of the program, and what stays known where paths join."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from isatool.analysis.values.worlds import Worlds, is_uniform
from isatool.emulation.threads import Array
from isatool.isa.model import RegisterFile, file_of

State = dict[int, Array]
"""The words of each live register. The arrays are shared, and never changed."""


class Path(NamedTuple):
    state: State
    lanes: int
    """A bit for each lane that may be active."""
    splits: frozenset[tuple[int, int]] = frozenset()
    """The divergent branches whose lanes have not met again, each with the side that these took."""


def joined(paths: list[Path], live: Iterable[int], others: Iterable[Path], worlds: Worlds) -> Path:
    """`others` are on their way to other places."""
    if len(paths) == 1:
        return paths[0]
    splits = frozenset().union(*(each.splits for each in paths))
    met = {branch for branch, sides in Counter(branch for branch, _ in splits).items() if sides > 1}
    state = {register: paths[0].state[register] for register in live}
    lanes = paths[0].lanes
    for path in paths[1:]:
        lanes |= path.lanes
        share = worlds.bits()
        share[0], share[1] = 0, 1
        for register, ours in state.items():
            if (theirs := path.state[register]) is ours:
                continue
            if met or file_of(register) is RegisterFile.FLAG:
                is_shared = not met and is_uniform(ours) and is_uniform(theirs)
                state[register] = forgetting(ours, theirs, worlds, is_shared)
            else:
                # This keeps the linear relations that hold on both paths, and no others (Gulwani and Necula).
                state[register] = ours + share * (theirs - ours)
    if met:
        met -= {branch for path in others for branch, _ in path.splits}
    return Path(state, lanes, frozenset(each for each in splits if each[0] not in met))


def forgetting(ours: Array, theirs: Array, worlds: Worlds, is_shared: bool = False) -> Array:
    """Keeps the words that are the same in both."""
    differs = np.logical_or.reduce(ours != theirs, axis=0)
    return np.where(differs, worlds.unknown(1 if is_shared else ours.shape[1]), ours)
