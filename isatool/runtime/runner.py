"""One side of a case on its device, driven from outside its worker."""

from collections import defaultdict
from typing import Any

import numpy as np
from msgspec.structs import replace

from isatool.case.array_expression import Values
from isatool.case.binding import Binding, bind, dispatch_of
from isatool.case.checking import same_bits
from isatool.case.contents import Contents, poison
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array, Launch, Side
from isatool.case.steps import Copy, Dispatch, Size, Step, bound_memories
from isatool.compilers.live import LiveDump
from isatool.compilers.opencl_source import load_program
from isatool.compilers.shaderc import load_shader
from isatool.compilers.targets import INTEL
from isatool.drivers.binary import UnreadableDump
from isatool.measure.plan import Reading, Sampler
from isatool.results.device import Device
from isatool.results.listing import Listing
from isatool.runtime.jobs import call_runtime, open_runtime
from isatool.runtime.pocl_cache import PoclBuilds
from isatool.runtime.protocol import Spans
from isatool.worker.process import Worker

# No API tells the size of the last cache: NVIDIA's OpenCL reports its L1s. Copying this much from one
# buffer to another goes through four times the 128 MiB of the largest consumer GPUs.
_FLUSH_BYTES = {"gpu": 256 * 2**20, "cpu": 64 * 2**20}
# A NUL keeps these apart from any name that a kernel can bind.
_SAVED, _FLUSH_FROM, _FLUSH_TO = "\0saved ", "\0flush from", "\0flush to"


