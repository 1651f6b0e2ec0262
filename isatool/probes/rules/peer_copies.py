"""The rule on whether peer copies are direct, and whether they are faster than staging."""

from collections import defaultdict
from collections.abc import Iterator

from isatool.probes.rules.evidence import Diagnostic, Evidence, ResultRow, cited, is_below, rate
from isatool.results.peer import PeerRoute

_SHARE = 0.8


def peer_copies(evidence: Evidence) -> Iterator[Diagnostic]:
    """Peers with the same diagnostic share one, which has the figures of the slowest."""
    staged = {row.setup.peer: row for row in evidence.rates("copy", direction="peer", pattern="staged")}
    by_kind: dict[tuple[str, str], list[tuple[str | None, Diagnostic]]] = defaultdict(list)
    for row in sorted(evidence.rates("copy", direction="peer"), key=lambda row: row.value):
        if route := row.measurement.route:
            diagnostic = _diagnostic(row, route, staged.get(row.setup.peer))
            by_kind[diagnostic.id, diagnostic.title].append((row.setup.peer, diagnostic))
    for (_, slowest), *others in by_kind.values():
        also = f" The same holds for {', '.join(str(peer) for peer, _ in others)}." if others else ""
        more = [measurement for _, diagnostic in others for measurement in diagnostic.evidence]
        yield slowest._replace(message=slowest.message + also, evidence=[*slowest.evidence, *more])


def _diagnostic(row: ResultRow, route: PeerRoute, staged: ResultRow | None) -> Diagnostic:
    copy, evidence = f"The copy to {row.setup.peer} runs at {rate(row.value)}", route.evidence
    likely = "" if route.proven else "probably "
    answers = {
        "direct": f"It is {likely}direct",
        "staged": f"It is {likely}staged in host memory",
        "unknown": "Whether it is direct cannot be told",
    }
    answer = f"{answers[route.answer]}: {'; '.join(route.reasons)}."
    if row.setup.pattern == "unflagged":
        return Diagnostic(
            "unflagged-peer-copy",
            "Without the P2P flag, a copy goes to the host",
            f"{copy}, with the sync that takes the data on to the card. {answer} The copy call alone is "
            f"one hop, which runs at {rate(evidence.to_host)}.",
            cited(row),
            "For a direct copy, allocate the destination with XRT_BO_FLAGS_P2P, or with "
            "XCL_MEM_EXT_P2P_BUFFER and CL_MEM_EXT_PTR_XILINX.",
            fault=False,
        )
    if route.answer == "staged":
        return Diagnostic(
            "staged-peer-copy",
            f"Peer copies {likely}go through the host",
            f"{copy}. {answer}",
            cited(row),
            "Look in the kernel's log for a refused peer-to-peer mapping. Otherwise stage in pieces "
            f"yourself: with both hops at work, that could reach an estimated {rate(evidence.overlapped)}.",
        )
    if staged and not evidence.in_host_memory and is_below(row, _SHARE, staged):
        advice = "Stage these copies through pinned memory."
        if evidence.topology in ("one-host-bridge", "two-host-bridges"):
            advice += " Or put both cards under one PCIe switch: a CPU is often slow between its own ports."
        message = f"{copy}, and staged by hand at {rate(staged.value)}. {answer}"
        return Diagnostic(
            "slow-peer-copy", "Peer copies lose to staging", message, cited(row, staged), advice
        )
    if route.answer == "direct":
        name, title = "direct-peer-copy", f"Peer copies are {likely}direct"
    else:
        name, title = "unknown-peer-route", "The route of peer copies is unknown"
    return Diagnostic(name, title, f"{copy}. {answer}", cited(row), fault=False)
