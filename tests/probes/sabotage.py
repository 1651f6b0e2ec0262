"""Tests that misbehave, for a worker to run against a real driver."""

import ctypes
import time
from contextlib import contextmanager
from unittest.mock import patch

from isatool.measure.plan import Reading
from isatool.probes.backends.protocol import LaunchCommand


def hang(harness, setup):
    time.sleep(600)


def crash(harness, setup):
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
        elif isinstance(command, LaunchCommand) or command.destination.kind == "image":
            yield lambda times: Reading(0.01 * times, 0.01 * times)
        else:
            with self._prober.sampler(command._replace(nbytes=command.nbytes // 2)) as sampler:
                yield sampler

    start_delay = sampler


def short_changed(test, harness, setup):
    """The test first runs honestly, so that the right data is lying about. Staging stays honest."""
    test.run(harness, setup)
    honest = harness.prober

    def spared(command):
        if isinstance(command, LaunchCommand):
            return command.kernel != test.kernels[0]
        ends = [getattr(command, end, None) for end in ("source", "destination")]
        return bool(test.kernels) or any(harness._memories["pinned", "staging"] is end for end in ends)

    harness.prober = ShortChanging(honest, spared)
    try:
        return test.run(harness, setup)
    finally:
        harness.prober = honest


def on_the_only_queue(test, harness, setup):
    """lavapipe has one queue family, which stands in for one that only copies."""
    with patch("isatool.probes.backends.vulkan.transfer_family", return_value=0):
        return test.run(harness, setup)
