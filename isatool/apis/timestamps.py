"""Converts a device's timestamps to seconds."""

from collections.abc import Sequence

from isatool.apis.protocol import Spans


def spans_of(
    ticks: Sequence[int], host_seconds: float, nanoseconds_per_tick: float, valid_bits: int
) -> Spans:
    """`ticks` has each dispatch's start and then its end. The counter wraps at its valid bits.

    An end that precedes its start therefore gives an enormous time, which the sampler rejects.
    """
    period, wrap = nanoseconds_per_tick * 1e-9, 2**valid_bits
    dispatches = [(end - start) % wrap * period for start, end in zip(ticks[::2], ticks[1::2], strict=True)]
    return Spans(dispatches, (ticks[-1] - ticks[0]) % wrap * period, host_seconds)
