"""Rules: pure functions of one device's measurements, whether measured here or read from a log."""

from collections.abc import Mapping, Sequence

from isatool.probes.rules.alignment_cliff import alignment_cliff
from isatool.probes.rules.cache_levels import cache_levels
from isatool.probes.rules.compression import compression
from isatool.probes.rules.evidence import Evidence, Rule, Statement
from isatool.probes.rules.first_use import first_use
from isatool.probes.rules.implausible_result import implausible_result
from isatool.probes.rules.link_share import link_share
from isatool.probes.rules.mad_shapes import mad_shapes
from isatool.probes.rules.pageable_memory import pageable_memory
from isatool.probes.rules.peer_copies import peer_copies
from isatool.probes.rules.slow_copy import slow_copy
from isatool.probes.rules.slow_readback import slow_readback
from isatool.probes.rules.slow_stream import slow_stream
from isatool.probes.rules.uncached_memory import uncached_memory
from isatool.results.probe import Measurement, ProbedDevice, ProbeFinding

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
    devices: Sequence[ProbedDevice], measurements: Sequence[Measurement]
) -> tuple[list[ProbeFinding], list[ProbeFinding]]:
    """The findings, and the observations."""
    positions = {id(each): position for position, each in enumerate(measurements)}
    by_device: dict[str, list[Measurement]] = {device.label: [] for device in devices}
    for each in measurements:
        by_device[each.device].append(each)
    findings: list[ProbeFinding] = []
    observations: list[ProbeFinding] = []
    for device in devices:
        evidence = Evidence(device, by_device[device.label])
        for rule in _ANY_DEVICE if device.kind == "cpu" else _SPEED + _ANY_DEVICE:
            for statement in rule(evidence):
                (findings if statement.fault else observations).append(
                    finding_of(statement, device, positions)
                )
    return findings, observations


def finding_of(statement: Statement, device: ProbedDevice, positions: Mapping[int, int]) -> ProbeFinding:
    """`positions` gives each measurement's place in the run, by its `id`."""
    return ProbeFinding(
        id=statement.id,
        title=statement.title,
        message=statement.message,
        advice=statement.advice,
        device=device.label,
        measurements=sorted({positions[id(each)] for each in statement.evidence}),
        lines=sorted({each.line for each in statement.evidence if each.line is not None}),
    )
