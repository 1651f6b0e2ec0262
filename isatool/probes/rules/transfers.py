"""Rules on transfers between host and device: alignment, readback, pageable memory and the link."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from isatool.base.wording import counted
from isatool.probes.rules.evidence import (
    DIRECTIONS,
    FASTEST_LINK,
    Diagnostic,
    Evidence,
    ResultRow,
    cited,
    fastest,
    group_by_setup,
    is_below,
    rate,
)
from isatool.results.probe_setup import TRANSFER_QUEUE, Direction

_CLIFF_SHARE, _RECOVERED_SHARE = 0.5, 0.85
_MIN_ALLOCATOR_ALIGNMENT = 4
"""No allocator aligns to less, so a cliff below it affects only transfers from odd offsets."""


class AlignmentCliff(NamedTuple):
    slow: ResultRow
    """The slow row with the largest alignment."""
    fast: ResultRow
    """The row with the smallest alignment that reaches the full rate."""
    sweep: list[ResultRow]


def alignment_cliff(evidence: Evidence) -> Iterator[Diagnostic]:
    directions: tuple[Direction, ...] = ("to-host", "to-device")
    for direction, opposite in zip(directions, reversed(directions), strict=True):
        if not (cliff := cliff_in(evidence, direction)):
            continue
        slow, fast, sweep = cliff
        too_little, enough = slow.setup.alignment or 1, fast.setup.alignment or 1
        others = _sweeps(evidence, opposite)
        is_one_way = others and not any(is_below(other[0], _RECOVERED_SHARE, other[-1]) for other in others)
        yield Diagnostic(
            "alignment-cliff",
            f"Alignment cliff, {DIRECTIONS[direction]}",
            f"With {slow.setup.memory or 'host'} memory aligned to {counted(too_little, 'byte')}, copies "
            f"{DIRECTIONS[direction]} reach {rate(slow.value)}, against {rate(fast.value)} at "
            f"{counted(enough, 'byte')}."
            + (f" Copies {DIRECTIONS[opposite]} have no such cliff." if is_one_way else ""),
            cited(*sweep),
            f"Align host buffers, and offsets into them, to {counted(enough, 'byte')} (aligned_alloc, "
            "posix_memalign), or have the API allocate them. malloc and new promise only 16.",
            fault=too_little >= _MIN_ALLOCATOR_ALIGNMENT,
        )


def cliff_in(evidence: Evidence, direction: Direction) -> AlignmentCliff | None:
    cliffs = filter(None, map(_cliff_of, _sweeps(evidence, direction)))
    return max(cliffs, key=lambda cliff: (cliff.slow.setup.alignment, -cliff.slow.value), default=None)


def _cliff_of(sweep: list[ResultRow]) -> AlignmentCliff | None:
    """All rows below some alignment are slow and none above it is, which one noisy row cannot fake."""
    top = sweep[-1]
    slow = list(takewhile(lambda row: is_below(row, _CLIFF_SHARE, top), sweep))
    if not slow or any(is_below(row, _CLIFF_SHARE, top) for row in sweep[len(slow) :]):
        return None
    return AlignmentCliff(
        slow[-1], next(row for row in sweep[len(slow) :] if not is_below(row, _RECOVERED_SHARE, top)), sweep
    )


def _sweeps(evidence: Evidence, direction: Direction) -> list[list[ResultRow]]:
    rows = [
        row for row in evidence.rates("copy", direction=direction) if row.is_large and row.setup.alignment
    ]
    sweeps = [
        sorted(group, key=lambda row: row.setup.alignment or 0) for group in group_by_setup(rows, "alignment")
    ]
    return [sweep for sweep in sweeps if sweep[0].setup.alignment != sweep[-1].setup.alignment]


_READBACK_SHARE = 0.5
_MIN_MEMCPY_SHARE = 0.2
"""Healthy GPUs that share the host's memory read at 23 to 48% of their write's rate, in clpeak's results."""


def slow_readback(evidence: Evidence) -> Iterator[Diagnostic]:
    """PCIe is equally fast both ways, so a read should keep up with the same write."""
    pairs = []
    rows = [row for row in evidence.rates("copy") if row.is_large and row.value < FASTEST_LINK]
    for group in group_by_setup(rows, "direction"):
        read = fastest(row for row in group if row.setup.direction == "to-host")
        write = fastest(row for row in group if row.setup.direction == "to-device")
        # Misaligned addresses are left to `alignment_cliff`.
        if read and write and (read.setup.alignment or 16) >= 16 and is_below(read, _READBACK_SHARE, write):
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
    yield Diagnostic(
        "slow-readback",
        "Slow readback",
        f"{message} {cause}",
        cited(*(row for pair in pairs for row in pair), *support),
        advice,
    )


def _is_the_hosts_memcpy(evidence: Evidence, read: ResultRow, write: ResultRow) -> bool:
    """A GPU that shares the host's memory reads back with the CPU's memcpy, and can do no better."""
    memcpy = fastest(row for row in evidence.rates("mapped-copy", direction="to-host") if row.is_large)
    # A map that takes as long as a write has crossed a link, so the similar rate would be chance.
    has_link = any(
        _READBACK_SHARE < row.value / write.value < 1 / _READBACK_SHARE for row in evidence.rates("map")
    )
    is_alike = memcpy is not None and 0.8 < read.value / memcpy.value < 1.25
    return is_alike and not has_link and not is_below(read, _MIN_MEMCPY_SHARE, write)


