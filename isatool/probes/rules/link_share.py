"""The best transfers against the PCIe link's limit."""

from collections.abc import Iterator

from isatool.probes.rules.evidence import Evidence, Statement, cited, fastest, rate
from isatool.results.probe_setup import TRANSFER_QUEUE

_SLOW = 0.4
"""Packet headers leave 80 to 92% of the link, and hosts that give 55% are common."""


def link_share(evidence: Evidence) -> Iterator[Statement]:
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
        message += " So that link is not the way that the data takes."
    if best >= _SLOW * limit:
        yield Statement("link-share", "Transfers against the link", message, cited(write, read), fault=False)
        return
    advice = (
        "See with `lspci -vv`, during a transfer, whether the link trains to that speed. Run on the GPU's "
        "NUMA node, and look for other traffic through the same switch."
    )
    yield Statement("slow-link", "Transfers far below the link", message, cited(write, read), advice)
