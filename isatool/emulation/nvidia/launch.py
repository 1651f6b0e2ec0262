"""Sets up a side's launches as NVIDIA's drivers would: buffers' addresses, constant banks and memory."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from math import prod

import msgspec
import numpy as np

from isatool.case.interface import Parameter
from isatool.case.model import LocalMemory, Side
from isatool.case.steps import Memory, Single, Value, elements_of, in_3d
from isatool.emulation.kernel import Geometry, Launch, Loaded
from isatool.emulation.memory import Region
from isatool.emulation.nvidia.accesses import WINDOWS, Spaces
from isatool.emulation.nvidia.constants import FILE, Constants
from isatool.emulation.nvidia.kernel import SassKernel
from isatool.emulation.nvidia.layouts import Layout, layout_of
from isatool.emulation.nvidia.registers import HANDLE_ADDRESS_BITS, HANDLE_SHIFT, LANES, Bank
from isatool.emulation.threads import NotEmulated
from isatool.emulation.traffic import NVIDIA_SHAPE

# No 32-bit index leads from one allocation to the next.
_SPACING = 1 << 37
_BANK_BYTES = 1 << 16
_USUAL_GROUP, _WIDEST_GROUP = 256, 1024
# These stand in for sizes that a listing of Vulkan was saved without.
_MOST_LOCAL_BYTES, _ASSUMED_FRAME_BYTES = 48 << 10, 1024
_PARAMETER = re.compile(r"\.param\s+(?:\.align\s+(\d+)\s+)?\.[a-z](\d+)\s[^,\[]*(?:\[(\d+)\])?")
_DESCRIPTOR_BYTES = {"buffer": 16, "uniform_buffer": 8}

Pieces = dict[int, dict[int, bytes]]
"""What is known of the constant banks: bytes, by bank and then by offset."""
_Binding = tuple[Parameter, Value]


def load(launches: Sequence[Launch], side: Side, deadline: float) -> Loaded:
    memory = _AddressSpace(side)
    return Loaded([_kernel(launch, memory) for launch in launches], memory.addresses, memory.regions)


class _AddressSpace:
    def __init__(self, side: Side) -> None:
        self._side = side
        names = [name for name, array in side.arrays.items() if not array.view]
        self.addresses = {name: _SPACING * number for number, name in enumerate(names, 1)}
        self.regions: list[Region] = []

    def add(self, name: str, data: bytes) -> int:
        address = _SPACING * (1 + len(self.addresses) + len(self.regions))
        self.regions.append(Region(name, address, np.frombuffer(data, np.uint8)))
        return address

    def span(self, name: str, value: Single) -> tuple[int, int]:
        """Returns a buffer's address and size. A uniform block may be given as its bytes."""
        if isinstance(value, bytes):
            return self.add(name, value.ljust(_aligned(len(value), 16), b"\0")), len(value)
        if not isinstance(value, Memory) or self._side.arrays[value.name].image:
            raise NotEmulated("Images and samplers are not emulated.")
        size = value.window.nbytes if value.window else self._side.arrays[value.name].nbytes
        return self.addresses[value.allocation] + value.offset, size

    def argument(self, value: Value) -> bytes:
        return value if isinstance(value, bytes) else _words(self.span("", elements_of(value)[0])[0], size=8)