def _cause(evidence: Evidence, read: ResultRow, write: ResultRow) -> tuple[str, str, list[ResultRow]]:
    cliff = cliff_in(evidence, "to-host")
    if cliff and _explains(cliff, read) and not is_below(cliff.fast, _READBACK_SHARE, write):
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
    if best and not is_below(best, _READBACK_SHARE, write):
        way = (
            "Mapping the buffer"
            if best.setup.operation == "map"
            else f"A read into {best.setup.memory or 'other'} memory"
        )
        cause = (
            f"{way} reaches {rate(best.value)}, so the link is healthy, and the cause is the host's buffer."
        )
        return cause, advice, [best]
    if read.setup.memory in ("pinned", "usm"):
        return (
            "The buffer is the API's own, so the cause is in the platform or the driver.",
            "Check that the process runs on the GPU's NUMA node, and try the IOMMU's pass-through mode.",
            [],
        )
    return "The usual cause is a host buffer that malloc aligned to only 16 bytes.", advice, []


def _explains(cliff: AlignmentCliff, read: ResultRow) -> bool:
    is_misaligned = (read.setup.alignment or 0) < (cliff.fast.setup.alignment or 0)
    return is_misaligned and cliff.slow.setup.memory == read.setup.memory


_PAGEABLE_SHARE = 0.5


def pageable_memory(evidence: Evidence) -> Iterator[Diagnostic]:
    """A driver must stage or pin malloc's memory for each transfer, which the API's own memory avoids."""
    # A read that is slow beside the same write has a finding of its own.
    directions: list[Direction] = ["to-device"] if any(slow_readback(evidence)) else ["to-device", "to-host"]
    pairs = [pair for direction in directions if (pair := _best_pair(evidence, direction))]
    if not (
        slow := [
            (pageable, pinned) for pageable, pinned in pairs if is_below(pageable, _PAGEABLE_SHARE, pinned)
        ]
    ):
        return
    message = " ".join(
        f"Copies {DIRECTIONS[pageable.setup.direction]} reach {rate(pageable.value)} with pageable memory, "
        f"{pageable.value / pinned.value:.0%} of the {rate(pinned.value)} with "
        f"{'host USM' if pinned.setup.memory == 'usm' else 'pinned memory'}."
        for pageable, pinned in slow
    )
    yield Diagnostic(
        "pageable-memory",
        "Pageable memory is slow to transfer",
        message,
        cited(*(row for pair in slow for row in pair)),
        "Use pinned memory: have the API allocate the host's buffer, in place of malloc or new.",
        # The probes try pageable memory on purpose, and it is slower on most healthy machines.
        fault=slow[0][0].measurement.line is not None,
    )


def _best_pair(evidence: Evidence, direction: Direction) -> tuple[ResultRow, ResultRow] | None:
    """Returns the fastest pageable row that has a matching pinned one, at any alignment."""
    copies = evidence.rates("copy", direction=direction)
    rows = [row for row in copies if row.is_large and not row.may_be_compressed and row.value < FASTEST_LINK]
    pairs = []
    for group in group_by_setup(rows, "memory", "alignment", "blocking"):
        pageable = fastest(row for row in group if row.setup.memory == "pageable")
        pinned = fastest(row for row in group if row.setup.memory in ("pinned", "usm"))
        if pageable and pinned:
            pairs.append((pageable, pinned))
    return max(pairs, key=lambda pair: pair[0].value, default=None)


_SLOW_LINK_SHARE = 0.4
"""Packet headers leave 80 to 92% of the link, and hosts that give 55% are common."""


def link_share(evidence: Evidence) -> Iterator[Diagnostic]:
    link = evidence.device.link
    rows = [row for row in evidence.rates("copy") if row.is_large and row.setup.memory in ("pinned", "usm")]
    write, read = (
        fastest(row for row in rows if row.setup.direction == way) for way in ("to-device", "to-host")
    )
    if not (link and write and read):
        return
    limit = link.gbytes_per_second
    message = (
        f"Pinned transfers reach {rate(write.value)} to the device and {rate(read.value)} back: "
        f"{write.value / limit:.0%} and {read.value / limit:.0%} of the {rate(limit)} of "
        f"PCIe {link.generation} x{link.lanes}."
    )
    if queued := [row for row in (write, read) if row.setup.variant == TRANSFER_QUEUE]:
        which = "Both are" if len(queued) == 2 else f"The {'first' if queued[0] is write else 'second'} is"
        message += f" {which} on the transfer queue."
    best = max(write.value, read.value)
    if best > limit:
        message += " The data therefore does not cross that link."
    if best >= _SLOW_LINK_SHARE * limit:
        yield Diagnostic("link-share", "Transfers against the link", message, cited(write, read), fault=False)
        return
    advice = (
        "See with `lspci -vv`, during a transfer, whether the link trains to that speed. Run on the GPU's "
        "NUMA node, and look for other traffic through the same switch."
    )
    yield Diagnostic("slow-link", "Transfers far below the link", message, cited(write, read), advice)
