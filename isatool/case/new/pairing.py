"""Which parameters of two kernels take the same argument, for a new case."""

from msgspec.structs import replace

from isatool.case.binding import Slot, distinct_parameters, match_name, slots_of
from isatool.case.interface import UNSIZED_ARRAY_LENGTH, KernelInterface

Arguments = dict[str, list[Slot]]
"""The slots that each argument feeds."""
LaunchArguments = dict[str, str | list[str]]

_UNSIZED_GUESS = 2


def pair_up(interface: KernelInterface, arguments: Arguments) -> LaunchArguments:
    """Adds a kernel's slots to `arguments`. Returns what its launch must map, since no name would match."""
    slots = [slot for each in dict.fromkeys(distinct_parameters(interface)) for slot in slots_of(each)]
    mapping: LaunchArguments = {}
    earlier = list(arguments)
    for family in dict.fromkeys(slot.family for slot in slots):
        spare = [key for key in earlier if arguments[key][0].family == family]
        own = [slot for slot in slots if slot.family == family]
        unclaimed = len(spare) - sum(slot.parameter.count or 0 for slot in own)
        elements = {slot: _elements(slot, unclaimed) for slot in own}
        keys = _feed([element for each in elements.values() for element in each], spare, arguments)
        for slot, each in elements.items():
            if slot.parameter.count != 1:
                mapping[slot.names[0]] = [keys[element] for element in each]
            elif keys[slot].lower() not in map(str.lower, slot.names):
                mapping[slot.names[0]] = keys[slot]
    return mapping


def _elements(slot: Slot, unclaimed: int) -> list[Slot]:
    """Returns a slot per descriptor. A runtime array takes the other kernel's unmatched arguments."""
    parameter = slot.parameter
    if parameter.count == 1:
        return [slot]
    length = min(parameter.count or (unclaimed if unclaimed > 0 else _UNSIZED_GUESS), UNSIZED_ARRAY_LENGTH)
    return [Slot(replace(parameter, name=f"{parameter.name}{index}", aliases=())) for index in range(length)]


def _feed(slots: list[Slot], spare: list[str], arguments: Arguments) -> dict[Slot, str]:
    """Gives each slot a spare argument, by name or else by order, or a new one."""
    keys = {}
    for slot in slots:
        if key := match_name(slot.names, spare):
            keys[slot] = key
            arguments[key].append(slot)
            spare.remove(key)
    unnamed = [slot for slot in slots if slot not in keys]
    for index, slot in enumerate(unnamed):
        key = spare[index] if len(spare) == len(unnamed) else slot.names[0]
        if key in arguments and key not in spare:
            key += "_"
        keys[slot] = key
        arguments.setdefault(key, []).append(slot)
    return keys
