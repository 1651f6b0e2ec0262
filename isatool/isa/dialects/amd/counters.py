"""Wait counters as tokens.

The hardware counts outstanding memory operations, and a wait says how many may remain. They finish in
order, so that names the operations awaited. Each gets a token, which its wait then lists.
"""

from bisect import bisect_left
from collections import defaultdict, deque

from isatool.isa.dialects.amd.operation import Operation
from isatool.isa.model import Instruction, Sync

_TOKENS = 1024
_DEEPEST = 64
"""No counter goes higher."""
_FOLLOWED = 256
"""Of the counted instructions and waits in a loop: how many see what its last pass left in flight."""
_BEFORE_GFX12 = {"vm": ("load", "sample"), "lgkm": ("ds", "km")}

_Queues = dict[str, deque[int]]


def mark_waits(
    instructions: list[Instruction], operations: list[Operation], stores_count_as_loads: bool
) -> None:
    """Follows the listing's order, and then each loop once more."""
    events = [index for index, each in enumerate(operations) if each.counters or each.limits or each.place]
    places = {index: place for place, index in enumerate(events)}
    shared = {name: old for old, names in _BEFORE_GFX12.items() for name in names}
    if stores_count_as_loads:
        shared["store"] = "vm"
    queues: _Queues = defaultdict(lambda: deque(maxlen=_DEEPEST))
    waits: dict[int, set[int]] = defaultdict(set)

    def follow(index: int, queues: _Queues) -> None:
        for counter in operations[index].counters:
            for name in {counter, shared.get(counter, counter)}:
                queues[name].append(places[index] % _TOKENS)
        for name, limit in operations[index].limits:
            waits[index].update(queues[name].popleft() for _ in range(len(queues[name]) - limit))

    gaps = iter([index for index, each in enumerate(instructions) if each.after_gap])
    gap = next(gaps, len(instructions))
    for place, index in enumerate(events):
        while gap <= index:
            queues.clear()
            gap = next(gaps, len(instructions))
        follow(index, queues)
        for target in instructions[index].targets:
            if target <= index:
                again: _Queues = defaultdict(deque, {name: queue.copy() for name, queue in queues.items()})
                head = bisect_left(events, target)
                for later in events[head : min(place, head + _FOLLOWED)]:
                    follow(later, again)
    for index in events:
        if operations[index].counters:
            instructions[index].sync = Sync(sets=places[index] % _TOKENS)
        elif waits[index]:
            instructions[index].sync = Sync(waits_for_results=tuple(sorted(waits[index])))
