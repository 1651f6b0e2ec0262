"""The fixed costs of a launch and of a transfer."""

from collections.abc import Iterator

import numpy as np

from isatool.probes.backends.protocol import CopyCommand, LaunchCommand, ProbeKernel
from isatool.probes.tests.harness import Harness, ProbeValue, summed
from isatool.probes.tests.model import KIB, ProbeTest, Scope
from isatool.results.probe_setup import Setup

_EMPTY = ProbeKernel("probe_empty")
_KEY = 0x2C1B3C6D


def tests(scope: Scope) -> Iterator[ProbeTest]:
    yield ProbeTest(Setup(operation="launch", clock="device"), _launch, "us", None, (_EMPTY,))
    yield ProbeTest(
        Setup(operation="dispatch", clock="device"), _launch, "us", None, (_EMPTY,), comparable=True
    )
    yield ProbeTest(Setup(operation="round-trip", clock="host"), _launch, "us", None, (_EMPTY,))
    readback = Setup(operation="round-trip", direction="to-host", memory="pinned", size=4, clock="host")
    yield ProbeTest(readback, _readback, "us", None)


def _launch(harness: Harness, setup: Setup) -> ProbeValue:
    result = harness.memory("device", KIB, "position")
    harness.poison(result, 4)
    launch = LaunchCommand(_EMPTY, 1, (result,), (_KEY,))
    with (harness.prober.start_delay if setup.operation == "launch" else harness.prober.sampler)(
        launch
    ) as sampler:
        if setup.operation == "round-trip":
            figure = harness.duration(summed(lambda: sampler(1).host_seconds or 0.0), "us", setup.clock)
        else:
            figure = harness.duration(
                sampler, "us", setup.clock, max_batch=1 if setup.operation == "launch" else 1024
            )
    harness.expect(result, np.array([_KEY], np.uint32).view(np.uint8))
    return figure


def _readback(harness: Harness, setup: Setup) -> ProbeValue:
    source, host = harness.memory("device", KIB, "position"), harness.memory("pinned", KIB, "host")
    harness.write(source, harness.random_bytes(4))
    harness.poison(host, 4)
    figure = harness.duration(CopyCommand(host, source, 4, blocking=True), "us", setup.clock)
    harness.expect(host, harness.random_bytes(4))
    return figure
