"""The probe of transfers between host and device, and of copy commands. Every figure here counts payload."""

from collections.abc import Iterator
from time import perf_counter

import numpy as np
from msgspec.structs import replace

from isatool.measure.plan import Reading
from isatool.probes.backends.protocol import Allocation, Bytes, CopyCommand, FillCommand
from isatool.probes.tests.harness import POISON, Harness, ProbeValue, require_equal, seconds_of, summed
from isatool.probes.tests.model import KIB, MIB, ProbeTest, Scope
from isatool.probes.tests.streams import stream_kernel, stream_launch
from isatool.results.probe_setup import TRANSFER_QUEUE, Direction, MemoryKind, Setup

_BOTH_WAYS: tuple[Direction, ...] = ("to-device", "to-host")
_PAGE = 4096
_MALLOC_ALIGNMENT = 16
"""glibc puts a large block 16 bytes into a page, so this is what most programs transfer from."""
_ALIGNMENTS = (1, 4, 16, 32, 64, 256, _PAGE)
_IN_FLIGHT = 4
_ROW_BYTES = 4 * KIB
_FILL_WORD = 0x9E3779B1


def tests(scope: Scope) -> Iterator[ProbeTest]:
    size = scope.size(64 * MIB, 2 * MIB)
    for direction in _BOTH_WAYS:
        plain = Setup(
            operation="copy", direction=direction, size=size, blocking=True, data="random", clock="host"
        )
        for setup in dict.fromkeys(_copies(scope, plain)):
            yield ProbeTest(setup, copy)
    for direction in (*_BOTH_WAYS, "on-device"):
        plain = Setup(
            operation="copy", direction=direction, memory="device", size=size, data="random", clock="device"
        )
        if direction == "on-device":
            yield ProbeTest(plain, copy)
        else:
            plain = replace(plain, memory="pinned", alignment=_PAGE, blocking=True, clock="host")
        yield ProbeTest(replace(plain, operation="rectangle", row_bytes=_ROW_BYTES), copy)
        yield ProbeTest(replace(plain, operation="image"), copy)
    yield ProbeTest(
        Setup(operation="fill", direction="on-device", memory="device", size=size, clock="device"), _fill
    )
    for direction in _BOTH_WAYS:
        moved = Setup(
            operation="map", direction=direction, memory="device", size=size, data="random", clock="host"
        )
        yield ProbeTest(
            moved if direction == "to-host" else replace(moved, operation="unmap"), _map, "us", None
        )
        yield ProbeTest(replace(moved, operation="mapped-copy"), mapped_copy)
        yield ProbeTest(
            replace(moved, operation="migrate", memory="shared"), _migrate, kernels=(stream_kernel("copy"),)
        )
    # The other APIs' drivers choose a copy's engine themselves.
    if scope.device.api == "vulkan":
        yield from (ProbeTest(setup, _copy_on_transfer_queue) for setup in _transfer_queue_copies(scope))


def _transfer_queue_copies(scope: Scope) -> Iterator[Setup]:
    size = scope.size(256 * MIB, 2 * MIB)
    plain = Setup(operation="copy", size=size, data="random", clock="host", variant=TRANSFER_QUEUE)
    for direction in _BOTH_WAYS:
        yield replace(plain, direction=direction, memory="pinned", alignment=_PAGE, blocking=True)
    yield replace(plain, direction="on-device", memory="device")


def _copy_on_transfer_queue(harness: Harness, setup: Setup) -> ProbeValue:
    with harness.on_transfer_queue() as other:
        return copy(other, setup)


def _copies(scope: Scope, plain: Setup) -> Iterator[Setup]:
    assert plain.size is not None
    kinds: tuple[MemoryKind, ...] = ("pageable", "pinned", "usm")
    for kind in kinds:
        usual = replace(plain, memory=kind, alignment=_MALLOC_ALIGNMENT if kind == "pageable" else _PAGE)
        yield usual
        yield replace(usual, blocking=False)
        if kind == "usm":
            continue
        sizes = [4 * KIB << shift for shift in range(0, 14, 1 if scope.thorough else 4)]
        yield from (replace(usual, size=size) for size in sizes if size < plain.size)
        if kind == "pinned":
            # Submitting can take 60 us, which is 5% of the usual size on PCIe 5.
            yield replace(usual, size=scope.size(256 * MIB, plain.size))
        alignments = [1 << power for power in range(13)] if scope.thorough else _ALIGNMENTS
        yield from (replace(usual, size=min(plain.size, 16 * MIB), alignment=each) for each in alignments)


