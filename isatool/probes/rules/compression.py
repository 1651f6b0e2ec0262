"""Buffers of zeros that compression lets move faster than any real data could."""

from collections.abc import Iterator

from isatool.probes.rules.evidence import Evidence, Row, Statement, alike, cited, fastest, is_below, rate

_SHARE = 0.75


def compression(evidence: Evidence) -> Iterator[Statement]:
    pairs: list[tuple[Row, Row]] = []
    rows = [row for row in evidence.rates("copy", "fill", "stream", "reuse") if row.is_large]
    for group in alike(rows, "data", "compressed"):
        honest = fastest(row for row in group if row.setup.data == "random") or fastest(
            row for row in group if row.setup.compressed is False
        )
        zeros = [row for row in group if row.setup.data == "zeros"]
        pairs += [(row, honest) for row in zeros if honest and is_below(honest, _SHARE, row)]
    if not pairs:
        return
    flattered, honest = max(pairs, key=lambda pair: pair[0].value / pair[1].value)
    without = "with random data" if honest.setup.data == "random" else "without compression"
    yield Statement(
        "implausible-result",
        "Compression flatters zeros",
        f"A {flattered.setup.operation} of zeros shows {rate(flattered.value)}, "
        f"{flattered.value / honest.value:.1f} times the {rate(honest.value)} {without}. "
        "The memory is compressed, and most of those bytes never move.",
        cited(*(row for pair in pairs for row in pair)),
        "Fill buffers with random data before timing them, and do not quote these figures as bandwidth.",
    )