def _kernel(launch: Launch, memory: _AddressSpace) -> SassKernel:
    listing, program, _, dispatch = launch
    if program.fragment:
        raise NotEmulated("The listing is not the whole program.")
    layout = layout_of(listing.build.api, str(program.generation), listing.build.version)
    try:
        constants = msgspec.json.decode(listing.intermediates.get(FILE, "{}"), type=Constants)
    except msgspec.DecodeError as error:
        raise NotEmulated(f"Its {FILE} cannot be read: {error}.") from None
    size = in_3d(dispatch.group_size or (_width_of_drivers_choice(dispatch.items[0]),))
    groups = in_3d(tuple(items // each for items, each in zip(in_3d(dispatch.items), size, strict=True)))

    if listing.build.api == "vulkan":
        banks = _shader_inputs(launch, layout, memory)
        opcodes = {each.opcode for each in program.instructions}
        local_bytes, frame = constants.local_bytes, constants.private_bytes
        if local_bytes is None:
            local_bytes = _MOST_LOCAL_BYTES if opcodes & {"sts", "atoms"} else 0
        spaces = Spaces(0, frame or _ASSUMED_FRAME_BYTES * ("stl" in opcodes), bool(frame))
    else:
        arguments, local_bytes = _kernel_arguments(launch, layout, memory)
        banks = {0: arguments}
        stack = re.search(r"(\d+) bytes stack frame", listing.text)
        # The compiler does not count the frames of functions that are called through the stack.
        is_whole = (
            stack is not None
            and listing.text.count("IADD3 R1, R1, -") + listing.text.count("VIADD R1, R1,") <= 1
        )
        spaces = Spaces(layout.local_start, int(stack[1]) if stack else 0, is_whole)
    values = {
        "group_size": _words(*size),
        "groups": _words(*groups),
        "all_groups": _words(*groups),
        "first_group": _words(0, 0, 0),
        "global_offset": _words(0, 0, 0),
        "dimensions": _words(len(dispatch.items)),
        "stack": _words(spaces.frame_bytes),
        **{f"{space}_window": _words(start, size=8) for space, start in WINDOWS.items()},
    }
    banks |= {number: {0: data} for number, data in constants.banks.items() if number}
    banks[0] |= {offset: values[name] for name, offset in layout.words.items()}
    variables = {name: memory.add(name, data) for name, data in constants.variables.items()}
    for number, offset, name, addend in constants.pointers:
        if name in variables:
            banks.setdefault(number, {})[offset] = _words(variables[name] + addend, size=8)
    return SassKernel(
        program,
        Geometry(
            groups,
            -(-prod(size) // LANES),
            LANES,
            local_bytes,
            LANES * spaces.frame_bytes,
            NVIDIA_SHAPE,
            chosen_size=None if dispatch.group_size else size,
        ),
        listing.text.split("\n"),
        size,
        {number: _bank(each) for number, each in banks.items()},
        variables,
        spaces,
    )


def _width_of_drivers_choice(items: int) -> int:
    """With no local size, driver 580 takes one row: the widest of up to 256 that divides the grid's.

    If that is under a warp it may take a wider one, as far as the kernel's registers allow.
    """
    widths = [each for each in range(1, _WIDEST_GROUP + 1) if items % each == 0]
    usual = max(each for each in widths if each <= _USUAL_GROUP)
    if usual < LANES and widths[-1] > usual:
        raise NotEmulated("The case leaves the workgroup size to the driver, whose choice is not known here.")
    return usual


def _kernel_arguments(launch: Launch, layout: Layout, memory: _AddressSpace) -> tuple[dict[int, bytes], int]:
    """Returns the arguments by offset, and the bytes of local memory. Only the PTX has structs' alignment."""
    listing, program = launch.listing, launch.program
    ptx = listing.intermediates.get("kernel.ptx", "")
    # The program's own name is not mangled.
    symbol = re.search(r"Function : (\S+)", listing.text)
    if not (entry := symbol and re.search(rf"\.entry\s+{re.escape(symbol[1])}\s*\(([^)]*)\)", ptx)):
        raise NotEmulated("The kernel's PTX, which lays out its arguments, was not saved with the listing.")
    local_bytes, arguments = program.stated_launch.local_memory_bytes or 0, []
    for value in launch.dispatch.values:
        if not isinstance(value, LocalMemory):
            arguments.append(memory.argument(value))
            continue
        local_bytes = _aligned(local_bytes, 16)
        if listing.build.api == "opencl":
            arguments.append(_words(layout.local_start + local_bytes, size=8))
        local_bytes += value.nbytes
    parameters, pieces, offset = _PARAMETER.findall(entry[1]), {}, 0
    if len(parameters) != len(arguments):
        raise NotEmulated("The kernel's PTX has other parameters than its source.")
    for (alignment, bits, count), data in zip(parameters, arguments, strict=True):
        offset, size = _aligned(offset, int(alignment or int(bits) // 8)), int(bits) // 8 * int(count or 1)
        pieces[layout.arguments + offset] = data[:size]
        offset += size
    return pieces, local_bytes


def _shader_inputs(launch: Launch, layout: Layout, memory: _AddressSpace) -> Pieces:
    inputs: dict[int, bytes] = {}
    sets: dict[int, dict[int, _Binding]] = {}
    for parameter, value in zip(launch.interface.parameters, launch.dispatch.values, strict=True):
        if parameter.binding is None:
            inputs[layout.arguments + (parameter.offset or 0)] = memory.argument(value)
            continue
        if parameter.kind not in _DESCRIPTOR_BYTES:
            raise NotEmulated("Images and samplers are not emulated.")
        bindings = sets.setdefault(parameter.set or 0, {})
        # Blocks may share a binding, and one that is not used has no value.
        if value != () or parameter.binding not in bindings:
            bindings[parameter.binding] = parameter, value
    descriptors: dict[int, bytes] = {}
    offset = 0
    for _, bindings in sorted(sets.items()):
        offset = _aligned(offset, max(_DESCRIPTOR_BYTES[each.kind] for each, _ in bindings.values()))
        for parameter, value in _in_order(bindings):
            offset = _aligned(offset, size := _DESCRIPTOR_BYTES[parameter.kind])
            spans = (memory.span(parameter.name, element) for element in elements_of(value))
            descriptors |= {offset + i * size: _descriptor(parameter, *span) for i, span in enumerate(spans)}
            offset += size * parameter.descriptors
    has_own_banks = f"c[{layout.set_bank:#x}]" in launch.listing.text
    if len(sets) > 1 and (has_own_banks or offset > len(layout.descriptors)):
        raise NotEmulated("It is not known where the driver puts several large descriptor sets.")
    start = layout.descriptors.start
    inputs |= {start + at: data for at, data in descriptors.items() if start + at in layout.descriptors}
    return {0: inputs, layout.set_bank: descriptors}


def _in_order(bindings: dict[int, _Binding]) -> Iterator[_Binding]:
    """The driver joins a set's neighbouring bindings of one kind into runs, and puts the shortest first."""

    def length(run: list[_Binding]) -> tuple[int, int]:
        return sum(parameter.descriptors for parameter, _ in run), _DESCRIPTOR_BYTES[run[0][0].kind]

    by_kind = groupby((bindings[each] for each in sorted(bindings)), key=lambda binding: binding[0].kind)
    return chain.from_iterable(sorted((list(run) for _, run in by_kind), key=length))


def _descriptor(parameter: Parameter, address: int, nbytes: int) -> bytes:
    if parameter.kind == "buffer":
        return _words(address, size=8) + _words(nbytes)
    return _words(address >> HANDLE_SHIFT | -(-nbytes // 16) << HANDLE_ADDRESS_BITS, size=8)


def _bank(pieces: dict[int, bytes]) -> Bank:
    data, unknown = np.zeros(_BANK_BYTES + 1, np.uint8), np.full(_BANK_BYTES + 1, 255, np.uint8)
    for offset, piece in pieces.items():
        if not 0 <= offset <= _BANK_BYTES - len(piece):
            raise NotEmulated("Its constants do not fit in a bank.")
        data[offset : offset + len(piece)] = np.frombuffer(piece, np.uint8)
        unknown[offset : offset + len(piece)] = 0
    return Bank(data, unknown)


def _words(*values: int, size: int = 4) -> bytes:
    return b"".join(value.to_bytes(size, "little") for value in values)


def _aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment
