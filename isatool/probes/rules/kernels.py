"""Rules on what kernels reach: stream rates, uncached memory, cache levels and peak arithmetic."""

from collections.abc import Iterator
from itertools import accumulate
from statistics import median

from isatool.base.wording import number
from isatool.probes.naming import size_in_words
from isatool.probes.rules.evidence import (
    Diagnostic,
    Evidence,
    ResultRow,
    cited,
    fastest,
    group_by_setup,
    is_below,
    rate,
)
from isatool.results.probe_setup import MemoryKind

_FASTEST_PCIE = 64.0
"""The GB/s of PCIe 5 x16."""
_MOST_FLOPS_PER_BYTE = 250
"""By their ratings, GPUs are built for 10 to 100, and an integrated one on a single channel for about 200."""
_SHARE_OF_THE_SAME_GPU = 0.1
IN_HOST_MEMORY = "That is the rate of a link: the buffers are probably in the host's memory."


def slow_stream(evidence: Evidence) -> Iterator[Diagnostic]:
    stream = best_stream(evidence)
    mads = (row for row in evidence.rows if row.setup.operation == "mad" and row.setup.type == "fp32")
    peak = fastest(row for row in mads if row.measurement.unit == "GFLOP/s")
    if stream and peak and stream.value < min(_FASTEST_PCIE, peak.value / _MOST_FLOPS_PER_BYTE):
        yield Diagnostic(
            "slow-stream",
            "Kernels reach memory far too slowly",
            f"The best stream kernel reaches {rate(stream.value)}, on a GPU that does {number(peak.value)} "
            f"GFLOP/s. {IN_HOST_MEMORY}",
            cited(stream, peak),
            "Allocate the buffers in the device's own memory, with no host pointer or host access asked for. "
            "If they already are, the driver or a layer over it has placed them wrongly.",
        )


def best_stream(evidence: Evidence) -> ResultRow | None:
    return fastest(row for row in evidence.rates("stream", memory="device") if row.is_large)


def crosses_a_link(slow: ResultRow, fast: ResultRow) -> bool:
    """True if, of two rows of one test on one GPU, the slow one streams at the rate of a PCIe link."""
    is_stream = slow.setup.operation == "stream" and slow.measurement.unit == "GB/s"
    return is_stream and slow.value < _FASTEST_PCIE and is_below(slow, _SHARE_OF_THE_SAME_GPU, fast)


_UNCACHED_SHARE = 2 / 3
_UNCACHED: dict[str | None, str] = {
    "level-zero": "ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_UNCACHED",
    "opencl": "CL_MEM_LOCALLY_UNCACHED_RESOURCE",
    "vulkan": "a DEVICE_UNCACHED memory type",
}


def uncached_memory(evidence: Evidence) -> Iterator[Diagnostic]:
    reused = _worst(evidence.rates("reuse"), "uncached", "device")
    if reused and is_below(reused[0], _UNCACHED_SHARE, reused[1]):
        uncached, cached = reused
        message = (
            f"A kernel that reuses its data reads an uncached allocation at {rate(uncached.value)} "
            f"and a cached one at {rate(cached.value)}, {cached.value / uncached.value:.1f} times as fast."
        )
        streamed = _worst(evidence.rates("stream"), "uncached", "device")
        if streamed:
            message += (
                f" Data that is read once goes at {rate(streamed[0].value)} and {rate(streamed[1].value)}."
            )
        yield Diagnostic(
            "uncached-memory",
            "Uncached allocations are slow to reuse",
            message,
            cited(*reused, *(streamed or ())),
            f"Allocate without {_UNCACHED.get(evidence.device.api, 'asking for uncached memory')}, "
            "unless each byte is read only once.",
        )
    reads = evidence.rates("mapped-copy", direction="to-host")
    pairs = [
        pair
        for pair in (_worst(reads, "write-combined", "pinned"), _worst(reads, "mappable", "pinned"))
        if pair
    ]
    if slow := [pair for pair in pairs if is_below(pair[0], 0.25, pair[1])]:
        figures = " and ".join(f"{row.setup.memory} memory at {rate(row.value)}" for row, _ in slow)
        yield Diagnostic(
            "uncached-host-reads",
            "CPU reads of uncached memory types are slow",
            f"The CPU reads {figures}, against {rate(slow[0][1].value)} for memory that it caches.",
            cited(*(row for pair in slow for row in pair)),
            "Read results back through host memory that the CPU caches"
            + (", of a HOST_CACHED type." if evidence.device.api == "vulkan" else "."),
            fault=False,
        )


