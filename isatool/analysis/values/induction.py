"""Guesses the registers at the head of a loop in any pass, and weakens the guess until a pass keeps it."""

import numpy as np

from isatool.analysis.values.paths import State
from isatool.analysis.values.slicing import Live
from isatool.analysis.values.worlds import Worlds
from isatool.emulation.threads import Array
from isatool.isa.model import RegisterFile, file_of

_MOST_GUESSES = 4


class Induction:
    """A word is its first value plus so many equal steps, or else plus an unknown that its class shares."""

    def __init__(self, first: State, second: State, live: Live, worlds: Worlds) -> None:
        self._first, self._worlds, self._guesses = first, worlds, 0
        self._columns = {
            register: _live_words(register, mask, first[register].shape[1]) for register, mask in live.items()
        }
        self._start = self._words(first)
        self._step = self._words(second) - self._start
        self._is_even = np.ones(self._start.shape[1], bool)
        self._factors = worlds.bits()[:, 0].astype(np.uint64) * 2 + 1
        self._classes = self._signatures(self._step)
        self.passes = worlds.bits()
        """How many passes have gone before, in each world."""
        self.passes[:, 0] >>= np.arange(len(self.passes), dtype=np.uint32) % 32
        self.passes[-2:, 0] = 0, 1

    def guess(self) -> State:
        self._guesses += 1
        words = self._start + self.passes * self._step
        if not self._is_even.all():
            classes, members = np.unique(self._classes[~self._is_even], return_inverse=True)
            noise = [self._worlds.unknown(min(len(classes) - at, 64)) for at in range(0, len(classes), 64)]
            words[:, ~self._is_even] = self._start[:, ~self._is_even] + np.hstack(noise)[:, members]
        state, at = dict(self._first), 0
        for register, columns in self._columns.items():
            state[register] = state[register].copy()
            state[register][:, columns] = words[:, at : at + len(columns)]
            at += len(columns)
        return state

    def holds(self, before: State, after: State) -> bool:
        """Takes a guess and what a pass made of it."""
        if self._guesses > _MOST_GUESSES:
            return True
        words = self._words(after)
        is_even = self._is_even & np.logical_and.reduce(words - self._words(before) == self._step, axis=0)
        classes = self._classes * np.uint64(0x9E3779B97F4A7C15) + self._signatures(words - self._start)
        old, new = (len(set(each[~is_even].tolist())) for each in (self._classes, classes))
        if old == new and np.array_equal(is_even, self._is_even):
            return True
        self._is_even, self._classes = is_even, classes
        if self._guesses == _MOST_GUESSES:
            self._is_even, self._classes = is_even & False, np.arange(len(classes), dtype=np.uint64)
        return False

    def _words(self, state: State) -> Array:
        parts = [state[register][:, columns] for register, columns in self._columns.items()]
        return np.hstack(parts) if parts else self._worlds.bits(0)

    def _signatures(self, words: Array) -> Array:
        found: Array = self._factors @ words
        return found


def _live_words(register: int, mask: int, count: int) -> list[int]:
    is_flag = file_of(register) is RegisterFile.FLAG
    return [word for word in range(count) if is_flag or mask >> 4 * word & 15]
