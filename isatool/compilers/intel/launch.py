"""Makes kernels for the emulator from what the real driver submits to the stand-in."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from math import prod
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from isatool.case.interface import Parameter, ParameterKind
from isatool.case.model import Array, Side
from isatool.case.steps import Dispatch, Memory, Single, accesses
from isatool.case.variant import variant_of
from isatool.compilers.compiler import user_variables
from isatool.compilers.intel import igc, mesa
from isatool.compilers.intel.stand_in import ONE_BUFFER_EACH, stand_in
from isatool.compilers.intel.stand_in.submission import DriverBuffer, Kernels, Submission, submit
from isatool.compilers.intel.uploaded import GENERATIONS, uploaded_code
from isatool.compilers.targets import IntelTarget, find_target, intel_target
from isatool.emulation.intel.decoding import Decoded, read_code
from isatool.emulation.intel.kernel import IntelKernel
from isatool.emulation.intel.messages import Messages
from isatool.emulation.intel.registers import Registers
from isatool.emulation.intel.surfaces import AddressSpace, Extent
from isatool.emulation.intel.walker import Walker, start_threads
from isatool.emulation.kernel import Geometry, Launch, Loaded
from isatool.emulation.memory import Memory as EmulatedMemory
from isatool.emulation.memory import Region
from isatool.emulation.threads import NotEmulated, Step
from isatool.emulation.traffic import INTEL_SHAPE
from isatool.languages.protocol import front_end_of
from isatool.toolchain.compile_cache import cached, digest_of
from isatool.toolchain.environment import Environment
from isatool.toolchain.resolve import driver_environment, resolve
from isatool.worker.pool import borrow
from isatool.worker.process import Worker

_DRIVERS_OWN = "the driver's own memory"
# A NUL keeps these apart from any name in a case.
_BLOCK = "\0block "
_scratch_users = WeakKeyDictionary[Worker, object]()


class _Submitted(Struct):
    submission: Submission
    codes: list[tuple[str, int]]
    """What `uploaded_code` gives for each launch."""


def load(launches: Sequence[Launch], side: Side, deadline: float) -> Loaded:
    build = launches[0].listing.build
    if build.target is None or build.generation not in GENERATIONS:
        raise NotEmulated("Of Intel's GPUs, only those from Gen12 to Xe3 are emulated.")
    target = intel_target(find_target(build.target), "Emulation")
    if target.heapless:
        raise NotEmulated(f"The way that {target.name} starts a kernel is not known.")
    if side.api == "opencl" and launches[0].program.dialect == "mesa":
        raise NotEmulated("The launches of Mesa's OpenCL are not emulated.")
    compiler = mesa if side.api == "vulkan" else igc
    toolchain, variables = resolve(build.toolchain, compiler.FAMILY), user_variables(compiler)
    if not (driver := driver_environment(toolchain)):
        raise NotEmulated(f"{toolchain.name} has a compiler, but no runtime that would launch the kernel.")
    # Mesa's is the environment of its compiles, whose worker has the driver loaded already.
    own = mesa.dump_environment() + mesa.NO_LAYERS if compiler is mesa else ONE_BUFFER_EACH
    environment = driver.with_variables(**variables) + stand_in(target) + own

    variants = [variant_of(each) for each in side.launches]
    inputs = [front_end_of(each.path).inputs(each) for each in variants]
    sources = inputs if all(inputs) else None
    dispatches, blocks = _with_named_blocks(launches)
    arrays = _allocations(launches, dispatches, side, blocks)

    def make() -> _Submitted:
        codes = [_code(front_end_of(each.path).load(each, deadline), side) for each in variants]
        programs = [each.for_any_entry().inputs() for each in variants] if side.api == "opencl" else sources
        kernels = Kernels(side.api, codes, digest_of(sources and programs))
        title, identity = f"{toolchain.name}, launching {side.source.name},", digest_of(sources) or object()
        with _launcher(environment, title, deadline, identity) as worker:
            submission = worker.call(submit, target.generation, kernels, arrays, dispatches)
            spaces = _spaces(submission, arrays, target)
            if side.api == "opencl" and any(each.scratch_bytes for each in spaces):
                _scratch_users[worker] = identity
        if len(submission.walkers) != len(launches):
            raise NotEmulated("The driver does not submit each launch as one command.")
        pairs = zip(spaces, launches, strict=True)
        return _Submitted(submission, [uploaded_code(space, each.program, deadline) for space, each in pairs])

    sizes = [(name, array.nbytes, sorted(uses)) for name, (array, uses) in arrays.items()]
    texts = [each.listing.text for each in launches]
    key = sources, toolchain.fingerprint, target.name, variables, sizes, dispatches, texts
    submitted = cached(sources and key, _Submitted, make)

    spaces, addresses = _spaces(submitted.submission, arrays, target), submitted.submission.addresses
    filled = [
        Region("a uniform block", addresses[name], np.frombuffer(data, np.uint8))
        for name, data in blocks.items()
    ]
    return Loaded(
        kernels=[_kernel(*each) for each in zip(launches, spaces, submitted.codes, strict=True)],
        addresses={name: address for name, address in addresses.items() if name not in blocks},
        regions=[*spaces[0].driver, *filled],
    )


@contextmanager
def _launcher(environment: Environment, title: str, deadline: float, kernels: object) -> Iterator[Worker]:
    """OpenCL's driver gives every launch the most scratch that any has needed, so that ends its reuse."""
    while True:
        with borrow(environment, title, deadline) as worker:
            if _scratch_users.get(worker, kernels) == kernels:
                yield worker
                return
            worker.close()


