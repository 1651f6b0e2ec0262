"""Gives a side's buffers their place for timing.

Where buffers lie relative to each other decides which of their lines compete in the caches. On an H100 that
alone moves a softmax between 54 and 69 us. Each side has its own buffers, so one allocation apiece would
compare their luck. A few are tried, and each side keeps its fastest.
"""

import numpy as np

from isatool.apis.protocol import PAGE_BYTES
from isatool.case.model import Array
from isatool.engine.run.runner import Runner

_MOST_TRIES = 7
# Device seconds that the search may take.
_BUDGET = 0.1
_SAMPLES, _SAMPLE_SECONDS = 3, 300e-6
# Smaller buffers fit in any cache that the whole GPU shares.
_FEWEST_BYTES = 2 << 20
# A spacer shifts the next buffer by up to this many pages.
_MOST_PAGES = 8


def place_buffers(runner: Runner, cold: bool) -> float:
    """Keeps the fastest placement, and returns by what share the slowest was slower."""
    buffers = runner.movable_buffers
    # An application's buffers have no guards.
    for name in buffers:
        runner.duplicate(name)
        runner.swap_with_duplicates([name])
        runner.free_duplicates([name])
    nbytes = sum(array.nbytes for array in buffers.values())
    tries = min(_MOST_TRIES, int(_BUDGET / (2 * (_SAMPLES + 1) * max(runner.run_seconds, _SAMPLE_SECONDS))))
    # The other side needs as much, and the spacers stay.
    room = 2 * nbytes + tries * len(buffers) * _MOST_PAGES * PAGE_BYTES < runner.device.memory_bytes / 4
    generator, slowest = np.random.default_rng(0), 1.0
    for attempt in range(tries if room and nbytes >= _FEWEST_BYTES else 0):
        for name in buffers:
            pages = int(generator.integers(1, _MOST_PAGES + 1))
            runner.add_spacer(f"{attempt} {name}", Array(type="uint8", shape=(pages, PAGE_BYTES), fill=None))
            runner.duplicate(name)
        # The two are timed back to back, since the GPU's clocks are still rising.
        kept = _seconds(runner, cold)
        runner.swap_with_duplicates(buffers)
        gain = kept / _seconds(runner, cold)
        if gain < 1:
            runner.swap_with_duplicates(buffers)
        slowest = slowest * gain if gain > 1 else max(slowest, 1 / gain)
        runner.free_duplicates(buffers)
    return slowest - 1


def _seconds(runner: Runner, cold: bool) -> float:
    runs = 1 if cold else min(max(round(_SAMPLE_SECONDS / max(runner.run_seconds, 1e-6)), 1), 16)
    sample = runner.sampler(cold, lead_in=not cold)
    return max(min(sample(runs).device_seconds for _ in range(_SAMPLES)), 1e-9)
