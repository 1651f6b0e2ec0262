"""Level Zero's peer access."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from isatool.apis.host_memory import bytes_at
from isatool.probes.backends.pairs.protocol import Way, WayName
from isatool.probes.backends.protocol import Bytes, Unsupported
from isatool.probes.bindings.level_zero import memory, types
from isatool.probes.bindings.level_zero.commands import Append, CommandList
from isatool.probes.bindings.level_zero.devices import ze_devices


class LevelZeroPair:
    def __init__(self, source: int, destination: int, nbytes: int, stack: ExitStack) -> None:
        self._devices = near, far = ze_devices()[source], ze_devices()[destination]
        flags = near.properties.flags | far.properties.flags
        self.in_host_memory = bool(flags & types.ZE_DEVICE_PROPERTY_FLAG_INTEGRATED)
        self._source = memory.allocate_on_device(near, nbytes, cached=True)
        stack.callback(memory.free, near, self._source)
        self._destination = memory.allocate_on_device(far, nbytes, cached=True)
        stack.callback(memory.free, far, self._destination)
        self._relay = memory.allocate_on_host(near, nbytes, write_combined=False)
        stack.callback(memory.free, near, self._relay)
        self._host = bytes_at(self._relay, nbytes)
        self._near, self._far = (
            stack.enter_context(CommandList(each, for_transfers=True)) for each in (near, far)
        )

    def load(self, data: Bytes) -> None:
        self._host[:] = data
        self._copy(self._near, self._source, self._relay)()
        self._host[:] = 0
        self._copy(self._far, self._destination, self._relay)()

    def way(self, name: WayName) -> Way:
        if name == "to-host":
            return Way(self._copy(self._near, self._relay, self._source), lambda: self._host)
        if name == "from-host":
            return Way(self._copy(self._far, self._destination, self._relay), self._read_destination)
        near, far = self._devices
        # The copy is not tried: the specification forbids it, and it can take the device down.
        if not near.can_reach(far):
            raise Unsupported(
                "The driver declares no peer access between these two, so copies must be staged."
            )
        return Way(
            self._copy(self._near, self._destination, self._source), self._read_destination, declared=True
        )

    def _read_destination(self) -> Bytes:
        self._host[:] = 0
        self._copy(self._far, self._relay, self._destination)()
        return self._host

    def _copy(self, commands: CommandList, destination: int, source: int) -> Callable[[], object]:
        return partial(commands.run, Append("MemoryCopy", (destination, source, self._host.nbytes)), 1)
