"""Tests that misbehave, for a worker to run against a real driver."""

import ctypes
import time
from contextlib import contextmanager
from unittest.mock import patch

from isatool.measure.plan import Reading
from isatool.probes.backends.protocol import Launch


def hang(bench, setup):
    time.sleep(600)


def crash(bench, setup):
    ctypes.string_at(0)


class ShortChanging:
    """A driver whose copies and fills leave out the second half, and whose kernels do not run."""

    def __init__(self, prober, spared):
        self._prober, self._spared = prober, spared

    def __getattr__(self, name):
        return getattr(self._prober, name)

    @contextmanager
    def sampler(self, command):
        if self._spared(command):
            with self._prober.sampler(command) as sampler:
                yield sampler
        elif isinstance(command, Launch) or command.destination.kind == "image":
            yield lambda times: Reading(0.01 * times, 0.01 * times)
        else:
            with self._prober.sampler(command._replace(nbytes=command.nbytes // 2)) as sampler:
                yield sampler

    start_delay = sampler


def short_changed(test, bench, setup):
    """The test first runs honestly, so that the right data is lying about. Staging stays honest."""
    test.run(bench, setup)
    honest = bench.prober

    def spared(command):
        if isinstance(command, Launch):
            return command.kernel != test.kernels[0]
        ends = [getattr(command, end, None) for end in ("source", "destination")]
        return bool(test.kernels) or any(bench._memories["pinned", "staging"] is end for end in ends)

    bench.prober = ShortChanging(honest, spared)
    try:
        return test.run(bench, setup)
    finally:
        bench.prober = honest


def on_the_only_queue(test, bench, setup):
    """lavapipe has one queue family, which stands in for one that only copies."""
    with patch("isatool.probes.backends.vulkan_transfer.transfer_family", return_value=0):
        return test.run(bench, setup)
