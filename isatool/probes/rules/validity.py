"""Rules on results that cannot be trusted: errors, hangs, wrong data and impossible rates."""

from collections.abc import Iterator

from isatool.probes.rules.evidence import (
    BEYOND_CACHES,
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
from isatool.results.probe import ProbeMeasurement, Status

_NOT_RESULTS: dict[Status, tuple[str, str, str]] = {
    "wrong": (
        "Wrong data",
        "left wrong data",
        "Trust no figure of this kind from this driver, and report it with `isatool bug`.",
    ),
    "invalid": (
        "Values that are not results",
        "gave a value that cannot be a measurement",
        "Leave them out. Their timer read zero or ran backwards, or too little moved to show.",
    ),
    "failed": ("Failed tests", "failed", "Leave them out, and report the error to the driver's maintainers."),
}
_CLOCK_SLACK = 1.05


def implausible_result(evidence: Evidence) -> Iterator[Diagnostic]:
    for status, (title, verb, advice) in _NOT_RESULTS.items():
        if rows := [each for each in evidence.measurements if each.status == status]:
            yield Diagnostic("implausible-result", title, _message(rows, verb), rows, advice)
    if hung := [each for each in evidence.measurements if each.status == "timeout"]:
        advice = "Look in the system's log (`dmesg` on Linux) for a GPU reset or an expired fence."
        # A log that stops may only have been cut off.
        yield Diagnostic(
            "hang",
            "Tests that did not finish",
            _message(hung, "did not finish"),
            hung,
            advice,
            fault=hung[0].line is None,
        )
    if evidence.device.kind != "cpu":
        yield from _beyond_limits(evidence)


def _beyond_limits(evidence: Evidence) -> Iterator[Diagnostic]:
    limit = evidence.device.memory_gbytes_per_second
    beyond = [
        row
        for row in evidence.rates("copy", "rectangle", "image")
        if row.setup.direction in ("to-device", "to-host") and row.value > FASTEST_LINK
    ] + [
        row
        for row in evidence.rates("copy", "stream", data="random", memory="device")
        if limit and (row.setup.size or 0) >= 2 * BEYOND_CACHES and row.traffic > limit * _CLOCK_SLACK
    ]
    if beyond:
        first = beyond[0]
        ceiling = (
            f"the memory's limit of {rate(limit)}"
            if limit and first.setup.memory == "device"
            else "any link to a host"
        )
        yield Diagnostic(
            "implausible-result",
            "Rates beyond the hardware",
            f"{first.measurement.test} shows {rate(first.traffic)}, which is beyond {ceiling}.",
            cited(*beyond),
            "The timer missed part of the work. Time it on the host's clock, up to a full wait.",
        )
    if idle := [row for row in evidence.rates("map", "unmap") if row.value > FASTEST_LINK]:
        yield Diagnostic(
            "no-data-moved",
            "Maps that move no data",
            f"{idle[0].measurement.test} shows {rate(idle[0].value)}. "
            "It had nothing to move, so that is no bandwidth.",
            cited(*idle),
            fault=False,
        )


def _message(rows: list[ProbeMeasurement], verb: str) -> str:
    first = f"{rows[0].test}: {rows[0].reason}" if rows[0].reason else f"{rows[0].test}."
    return (
        f"One test {verb}. {first}" if len(rows) == 1 else f"{len(rows):,} tests {verb}. The first is {first}"
    )


_COMPRESSION_SHARE = 0.75


def compression(evidence: Evidence) -> Iterator[Diagnostic]:
    pairs: list[tuple[ResultRow, ResultRow]] = []
    rows = [row for row in evidence.rates("copy", "fill", "stream", "reuse") if row.is_large]
    for group in group_by_setup(rows, "data", "compressed"):
        baseline = fastest(row for row in group if row.setup.data == "random") or fastest(
            row for row in group if row.setup.compressed is False
        )
        zeros = [row for row in group if row.setup.data == "zeros"]
        pairs += [
            (row, baseline) for row in zeros if baseline and is_below(baseline, _COMPRESSION_SHARE, row)
        ]
    if not pairs:
        return
    inflated, baseline = max(pairs, key=lambda pair: pair[0].value / pair[1].value)
    without = "with random data" if baseline.setup.data == "random" else "without compression"
    yield Diagnostic(
        "implausible-result",
        "Compression flatters zeros",
        f"A {inflated.setup.operation} of zeros shows {rate(inflated.value)}, "
        f"{inflated.value / baseline.value:.1f} times the {rate(baseline.value)} {without}. "
        "The memory is compressed, and most of those bytes never move.",
        cited(*(row for pair in pairs for row in pair)),
        "Fill buffers with random data before timing them, and do not quote these figures as bandwidth.",
    )
