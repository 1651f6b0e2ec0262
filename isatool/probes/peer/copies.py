"""The worker's end: times a copy between devices, and watches the host while it runs."""

import mmap
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import perf_counter, process_time
from typing import NamedTuple

import numpy as np

from isatool.probes.backends.apis import APIS, api_module
from isatool.probes.backends.pairs.protocol import Pair, Way, WayName
from isatool.probes.backends.protocol import Bytes, Unsupported
from isatool.probes.bench import Bench, require_equal, summed
from isatool.probes.outcome import Figure
from isatool.probes.peer.judge import judge
from isatool.probes.peer.topology import topology_of
from isatool.results.peer import PeerEvidence
from isatool.results.probe_setup import Setup


class Ends(NamedTuple):
    api: str
    source: int
    destination: int
    pci_addresses: tuple[str | None, str | None]


class _Watched(NamedTuple):
    figure: Figure
    cpu_share: float
    host_growth: float
    seen_on_host: bool | None


_growths: dict[tuple[Ends, WayName], float] = {}
"""A driver may keep its bounce buffer, and a second look at the same copy would then see no growth."""


def alone(api: str | None, bench: Bench, setup: Setup) -> Figure:
    which = " with an xclbin loaded" if api == "xrt" else ""
    raise Unsupported(f"A peer copy needs two devices, and this driver has one{which}.")


def staged(ends: Ends, bench: Bench, setup: Setup) -> Figure:
    """What a program can always do: to pinned memory, and then on."""
    assert setup.size
    data = bench.noise(setup.size)
    with _open(ends, setup.size) as pair:
        first, second = pair.way("to-host"), pair.way("from-host")
        pair.load(data)
        return _watch(bench, Way(lambda: (first.copy(), second.copy()), second.arrived), data).figure


def by_the_api(ends: Ends, name: WayName, bench: Bench, setup: Setup) -> Figure:
    """The two hops come first. They predict staging, and have the driver load whatever any copy needs."""
    assert setup.size
    data = bench.noise(setup.size)
    with _open(ends, setup.size) as pair:
        way = pair.way(name)
        pair.load(data)
        to_host, from_host = (
            _watch(bench, pair.way("to-host"), data),
            _watch(bench, pair.way("from-host"), data),
        )
        pair.load(data)
        copy = _watch(bench, way, data)
        growth = _growths[ends, name] = max(copy.host_growth, _growths.get((ends, name), 0))
        evidence = PeerEvidence(
            declared=way.declared,
            topology=topology_of(*ends.pci_addresses),
            in_host_memory=pair.in_host_memory,
            to_host=to_host.figure.value,
            from_host=from_host.figure.value,
            seen_on_host=copy.seen_on_host,
            host_growth=growth,
            cpu_share=copy.cpu_share,
            hops_cpu_share=max(to_host.cpu_share, from_host.cpu_share),
        )
    return copy.figure._replace(route=judge(copy.figure.value, evidence))


@contextmanager
def _open(ends: Ends, nbytes: int) -> Iterator[Pair]:
    open_pair = getattr(api_module(ends.api), "open_pair", None)
    if open_pair is None:
        raise Unsupported(f"Peer copies are not measured through {APIS[ends.api].title}.")
    with ExitStack() as stack:
        yield open_pair(ends.source, ends.destination, nbytes, stack)


def _watch(bench: Bench, way: Way, data: Bytes) -> _Watched:
    cpu_seconds = seconds = 0.0

    def step() -> float:
        nonlocal cpu_seconds, seconds
        way.before()
        cpu_started, started = process_time(), perf_counter()
        way.copy()
        took = perf_counter() - started
        cpu_seconds, seconds = cpu_seconds + process_time() - cpu_started, seconds + took
        return took

    way.before()
    resident = _resident_bytes()
    step()
    growth = max(0, _resident_bytes() - resident) / len(data)
    # The first copy may map and pin its buffers.
    cpu_seconds = seconds = 0.0
    figure = bench.rate(summed(step), len(data), "host")
    seen_on_host = None if way.on_host is None else np.array_equal(way.on_host, data)
    require_equal(way.arrived(), data)
    return _Watched(figure, cpu_seconds / seconds, growth, seen_on_host)


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
