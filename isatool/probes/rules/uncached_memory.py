"""What an allocation that bypasses a cache costs: the device's cache for kernels, the CPU's for the host."""

from collections.abc import Iterator

from isatool.probes.rules.evidence import Evidence, Row, Statement, alike, cited, fastest, is_below, rate
from isatool.results.probe_setup import MemoryKind

_SHARE = 2 / 3
_UNCACHED: dict[str | None, str] = {
    "level-zero": "ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_UNCACHED",
    "opencl": "CL_MEM_LOCALLY_UNCACHED_RESOURCE",
    "vulkan": "a DEVICE_UNCACHED memory type",
}


def uncached_memory(evidence: Evidence) -> Iterator[Statement]:
    reused = _worst(evidence.rates("reuse"), "uncached", "device")
    if reused and is_below(reused[0], _SHARE, reused[1]):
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
        yield Statement(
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
        yield Statement(
            "uncached-host-reads",
            "Some memory types are only for the CPU to write",
            f"The CPU reads {figures}, against {rate(slow[0][1].value)} for memory that it caches.",
            cited(*(row for pair in slow for row in pair)),
            "Read results back through host memory that the CPU caches"
            + (", of a HOST_CACHED type." if evidence.device.api == "vulkan" else "."),
            fault=False,
        )


def _worst(rows: list[Row], kind: MemoryKind, usual: MemoryKind) -> tuple[Row, Row] | None:
    """The like pair in which that kind falls furthest behind the usual one."""
    pairs = []
    for group in alike(rows, "memory"):
        one, other = (fastest(row for row in group if row.setup.memory == each) for each in (kind, usual))
        if one and other:
            pairs.append((one, other))
    return min(pairs, key=lambda pair: pair[0].value / pair[1].value, default=None)
