"""One side of a case on its device, driven from outside its worker."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from isatool.apis import binary
from isatool.apis.binary import UnreadableDump
from isatool.apis.opencl.pocl_cache import PoclBuilds
from isatool.apis.protocol import Prebuilt
from isatool.apis.remote import RemoteRuntime, open_remote
from isatool.base.errors import Unsupported
from isatool.case.arguments import ADDRESS_BYTES
from isatool.case.binding import Binding, bind, dispatch_of
from isatool.case.contents import Contents, poison
from isatool.case.files import builds_of
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array, Launch, Side
from isatool.case.steps import Copy, Dispatch, Memory, Size, Step, accesses, memory_at
from isatool.case.storage import Raw, Values, encoded
from isatool.case.variant import Variant, read_variant
from isatool.compilers.live import LiveBuild
from isatool.languages.protocol import FrontEnd, front_end_of, with_unused_scalars
from isatool.measure.plan import Reading, Sampler
from isatool.results.device import Device
from isatool.results.listing import Listing
from isatool.worker.process import Worker

# No API tells the size of the last cache: NVIDIA's OpenCL reports its L1s. Copying this much from one
# buffer to another goes through four times the 128 MiB of the largest consumer GPUs.
_FLUSH_BYTES = {"gpu": 256 * 2**20, "cpu": 64 * 2**20}
# A NUL keeps these apart from any name that a kernel can bind.
_SAVED, _SPARE, _EXTRA = "\0saved ", "\0spare ", "\0extra "
_FLUSH_FROM, _FLUSH_TO = "\0flush from", "\0flush to"


class LoadedKernel(NamedTuple):
    variant: Variant
    front_end: FrontEnd[Any]
    code: Any


class Runner:
    """Call `build`, `bind`, `load` and `run` in that order, and set `in_place`. Then it can be sampled."""

    def __init__(
        self, side: Side, device: Device, position: int, worker: Worker, for_variants: bool = False
    ) -> None:
        self.side, self.device, self.worker = side, device, worker
        self._position, self._for_variants = position, for_variants
        self.kernels: list[LoadedKernel] = []
        self.runtime: RemoteRuntime
        self.interfaces: list[KernelInterface] = []
        self.listing: Listing | None = None
        self.why_no_listing: str | None = None
        self.prebuilt: dict[int, Prebuilt] = {}
        """The binary of each launch, if the runner is for variants and its worker saves them."""
        self.dispatches: list[Dispatch] = []
        self.bindings: list[Binding] = []
        self.off_device: list[str] = []
        """Arrays that did not get the device's own memory."""
        self.in_place: list[str] = []
        """Filled arrays that a run changes."""
        self.run_seconds = 0.0
        """The time of the verification run, which is only a rough guide."""
        self.inputs: Contents = {}
        self.writable: set[str] = set()
        """Arrays that a kernel is able to write."""
        self.write_only: set[str] = set()
        """Arrays whose old contents cannot reach a result."""
        self.aliased: set[str] = set()
        """Arrays whose memory one launch takes in several ways."""
        self.bound: set[str] = set()
        """Arrays that a kernel can reach."""
        self._uses: dict[str, set[ParameterKind]] = defaultdict(set)
        """How each allocation is used, through its views too."""
        self._replaced: list[str] = []
        self._has_run = False
        self._allocated: set[str] = set()
        self._prepared: list[Step] = []
        self._numbers: dict[int, int] = {}
        """The runtime's number for the kernel of each launch, where that is not the launch's index."""
        self._slot = 0
        self._live: LiveBuild | None = None
        self._pocl: PoclBuilds | None = None

    @property
    def simd(self) -> int | None:
        """Returns the required subgroup size, if the kernels run at it."""
        return self.side.options.simd if self.side.options.simd in self.device.subgroup_sizes else None

    @property
    def restored(self) -> list[str]:
        """Returns the arrays that get their fills back before each timed run."""
        return [name for name in self.in_place if name not in self.write_only]

    def open(self) -> None:
        """Opens the device, and builds nothing. `build` does this first."""
        self._load_kernels()
        codes = [kernel.code for kernel in self.kernels]
        if self.device.implementation == "pocl":
            self._pocl = PoclBuilds(self.worker.folder, (self.device.driver_version, codes))
            self._pocl.restore()
        self.runtime = open_remote(self.worker, self.side.api, self._position, codes, self._for_variants)

    def build(self, live: LiveBuild | None) -> None:
        self.open()
        self._build(self.runtime.build, live)

    def variant(
        self,
        side: Side,
        live: LiveBuild | None = None,
        kernels: Sequence[LoadedKernel] = (),
        prebuilt: Mapping[int, Prebuilt] | None = None,
    ) -> "Runner":
        """Builds an edit of the side in the same worker. It runs on the same buffers, once it is bound.

        `kernels` and `prebuilt` are those of another worker's runner of that edit.
        """
        other = Runner(side, self.device, self._position, self.worker, self._for_variants)
        other.runtime, other.inputs, other.in_place = self.runtime, self.inputs, [*self.in_place]
        other._uses, other._allocated, other._replaced = self._uses, self._allocated, self._replaced
        other._has_run, other.kernels = True, [*kernels]
        if not kernels:
            other._load_kernels()

        def build(index: int) -> KernelInterface:
            code = other.kernels[index].code
            number, interface = self.runtime.build_another(code, (prebuilt or {}).get(index))
            other._slot = other._numbers[index] = number
            return interface

        other._build(build, live)
        return other

    def _load_kernels(self) -> None:
        side = self.side
        self.kernels = [self._kernel(build) for build in builds_of(side)]
        # The other side may need a shader's workgroup size even if this one cannot be built.
        self.interfaces = [*filter(None, (each.front_end.interface_of(each.code) for each in self.kernels))]
        sizes = self.device.subgroup_sizes
        if self.device.kind == "gpu" and sizes and self.simd != side.options.simd:
            raise Unsupported(
                f"{self.device.name} cannot run SIMD{side.options.simd}. Its widths are "
                f"{', '.join(map(str, sizes))}.",
                side.api,
            )

    def _build(self, build: Callable[[int], KernelInterface], live: LiveBuild | None) -> None:
        side, worker, interfaces = self.side, self.worker, {}
        # The listed launch goes first: a driver dumps nothing for a kernel that it has just built.
        for index in sorted(range(len(self.kernels)), key=lambda index: index != side.listed):
            interfaces[index] = build(index)
            if self._for_variants and (built := binary.latest(worker.folder)):
                self.prebuilt[index] = Prebuilt(built, interfaces[index])
            if live is not None and index == side.listed:
                try:
                    live.read(worker, interfaces[index])
                except UnreadableDump as error:
                    self.why_no_listing = str(error)
                self._live = live
                self._list(side.launches[index].group_size if side.launches else None)
            binary.discard(worker.folder)
        self.interfaces = [
            with_unused_scalars(interfaces[index], each.variant) for index, each in enumerate(self.kernels)
        ]

    def fixed_group_size(self, launch: int) -> Size | None:
        """Returns the size that the kernel requires. None if it requires none, or could not be built."""
        return self.interfaces[launch].workgroup_size if self.interfaces else None

    def bind(self, group_size_of: Callable[[int], Size | None]) -> None:
        readable = set()
        for index, (launch, interface) in enumerate(zip(self.side.launches, self.interfaces, strict=True)):
            binding = bind(interface, launch, self.side)
            self.dispatches.append(
                dispatch_of(index, interface, launch, binding.values, group_size_of(index))
            )
            self.bindings.append(binding)
            reached = list(accesses(self.side, interface.parameters, binding.values))
            for parameter, name in reached:
                self.bound.add(name)
                self._uses[self.side.allocation_of(name)].add(parameter.kind)
                readable |= {name, *self.side.overlapping(name)} if parameter.readable else set()
                self.writable |= {name} if parameter.may_be_written else set()
            ways = Counter(name for _, name in {(each.place or each.name, name) for each, name in reached})
            self.aliased |= {
                name for name in ways if ways[name] > 1 or ways.keys() & self.side.overlapping(name)
            }
        self.write_only = self.bound - readable
        self._list(self.dispatches[self.side.listed].group_size)

    def load(self, inputs: Contents) -> None:
        """Buffers that are there already are filled anew."""
        needed = {self.side.allocation_of(name) for name, array in self.side.arrays.items() if array.output}
        for name, array in self.side.arrays.items():
            if (name in self._uses or name in needed) and name not in self._allocated:
                self._allocate(name, array, None, guarded=True)
        self.inputs = {name: inputs[name] for name in self.arrays if name in inputs}
        # A buffer may hold the address of any other, so all are allocated first.
        for name in self.allocations.keys() & inputs.keys():
            self._write(name, inputs[name])

    def unload(self) -> None:
        """Frees the buffers, so that `load` gives them guards again after they were moved."""
        for name in self.movable_buffers:
            self.runtime.free(name)
            self._allocated.remove(name)
        self._prepared = []

    @property
    def arrays(self) -> dict[str, Array]:
        """Returns the case's arrays that are on the device."""
        arrays = self.side.arrays.items()
        return {
            name: each
            for name, each in arrays
            if (each.view.parent if each.view else name) in self._allocated
        }

    @property
    def allocations(self) -> dict[str, Array]:
        """Returns those of `arrays` that are no views."""
        return {name: array for name, array in self.arrays.items() if array.view is None}

    @property
    def movable_buffers(self) -> dict[str, Array]:
        """Returns the allocated buffers, without those whose address another holds."""
        tables = self.allocations.values()
        pinned = {self.side.allocation_of(each.buffer) for table in tables for _, each in table.addresses}
        return {
            name: each for name, each in self.allocations.items() if not each.image and name not in pinned
        }

    def read(self, allocation: str) -> Raw:
        """Addresses vary between runs, so one that is still in place reads as the fill that it replaced."""
        raw = self.runtime.read(allocation)
        for span, address in self._addresses_in(allocation):
            if np.array_equal(raw[span], address):
                raw[span] = encoded(self.inputs[allocation], self.side.arrays[allocation].type)[span]
        return raw

    def run(
        self, dispatches: list[Dispatch] | None = None, inputs: Contents | None = None, attempt: int = 0
    ) -> float:
        """Runs once, from the fills and that attempt's poison, and gives the seconds on the device.

        `dispatches` and `inputs` replace the case's own, for this run alone. `inputs` has no views.
        """
        self._restore(inputs or {})
        for name, array in self.arrays.items():
            if array.fill is None:
                self._write(name, np.full(array.shape, poison(array, attempt)))
        self._prepare(list(dispatches or self.dispatches))
        seconds = sum(self.runtime.run(1, self._slot).dispatches)
        if self._pocl and not dispatches:
            self._pocl.keep()
            self._pocl = None
        return seconds

    def rerun(self) -> None:
        """Runs as `run` does, but restores the fills and the poison by copies on the device."""
        if self._replaced:
            self._restore({})
        unfilled = (name for name, array in self.arrays.items() if array.fill is None)
        self._prepare([*map(self._restoring, (*self.in_place, *unfilled)), *self.dispatches])
        self.runtime.run(1, self._slot)

    def with_kernel(self, dispatch: Dispatch, code: object, zeros: Array | None = None) -> Dispatch:
        """Returns the dispatch with another build of its kernel, and any extra buffer of `zeros`."""
        (number, _), values = self.runtime.build_another(code), dispatch.values
        if zeros is not None:
            name = f"{_EXTRA}{number}"
            self._uses[name].add("buffer")
            self._allocate(name, zeros, np.zeros(zeros.nbytes, np.uint8))
            values += (Memory(name),)
        return replace(dispatch, kernel=number, values=values)

    def duplicate(self, buffer: str) -> None:
        """The duplicate has no guards."""
        self._uses[_SPARE + buffer] = self._uses.get(buffer, set())
        self._allocate(_SPARE + buffer, self.side.arrays[buffer], None)
        self.runtime.copy(buffer, _SPARE + buffer)

    def swap_with_duplicates(self, buffers: Iterable[str]) -> None:
        for name in buffers:
            self.runtime.swap(name, _SPARE + name)
        self._prepared = []

    def free_duplicates(self, buffers: Iterable[str]) -> None:
        for name in buffers:
            self.runtime.free(_SPARE + name)
        self._prepared = []

    def add_spacer(self, name: str, array: Array) -> None:
        self._allocate(_EXTRA + name, array, None)

    def sampler(self, cold: bool, lead_in: bool = False) -> Sampler:
        """Each run starts from the same inputs. Restoring them and emptying the cache are not timed.

        Nor is the run that `lead_in` puts before each batch, to undo what the other side did to the cache.
        """
        if self._replaced:
            self._restore({})
        copies = [self._restoring(name) for name in self.restored]
        if cold:
            copies.append(self._flush())
        steps: list[Step] = [*copies, *self.dispatches]
        self._prepare(steps)

        def sample(runs: int) -> Reading:
            self._prepare(steps)
            spans = self.runtime.run(lead_in + runs, self._slot)
            kernels = sum(spans.dispatches[lead_in * len(self.dispatches) :])
            # Without the rest of the device's time, what the host waits beyond the kernels is one launch.
            rest = max(spans.first_to_last - kernels, 0)
            return Reading(kernels, None if copies else spans.host - rest)

        return sample

    def _list(self, group_size: Size | None) -> None:
        """Mesa's OpenCL picks a SIMD width at each launch. A workgroup of its own choice is large."""
        if self._live:
            kernel = self._numbers.get(self.side.listed, self.side.listed)
            width = partial(self.runtime.subgroup_size, kernel, group_size or (256,))
            self.listing = self._live.listing(self.side.source, self.side.options, width)

    def _kernel(self, build: Launch | Side) -> LoadedKernel:
        # A driver with only one size need not know how to be asked for it.
        options = replace(build.options, simd=self.simd if len(self.device.subgroup_sizes) > 1 else None)
        variant, front_end = read_variant(build.source, options, build.edits), front_end_of(build.source)
        return LoadedKernel(variant, front_end, front_end.load(variant, self.worker.deadline))

    def _allocate(self, name: str, array: Array, raw: Raw | None, guarded: bool = False) -> None:
        if not self.runtime.allocate(name, array, frozenset(self._uses.get(name, ())), guarded):
            self.off_device.append(name)
        self._allocated.add(name)
        if raw is not None:
            self.runtime.write(name, raw)

    def _addresses_in(self, allocation: str) -> Iterator[tuple[slice, Raw]]:
        """A table that no kernel can reach is left as it was filled."""
        for offset, address in self.side.arrays[allocation].addresses if allocation in self._uses else ():
            memory = memory_at(self.side, address)
            number = self.runtime.address(memory.allocation) + memory.offset
            yield slice(offset, offset + ADDRESS_BYTES), np.array([number], np.uint64).view(np.uint8)

    def _with_addresses(self, allocation: str, values: Values) -> Raw:
        array = self.side.arrays[allocation]
        raw = encoded(values, array.type)
        raw = raw.copy() if array.addresses else raw
        for span, address in self._addresses_in(allocation):
            raw[span] = address
        return raw

    def _write(self, allocation: str, values: Values) -> None:
        self.runtime.write(allocation, self._with_addresses(allocation, values))

    def _restoring(self, name: str) -> Copy:
        """Only a view's own bytes are copied, since the rest of its parent would sweep the caches."""
        array, allocation = self.side.arrays[name], self.side.allocation_of(name)
        if _SAVED + name not in self._allocated:
            values = np.full(array.shape, poison(array, 0)) if array.fill is None else self.inputs[allocation]
            self._allocate(_SAVED + name, array, self._with_addresses(allocation, values)[array.span])
        return Copy(_SAVED + name, allocation, array.span.start)

    def _restore(self, replaced: Contents) -> None:
        changed = self.in_place if self._has_run else []
        for name in {*map(self.side.allocation_of, changed), *self._replaced, *replaced}:
            self._write(name, replaced.get(name, self.inputs[name]))
        self._replaced[:] = replaced

    def _flush(self) -> Copy:
        if _FLUSH_FROM not in self._allocated:
            mebibytes = max(min(_FLUSH_BYTES[self.device.kind], self.device.memory_bytes // 16) // 2**20, 1)
            array = Array(type="uint8", shape=(mebibytes, 2**20), fill=None)
            # Noise, since a GPU that compresses its memory would move less of anything else.
            noise = np.frombuffer(np.random.default_rng(0).bytes(2**20), np.uint8)
            self._allocate(_FLUSH_FROM, array, np.tile(noise, mebibytes))
            self._allocate(_FLUSH_TO, array, None)
        return Copy(_FLUSH_FROM, _FLUSH_TO)

    def _prepare(self, steps: list[Step]) -> None:
        self._has_run = True
        if steps is not self._prepared:
            numbered = [
                replace(step, kernel=self._numbers.get(step.kernel, step.kernel))
                if isinstance(step, Dispatch)
                else step
                for step in steps
            ]
            self.runtime.prepare(numbered, self._slot)
            self._prepared = steps
