"""Matches a launch's arguments to a kernel's parameters: by mapping, then by name, then by order."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from isatool.case.interface import KernelInterface, Member, Parameter
from isatool.case.model import Argument, Array, Launch, LocalMemory, Sampler, Scalar, Side
from isatool.case.packing import pack
from isatool.case.spelling import suggestion
from isatool.case.steps import Dispatch, Memory, Size, Value
from isatool.results.errors import InputError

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
    """What takes one argument: a parameter, or a member of a uniform block."""

    parameter: Parameter
    member: Member | None = None

    @property
    def names(self) -> tuple[str, ...]:
        own = (self.member.name,) if self.member else (self.parameter.name, *self.parameter.aliases)
        return (*own, own[0].rpartition(".")[2])

    @property
    def family(self) -> str:
        return "number" if self.member else _FAMILIES[self.parameter.kind]


class Binding(NamedTuple):
    values: tuple[Value, ...]
    by_order: dict[str, str]
    """The parameters that took an argument of another name."""


def holds_numbers(parameter: Parameter) -> bool:
    """Whether it is a uniform block that is filled member by member, unless a buffer has its name."""
    members = parameter.members
    return parameter.kind == "uniform_buffer" and bool(members) and all(m.count == 1 for m in members)


def slots_of(parameter: Parameter) -> list[Slot]:
    if parameter.kind not in _FAMILIES or parameter.count != 1 or parameter.dimensions not in (None, "2d"):
        what = " ".join(filter(None, [parameter.dimensions, parameter.kind.replace("_", " ")]))
        what = what if parameter.count == 1 else f"array of {what}s"
        raise InputError(
            f"{parameter.name} is a {what}, which a case cannot bind. --no-run still compiles it."
        )
    return [Slot(parameter, m) for m in parameter.members] if holds_numbers(parameter) else [Slot(parameter)]


def distinct_parameters(interface: KernelInterface) -> list[Parameter]:
    """One for each parameter. Blocks that view one binding as several types all become the same one."""

    def merged(parameter: Parameter) -> Parameter:
        place = (parameter.set, parameter.binding, parameter.kind)
        views = [other for other in interface.parameters if (other.set, other.binding, other.kind) == place]
        if parameter.binding is None:
            return parameter
        return replace(
            views[0],
            aliases=tuple(name for view in views for name in (view.name, *view.aliases)),
            readable=any(view.readable for view in views),
            writable=any(view.writable for view in views),
        )

    return list(map(merged, interface.parameters))


def bind(interface: KernelInterface, launch: Launch, side: Side) -> Binding:
    matcher = _Matcher(launch, side)
    merged = distinct_parameters(interface)
    slots = [slot for parameter in dict.fromkeys(merged) for slot in matcher.slots(parameter)]
    chosen, by_order = matcher.match(slots)
    values = []
    for parameter in merged:
        own = {slot: choice for slot, choice in chosen.items() if slot.parameter == parameter}
        whole = own.get(Slot(parameter))
        values.append(_block(parameter, own, side) if whole is None else _value(parameter, whole, side))
    return Binding(tuple(values), by_order)


def dispatch_of(
    kernel: int, interface: KernelInterface, launch: Launch, values: tuple[Value, ...], borrowed: Size | None
) -> Dispatch:
    """`borrowed` is the other side's workgroup size, for a kernel that has none of its own."""
    fixed, asked = interface.workgroup_size, launch.group_size and _in_3d(launch.group_size)
    if fixed and asked and fixed != asked:
        raise InputError(f"group_size is {list(asked)}, but {launch.source.name} fixes it at {list(fixed)}.")
    group_size, size = fixed or asked or borrowed, _in_3d(launch.size)
    if group_size is None:
        if launch.in_groups:
            raise InputError(f"`groups` needs a `group_size`, since {launch.source.name} fixes none.")
        return Dispatch(kernel=kernel, items=launch.size, group_size=None, values=values)
    group_size = _in_3d(group_size)
    groups = size if launch.in_groups else [-(-a // b) for a, b in zip(size, group_size, strict=True)]
    items = tuple(a * b for a, b in zip(groups, group_size, strict=True))
    return Dispatch(kernel=kernel, items=items, group_size=group_size, values=values)


def _in_3d(size: Size) -> Size:
    return (*size, 1, 1)[:3]


class _Matcher:
    def __init__(self, launch: Launch, side: Side) -> None:
        self._launch, self._arguments = launch, side.arguments
        self._source = launch.source.name

    def slots(self, parameter: Parameter) -> list[Slot]:
        slots, whole = slots_of(parameter), self._named(Slot(parameter))
        is_buffer = isinstance(whole, str) and isinstance(self._arguments[whole], Array)
        return [Slot(parameter)] if is_buffer else slots

    def match(self, slots: list[Slot]) -> tuple[dict[Slot, str | Scalar], dict[str, str]]:
        chosen = {slot: choice for slot in slots if (choice := self._named(slot)) is not None}
        by_order = {}
        for family in dict.fromkeys(slot.family for slot in slots if slot not in chosen):
            open_slots = [slot for slot in slots if slot.family == family and slot not in chosen]
            spare = [
                name
                for name, argument in self._arguments.items()
                if _family_of(argument) == family and name not in chosen.values()
            ]
            if len(spare) != len(open_slots):
                raise InputError(self._unmatched(open_slots, spare, slots))
            chosen.update(zip(open_slots, spare, strict=True))
            by_order.update({slot.names[0]: name for slot, name in zip(open_slots, spare, strict=True)})
        for slot, choice in chosen.items():
            given = _family_of(self._arguments[choice] if isinstance(choice, str) else choice)
            if given != slot.family:
                raise InputError(
                    f"{self._source} takes {slot.names[0]} as {slot.family}, but the case gives {given}."
                )
        return chosen, by_order

    def _named(self, slot: Slot) -> str | Scalar | None:
        if mapped := first_among(slot.names, self._launch.arguments):
            return self._launch.arguments[mapped]
        fitting = [name for name, value in self._arguments.items() if _family_of(value) == slot.family]
        exact = slot.names[0] if slot.names[0] in self._arguments else None
        return first_among(slot.names, fitting) or exact

    def _unmatched(self, open_slots: list[Slot], spare: list[str], slots: list[Slot]) -> str:
        slot = open_slots[0]
        mapped = self._launch.arguments.keys() - {name for each in slots for name in each.names}
        hint = suggestion(slot.names[0], [*spare, *mapped]) if spare or mapped else ""
        names = ", ".join(slot.names[0] for slot in open_slots)
        return f"{self._source} takes the {slot.family} {names}, which [arguments] lacks. {hint}".strip()


def first_among(names: tuple[str, ...], known: Iterable[str]) -> str | None:
    """An exact match wins over one in another case."""
    known = list(known)
    folded = {name.lower(): name for name in known}
    exact = (name for name in names if name in known)
    return next(exact, None) or next((folded[name.lower()] for name in names if name.lower() in folded), None)


def _family_of(argument: Argument) -> str:
    if isinstance(argument, Array):
        return "buffer" if argument.image is None else "image"
    return {Scalar: "number", LocalMemory: "local memory size", Sampler: "sampler"}[type(argument)]


def _value(parameter: Parameter, choice: str | Scalar, side: Side) -> Value:
    argument = side.arguments[choice] if isinstance(choice, str) else choice
    if isinstance(argument, Scalar):
        return pack(argument, parameter)
    if not isinstance(argument, Array):
        return argument
    if parameter.kind != "pointer" and argument.nbytes < (parameter.size or 0):
        raise InputError(f"{choice} has {argument.nbytes:,} bytes, but its block needs {parameter.size:,}.")
    if parameter.kind != "combined_image":
        return Memory(str(choice))
    samplers = {name: value for name, value in side.arguments.items() if isinstance(value, Sampler)}
    if argument.sampled_by is None and len(samplers) > 1:
        raise InputError(f"{choice} needs `sampled_by`, since the case has several samplers.")
    return Memory(str(choice), samplers.get(argument.sampled_by or next(iter(samplers), ""), Sampler()))


def _block(parameter: Parameter, members: dict[Slot, str | Scalar], side: Side) -> bytes:
    # A uniform block is bound in whole units of 16 bytes.
    block = bytearray(-(-(parameter.size or 0) // 16) * 16)
    for (_, member), choice in members.items():
        scalar = side.arguments[choice] if isinstance(choice, str) else choice
        assert member is not None
        assert isinstance(scalar, Scalar)
        data = pack(scalar, member)
        block[member.offset : member.offset + len(data)] = data
    return bytes(block)
