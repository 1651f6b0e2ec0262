"""A map that copies nothing takes microseconds at any size, and the tools print that as a rate."""

from isatool.probes.logs.model import Entry, LoggedResult

MOVED_NOTHING = LoggedResult("skipped", reason="No data had to move, so it has no rate.")
# clpeak 2 draws the line at the same multiple.
_TIMES_THE_BEST_COPY = 3
# With no copy to compare with, the limit is twice the one-way rate of the fastest link, NVLink-C2C.
_FASTER_THAN_ANY_LINK = 900.0


def without_empty_maps(entries: list[Entry]) -> list[Entry]:
    """Marks the maps that moved no data as skipped. `entries` are the rows of one run."""
    # clpeak, which gives no sizes, maps the very buffer that it copies. One direction alone may be slow.
    copies = [entry for entry in entries if _rate(entry, "copy") and entry.test.setup.size is None]
    most = _FASTER_THAN_ANY_LINK
    if {"to-host", "to-device"} <= {entry.test.setup.direction for entry in copies}:
        most = _TIMES_THE_BEST_COPY * max(_rate(entry, "copy", "mapped-copy") for entry in entries)
    return [
        entry._replace(outcome=MOVED_NOTHING, note=f"The log has {rate:,.2f} GB/s.")
        if (rate := _rate(entry, "map", "unmap")) > most
        else entry
        for entry in entries
    ]


def _rate(entry: Entry, *operations: str) -> float:
    is_wanted = entry.test.unit == "GB/s" and entry.test.setup.operation in operations
    return (entry.outcome.value or 0) if is_wanted else 0
