"""Kernels that read their buffers at the rate of a link, and not of a GPU's own memory."""

from collections.abc import Iterator

from isatool.base.wording import number
from isatool.probes.rules.evidence import Evidence, Row, Statement, cited, fastest, is_below, rate

_FASTEST_PCIE = 64.0
"""GB/s of PCIe 5 x16."""
_MOST_FLOPS_PER_BYTE = 250
"""By their ratings, GPUs are built for 10 to 100, and an integrated one on a single channel for about 200."""
_SHARE_OF_THE_SAME_GPU = 0.1
IN_HOST_MEMORY = "That is the rate of a link: the buffers are probably in the host's memory."


def slow_stream(evidence: Evidence) -> Iterator[Statement]:
    stream = best_stream(evidence)
    mads = (row for row in evidence.rows if row.setup.operation == "mad" and row.setup.type == "fp32")
    peak = fastest(row for row in mads if row.measurement.unit == "GFLOP/s")
    if stream and peak and stream.value < min(_FASTEST_PCIE, peak.value / _MOST_FLOPS_PER_BYTE):
        yield Statement(
            "slow-stream",
            "Kernels reach memory far too slowly",
            f"The best stream kernel reaches {rate(stream.value)}, on a GPU that does {number(peak.value)} "
            f"GFLOP/s. {IN_HOST_MEMORY}",
            cited(stream, peak),
            "Allocate the buffers in the device's own memory, with no host pointer or host access asked for. "
            "If they already are, the driver or a layer over it has placed them wrongly.",
        )


def best_stream(evidence: Evidence) -> Row | None:
    return fastest(row for row in evidence.rates("stream", memory="device") if row.is_large)


def crosses_a_link(slow: Row, fast: Row) -> bool:
    """Takes two rows of one test on one GPU."""
    is_stream = slow.setup.operation == "stream" and slow.measurement.unit == "GB/s"
    return is_stream and slow.value < _FASTEST_PCIE and is_below(slow, _SHARE_OF_THE_SAME_GPU, fast)
