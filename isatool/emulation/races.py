"""Finds bytes of local memory that two threads of the first workgroup use with no barrier between."""

import numpy as np

from isatool.emulation.threads import Array, Mask, Threads

_SEVERAL = -1


class LocalRaces:
    """Lanes of one thread run in step, so they do not race. Nor do writes of the value that is there."""

    def __init__(self, threads: Threads, nbytes: int) -> None:
        self._threads = threads
        self._last = np.full((2, 3, nbytes), -1, np.int32)
        """For reads and for writes of each byte: the phase, the thread and the instruction."""

    def access(
        self, addresses: Array, mask: Mask | None, size: int, changed: Mask | None
    ) -> tuple[int, int] | None:
        """Returns the address and the other instruction of a race. A write says which bytes it `changed`."""
        threads, count = self._threads, self._threads.per_group
        used = np.ones((count, addresses.shape[1], size), bool) if changed is None else changed[:count]
        rows, lanes, offsets = np.nonzero(used if mask is None else used & mask[:count, :, None])
        places, phases = addresses[rows, lanes] + offsets, threads.phase[rows]
        race = None
        for phase, thread, instruction in self._last[0 if changed is not None else 1 :]:
            if (racing := (phase[places] == phases) & (thread[places] != rows)).any():
                place = int(places[racing.argmax()])
                race = place, int(instruction[place])
        phase, thread, instruction = self._last[int(changed is not None)]
        shared = (phase[places] == phases) & (thread[places] != rows)
        phase[places], thread[places], instruction[places] = phases, rows, threads.at
        thread[places[shared | (thread[places] != rows)]] = _SEVERAL
        return race
