"""Copy commands against what the memory can stream, and shaped copies against plain ones."""

from collections.abc import Iterator

from isatool.probes.naming import size_in_words
from isatool.probes.rules.evidence import (
    BEYOND_CACHES,
    DIRECTIONS,
    Diagnostic,
    Evidence,
    ResultRow,
    cited,
    fastest,
    is_below,
    rate,
)
from isatool.results.probe_setup import TRANSFER_QUEUE, Operation

_SLOW, _HEALTHY = 0.5, 0.75
_SHAPES: dict[Operation, tuple[str, float, str]] = {
    "rectangle": (
        "Rectangle",
        0.5,
        "Use a plain copy where the rows have no gaps. Otherwise pack them with a kernel first.",
    ),
    # Tiling costs some bandwidth on any GPU.
    "image": ("Image", 0.25, "Copy with a kernel, or keep data that is only moved in buffers."),
}
_APIS_WITH_COPY_QUEUES = ("vulkan", "level-zero")
_LONG_ENOUGH = 1e-3
"""From this many seconds, the host's clock and the device's, or two sizes, give the same rate."""


def slow_copy(evidence: Evidence) -> Iterator[Diagnostic]:
    yield from _against_stream(evidence)
    for operation in _SHAPES:
        for direction in DIRECTIONS:
            shaped = [row for row in evidence.rates(operation, direction=direction) if row.setup.size]
            if row := _largest(shaped):
                yield from _against_plain(evidence, row)


def _against_stream(evidence: Evidence) -> Iterator[Diagnostic]:
    streams = _from_memory(evidence.rates("stream"))
    stream = fastest(streams)
    copies = _from_memory(evidence.rates("copy", direction="on-device"))
    # A program gets the usual queue unless it asks, so a faster one is only a workaround.
    copy = fastest(row for row in copies if row.setup.variant != TRANSFER_QUEUE)
    queued = fastest(row for row in copies if row.setup.variant == TRANSFER_QUEUE)
    if not copy:
        return
    moves = (
        f"The copy command moves {rate(copy.traffic / 2)} of payload. It reads and writes each byte, so that "
        f"is {rate(copy.traffic)} of traffic"
    )
    if not stream:
        message = f"{moves}. Compare that figure with a stream kernel's, or with the memory's rating."
        yield Diagnostic("copy-rate", "A device copy counts twice", message, cited(copy), fault=False)
        return
    kernel = fastest(row for row in streams if row.setup.pattern == "copy" and row is not stream)
    limit = evidence.device.memory_gbytes_per_second
    figures = (
        f"{moves}: {copy.traffic / stream.traffic:.0%} of the "
        f"{rate(stream.traffic)} that the best stream kernel reaches"
        + (f", and {copy.traffic / limit:.0%} of the memory's limit of {rate(limit)}." if limit else ".")
        + (f" A copy kernel reaches {rate(kernel.traffic)} of traffic." if kernel else "")
        + (f" On the transfer queue the command reaches {rate(queued.traffic)} of traffic." if queued else "")
    )
    rows = cited(copy, stream, *filter(None, (kernel, queued)))
    if is_below(copy, _SLOW, stream):
        advice = _remedy(queued, stream, evidence.device.api)
        yield Diagnostic("slow-copy", "Slow copy on the device", figures, rows, advice)
    elif is_below(copy, _HEALTHY, stream):
        yield Diagnostic("copy-rate", "The device copy is below the stream", figures, rows, fault=False)
    else:
        yield Diagnostic("healthy-copy", "The device copy is healthy", figures, rows, fault=False)


def _remedy(queued: ResultRow | None, stream: ResultRow, api: str | None) -> str:
    if not queued and api in _APIS_WITH_COPY_QUEUES:
        return "Copy large buffers with a kernel, or try the copy command on another kind of queue."
    if not queued or is_below(queued, _SLOW, stream):
        return "Copy large buffers with a kernel."
    return "Copy large buffers on the transfer queue, or with a kernel."


def _against_plain(evidence: Evidence, shaped: ResultRow) -> Iterator[Diagnostic]:
    setup = shaped.setup
    assert setup.size
    noun, share, advice = _SHAPES[setup.operation]
    is_long = setup.size / (shaped.value * 1e9) >= _LONG_ENOUGH
    plain = min(
        (
            row
            for row in evidence.rates("copy", direction=setup.direction)
            if row.is_large
            and not row.may_be_compressed
            and row.setup.variant != TRANSFER_QUEUE
            and setup.memory in (None, "image", row.setup.memory)
            and setup.alignment in (None, row.setup.alignment)
            and (is_long or (row.setup.size, row.setup.clock) == (setup.size, setup.clock))
        ),
        key=lambda row: row.value,
        default=None,
    )
    if plain and is_below(shaped, share, plain):
        rows = f" in rows of {size_in_words(setup.row_bytes)}" if setup.row_bytes else ""
        yield Diagnostic(
            "slow-copy",
            f"Slow {noun.lower()} copies, {DIRECTIONS[setup.direction]}",
            f"{noun} copies of {size_in_words(setup.size)}{rows} reach {rate(shaped.value)} of payload, "
            f"{shaped.traffic / plain.traffic:.0%} of a plain copy's {rate(plain.value)}.",
            cited(shaped, plain),
            advice,
        )


def _largest(rows: list[ResultRow]) -> ResultRow | None:
    baseline = [row for row in rows if row.is_large and not row.may_be_compressed]
    return max(baseline, key=lambda row: (row.setup.size, row.value), default=None)


def _from_memory(rows: list[ResultRow]) -> list[ResultRow]:
    """Returns the rows that neither a cache nor compression helps."""
    rows = [
        row
        for row in rows
        if row.setup.memory in (None, "device")
        and (row.setup.size or BEYOND_CACHES) >= BEYOND_CACHES
        and not row.may_be_compressed
    ]
    return [row for row in rows if row.setup.data == "random"] or rows
