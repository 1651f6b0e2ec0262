"""Finds where AMD code reads a vector register in lanes that may have been inactive when it was written.

Both arms of a divergent branch lie on one path, and only `exec` tells them apart. So each mask is given a
name: the names of the masks that it is known to lie within, and then the place that made it.
"""

from heapq import heappop, heappush
from typing import NamedTuple

from isatool.analysis.flow.control_flow import ControlFlow
from isatool.emulation.threads import Budget
from isatool.isa.dialects.amd.vocabulary import NAMED
from isatool.isa.model import Instruction, Operand, RegisterFile

EXEC = NAMED["exec_lo"][0]

_Name = tuple[object, ...]
_ALL: _Name = ()
_NO_LANES: _Name = ("none",)
_MIXED: _Name = ("mixed",)
"""For a register whose lanes were written under different masks."""
_Names = dict[int, _Name]
"""A scalar register's mask, and the one that a vector register was written under, unless that is all."""
_COST = 1 / 40


class Masking(NamedTuple):
    mixed_reads: dict[int, set[int]]
    """For each instruction, the vector registers that hold different values than a single write gave."""
    masks: set[int]
    """The instructions whose scalar result is a mask of lanes."""


def masking(instructions: list[Instruction], flow: ControlFlow, budget: Budget) -> Masking:
    found = Masking({}, set())
    entries: dict[int, _Names] = {0: {EXEC: _ALL}}
    waiting = [0]
    while waiting:
        block = flow.blocks[number := heappop(waiting)]
        names = dict(entries[number])
        budget.spend(_COST * (block.stop - block.start + len(names)))
        for index in range(block.start, block.stop):
            _follow(instructions[index], index, names, found)
        for successor in block.successors:
            before = entries.get(successor)
            is_join = before is not None and len(flow.blocks[successor].predecessors) > 1
            entries[successor] = _joined(before, names, successor) if before and is_join else names
            if entries[successor] != before and successor not in waiting:
                heappush(waiting, successor)
    return found


def _follow(instruction: Instruction, index: int, names: _Names, found: Masking) -> None:
    live = names[EXEC]
    for register, _ in instruction.reads:
        if register < RegisterFile.ACCUMULATOR and not _within(live, names.get(register, _ALL)):
            found.mixed_reads.setdefault(index, set()).add(register)
    if not instruction.writes:
        return
    opcode, result = instruction.opcode, instruction.destination
    mask: _Name | None = None
    if opcode.startswith("v_cmp"):
        mask = (*live, index)
    elif opcode[0] == "s" and not instruction.message:
        sources = [_name_of(each, names) for each in instruction.sources]
        mask = _combined(
            opcode[2:].removesuffix("_saveexec"), sources + [live] * ("saveexec" in opcode), index
        )
    for register, _ in instruction.writes:
        if register < RegisterFile.ACCUMULATOR and live != _ALL:
            names[register] = live
        else:
            names.pop(register, None)
    if mask is not None and result and result.footprint:
        names[result.footprint[0][0]] = live if "saveexec" in opcode else mask
    if mask not in (None, _ALL, _NO_LANES) and opcode not in ("s_mov", "s_cselect"):
        found.masks.add(index)
    if "saveexec" in opcode or opcode == "v_cmpx" or names.get(EXEC, _NO_LANES) == _NO_LANES:
        is_changed = any(register == EXEC for register, _ in instruction.writes)
        names[EXEC] = (index,) if is_changed and mask in (None, _NO_LANES) else mask or _ALL
    elif any(register == EXEC + 1 for register, _ in instruction.writes[:1]):
        names[EXEC] = (index,)


def _name_of(operand: Operand, names: _Names) -> _Name | None:
    if operand.footprint:
        return names.get(operand.footprint[0][0])
    return {"0": _NO_LANES, "-1": _ALL}.get(operand.immediate or "")


def _combined(operation: str, sources: list[_Name | None], index: int) -> _Name | None:
    if operation == "mov":
        return sources[0]
    known = [each for each in sources if each is not None and each != _NO_LANES]
    if not known or len(sources) != 2:
        return None
    if operation in ("and", "andn2", "andn1"):
        bounds = {"and": sources, "andn2": sources[:1], "andn1": sources[1:]}[operation]
        return (*max((each for each in bounds if each and each != _NO_LANES), key=len, default=_ALL), index)
    if operation in ("or", "xor") and None not in sources:
        common = _common(known[0], known[-1])
        return common if operation == "or" and common in known else (*common, index)
    return (index,) if operation in ("or", "xor", "orn2") else None


def _joined(ours: _Names, theirs: _Names, place: int) -> _Names:
    def either(register: int) -> _Name:
        a, b, own = ours[register], theirs[register], (place, register)
        if a == b:
            return a
        common = _common(*(each for each in (a, b) if each != _NO_LANES))
        return (*(common[: common.index(own)] if own in common else common), own)

    names = {each: either(each) for each in ours.keys() & theirs.keys() if each >= RegisterFile.ACCUMULATOR}
    for register in ours.keys() | theirs.keys():
        if register < RegisterFile.ACCUMULATOR:
            a, b = ours.get(register, _ALL), theirs.get(register, _ALL)
            if _within(names[EXEC], a) and _within(names[EXEC], b):
                names[register] = max(a, b, key=len)
            else:
                names[register] = (
                    names[EXEC] if _within(ours[EXEC], a) and _within(theirs[EXEC], b) else _MIXED
                )
    return names


def _within(inner: _Name, outer: _Name) -> bool:
    return inner[: len(outer)] == outer


def _common(first: _Name, second: _Name | None = None) -> _Name:
    if second is None:
        return first
    return first[
        : next((at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), len(second))
    ]
