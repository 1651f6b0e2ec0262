"""The probe of the device's memory: streams, caches, local memory, and the other kinds of allocation."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from isatool.probes.backends.protocol import GROUP_SIZE, MAX_GROUPS, LaunchCommand, ProbeKernel
from isatool.probes.tests import streams, transfer
from isatool.probes.tests.harness import Harness, ProbeValue, require_equal
from isatool.probes.tests.model import GIB, KIB, MIB, ProbeTest, Scope
from isatool.results.probe_setup import MemoryKind, Setup

_READ, _WRITE = streams.stream_kernel("read"), streams.stream_kernel("write")
_CHASE, _LOCAL_CHASE = (ProbeKernel("probe_chase", (("IN_LOCAL", flag),)) for flag in (0, 1))
_LOCAL = ProbeKernel("probe_local")
_OTHER_KINDS: tuple[MemoryKind, ...] = ("uncached", "mappable", "pinned", "write-combined", "usm")
_MAPPED_KINDS: tuple[MemoryKind, ...] = ("pinned", "write-combined", "mappable")
_LINE = 64
_LOADS_PER_TRIP = 8
_MAX_TRIPS = 1 << 14
"""lavapipe leaves a loop after 65,535 trips."""
_LOCAL_TRIPS = 128


def tests(scope: Scope) -> Iterator[ProbeTest]:
    # The largest caches hold 256 MiB, and a copy's two buffers together are twice that.
    large = scope.size(256 * MIB, 8 * MIB)
    stream = Setup(
        operation="stream",
        direction="on-device",
        memory="device",
        size=large,
        data="random",
        clock="device",
        pattern="read",
        width=4,
    )
    # At terabytes a second, only gigabytes make the launch's ramp up and down negligible.
    peak = replace(stream, size=scope.size(2 * GIB, 8 * MIB))
    yield from (_reading(replace(peak, width=width)) for width in (1, 2, 4))
    yield _reading(replace(peak, data="zeros"))
    yield ProbeTest(
        replace(stream, pattern="write"), streams.write, counts="traffic", kernels=(_WRITE,), comparable=True
    )
    for pattern in ("copy", "triad"):
        kernels = (streams.stream_kernel(pattern),)
        yield ProbeTest(
            replace(stream, pattern=pattern),
            streams.copy_or_triad,
            counts="traffic",
            kernels=kernels,
            comparable=True,
        )
    command = replace(stream, operation="copy", pattern=None, width=None, size=scope.size(256 * MIB, 8 * MIB))
    yield ProbeTest(command, transfer.copy)
    yield ProbeTest(replace(command, data="zeros"), transfer.copy)
    for moment in ("after-transfer", "after-kernel"):
        used = replace(
            command, operation="first-use", pattern=moment, size=scope.size(64 * MIB, 2 * MIB), clock="host"
        )
        yield ProbeTest(used, streams.first_use, counts="traffic", kernels=(_READ, _WRITE))

    sets = [4 * KIB << shift for shift in range(17) if 4 * KIB << shift <= large]
    reuse = replace(command, operation="reuse")
    yield from (_reading(replace(reuse, size=size)) for size in sets[:: 1 if scope.thorough else 2])
    chase = Setup(operation="chase", memory="device", clock="device")
    yield from (
        ProbeTest(replace(chase, size=size), _chase, "ns", None, (_CHASE, _READ), True) for size in sets
    )
    yield ProbeTest(
        replace(chase, memory="local", size=4 * KIB), _chase, "ns", None, (_LOCAL_CHASE, _READ), True
    )
    yield ProbeTest(
        replace(reuse, memory="local", size=16 * KIB, data=None), _local, "GB/s", "traffic", (_LOCAL,), True
    )

    # The heap of mappable memory is 256 MiB in all, unless the BAR is resizable.
    streamed = replace(stream, size=scope.size(64 * MIB, 4 * MIB))
    for kind in ("device", *_OTHER_KINDS):
        yield _reading(replace(stream if kind in ("device", "uncached") else streamed, memory=kind))
        yield _reading(replace(reuse, memory=kind, size=256 * KIB))
    for kind in _MAPPED_KINDS:
        # The CPU reads uncached memory at some megabytes a second.
        mapped = Setup(operation="mapped-copy", memory=kind, size=256 * KIB, data="random", clock="host")
        yield ProbeTest(replace(mapped, direction="to-host"), transfer.mapped_copy)
        yield ProbeTest(replace(mapped, direction="to-device"), transfer.mapped_copy)


def _reading(setup: Setup) -> ProbeTest:
    kernels = (streams.stream_kernel("read", setup.width or 4), _WRITE)
    comparable = setup.operation == "stream" and setup.memory == "device"
    return ProbeTest(setup, streams.read, "GB/s", "traffic", kernels, comparable)


def _chase(harness: Harness, setup: Setup) -> ProbeValue:
    """One work-item visits every cache line of the working set, in an order that no prefetcher follows."""
    assert setup.size
    size, lines = setup.size, setup.size // _LINE
    # A congruential generator has its full period when the factor is 1 modulo 4 and the step is odd.
    following = (np.arange(lines, dtype=np.uint32) * 1664525 + 1013904223) % lines
    table, position = harness.memory("device", size, "a"), harness.memory("device", KIB, "position")
    with harness.writing(table, size) as view:
        view.view(np.uint32)[:: _LINE // 4] = following * (_LINE // 4)
    harness.write(position, np.zeros(4, np.uint8))
    kernel = _LOCAL_CHASE if setup.memory == "local" else _CHASE

    def launch_of(trips: int) -> LaunchCommand:
        return LaunchCommand(kernel, 1, (table, position), (trips, 1))

    harness.run(launch_of(3))
    line = 0
    for _ in range(3 * _LOADS_PER_TRIP):
        line = int(following[line])
    harness.expect(position, np.array([line * _LINE // 4], np.uint32).view(np.uint8))
    # One work-item would take seconds to fill a large cache.
    harness.run(streams.read_launch(harness, table, size, max(1, size // streams.GROUP_BYTES)))
    trips = harness.scaled(launch_of, 64, _MAX_TRIPS)
    return harness.duration(launch_of(trips), "ns", setup.clock, trips * _LOADS_PER_TRIP)


def _local(harness: Harness, setup: Setup) -> ProbeValue:
    most = min(256 if harness.on_cpu else MAX_GROUPS // 4, harness.prober.largest_buffer // (GROUP_SIZE * 4))
    result = harness.memory("device", most * GROUP_SIZE * 4, "result")

    def launch_of(groups: int) -> LaunchCommand:
        return LaunchCommand(_LOCAL, groups, (result,), (_LOCAL_TRIPS, GROUP_SIZE))

    groups = harness.scaled(launch_of, 4, most)
    harness.poison(result, groups * GROUP_SIZE * 4)
    figure = harness.rate(launch_of(groups), groups * GROUP_SIZE * _LOCAL_TRIPS * 128, setup.clock)
    # Each lane reads alternately at its own index and one workgroup's width further on.
    places = np.arange(GROUP_SIZE)[:, None] + np.arange(0, 512, 64) + GROUP_SIZE // 2
    sums = harness.read(result, groups * GROUP_SIZE * 4).view(np.uint32).reshape(groups, GROUP_SIZE)
    require_equal(sums, np.broadcast_to(_LOCAL_TRIPS * (4 * places + 6).sum(1), sums.shape))
    return figure
