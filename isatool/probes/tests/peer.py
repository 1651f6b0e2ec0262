"""Copies between two devices, timed while the host is watched for signs of staging."""

import mmap
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter, process_time
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from isatool.base.errors import Unsupported
from isatool.base.registry import api_title
from isatool.probes.backends import PROBE_APIS
from isatool.probes.backends.protocol import Bytes, CopyPath, PathName, PeerPair
from isatool.probes.limits import topology_of
from isatool.probes.tests.harness import Harness, ProbeValue, require_equal, summed
from isatool.probes.tests.model import MIB, ProbeTest, Scope
from isatool.probes.tests.peer_route import infer_route
from isatool.results.peer import PeerEvidence
from isatool.results.probe_setup import Setup


def tests(scope: Scope) -> Iterator[ProbeTest]:
    device = scope.device
    # Checking a P2P buffer has the CPU read it across the bus, at some megabytes a second.
    size = scope.size((16 if device.api == "xrt" else 64) * MIB, 2 * MIB)
    copy = Setup(operation="copy", direction="peer", memory="device", data="random", clock="host")
    if not scope.peers:
        yield ProbeTest(copy, partial(no_peer, device.api))
    for position, peer in scope.peers.items():
        ends = PeerEndpoints(
            str(device.api), scope.position, position, (device.pci_address, peer.pci_address)
        )
        to_peer = replace(copy, size=size, peer=peer.label)
        yield ProbeTest(replace(to_peer, pattern="direct"), partial(api_copy, ends, "direct"))
        yield ProbeTest(replace(to_peer, pattern="staged"), partial(staged, ends))
        if device.api == "xrt":
            yield ProbeTest(replace(to_peer, pattern="unflagged"), partial(api_copy, ends, "unflagged"))


class PeerEndpoints(NamedTuple):
    api: str
    source: int
    destination: int
    pci_addresses: tuple[str | None, str | None]


class _Observed(NamedTuple):
    figure: ProbeValue
    cpu_share: float
    host_growth: float
    seen_on_host: bool | None


_growths: dict[tuple[PeerEndpoints, PathName], float] = {}
"""A driver may keep its bounce buffer, so a repeat of the same copy would show no growth."""


def no_peer(api: str | None, harness: Harness, setup: Setup) -> ProbeValue:
    which = " with an xclbin loaded" if api == "xrt" else ""
    raise Unsupported(f"A peer copy needs two devices, and this driver has one{which}.")


def staged(ends: PeerEndpoints, harness: Harness, setup: Setup) -> ProbeValue:
    """Copies to pinned memory and then to the peer, which a program can always do."""
    assert setup.size
    data = harness.random_bytes(setup.size)
    with _open(ends, setup.size) as pair:
        first, second = pair.path("to-host"), pair.path("from-host")
        pair.load(data)
        return _observe(
            harness, CopyPath(lambda: (first.copy(), second.copy()), second.received), data
        ).figure


def api_copy(ends: PeerEndpoints, name: PathName, harness: Harness, setup: Setup) -> ProbeValue:
    """Times the two hops first. They predict the rate of staging, and warm up the driver's copy path."""
    assert setup.size
    data = harness.random_bytes(setup.size)
    with _open(ends, setup.size) as pair:
        path = pair.path(name)
        pair.load(data)
        to_host, from_host = (
            _observe(harness, pair.path("to-host"), data),
            _observe(harness, pair.path("from-host"), data),
        )
        pair.load(data)
        copy = _observe(harness, path, data)
        growth = _growths[ends, name] = max(copy.host_growth, _growths.get((ends, name), 0))
        evidence = PeerEvidence(
            declared=path.declared,
            topology=topology_of(*ends.pci_addresses),
            in_host_memory=pair.in_host_memory,
            to_host=to_host.figure.value,
            from_host=from_host.figure.value,
            seen_on_host=copy.seen_on_host,
            host_growth=growth,
            cpu_share=copy.cpu_share,
            hops_cpu_share=max(to_host.cpu_share, from_host.cpu_share),
        )
    return copy.figure._replace(route=infer_route(copy.figure.value, evidence))


@contextmanager
def _open(ends: PeerEndpoints, nbytes: int) -> Iterator[PeerPair]:
    open_pair = getattr(PROBE_APIS[ends.api].load(), "open_pair", None)
    if open_pair is None:
        raise Unsupported(f"Peer copies are not measured through {api_title(ends.api)}.")
    with ExitStack() as stack:
        yield open_pair(ends.source, ends.destination, nbytes, stack)


def _observe(harness: Harness, path: CopyPath, data: Bytes) -> _Observed:
    cpu_seconds = seconds = 0.0

    def step() -> float:
        nonlocal cpu_seconds, seconds
        path.before()
        cpu_started, started = process_time(), perf_counter()
        path.copy()
        took = perf_counter() - started
        cpu_seconds, seconds = cpu_seconds + process_time() - cpu_started, seconds + took
        return took

    path.before()
    resident = _resident_bytes()
    step()
    growth = max(0, _resident_bytes() - resident) / len(data)
    # The first copy may map and pin its buffers.
    cpu_seconds = seconds = 0.0
    figure = harness.rate(summed(step), len(data), "host")
    seen_on_host = None if path.on_host is None else np.array_equal(path.on_host, data)
    require_equal(path.received(), data)
    return _Observed(figure, cpu_seconds / seconds, growth, seen_on_host)


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
