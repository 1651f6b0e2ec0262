"""Matches a launch's arguments to a kernel's parameters: by mapping, then by name, then by order."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.registry import is_binary
from isatool.base.spelling import suggestion
from isatool.case.arguments import ADDRESS_BYTES, IMAGE_FORMATS
from isatool.case.interface import KernelInterface, Member, Parameter
from isatool.case.model import (
    Argument,
    Array,
    Bytes,
    Case,
    Choice,
    DeviceAddress,
    Launch,
    LocalMemory,
    Number,
    Sampler,
    Scalar,
    Side,
)
from isatool.case.steps import Dispatch, Memory, Single, Size, Value, bound_memories, in_3d, memory_at
from isatool.case.value_types import bits_of, is_float, to_bytes
from isatool.results.finding import SideName

PLACE = re.compile(r"set\d+_binding\d+|offset\d+")
"""The form of `Parameter.place`."""
# A uniform block is bound in whole units of this many bytes.
_BLOCK_UNIT = 16
_FAMILIES = {
    "buffer": "buffer",
    "uniform_buffer": "buffer",
    "pointer": "buffer",
    "scalar": "number",
    "local": "local memory size",
    "storage_image": "image",
    "sampled_image": "image",
    "combined_image": "image",
    "sampler": "sampler",
}


class Slot(NamedTuple):
    """A slot takes one argument. It is a parameter, or a member of a uniform block."""

    parameter: Parameter
    member: Member | None = None

    @property
    def names(self) -> tuple[str, ...]:
        own = (self.member.name,) if self.member else (self.parameter.name, *self.parameter.aliases)
        return (*own, own[0].rpartition(".")[2])

    @property
    def family(self) -> str:
        return "number" if self.member else _FAMILIES[self.parameter.kind]

    @property
    def used(self) -> bool:
        return self.parameter.used and (self.member is None or self.member.used)

    def takes(self, argument: Argument) -> bool:
        kind = None if self.member else self.parameter.kind
        if isinstance(argument, DeviceAddress):
            return kind in ("scalar", "pointer")
        if isinstance(argument, Bytes) and self.family == "buffer":
            is_null_in_c = self.parameter.index is not None and argument.data == bytes(ADDRESS_BYTES)
            return kind != "buffer" or is_null_in_c
        return _family_of(argument) == self.family


class Binding(NamedTuple):
    values: tuple[Value, ...]
    by_order: dict[str, str]
    """Maps each parameter that was matched by position to its argument."""
    reinterpreted: dict[str, str]
    """Maps each buffer that the kernel reads as another float type to that type."""
    zeroed: list[str]
    """The parameters that a source refers to and that its recording lacks."""


def _holds_numbers(parameter: Parameter) -> bool:
    """A uniform block is filled member by member, unless it is just one array or a buffer has its name."""
    counts = [member.count for member in parameter.members]
    return parameter.kind == "uniform_buffer" and parameter.count == 1 and (len(counts) > 1 or counts == [1])


def slots_of(parameter: Parameter) -> list[Slot]:
    if parameter.kind not in _FAMILIES or parameter.dimensions not in (None, "2d"):
        if not parameter.used:
            return []
        what = " ".join(filter(None, [parameter.dimensions, parameter.kind.replace("_", " ")]))
        raise InputError(f"A case cannot bind {parameter.name} ({what}). --no-run still compiles it.")
    return [Slot(parameter, m) for m in parameter.members] if _holds_numbers(parameter) else [Slot(parameter)]


def distinct_parameters(interface: KernelInterface) -> list[Parameter]:
    """Returns one entry per parameter. Blocks that alias a binding all get the same merged entry."""

    def merged(parameter: Parameter) -> Parameter:
        place = (parameter.set, parameter.binding, parameter.kind)
        views = [other for other in interface.parameters if (other.set, other.binding, other.kind) == place]
        if parameter.binding is None:
            return parameter
        return replace(
            views[0],
            aliases=tuple(name for view in views for name in (view.name, *view.aliases)),
            count=max(views, key=lambda view: view.descriptors).count,
            readable=any(view.readable for view in views),
            writable=any(view.writable for view in views),
            used=any(view.used for view in views),
            # The other blocks read the same bytes under other names.
            members=tuple(replace(each, used=each.used or len(views) > 1) for each in views[0].members),
        )

    return list(map(merged, interface.parameters))


def bind(interface: KernelInterface, launch: Launch, side: Side) -> Binding:
    matcher = _Matcher(launch, side, interface)
    merged = distinct_parameters(interface)
    slots = [slot for parameter in dict.fromkeys(merged) for slot in matcher.slots(parameter)]
    chosen, by_order = matcher.match(slots)
    values = []
    for parameter in merged:
        own = {slot: choice for slot, choice in chosen.items() if slot.parameter == parameter}
        if (whole := own.get(Slot(parameter))) is not None:
            values.append(_value(parameter, whole, side))
        else:
            values.append(_block(parameter, own, side) if own else _absent(parameter))
    viewed = {(name, each.dtype) for each, name in bound_memories(interface.parameters, values)}
    reinterpreted = {
        name: str(parameter.dtype)
        for parameter, name in bound_memories(merged, values)
        if side.arrays[name].image is None
        and is_float(str(parameter.dtype))
        and (name, side.arrays[name].type) not in viewed
    }
    zeroed = [slot.names[0] for slot in slots if slot.used and slot not in chosen]
    return Binding(tuple(values), by_order, reinterpreted, zeroed)


def _absent(parameter: Parameter) -> Value:
    """Vulkan wants a descriptor wherever a shader refers to one, even in dead code."""
    if parameter.binding is None:
        return bytes(value_bytes(parameter) or 0)
    if not parameter.used:
        return ()
    zeros = bytes(((parameter.size or 0) // _BLOCK_UNIT + 1) * _BLOCK_UNIT)
    return zeros if parameter.count == 1 else (zeros,) * parameter.descriptors


def require_known_mappings(sides: Sequence[tuple[Side, Sequence[KernelInterface]]]) -> None:
    """A launch may be shared, so a name that it maps is a typo only if no kernel of either side has it."""
    parameters = [
        each for _, interfaces in sides for interface in interfaces for each in interface.parameters
    ]
    known = [name for each in parameters for slot in (Slot(each), *slots_of(each)) for name in slot.names]
    mapped = ((side, name) for side, _ in sides for launch in side.launches for name in launch.arguments)
    for side, name in mapped:
        # A program may bind what its shader does not declare.
        if match_name((name,), known) is None and not (side.binds_by_place and PLACE.fullmatch(name)):
            raise InputError(
                f"launch.arguments: no kernel has a parameter {name!r}. {suggestion(name, known)}"
            )


def group_size_of(
    case: Case, name: SideName, index: int, fixed: Callable[[SideName, int], Size | None]
) -> Size | None:
    """A launch has its kernel's workgroup size, else its own, else that of the other side's launch.

    `fixed` gives the size that the kernel of a side's launch requires.
    """
    launches = len(case.sides[name].launches)
    for other, side in sorted(case.sides.items(), key=lambda each: each[0] != name):
        if other != name and case.independent:
            break
        if len(side.launches) == launches and (
            size := fixed(other, index) or (side.launches[index].group_size if launches else None)
        ):
            return size
    return None


def dispatch_of(
    kernel: int,
    interface: KernelInterface,
    launch: Launch,
    values: tuple[Value, ...],
    group_size: Size | None,
) -> Dispatch:
    """`group_size` is what `group_size_of` gives."""
    fixed, asked = interface.workgroup_size, launch.group_size and in_3d(launch.group_size)
    if fixed and asked and fixed != asked:
        raise InputError(f"group_size is {list(asked)}, but {launch.source.name} fixes it at {list(fixed)}.")
    group_size, size = fixed or asked or group_size, in_3d(launch.size)
    if group_size is None:
        if launch.in_groups:
            raise InputError(f"`groups` needs a `group_size`, since {launch.source.name} fixes none.")
        return Dispatch(kernel=kernel, items=launch.size, group_size=None, values=values)
    group_size = in_3d(group_size)
    groups = size if launch.in_groups else [-(-a // b) for a, b in zip(size, group_size, strict=True)]
    items = tuple(a * b for a, b in zip(groups, group_size, strict=True))
    return Dispatch(kernel=kernel, items=items, group_size=group_size, values=values)


class _Matcher:
    def __init__(self, launch: Launch, side: Side, interface: KernelInterface) -> None:
        self._launch, self._side, self._arguments = launch, side, side.arguments
        self._source = launch.source.name
        self._places = {each.place for each in interface.parameters if each.place and side.binds_by_place}

    def slots(self, parameter: Parameter) -> list[Slot]:
        if not (slots := slots_of(parameter)):
            return []
        whole = self._named(Slot(parameter), set())
        is_buffer = isinstance(whole, tuple) or (
            isinstance(whole, str) and self._is_whole_block(whole, slots)
        )
        return [Slot(parameter)] if is_buffer else slots

    def match(self, slots: list[Slot]) -> tuple[dict[Slot, Choice], dict[str, str]]:
        claimed = {slot.names[0] for slot in slots}
        chosen = {slot: choice for slot in slots if (choice := self._named(slot, claimed)) is not None}
        for slot in (slot for slot in slots if self._needs_argument(slot) or slot in chosen):
            self._require_length(slot, chosen.get(slot))
        listed = {name for choice in chosen.values() for name in _choices_in(choice)}
        unlisted = [name for name in self._ordered() if name not in listed]
        by_order = {}
        for family in dict.fromkeys(slot.family for slot in slots if slot not in chosen):
            spare = [name for name in unlisted if _family_of(self._arguments[name]) == family]
            pairs = self._in_order(
                [slot for slot in slots if slot.family == family and slot not in chosen], spare
            )
            chosen.update(pairs)
            by_order.update({slot.names[0]: name for slot, name in pairs.items()})
        for slot, part in ((slot, part) for slot, choice in chosen.items() for part in _choices_in(choice)):
            if not slot.takes(given := self._arguments[part] if isinstance(part, str) else part):
                what = "an address" if isinstance(given, DeviceAddress) else _family_of(given)
                raise InputError(
                    f"{self._source} takes {slot.names[0]} as {slot.family}, but the case gives {what}."
                )
        return chosen, by_order

    def _is_whole_block(self, name: str, members: list[Slot]) -> bool:
        """A block of one member answers to that member's name, and bytes of that name are the member's."""
        argument = self._arguments[name]
        is_of_member = any(name in slot.names for slot in members)
        return isinstance(argument, Array) or (isinstance(argument, Bytes) and not is_of_member)

    def _ordered(self) -> list[str]:
        """Returns the arguments that may be matched by order: not a place, nor what another refers to."""
        arrays = self._side.arrays.values()
        addresses = [each for each in self._arguments.values() if isinstance(each, DeviceAddress)]
        addresses += [address for array in arrays for _, address in array.addresses]
        referred = {each.buffer for each in addresses} | {each.view.parent for each in arrays if each.view}
        return [
            name
            for name in self._arguments
            if name not in referred and not (self._side.binds_by_place and PLACE.fullmatch(name))
        ]

    def _in_order(self, slots: list[Slot], spare: list[str]) -> dict[Slot, str]:
        """The arguments are for all of the slots, or for just those that are used."""
        used = [slot for slot in slots if slot.used]
        for candidates in (slots, used):
            if len(candidates) == len(spare):
                return dict(zip(candidates, spare, strict=True))
        if needed := [slot for slot in used if spare or self._needs_argument(slot)]:
            raise InputError(self._unmatched(needed, spare))
        return {}

    def _needs_argument(self, slot: Slot) -> bool:
        """A recorded module was optimised, so its source may refer in dead code to what was not recorded."""
        replaces_module = self._side.recording and self._places and not is_binary(self._launch.source)
        return slot.used and not (replaces_module and slot.family in ("number", "buffer"))

    def _named(self, slot: Slot, claimed: set[str]) -> Choice | None:
        """`claimed` are the parameters' own names: with both `n` and `N`, neither stands in for the other.

        A place is never another parameter's name, even if a push constant elsewhere is called `offset4`.
        """
        own, place = slot.names[0], None if slot.member else slot.parameter.place
        names = (own, place, *slot.names[1:]) if place in self._places and place else slot.names
        others = ((claimed - {own}) | self._places) - {place}
        if mapped := match_name(names, self._launch.arguments.keys() - others):
            return self._launch.arguments[mapped]
        fitting = [
            name for name, value in self._arguments.items() if slot.takes(value) and name not in others
        ]
        if own in self._arguments and own not in others and not (place in self._places and place in fitting):
            return own
        return match_name(names, fitting)

    def _require_length(self, slot: Slot, choice: Choice | None) -> None:
        name, parameter = slot.names[0], slot.parameter
        if parameter.count != 1 and not isinstance(choice, tuple):
            raise InputError(
                f"{self._source} takes {name} as an array of descriptors. List an argument for each: "
                f'launch.arguments = {{ {name} = ["first", "second"] }}.'
            )
        if isinstance(choice, tuple) and slot.family == "number":
            raise InputError(f"{self._source} takes {name} as number, so its list cannot name arguments.")
        if isinstance(choice, tuple) and len(choice) > parameter.descriptors:
            advice = "" if parameter.count else " Declare the array with a length."
            raise InputError(
                f"{self._source} takes at most {parameter.descriptors} for {name}, but the launch lists "
                f"{len(choice)}.{advice}"
            )

    def _unmatched(self, open_slots: list[Slot], spare: list[str]) -> str:
        slot, names = open_slots[0], ", ".join(each.names[0] for each in open_slots)
        hint = f" {suggestion(slot.names[0], spare)}" if spare else ""
        if self._places and slot.parameter.place != slot.names[0] and not (slot.member or spare):
            hint = f" {slot.names[0]} also answers to {slot.parameter.place}."
        return f"{self._source} takes the {slot.family} {names}, which [arguments] lacks.{hint}"


def match_name(names: tuple[str, ...], known: Iterable[str]) -> str | None:
    """Returns the known name that matches. An exact match wins over a case-insensitive one."""
    known = list(known)
    folded = {name.lower(): name for name in known}
    exact = (name for name in names if name in known)
    return next(exact, None) or next((folded[name.lower()] for name in names if name.lower() in folded), None)


def _family_of(argument: Argument) -> str:
    if isinstance(argument, Array):
        return "buffer" if argument.image is None else "image"
    return {LocalMemory: "local memory size", Sampler: "sampler"}.get(type(argument), "number")


def _choices_in(choice: Choice) -> tuple[str | Scalar, ...]:
    return choice if isinstance(choice, tuple) else (choice,)


def _value(parameter: Parameter, choice: Choice, side: Side) -> Value:
    values = [_single(parameter, part, side) for part in _choices_in(choice)]
    if parameter.count == 1:
        return values[0]
    # Vulkan wants every descriptor of an array filled, even those that the shader never reaches.
    return (*values, *values[-1:] * (parameter.descriptors - len(values)))


def _single(parameter: Parameter, choice: str | Scalar, side: Side) -> Single:
    argument = side.arguments[choice] if isinstance(choice, str) else choice
    if isinstance(argument, Scalar | Bytes):
        return pack(argument, parameter)
    if isinstance(argument, DeviceAddress):
        if (size := value_bytes(parameter)) not in (None, ADDRESS_BYTES):
            raise InputError(f"{parameter.name} takes {size} bytes, but an address has {ADDRESS_BYTES}.")
        return memory_at(side, argument) if parameter.used else bytes(ADDRESS_BYTES)
    if not isinstance(argument, Array):
        return argument
    if parameter.kind != "pointer" and argument.nbytes < (parameter.size or 0):
        raise InputError(f"{choice} has {argument.nbytes:,} bytes, but its block needs {parameter.size:,}.")
    if parameter.image_format and IMAGE_FORMATS.get(parameter.image_format) != argument.image:
        raise InputError(f"{choice} has another format than the shader's, which is {parameter.image_format}.")
    if parameter.kind != "combined_image":
        return memory_at(side, DeviceAddress(str(choice)))
    samplers = {name: value for name, value in side.arguments.items() if isinstance(value, Sampler)}
    if argument.sampled_by is None and len(samplers) > 1:
        raise InputError(f"{choice} needs `sampled_by`, since the case has several samplers.")
    return Memory(str(choice), samplers.get(argument.sampled_by or next(iter(samplers), ""), Sampler()))


def _block(parameter: Parameter, members: dict[Slot, Choice], side: Side) -> bytes:
    block = bytearray(-(-(parameter.size or 0) // _BLOCK_UNIT) * _BLOCK_UNIT)
    for (_, member), choice in members.items():
        scalar = side.arguments[choice] if isinstance(choice, str) else choice
        assert member is not None
        assert isinstance(scalar, Scalar | Bytes)
        data = pack(scalar, member)
        block[member.offset : member.offset + len(data)] = data
    return bytes(block)


def value_bytes(value: Parameter | Member) -> int | None:
    """Returns the size of what is passed by value. OpenCL does not tell that of a struct or a typedef."""
    if isinstance(value, Member) or value.index is None or value.size is not None:
        return value.size
    if value.kind == "buffer":
        return ADDRESS_BYTES
    return bits_of(value.dtype) // 8 * (4 if value.lanes == 3 else value.lanes) if value.dtype else None


def _sized(data: bytes, into: Parameter | Member) -> bytes:
    size, is_block = value_bytes(into), isinstance(into, Parameter) and into.kind == "uniform_buffer"
    if size is not None and (len(data) < size if is_block else len(data) != size):
        raise InputError(f"{into.name} takes {size} bytes, but is given {len(data)}.")
    return data + bytes(-len(data) % _BLOCK_UNIT if is_block else 0)


def pack(scalar: Scalar | Bytes, into: Parameter | Member) -> bytes:
    if isinstance(scalar, Bytes):
        return _sized(scalar.data, into)
    element = into.dtype or scalar.type
    if element is None:
        raise InputError(
            f'The type of {into.name} cannot be reflected. Write it as {{ type = "int32", value = ... }}.'
        )
    parts = [_pack_one(value, element, into.name) for value in scalar.values]
    if into.dtype is None:
        return b"".join(parts)
    if len(parts) != numbers_in(into):
        raise InputError(f"{into.name} takes {numbers_in(into)} number(s), but is given {len(parts)}.")
    # OpenCL gives a vector of three the size of one of four.
    padded = isinstance(into, Parameter) and into.index is not None and into.lanes == 3
    stride = 4 * len(parts[0]) if padded else _count_and_stride(into)[1]
    packed = [b"".join(parts[start : start + into.lanes]) for start in range(0, len(parts), into.lanes)]
    return b"".join(vector.ljust(stride, b"\0") for vector in packed)[: into.size]


def numbers_in(value: Parameter | Member) -> int:
    return _count_and_stride(value)[0] * value.lanes


def _count_and_stride(value: Parameter | Member) -> tuple[int, int]:
    """Returns the number of vectors in an array or a matrix, and their stride."""
    member = value if isinstance(value, Member) else next(iter(value.members), None)
    return (member.count or 1, member.stride or 0) if member else (1, 0)


def _pack_one(value: Number, element: str, name: str) -> bytes:
    try:
        return to_bytes(value, element)
    except ValueError:
        raise InputError(f"{name} is {element}, which cannot hold {value}.") from None