class Runner:
    """Call `build`, `bind`, `load` and `run_once` in that order; after them it can be sampled."""

    def __init__(self, side: Side, device: Device, position: int, worker: Worker) -> None:
        self.side, self.device = side, device
        self._position, self._worker = position, worker
        self.interfaces: list[KernelInterface] = []
        self.listing: Listing | None = None
        self.why_no_listing: str | None = None
        self.dispatches: list[Dispatch] = []
        self.bindings: list[Binding] = []
        self.off_device: list[str] = []
        """Arrays that did not get the device's own memory."""
        self.in_place: list[str] = []
        """Filled arrays that a run changes."""
        self.run_seconds = 0.0
        """Of the run that was checked: a rough guide."""
        self._uses: dict[str, set[ParameterKind]] = defaultdict(set)
        self._writable: set[str] = set()
        self._inputs: Contents = {}
        self._allocated: set[str] = set()
        self._prepared: list[Step] = []
        self._pocl: PoclBuilds | None = None

    @property
    def simd(self) -> int | None:
        """The subgroup size in force. CPU drivers have one size, and only Intel's OpenCL can be told."""
        obeys = self.device.kind == "gpu" and (self.side.api == "vulkan" or self.device.vendor_id == INTEL)
        return self.side.options.simd if obeys else None

    def build(self, dump: LiveDump | None) -> None:
        side, worker = self.side, self._worker
        kernels = [self._code(launch) for launch in side.launches]
        if (side.api, self.device.kind) == ("opencl", "cpu"):
            self._pocl = PoclBuilds(worker.folder, (self.device.driver_version, kernels))
            self._pocl.restore()
        worker.call(open_runtime, side.api, self._position, kernels)
        interfaces = {}
        # The listed launch goes first: a driver dumps nothing for a kernel that it has just built.
        for index in sorted(range(len(side.launches)), key=lambda index: index != side.listed):
            interfaces[index] = self._call("build", index)
            if dump is not None and index == side.listed:
                device = (self.device.name, self.device.driver_version)
                try:
                    self.listing = dump.listing(worker, side.source, side.options, interfaces[index], *device)
                except UnreadableDump as error:
                    self.why_no_listing = str(error)
        self.interfaces = [interfaces[index] for index in sorted(interfaces)]

    def group_size(self, launch: int) -> Size | None:
        return self.interfaces[launch].workgroup_size or self.side.launches[launch].group_size

    def bind(self, other: "Runner | None") -> None:
        for index, (launch, interface) in enumerate(zip(self.side.launches, self.interfaces, strict=True)):
            binding = bind(interface, launch, self.side)
            paired = other is not None and len(other.interfaces) == len(self.interfaces)
            borrowed = other.group_size(index) if other and paired else None
            self.dispatches.append(dispatch_of(index, interface, launch, binding.values, borrowed))
            self.bindings.append(binding)
            for parameter, name in bound_memories(interface.parameters, binding.values):
                self._uses[name].add(parameter.kind)
                self._writable |= {name} if parameter.writable else set()

    def load(self, inputs: Contents) -> None:
        self._inputs = inputs
        for name, array in self.side.arrays.items():
            if name in self._uses or array.output:
                self._allocate(name, array, inputs.get(name))

    def run_once(self) -> tuple[Contents, dict[str, Values]]:
        """The outputs, and a mask for each that has elements which the kernels did not write."""
        arrays = {name: array for name, array in self.side.arrays.items() if name in self._allocated}
        poisoned = {name: array for name, array in arrays.items() if array.fill is None}
        self._run_poisoned(poisoned, attempt=0)
        if self._pocl:
            self._pocl.keep()
        outputs = {name: self.read(name) for name, array in arrays.items() if array.output}
        self.in_place = [
            name
            for name, values in self._inputs.items()
            if name in outputs or (name in self._writable and not same_bits(self.read(name), values).all())
        ]
        suspects = self._still_poisoned({name: outputs[name] for name in outputs if name in poisoned}, 0)
        if not suspects:
            return outputs, {}
        for name in self.in_place:
            self._call("write", name, self._inputs[name])
        self._run_poisoned(poisoned, attempt=1)
        again = self._still_poisoned({name: self.read(name) for name in suspects}, 1)
        masks = {name: mask & suspects[name] for name, mask in again.items()}
        return outputs, {name: mask for name, mask in masks.items() if mask.any()}

    def read(self, name: str) -> Values:
        values: Values = self._call("read", name)
        return values

    def sampler(self, cold: bool, lead_in: bool = False) -> Sampler:
        """Each run starts from the same inputs. Restoring them and emptying the cache are not timed.

        Nor is the run that `lead_in` puts before each batch, to undo what the other side did to the cache.
        """
        copies = [Copy(_SAVED + name, name) for name in self.in_place]
        for name in self.in_place:
            if _SAVED + name not in self._allocated:
                self._allocate(_SAVED + name, self.side.arrays[name], self._inputs[name])
        if cold:
            copies.append(self._flush())
        steps: list[Step] = [*copies, *self.dispatches]
        self._prepare(steps)

        def sample(runs: int) -> Reading:
            self._prepare(steps)
            spans: Spans = self._call("run", lead_in + runs)
            kernels = sum(spans.dispatches[lead_in * len(self.dispatches) :])
            # Without the rest of the device's time, what the host waits beyond the kernels is one launch.
            rest = max(spans.first_to_last - kernels, 0)
            return Reading(kernels, None if copies else spans.host - rest)

        return sample

    def _code(self, launch: Launch) -> Any:
        options = replace(launch.options, simd=self.simd)
        if self.side.api == "opencl":
            return load_program(launch.source, options)
        return load_shader(launch.source, options, self._worker.deadline)

    def _allocate(self, name: str, array: Array, values: Values | None) -> None:
        if not self._call("allocate", name, array, frozenset(self._uses.get(name, ()))):
            self.off_device.append(name)
        self._allocated.add(name)
        if values is not None:
            self._call("write", name, values)

    def _run_poisoned(self, poisoned: dict[str, Array], attempt: int) -> None:
        for name, array in poisoned.items():
            self._call("write", name, np.full(array.shape, poison(array, attempt)))
        self._prepare(list(self.dispatches))
        self.run_seconds = sum(self._call("run", 1).dispatches)

    def _still_poisoned(self, outputs: Contents, attempt: int) -> dict[str, Values]:
        arrays = self.side.arrays
        masks = {name: same_bits(values, poison(arrays[name], attempt)) for name, values in outputs.items()}
        return {name: mask for name, mask in masks.items() if mask.any()}

    def _flush(self) -> Copy:
        if _FLUSH_FROM not in self._allocated:
            mebibytes = max(min(_FLUSH_BYTES[self.device.kind], self.device.memory_bytes // 16) // 2**20, 1)
            array = Array(type="uint8", shape=(mebibytes, 2**20), fill=None)
            # Noise, since a GPU that compresses its memory would move less of anything else.
            noise = np.frombuffer(np.random.default_rng(0).bytes(2**20), np.uint8)
            self._allocate(_FLUSH_FROM, array, np.tile(noise, (mebibytes, 1)))
            self._allocate(_FLUSH_TO, array, None)
        return Copy(_FLUSH_FROM, _FLUSH_TO)

    def _prepare(self, steps: list[Step]) -> None:
        if steps is not self._prepared:
            self._call("prepare", steps)
            self._prepared = steps

    def _call(self, method: str, *arguments: object) -> Any:
        return self._worker.call(call_runtime, method, *arguments)
