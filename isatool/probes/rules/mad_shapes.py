"""How much a peak owes to the shape of the chain that measured it."""

from collections.abc import Iterator

from isatool.probes.rules.evidence import Evidence, Statement, alike, cited, is_below


def mad_shapes(evidence: Evidence) -> Iterator[Statement]:
    rows = [row for row in evidence.rows if row.setup.operation == "mad" and row.setup.pattern]
    pairs = [
        (min(group, key=lambda row: row.value), max(group, key=lambda row: row.value))
        for group in alike(rows, "pattern")
    ]
    apart = [(slow, fast) for slow, fast in pairs if is_below(slow, 0.75, fast)]
    if not apart:
        return
    slow, fast = min(apart, key=lambda pair: pair[0].value / pair[1].value)
    command = slow.measurement.compare
    yield Statement(
        "mad-shape",
        "The peak depends on the chain's shape",
        f"{slow.setup.type} reaches {fast.value:,.0f} {fast.measurement.unit} as {fast.setup.pattern}, and "
        f"{slow.value:,.0f} as {slow.setup.pattern}.",
        cited(*(row for pair in apart for row in pair)),
        f"For the slow one's ISA, run `{' '.join(command)}`." if command else "",
        fault=False,
    )