def copy(harness: Harness, setup: Setup) -> ProbeValue:
    """Rectangles have no gaps between their rows, so they move the very bytes that a plain copy does."""
    assert setup.size
    assert setup.memory
    size = setup.size
    kind: MemoryKind = "image" if setup.operation == "image" else "device"
    data = np.zeros(size, np.uint8) if setup.data == "zeros" else harness.random_bytes(size)
    ends = [harness.memory(kind, size, slot) for slot in ("a", "result")]
    offset = 0
    if setup.direction != "on-device":
        host = ends[setup.direction == "to-host"] = harness.memory(setup.memory, size + 2 * _PAGE, "host")
        offset = _offset(host, setup.alignment or _PAGE)
    source, destination = ends
    command = CopyCommand(destination, source, size, offset, setup.row_bytes, bool(setup.blocking))
    with harness.prober.sampler(command) as sampler:
        if source.host is None:
            harness.write(source, data)
        else:
            source.host[offset : offset + size] = data
        if destination.host is None:
            harness.poison(destination, size)
        else:
            destination.host[offset : offset + size] = POISON
        runs = _IN_FLIGHT if setup.blocking is False else 1

        def queued(times: int) -> Reading:
            return sampler(times * runs)

        figure = harness.rate(queued, size * runs, setup.clock)
    require_equal(
        harness.read(destination, size) if destination.host is None else destination.host[offset:][:size],
        data,
    )
    return figure


def _offset(memory: Allocation, alignment: int) -> int:
    """Returns the offset of an address that has exactly this alignment."""
    assert memory.host is not None
    return -memory.host.ctypes.data % _PAGE + alignment % _PAGE


def _fill(harness: Harness, setup: Setup) -> ProbeValue:
    assert setup.size
    buffer = harness.memory("device", setup.size, "result")
    harness.poison(buffer, setup.size)
    figure = harness.rate(FillCommand(buffer, setup.size, _FILL_WORD), setup.size, setup.clock)
    words = harness.read(buffer, setup.size).view(np.uint32)
    require_equal(words, np.broadcast_to(np.uint32(_FILL_WORD), words.shape))
    return figure


def _map(harness: Harness, setup: Setup) -> ProbeValue:
    """Measures a time, not a rate, since nothing moves if the device shares the host's memory."""
    assert setup.size
    size, writes = setup.size, setup.operation == "unmap"
    buffer, data = _prepared(harness, setup)

    def step() -> float:
        if not writes:
            # A driver may skip the transfer of a buffer that the device has not changed.
            harness.run(CopyCommand(buffer, harness.memory("device", size, "a"), size))
        started = perf_counter()
        with harness.prober.mapped(buffer, size, writes) as view:
            if not writes:
                seconds = perf_counter() - started
                require_equal(view, data)
                return seconds
            view[:] = data
            started = perf_counter()
        return perf_counter() - started

    if not writes:
        harness.write(harness.memory("device", size, "a"), data)
    figure = harness.duration(summed(step), "us", "host", max_batch=1)
    harness.expect(buffer, data)
    return figure._replace(
        note=None if harness.on_cpu else f"{size / figure.value / 1e3:,.1f} GB/s if it moved the data"
    )


def mapped_copy(harness: Harness, setup: Setup) -> ProbeValue:
    assert setup.size
    size, writes = setup.size, setup.direction == "to-device"
    buffer, data = _prepared(harness, setup)
    with harness.prober.mapped(buffer, size, writes) as view:
        local = data if writes else np.full(size, POISON, np.uint8)
        destination, source = (view, local) if writes else (local, view)
        figure = harness.rate(
            summed(lambda: seconds_of(lambda: np.copyto(destination, source))), size, "host"
        )
    require_equal(harness.read(buffer, size) if writes else local, data)
    return figure


def _prepared(harness: Harness, setup: Setup) -> tuple[Allocation, Bytes]:
    """Returns a buffer to map, which holds the data if the host is to read it."""
    assert setup.size
    assert setup.memory
    buffer, data = harness.memory(setup.memory, setup.size, "result"), harness.random_bytes(setup.size)
    if setup.direction == "to-host":
        harness.write(buffer, data)
    else:
        harness.poison(buffer, setup.size)
    return buffer, data


def _migrate(harness: Harness, setup: Setup) -> ProbeValue:
    """One side writes a whole shared buffer, and the other is timed as it copies that to its own memory."""
    assert setup.size
    size, data = setup.size, harness.random_bytes(setup.size)
    shared, own = harness.memory("shared", size, "a"), harness.memory("device", size, "result")
    if setup.direction == "to-device":
        harness.poison(own, size)
        with harness.prober.sampler(stream_launch("copy", size, shared, shared, own)) as kernel:

            def to_device() -> float:
                with harness.prober.mapped(shared, size, True) as view:
                    view[:] = data
                    started = perf_counter()
                kernel(1)
                return perf_counter() - started

            figure = harness.rate(summed(to_device), size, "host")
        harness.expect(own, data)
        return figure

    harness.write(own, data)
    with harness.prober.mapped(shared, size, True) as view:
        view.fill(POISON)
    received = np.full(size, POISON, np.uint8)
    with harness.prober.sampler(stream_launch("copy", size, own, own, shared)) as kernel:

        def to_host() -> float:
            kernel(1)
            started = perf_counter()
            with harness.prober.mapped(shared, size, False) as view:
                received[:] = view
                return perf_counter() - started

        figure = harness.rate(summed(to_host), size, "host")
    require_equal(received, data)
    return figure