def _worst(rows: list[ResultRow], kind: MemoryKind, usual: MemoryKind) -> tuple[ResultRow, ResultRow] | None:
    """Returns the matching pair in which that kind falls furthest behind the usual one."""
    pairs = []
    for group in group_by_setup(rows, "memory"):
        one, other = (fastest(row for row in group if row.setup.memory == each) for each in (kind, usual))
        if one and other:
            pairs.append((one, other))
    return min(pairs, key=lambda pair: pair[0].value / pair[1].value, default=None)


def first_use(evidence: Evidence) -> Iterator[Diagnostic]:
    first, later = (
        fastest(evidence.rates("first-use", pattern=each)) for each in ("after-transfer", "after-kernel")
    )
    if first and later and is_below(first, 0.5, later):
        yield Diagnostic(
            "first-use",
            "The first kernel after a transfer is slower",
            f"It reads at {rate(first.value)}, and the next at {rate(later.value)}.",
            cited(first, later),
            "Leave the first launch after an upload out of a kernel's timing.",
            fault=False,
        )


_LEVEL_STEP = 1.3
"""Levels differ by more than this, and the sizes within one by less."""


def cache_levels(evidence: Evidence) -> Iterator[Diagnostic]:
    """Each level of the memory hierarchy is a plateau in the latency of dependent loads."""
    rows = [row for row in evidence.rows if (row.setup.operation, row.setup.memory) == ("chase", "device")]
    rows.sort(key=lambda row: row.setup.size or 0)
    # A larger working set is never faster, so other work disturbed a row that one of them clearly beats.
    floors = reversed(list(accumulate((row.value for row in reversed(rows)), min)))
    rows = [row for row, floor in zip(rows, floors, strict=True) if row.value <= _LEVEL_STEP * floor]
    runs: list[list[ResultRow]] = []
    for row in rows:
        if runs and row.value <= _LEVEL_STEP * median(each.value for each in runs[-1]):
            runs[-1].append(row)
        else:
            runs.append([row])
    # A size on its own lies between two levels.
    levels = [run for run in runs[:-1] if len(run) > 1]
    if not levels:
        return
    caches = ", ".join(f"{_latency(run)} up to {_size(run[-1])}" for run in levels)
    yield Diagnostic(
        "cache-levels",
        "Cache levels",
        f"A dependent load takes {caches}, and {_latency(rows[-1:])} at {_size(rows[-1])}.",
        cited(*rows),
        fault=False,
    )


def _size(row: ResultRow) -> str:
    return size_in_words(row.setup.size or 0)


def _latency(rows: list[ResultRow]) -> str:
    return f"{median(row.value for row in rows):,.1f} {rows[0].measurement.unit}"


def mad_shapes(evidence: Evidence) -> Iterator[Diagnostic]:
    rows = [row for row in evidence.rows if row.setup.operation == "mad" and row.setup.pattern]
    pairs = [
        (min(group, key=lambda row: row.value), max(group, key=lambda row: row.value))
        for group in group_by_setup(rows, "pattern")
    ]
    apart = [(slow, fast) for slow, fast in pairs if is_below(slow, 0.75, fast)]
    if not apart:
        return
    slow, fast = min(apart, key=lambda pair: pair[0].value / pair[1].value)
    command = slow.measurement.compare
    yield Diagnostic(
        "mad-shape",
        "The peak depends on the chain's shape",
        f"{slow.setup.type} reaches {fast.value:,.0f} {fast.measurement.unit} as {fast.setup.pattern}, and "
        f"{slow.value:,.0f} as {slow.setup.pattern}.",
        cited(*(row for pair in apart for row in pair)),
        f"For the slow one's ISA, run `{' '.join(command)}`." if command else "",
        fault=False,
    )
