"""The tests that run `probe_stream`. Every figure here counts traffic."""

import numpy as np
from numpy.typing import NDArray

from isatool.probes.backends.protocol import GROUP_SIZE, Copy, Kernel, Launch, Memory
from isatool.probes.bench import Bench, require_equal, summed
from isatool.probes.model import KIB
from isatool.probes.outcome import Figure
from isatool.results.probe_setup import Setup

GROUP_BYTES = 64 * KIB
_PATTERNS = ("read", "write", "copy", "triad")
_GROUPS_PER_SUM = 64
"""One group in so many writes out what it read."""
_MOST_GROUPS = 1 << 15
_CHECKED_GROUPS = 16
_KEY = 0x2C1B3C6D


def stream_kernel(pattern: str, width: int = 4) -> Kernel:
    return Kernel("probe_stream", (("PATTERN", _PATTERNS.index(pattern)), ("WIDTH", width)))


def stream_launch(pattern: str, size: int, a: Memory, b: Memory, result: Memory, key: int = 0) -> Launch:
    return Launch(stream_kernel(pattern), max(1, size // GROUP_BYTES), (a, b, result), (size // 4 - 1, key))


def read_launch(bench: Bench, source: Memory, size: int, groups: int, width: int = 4) -> Launch:
    """Goes round the first `size` bytes for as long as there are groups."""
    sums = bench.memory("device", _MOST_GROUPS // _GROUPS_PER_SUM * GROUP_SIZE * 4, "sums")
    return Launch(stream_kernel("read", width), groups, (source, source, sums), (size // 4 - 1, 0))


def read(bench: Bench, setup: Setup) -> Figure:
    """Both one pass over a large buffer, and many over a small working set."""
    assert setup.size
    assert setup.memory
    size, width, key = setup.size, setup.width or 4, 0 if setup.data == "zeros" else _KEY
    source = _hashed(bench, setup, key)
    groups = max(1, size // GROUP_BYTES)
    if setup.operation == "reuse":
        groups = bench.scaled(
            lambda amount: read_launch(bench, source, size, amount), 4 * groups, _MOST_GROUPS
        )
    launch = read_launch(bench, source, size, groups, width)
    bench.poison(launch.buffers[2], launch.buffers[2].nbytes)
    figure = bench.rate(launch, groups * GROUP_BYTES, setup.clock)
    _check_sums(bench, launch, size, width, key)
    return figure


def first_use(bench: Bench, setup: Setup) -> Figure:
    """On the host's clock, which also sees an upload that the driver put off until the launch."""
    assert setup.size
    size = setup.size
    buffer, host = _hashed(bench, setup, _KEY), bench.memory("pinned", size, "host")
    bench.run(Copy(host, buffer, size))
    launch = read_launch(bench, buffer, size, size // GROUP_BYTES)
    bench.poison(launch.buffers[2], launch.buffers[2].nbytes)
    with bench.prober.sampler(Copy(buffer, host, size)) as upload, bench.prober.sampler(launch) as kernel:

        def step() -> float:
            (upload if setup.pattern == "after-transfer" else kernel)(1)
            return kernel(1).host_seconds or 0.0

        figure = bench.rate(summed(step), size, "host")
    _check_sums(bench, launch, size, 4, _KEY)
    return figure


def write(bench: Bench, setup: Setup) -> Figure:
    assert setup.size
    size, result = setup.size, bench.memory("device", setup.size, "result")
    bench.poison(result, size)
    figure = bench.rate(_write_launch(bench, result, size, _KEY), size, setup.clock)
    groups = bench.read(result, size).view(np.uint32).reshape(-1, GROUP_BYTES // 4)
    checked = _spread_over(len(groups))
    require_equal(groups[checked], _hashes(checked, size, _KEY))
    return figure


def copy_or_triad(bench: Bench, setup: Setup) -> Figure:
    assert setup.size
    assert setup.pattern
    size, is_triad, data = setup.size, setup.pattern == "triad", bench.noise(setup.size)
    a, result = bench.memory("device", size, "a"), bench.memory("device", size, "result")
    b = bench.memory("device", size, "b") if is_triad else a
    bench.write(a, data)
    if is_triad:
        bench.run(Copy(b, a, size))
    bench.poison(result, size)
    figure = bench.rate(
        stream_launch(setup.pattern, size, a, b, result, 2), size * (2 + is_triad), setup.clock
    )
    bench.expect(result, (data.view(np.uint32) * 3).view(np.uint8) if is_triad else data)
    return figure


def _hashed(bench: Bench, setup: Setup, key: int) -> Memory:
    """Filled on the device: gigabytes of random data would take the host seconds."""
    assert setup.size
    assert setup.memory
    buffer = bench.memory(setup.memory, max(setup.size, GROUP_BYTES), "a")
    bench.run(_write_launch(bench, buffer, setup.size, key))
    return buffer


def _write_launch(bench: Bench, result: Memory, size: int, key: int) -> Launch:
    unused = bench.memory("device", KIB, "unused")
    return stream_launch("write", size, unused, unused, result, key)


def _check_sums(bench: Bench, launch: Launch, size: int, width: int, key: int) -> None:
    rows = -(-launch.groups // _GROUPS_PER_SUM)
    sums = bench.read(launch.buffers[2], rows * GROUP_SIZE * 4).view(np.uint32).reshape(rows, GROUP_SIZE)
    checked = _spread_over(rows)
    words = _hashes(checked * _GROUPS_PER_SUM, size, key).reshape(len(checked), -1, GROUP_SIZE, width)
    require_equal(sums[checked], words.sum((1, 3), np.uint32))


def _spread_over(count: int) -> NDArray[np.uint32]:
    return np.linspace(0, count - 1, min(count, _CHECKED_GROUPS)).astype(np.uint32)


def _hashes(groups: NDArray[np.uint32], size: int, key: int) -> NDArray[np.uint32]:
    """What the write pattern leaves in each of those groups' words."""
    words = GROUP_BYTES // 4
    places = (groups[:, None] * words + np.arange(words)).astype(np.uint32) & (size // 4 - 1)
    hashes: NDArray[np.uint32] = places * np.uint32(0x9E3779B1)
    return ((hashes ^ hashes >> 15) * key).astype(np.uint32)
