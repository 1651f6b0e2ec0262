"""Finds bytes of local memory that two threads of a workgroup use with no barrier between."""

import numpy as np

from isatool.emulation.threads import Array, Mask, Threads

_SEVERAL = -1


class LocalRaces:
    """Lanes of one thread run in step, so they do not race. Nor do writes of the value that is there."""

    def __init__(self, threads: Threads, nbytes: int) -> None:
        self._threads, self._nbytes = threads, nbytes
        self._start = threads.originals // threads.per_group * nbytes
        self._last = np.full((2, 3, len(threads.twinned) // threads.per_group * nbytes), -1, np.int32)
        """For reads and for writes of each byte: the phase, the thread and the instruction."""

    def access(
        self, offsets: Array, mask: Mask | None, size: int, changed: Mask | None
    ) -> tuple[int, int, int] | None:
        """Returns the row, the address and the other instruction of a race.

        Only the twins are watched, and the arguments have their rows. A write says which bytes it `changed`.
        """
        threads = self._threads
        used = np.ones((*offsets.shape, size), bool) if changed is None else changed
        rows, lanes, within = np.nonzero(used if mask is None else used & mask[:, :, None])
        places, phases = offsets[rows, lanes] + within - self._start, threads.phase[threads.originals + rows]
        race = None
        for phase, thread, instruction in self._last[0 if changed is not None else 1 :]:
            if (racing := (phase[places] == phases) & (thread[places] != rows)).any():
                place, row = int(places[racing.argmax()]), int(threads.twinned[rows[racing.argmax()]])
                race = row, place % self._nbytes, int(instruction[place])
        phase, thread, instruction = self._last[int(changed is not None)]
        shared = (phase[places] == phases) & (thread[places] != rows)
        phase[places], thread[places], instruction[places] = phases, rows, threads.at
        thread[places[shared | (thread[places] != rows)]] = _SEVERAL
        return race
