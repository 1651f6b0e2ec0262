"""Passes buffers as addresses in the push constants. NVIDIA's driver checks every access to a bound one."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from isatool.case.binding import match_name
from isatool.case.interface import Parameter
from isatool.case.model import Launch
from isatool.case.steps import Memory
from isatool.compilers.targets import NVIDIA
from isatool.languages.spirv.layout import aligned
from isatool.tuning.edits.protocol import Edit, known_launches
from isatool.tuning.edits.subject import Subject, key_of
from isatool.tuning.edits.wording import listed, names_of
from isatool.tuning.spirv.addresses import ALIGNMENT, can_be_pointer, with_addresses
from isatool.tuning.spirv.buffers import ModuleBuffer
from isatool.tuning.syntax.buffers import Buffer
from isatool.tuning.syntax.references import can_be_reference, with_references

ID = "device-address"

_ADDRESS_BYTES = 8
# Every device has the first, and NVIDIA's have the second.
_PUSH_BYTES, _NVIDIA_PUSH_BYTES = 128, 256


def propose(subject: Subject) -> Iterator[Edit]:
    is_nvidia, kernel = subject.context.vendor == NVIDIA, subject.kernel
    first = aligned(subject.draft.interface.push_constant_bytes, _ADDRESS_BYTES)
    offsets = range(first, _NVIDIA_PUSH_BYTES if is_nvidia else _PUSH_BYTES, _ADDRESS_BYTES)
    if subject.draft.side.api != "vulkan" or not (chosen := _convertible(subject)[: len(offsets)]):
        return
    addresses = {each: _address_name(subject, each) for each in chosen}
    blocks = [
        (x, name)
        for each, name in addresses.items()
        for x in subject.buffers
        if key_of(x.parameter) == key_of(each)
    ]
    variables = {each.variable: name for each, name in blocks if isinstance(each, ModuleBuffer)}
    splices = (
        with_references(kernel, {x: name for x, name in blocks if isinstance(x, Buffer)}, first)
        if kernel
        else ()
    )
    if not splices and not variables:
        return
    names, places = names_of(chosen), listed(offsets[: len(chosen)])
    features = "bufferDeviceAddress and shaderInt64" if variables else "bufferDeviceAddress"
    references = f"Make the blocks of {names} buffer references, and put those in the push constants."
    yield Edit(
        id=ID,
        label=f"pass {names} by device address",
        slot="addresses",
        remedies=("bounds-checks", "address-arithmetic", "serialised-loads", "narrow-access"),
        promise=0.92 if is_nvidia or subject.draft.side.options.robust else 0.3,
        assumes=f"no access is out of bounds, and each buffer starts at a multiple of {ALIGNMENT} bytes",
        contradicted=next(_misaligned(subject, chosen), None),
        host_change=f"Enable {features}, and push the 8-byte addresses of {names} at {places}.",
        source_change=references if variables else None,
        needs_emulation=True,
        splices=splices,
        rewrite_module=partial(with_addresses, names=variables, first_offset=first) if variables else None,
        relaunch=partial(_remapped, subject, addresses),
    )


def _misaligned(subject: Subject, buffers: list[Parameter]) -> Iterator[str]:
    for _, bound in subject.launches:
        for each in buffers:
            if isinstance(memory := bound[each], Memory) and memory.offset % ALIGNMENT:
                yield f"A launch has {each.name} at the offset {memory.offset}."


def _convertible(subject: Subject) -> list[Parameter]:
    """Returns one parameter for each binding whose blocks can all become pointers."""

    def can_be(buffer: Buffer | ModuleBuffer) -> bool:
        if buffer.parameter.count != 1 or {"coherent", "volatile"} & buffer.qualifiers:
            return False
        if isinstance(buffer, Buffer):
            return can_be_reference(buffer)
        return subject.module is not None and can_be_pointer(subject.module, buffer.variable)

    found = {key_of(each.parameter): each.parameter for each in subject.buffers}
    refused = {key_of(each.parameter) for each in subject.buffers if not can_be(each)}
    refused |= {
        key_of(each)
        for _, bound in subject.launches
        for each in found.values()
        if not isinstance(bound[each], Memory)
    }
    return sorted(
        (each for key, each in found.items() if key not in refused), key=lambda each: (each.set, each.binding)
    )


def _address_name(subject: Subject, buffer: Parameter) -> str:
    name = re.sub(r"\W", "_", f"{buffer.name}_address")
    return subject.kernel.unused_name(name) if subject.kernel else name


def _remapped(subject: Subject, addresses: dict[Parameter, str], launch: Launch) -> Launch:
    """Each address takes the argument that its binding took, in the known launch that maps them alike."""
    known = [*zip(known_launches(subject.draft, subject.context), subject.launches, strict=True)]
    _, (_, bound) = max(known, key=lambda each: each[0].arguments == launch.arguments)
    arguments = dict(launch.arguments)
    for buffer, address in addresses.items():
        views = (each for each in subject.draft.interface.parameters if key_of(each) == key_of(buffer))
        if old := match_name(tuple(name for each in views for name in (each.name, *each.aliases)), arguments):
            del arguments[old]
        arguments.pop(key_of(buffer), None)
        if isinstance(memory := bound[buffer], Memory):
            arguments[address] = memory.name
    return replace(launch, arguments=arguments)
