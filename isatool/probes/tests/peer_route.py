"""Infers a peer copy's route. No API reports it, so most answers are likely rather than proven."""

from isatool.probes.rules.evidence import rate
from isatool.results.peer import Answer, PeerEvidence, PeerRoute, Topology

# These thresholds are judgement, and have not been tuned on hardware.
_SAME_RATE = 1.15
"""Rates within this factor count as the same."""
_GROWN = 0.5
_BUSY, _IDLE = 0.6, 0.25

TOPOLOGIES: dict[Topology | None, str] = {
    "one-card": "both are on one card",
    "one-switch": "both are under one PCIe switch",
    "one-host-bridge": "their PCIe paths meet only in the CPU's host bridge",
    "two-host-bridges": "they are under different host bridges",
    None: "the PCIe topology is unknown",
}
_DECLARED = {
    True: "the driver declares peer access",
    False: "the buffer is not one that a peer can reach",
    None: "the API declares nothing about peer access",
}


def infer_route(value: float, evidence: PeerEvidence) -> PeerRoute:
    def route(answer: Answer, *reasons: str, proven: bool = False) -> PeerRoute:
        return PeerRoute(answer=answer, proven=proven, reasons=list(reasons), evidence=evidence)

    if evidence.in_host_memory:
        return route("unknown", "one of the two works in the host's memory, so every route passes through it")
    if evidence.seen_on_host:
        return route("staged", "the copied bytes were found in host memory afterwards", proven=True)
    speed = _speed(value, evidence)
    if value > _SAME_RATE * evidence.overlapped:
        return route("direct", speed, proven=True)

    like_staging = evidence.in_turn / _SAME_RATE <= value <= evidence.in_turn * _SAME_RATE
    traces = _traces_on_host(evidence)
    declared, topology = _DECLARED[evidence.declared], TOPOLOGIES[evidence.topology]
    # Any one sign can have another cause, and a slow link between peers can match staging's rate by chance.
    if len(traces) + like_staging >= 2:
        return route("staged", *traces, speed)
    # A driver's own bounce buffers need not count as the process's memory, so a quiet host proves little.
    cpu_is_idle = evidence.cpu_share < _IDLE
    is_near = evidence.topology in ("one-card", "one-switch")
    is_slower = value < evidence.in_turn / _SAME_RATE
    if evidence.declared and not traces and not like_staging and (is_near or is_slower or cpu_is_idle):
        return route("direct", declared, topology, speed, "the host shows no sign of staging")
    polls = ["the driver keeps the CPU busy in every copy"] * (evidence.hops_cpu_share >= _IDLE)
    return route("unknown", declared, topology, speed, *traces, *polls)


def _traces_on_host(evidence: PeerEvidence) -> list[str]:
    traces = []
    if evidence.host_growth >= _GROWN:
        traces.append(f"the process grew by {evidence.host_growth:.1f} times the copy's size")
    if evidence.cpu_share >= _BUSY and evidence.hops_cpu_share < _IDLE:
        traces.append(
            f"the CPU was busy for {evidence.cpu_share:.0%} of the time, against "
            f"{evidence.hops_cpu_share:.0%} in a plain transfer"
        )
    return traces


def _speed(value: float, evidence: PeerEvidence) -> str:
    in_turn, overlapped = rate(evidence.in_turn), rate(evidence.overlapped)
    if value > _SAME_RATE * evidence.overlapped:
        return f"it is faster than the slower hop to or from the host ({overlapped}), which no staging can be"
    if value > _SAME_RATE * evidence.in_turn:
        return f"it beats two hops in turn (estimated {in_turn}), but not two that overlap ({overlapped})"
    if value >= evidence.in_turn / _SAME_RATE:
        return f"its rate is that of two hops in turn (estimated {in_turn})"
    return f"it is slower than two hops in turn (estimated {in_turn})"
