"""Transfers with malloc's memory, which a driver must stage or pin each time, against the API's own."""

from collections.abc import Iterator

from isatool.probes.rules.evidence import (
    DIRECTIONS,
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
from isatool.probes.rules.slow_readback import slow_readback
from isatool.results.probe_setup import Direction

_SHARE = 0.5


def pageable_memory(evidence: Evidence) -> Iterator[Statement]:
    # A read that is slow beside the same write has a finding of its own.
    directions: list[Direction] = ["to-device"] if any(slow_readback(evidence)) else ["to-device", "to-host"]
    pairs = [pair for direction in directions if (pair := _best_pair(evidence, direction))]
    if not (slow := [(pageable, pinned) for pageable, pinned in pairs if is_below(pageable, _SHARE, pinned)]):
        return
    message = " ".join(
        f"Copies {DIRECTIONS[pageable.setup.direction]} reach {rate(pageable.value)} with pageable memory, "
        f"{pageable.value / pinned.value:.0%} of the {rate(pinned.value)} with "
        f"{'host USM' if pinned.setup.memory == 'usm' else 'pinned memory'}."
        for pageable, pinned in slow
    )
    yield Statement(
        "pageable-memory",
        "Pageable memory is slow to transfer",
        message,
        cited(*(row for pair in slow for row in pair)),
        "Use pinned memory: have the API allocate the host's buffer, in place of malloc or new.",
        # The probes try pageable memory on purpose, and it is slower on most healthy machines.
        fault=slow[0][0].measurement.line is not None,
    )


def _best_pair(evidence: Evidence, direction: Direction) -> tuple[Row, Row] | None:
    """The fastest pageable row that has a like pinned one. Alignment is another rule's matter."""
    copies = evidence.rates("copy", direction=direction)
    rows = [row for row in copies if row.is_large and not row.may_be_flattered and row.value < FASTEST_LINK]
    pairs = []
    for group in alike(rows, "memory", "alignment", "blocking"):
        pageable = fastest(row for row in group if row.setup.memory == "pageable")
        pinned = fastest(row for row in group if row.setup.memory in ("pinned", "usm"))
        if pageable and pinned:
            pairs.append((pageable, pinned))
    return max(pairs, key=lambda pair: pair[0].value, default=None)
