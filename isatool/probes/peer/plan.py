"""The tests from one device to each of its peers."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from isatool.probes.model import MIB, Scope, Test
from isatool.probes.peer import copies
from isatool.results.probe_setup import Setup


def tests(scope: Scope) -> Iterator[Test]:
    device = scope.device
    # Checking a P2P buffer has the CPU read it across the bus, at some megabytes a second.
    size = scope.size((16 if device.api == "xrt" else 64) * MIB, 2 * MIB)
    copy = Setup(operation="copy", direction="peer", memory="device", data="random", clock="host")
    if not scope.peers:
        yield Test(copy, partial(copies.alone, device.api))
    for position, peer in scope.peers.items():
        ends = copies.Ends(str(device.api), scope.position, position, (device.pci_address, peer.pci_address))
        to_peer = replace(copy, size=size, peer=peer.label)
        yield Test(replace(to_peer, pattern="direct"), partial(copies.by_the_api, ends, "direct"))
        yield Test(replace(to_peer, pattern="staged"), partial(copies.staged, ends))
        if device.api == "xrt":
            yield Test(replace(to_peer, pattern="unflagged"), partial(copies.by_the_api, ends, "unflagged"))
