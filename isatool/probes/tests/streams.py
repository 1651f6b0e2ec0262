"""The tests that run `probe_stream`. Every figure here counts traffic."""

import numpy as np
from numpy.typing import NDArray

from isatool.probes.backends.protocol import GROUP_SIZE, Allocation, CopyCommand, LaunchCommand, ProbeKernel
from isatool.probes.tests.harness import Harness, ProbeValue, require_equal, summed
from isatool.probes.tests.model import KIB
from isatool.results.probe_setup import Setup

GROUP_BYTES = 64 * KIB
_PATTERNS = ("read", "write", "copy", "triad")
_GROUPS_PER_SUM = 64
"""Only one workgroup in this many writes out the sum of what it read."""
_MAX_GROUPS = 1 << 15
_CHECKED_GROUPS = 16
_KEY = 0x2C1B3C6D


def stream_kernel(pattern: str, width: int = 4) -> ProbeKernel:
    return ProbeKernel("probe_stream", (("PATTERN", _PATTERNS.index(pattern)), ("WIDTH", width)))


def stream_launch(
    pattern: str, size: int, a: Allocation, b: Allocation, result: Allocation, key: int = 0
) -> LaunchCommand:
    return LaunchCommand(
        stream_kernel(pattern), max(1, size // GROUP_BYTES), (a, b, result), (size // 4 - 1, key)
    )


def read_launch(
    harness: Harness, source: Allocation, size: int, groups: int, width: int = 4
) -> LaunchCommand:
    """The launch wraps around the first `size` bytes until every workgroup has read its share."""
    sums = harness.memory("device", _MAX_GROUPS // _GROUPS_PER_SUM * GROUP_SIZE * 4, "sums")
    return LaunchCommand(stream_kernel("read", width), groups, (source, source, sums), (size // 4 - 1, 0))


def read(harness: Harness, setup: Setup) -> ProbeValue:
    """Measures either one pass over a large buffer, or many passes over a small working set."""
    assert setup.size
    assert setup.memory
    size, width, key = setup.size, setup.width or 4, 0 if setup.data == "zeros" else _KEY
    source = _hashed(harness, setup, key)
    groups = max(1, size // GROUP_BYTES)
    if setup.operation == "reuse":
        groups = harness.scaled(
            lambda amount: read_launch(harness, source, size, amount), 4 * groups, _MAX_GROUPS
        )
    launch = read_launch(harness, source, size, groups, width)
    harness.poison(launch.buffers[2], launch.buffers[2].nbytes)
    figure = harness.rate(launch, groups * GROUP_BYTES, setup.clock)
    _check_sums(harness, launch, size, width, key)
    return figure


def first_use(harness: Harness, setup: Setup) -> ProbeValue:
    """Uses the host's clock, which also sees an upload that the driver deferred until the launch."""
    assert setup.size
    size = setup.size
    buffer, host = _hashed(harness, setup, _KEY), harness.memory("pinned", size, "host")
    harness.run(CopyCommand(host, buffer, size))
    launch = read_launch(harness, buffer, size, size // GROUP_BYTES)
    harness.poison(launch.buffers[2], launch.buffers[2].nbytes)
    with (
        harness.prober.sampler(CopyCommand(buffer, host, size)) as upload,
        harness.prober.sampler(launch) as kernel,
    ):

        def step() -> float:
            (upload if setup.pattern == "after-transfer" else kernel)(1)
            return kernel(1).host_seconds or 0.0

        figure = harness.rate(summed(step), size, "host")
    _check_sums(harness, launch, size, 4, _KEY)
    return figure


def write(harness: Harness, setup: Setup) -> ProbeValue:
    assert setup.size
    size, result = setup.size, harness.memory("device", setup.size, "result")
    harness.poison(result, size)
    figure = harness.rate(_write_launch(harness, result, size, _KEY), size, setup.clock)
    groups = harness.read(result, size).view(np.uint32).reshape(-1, GROUP_BYTES // 4)
    checked = _spread_over(len(groups))
    require_equal(groups[checked], _hashes(checked, size, _KEY))
    return figure


def copy_or_triad(harness: Harness, setup: Setup) -> ProbeValue:
    assert setup.size
    assert setup.pattern
    size, is_triad, data = setup.size, setup.pattern == "triad", harness.random_bytes(setup.size)
    a, result = harness.memory("device", size, "a"), harness.memory("device", size, "result")
    b = harness.memory("device", size, "b") if is_triad else a
    harness.write(a, data)
    if is_triad:
        harness.run(CopyCommand(b, a, size))
    harness.poison(result, size)
    figure = harness.rate(
        stream_launch(setup.pattern, size, a, b, result, 2), size * (2 + is_triad), setup.clock
    )
    harness.expect(result, (data.view(np.uint32) * 3).view(np.uint8) if is_triad else data)
    return figure


def _hashed(harness: Harness, setup: Setup, key: int) -> Allocation:
    """Fills a buffer on the device, since the host would take seconds to make gigabytes of random data."""
    assert setup.size
    assert setup.memory
    buffer = harness.memory(setup.memory, max(setup.size, GROUP_BYTES), "a")
    harness.run(_write_launch(harness, buffer, setup.size, key))
    return buffer


def _write_launch(harness: Harness, result: Allocation, size: int, key: int) -> LaunchCommand:
    unused = harness.memory("device", KIB, "unused")
    return stream_launch("write", size, unused, unused, result, key)


def _check_sums(harness: Harness, launch: LaunchCommand, size: int, width: int, key: int) -> None:
    rows = -(-launch.groups // _GROUPS_PER_SUM)
    sums = harness.read(launch.buffers[2], rows * GROUP_SIZE * 4).view(np.uint32).reshape(rows, GROUP_SIZE)
    checked = _spread_over(rows)
    words = _hashes(checked * _GROUPS_PER_SUM, size, key).reshape(len(checked), -1, GROUP_SIZE, width)
    require_equal(sums[checked], words.sum((1, 3), np.uint32))


def _spread_over(count: int) -> NDArray[np.uint32]:
    return np.linspace(0, count - 1, min(count, _CHECKED_GROUPS)).astype(np.uint32)


def _hashes(groups: NDArray[np.uint32], size: int, key: int) -> NDArray[np.uint32]:
    """Returns the words that the write kernel stores for each of those workgroups."""
    words = GROUP_BYTES // 4
    places = (groups[:, None] * words + np.arange(words)).astype(np.uint32) & (size // 4 - 1)
    hashes: NDArray[np.uint32] = places * np.uint32(0x9E3779B1)
    return ((hashes ^ hashes >> 15) * key).astype(np.uint32)
