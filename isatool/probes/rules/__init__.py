"""Rules: pure functions of one device's measurements, whether measured here or read from a log."""

from collections.abc import Mapping, Sequence

from isatool.probes.rules.evidence import Diagnostic, Evidence, Rule
from isatool.probes.rules.kernels import cache_levels, first_use, mad_shapes, slow_stream, uncached_memory
from isatool.probes.rules.peer_copies import peer_copies
from isatool.probes.rules.slow_copy import slow_copy
from isatool.probes.rules.transfers import alignment_cliff, link_share, pageable_memory, slow_readback
from isatool.probes.rules.validity import compression, implausible_result
from isatool.results.probe import ProbedDevice, ProbeFinding, ProbeMeasurement

_ANY_DEVICE: tuple[Rule, ...] = (implausible_result, cache_levels, peer_copies)
_SPEED: tuple[Rule, ...] = (
    alignment_cliff,
    slow_readback,
    pageable_memory,
    link_share,
    slow_stream,
    slow_copy,
    uncached_memory,
    compression,
    first_use,
    mad_shapes,
)
"""A CPU driver has no link, copy engine or memory of its own for these to judge."""


def diagnose(
    devices: Sequence[ProbedDevice], measurements: Sequence[ProbeMeasurement]
) -> tuple[list[ProbeFinding], list[ProbeFinding]]:
    """Returns the findings and the observations."""
    positions = {id(each): position for position, each in enumerate(measurements)}
    by_device: dict[str, list[ProbeMeasurement]] = {device.label: [] for device in devices}
    for each in measurements:
        by_device[each.device].append(each)
    findings: list[ProbeFinding] = []
    observations: list[ProbeFinding] = []
    for device in devices:
        evidence = Evidence(device, by_device[device.label])
        for rule in _ANY_DEVICE if device.kind == "cpu" else _SPEED + _ANY_DEVICE:
            for diagnostic in rule(evidence):
                (findings if diagnostic.fault else observations).append(
                    finding_of(diagnostic, device, positions)
                )
    return findings, observations


def finding_of(diagnostic: Diagnostic, device: ProbedDevice, positions: Mapping[int, int]) -> ProbeFinding:
    """`positions` gives each measurement's place in the run, by its `id`."""
    return ProbeFinding(
        id=diagnostic.id,
        title=diagnostic.title,
        message=diagnostic.message,
        advice=diagnostic.advice,
        device=device.label,
        measurements=sorted({positions[id(each)] for each in diagnostic.evidence}),
        lines=sorted({each.line for each in diagnostic.evidence if each.line is not None}),
    )