def _code(code: Any, side: Side) -> Any:
    """Vulkan tells a buffer's address only on a device that has the feature, which a capability asks for."""
    if side.api != "vulkan":
        return code
    capabilities = (*code.interface.capabilities, "PhysicalStorageBufferAddresses")
    return replace(code, interface=replace(code.interface, capabilities=capabilities))


def _with_named_blocks(launches: Sequence[Launch]) -> tuple[list[Dispatch], dict[str, bytes]]:
    """Makes an allocation of each block that is given as bytes, since a driver has the GPU upload those."""
    blocks: dict[str, bytes] = {}

    def named(parameter: Parameter, value: Single) -> Single:
        if parameter.binding is None or not isinstance(value, bytes):
            return value
        blocks[name := f"{_BLOCK}{len(blocks)}"] = value
        return Memory(name)

    dispatches = []
    for index, (_, _, interface, dispatch) in enumerate(launches):
        values = [
            tuple(named(parameter, each) for each in value)
            if isinstance(value, tuple)
            else named(parameter, value)
            for parameter, value in zip(interface.parameters, dispatch.values, strict=True)
        ]
        dispatches.append(replace(dispatch, kernel=index, values=tuple(values)))
    return dispatches, blocks


def _allocations(
    launches: Sequence[Launch], dispatches: Sequence[Dispatch], side: Side, blocks: dict[str, bytes]
) -> dict[str, tuple[Array, frozenset[ParameterKind]]]:
    arrays = {name: Array(type="uint8", shape=(len(data),), fill=None) for name, data in blocks.items()}
    side = replace(side, arguments={**side.arguments, **arrays})
    uses = defaultdict[str, set[ParameterKind]](lambda: {"pointer"} if side.api == "vulkan" else set())
    for launch, dispatch in zip(launches, dispatches, strict=True):
        for parameter, name in accesses(side, launch.interface.parameters, dispatch.values):
            uses[side.allocation_of(name)].add(parameter.kind)
    return {name: (each, frozenset(uses[name])) for name, each in side.arrays.items() if not each.view}


def _spaces(
    submission: Submission, arrays: dict[str, tuple[Array, Any]], target: IntelTarget
) -> list[AddressSpace]:
    """A buffer that the driver never wrote is left out, so that a stray access to it is a fault."""
    driver = [_region(each) for each in submission.buffers if each.is_touched]
    allocations = [Extent(address, arrays[name][0].nbytes) for name, address in submission.addresses.items()]
    blank = [Extent(each.address, each.nbytes) for each in submission.buffers if not each.pages]
    spaces = [AddressSpace(walker, driver, allocations) for walker in submission.walkers]
    return [AddressSpace(each.walker, driver, allocations, _private(each, blank, target)) for each in spaces]


def _region(buffer: DriverBuffer) -> Region:
    data = np.zeros(buffer.nbytes, np.uint8)
    for offset, page in buffer.pages.items():
        data[offset : offset + len(page)] = np.frombuffer(page, np.uint8)[: buffer.nbytes - offset]
    data.flags.writeable = False
    return Region(_DRIVERS_OWN, buffer.address, data)


def _private(space: AddressSpace, blank: Sequence[Extent], target: IntelTarget) -> Extent | None:
    """OpenCL's private memory is a blank buffer among the arguments, with a part for each hardware thread."""
    walker: Walker = space.walker
    arguments = b"".join([*walker.pushed[:1], walker.inline_data])
    if walker.indirect_data:
        arguments += space.read(walker.bases.general + walker.indirect_data, 2048).tobytes()
    threads = prod(target.topology[1:])
    for address, nbytes in blank:
        if address.to_bytes(6, "little") in arguments:
            return Extent(address, nbytes // threads)
    return None


def _kernel(launch: Launch, space: AddressSpace, uploaded: tuple[str, int]) -> IntelKernel:
    walker, (text, entry) = space.walker, uploaded
    geometry = Geometry(
        walker.groups, walker.threads, walker.simd, walker.local_bytes, space.private_bytes, INTEL_SHAPE
    )
    return IntelKernel(launch.program, geometry, read_code(text), partial(_dispatch, space, entry))


def _dispatch(
    space: AddressSpace, entry: int, registers: Registers, memory: EmulatedMemory
) -> Callable[[Decoded], Step]:
    start_threads(space.walker, registers)
    registers.threads.at = entry
    return Messages(space, registers, memory).bind
