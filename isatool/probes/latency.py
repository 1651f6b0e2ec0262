"""The fixed costs of a launch and of a transfer."""

from collections.abc import Iterator

import numpy as np

from isatool.probes.backends.protocol import Copy, Kernel, Launch
from isatool.probes.bench import Bench, summed
from isatool.probes.model import KIB, Scope, Test
from isatool.probes.outcome import Figure
from isatool.results.probe_setup import Setup

_EMPTY = Kernel("probe_empty")
_KEY = 0x2C1B3C6D


def tests(scope: Scope) -> Iterator[Test]:
    yield Test(Setup(operation="launch", clock="device"), _launch, "us", None, (_EMPTY,))
    yield Test(Setup(operation="dispatch", clock="device"), _launch, "us", None, (_EMPTY,), comparable=True)
    yield Test(Setup(operation="round-trip", clock="host"), _launch, "us", None, (_EMPTY,))
    readback = Setup(operation="round-trip", direction="to-host", memory="pinned", size=4, clock="host")
    yield Test(readback, _readback, "us", None)


def _launch(bench: Bench, setup: Setup) -> Figure:
    result = bench.memory("device", KIB, "position")
    bench.poison(result, 4)
    launch = Launch(_EMPTY, 1, (result,), (_KEY,))
    with (bench.prober.start_delay if setup.operation == "launch" else bench.prober.sampler)(
        launch
    ) as sampler:
        if setup.operation == "round-trip":
            figure = bench.duration(summed(lambda: sampler(1).host_seconds or 0.0), "us", setup.clock)
        else:
            figure = bench.duration(
                sampler, "us", setup.clock, most=1 if setup.operation == "launch" else 1024
            )
    bench.expect(result, np.array([_KEY], np.uint32).view(np.uint8))
    return figure


def _readback(bench: Bench, setup: Setup) -> Figure:
    source, host = bench.memory("device", KIB, "position"), bench.memory("pinned", KIB, "host")
    bench.write(source, bench.noise(4))
    bench.poison(host, 4)
    figure = bench.duration(Copy(host, source, 4, blocking=True), "us", setup.clock)
    bench.expect(host, bench.noise(4))
    return figure
