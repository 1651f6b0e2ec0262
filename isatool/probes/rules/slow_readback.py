"""Reading from the device at a fraction of the rate of writing to it. PCIe is as fast either way."""

from collections.abc import Iterator

from isatool.probes.rules.alignment_cliff import Cliff, cliff_in
from isatool.probes.rules.evidence import (
    FASTEST_LINK,
    Evidence,
    Row,
    Statement,
    alike,
    cited,
    fastest,
    is_below,
    rate,
)

_SHARE = 0.5
_LEAST_FOR_A_MEMCPY = 0.2
"""Healthy GPUs that share the host's memory read at 23 to 48% of their write's rate, in clpeak's results."""


def slow_readback(evidence: Evidence) -> Iterator[Statement]:
    pairs = []
    rows = [row for row in evidence.rates("copy") if row.is_large and row.value < FASTEST_LINK]
    for group in alike(rows, "direction"):
        read = fastest(row for row in group if row.setup.direction == "to-host")
        write = fastest(row for row in group if row.setup.direction == "to-device")
        # Odd addresses are the alignment rule's matter.
        if read and write and (read.setup.alignment or 16) >= 16 and is_below(read, _SHARE, write):
            pairs.append((read, write))
    pairs = [(read, write) for read, write in pairs if not _is_the_hosts_memcpy(evidence, read, write)]
    if not pairs:
        return
    read, write = pairs[0]
    kind = f"{read.setup.memory} memory" if read.setup.memory else "the host"
    message = (
        f"Reading from the device into {kind} reaches {rate(read.value)}, {read.value / write.value:.0%} of "
        f"the {rate(write.value)} of writing to it."
    )
    cause, advice, support = _cause(evidence, read, write)
    yield Statement(
        "slow-readback",
        "Slow readback",
        f"{message} {cause}",
        cited(*(row for pair in pairs for row in pair), *support),
        advice,
    )


def _is_the_hosts_memcpy(evidence: Evidence, read: Row, write: Row) -> bool:
    """A GPU that shares the host's memory reads back with the CPU's memcpy, and can do no better."""
    memcpy = fastest(row for row in evidence.rates("mapped-copy", direction="to-host") if row.is_large)
    # A map that takes as long as a write has crossed a link, so the likeness would be chance.
    has_link = any(_SHARE < row.value / write.value < 1 / _SHARE for row in evidence.rates("map"))
    is_alike = memcpy is not None and 0.8 < read.value / memcpy.value < 1.25
    return is_alike and not has_link and not is_below(read, _LEAST_FOR_A_MEMCPY, write)


def _cause(evidence: Evidence, read: Row, write: Row) -> tuple[str, str, list[Row]]:
    cliff = cliff_in(evidence, "to-host")
    if cliff and _explains(cliff, read) and not is_below(cliff.fast, _SHARE, write):
        certainty = "The cause is" if read.setup.alignment else "The likely cause is"
        return (
            f"{certainty} the host buffer's alignment: aligned to {cliff.fast.setup.alignment:,} bytes, "
            f"it reaches {rate(cliff.fast.value)}.",
            f"Align the host buffer to {cliff.fast.setup.alignment:,} bytes, or read into pinned memory.",
            [cliff.fast],
        )
    if evidence.device.api == "vulkan" and read.setup.memory is None:
        # clpeak copies to a staging buffer of any host-visible type, which the driver allocates and aligns.
        return (
            "The staging buffer is the API's own, so its memory type or the platform is the cause.",
            "Try a HOST_CACHED memory type for it. `isatool probe transfer` measures each type.",
            [],
        )
    others = evidence.rates("copy", "map", direction="to-host")
    best = fastest(row for row in others if row.is_large and row.value < FASTEST_LINK)
    advice = (
        "Align the host buffer to 64 bytes or more, or read into pinned memory. "
        "`isatool probe transfer` shows which of them helps."
    )
    if best and not is_below(best, _SHARE, write):
        way = (
            "Mapping the buffer"
            if best.setup.operation == "map"
            else f"A read into {best.setup.memory or 'other'} memory"
        )
        cause = f"{way} reaches {rate(best.value)}, so the link is sound, and the cause is the host's buffer."
        return cause, advice, [best]
    if read.setup.memory in ("pinned", "usm"):
        return (
            "The buffer is the API's own, so the cause is in the platform or the driver.",
            "Check that the process runs on the GPU's NUMA node, and try the IOMMU's pass-through mode.",
            [],
        )
    return "The usual cause is a host buffer that malloc aligned to only 16 bytes.", advice, []


def _explains(cliff: Cliff, read: Row) -> bool:
    is_misaligned = (read.setup.alignment or 0) < (cliff.fast.setup.alignment or 0)
    return is_misaligned and cliff.slow.setup.memory == read.setup.memory
