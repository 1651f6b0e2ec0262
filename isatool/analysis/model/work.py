"""How much work a piece of code does for one work-item, and whether two pieces do the same job.

Only what a compiler can hardly add or drop is counted: float arithmetic, and the data that goes to and
from memory. Address arithmetic, moves, spills and the floats that emulate an integer division are the
compiler's overhead, not work.
"""

from collections import defaultdict
from collections.abc import Iterable
from math import isclose
from typing import NamedTuple

from isatool.analysis.flow.dependences import Dependences, overlaps
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.isa.model import Access, Instruction, Kind, Message, Program, Space

Work = dict[str, float]
"""By unit, what one work-item does in one pass. A unit of which it does nothing is left out."""
Amounts = dict[str, tuple[float, float]]
"""By unit, the work on the left and on the right."""

MATRIX = "matrix result byte"
MAD = "mad"
FLOP = "float operation"
MATH = "math operation"
STORED = "stored byte"
LOADED = "loaded byte"
LOCAL_STORED = "stored local byte"
LOCAL_LOADED = "loaded local byte"
ATOMIC = "atomic"
TEXEL = "image access"
BARRIER = "barrier"

UNITS = (MATRIX, MAD, MATH, ATOMIC, TEXEL, STORED, LOADED, FLOP, LOCAL_STORED, LOCAL_LOADED, BARRIER)
"""In the order in which a reader would pick the unit of a ratio."""

_ARITHMETIC = (MATRIX, MAD, FLOP, MATH)
_LOCAL = (LOCAL_STORED, LOCAL_LOADED)
# Fusing is the compiler's choice, and a barrier is dropped when the workgroup fits one thread.
_NEVER_CONTRADICT = (MAD, BARRIER)
# Compilers fold constants and hoist invariants differently: by a quarter, or one mad in a small loop.
_FLOP_TOLERANCE = 0.25
_FLOP_SLACK = 2
# One API's compiler may scale and round the coordinates of each image access, where the other's does not.
# Likewise it may scale the argument and the result of each math operation, to keep denormals.
_FLOPS_AROUND = 3
# Below this many, mads may be a detail of some other job.
_MADS_THAT_DOMINATE = 8


class EqualWork(NamedTuple):
    unit: str
    left: float
    right: float
    in_proportion: Amounts
    out_of_proportion: Amounts

    @property
    def factor(self) -> float:
        return self.right / self.left


def work_done(facts: Facts, indices: Iterable[int], *, in_loop: bool) -> Work:
    program, dependences, roles = facts.program, facts.dependences, facts.roles
    work: Work = defaultdict(float)
    for index in indices:
        instruction, role = program.instructions[index], roles[index]
        if role is Role.SEND and instruction.message:
            if counted := _message_work(program, dependences, index, instruction.message, in_loop):
                work[counted[0]] += counted[1]
        elif (role is Role.MAD or role is Role.ARITHMETIC) and index not in facts.idioms.dividing:
            _add_arithmetic(work, instruction, lane_share(program, instruction))
    return {unit: work[unit] for unit in UNITS if work[unit]}


def total_work(parts: Iterable[tuple[Work, float]]) -> Work:
    """Sums the work of some pieces of code, each times its trip count."""
    total: Work = {}
    for work, passes in parts:
        for unit, amount in work.items():
            total[unit] = total.get(unit, 0) + amount * passes
    return total


def equal_work(left: Work, right: Work) -> EqualWork | None:
    """Finds the one factor that turns the left's work into the right's, or None if the units disagree."""
    if units := _in_proportion(left, right):
        return _equal_in(left, right, units)
    # The same arithmetic fed by other traffic, as with another tile size: the arithmetic is the job.
    ours, theirs = ({unit: work[unit] for unit in _ARITHMETIC if unit in work} for work in (left, right))
    mads_dominate = all(work.get(MAD, 0) >= _MADS_THAT_DOMINATE or MATRIX in work for work in (left, right))
    both_load = all(LOADED in work or LOCAL_LOADED in work for work in (left, right))
    if mads_dominate and both_load and (units := _in_proportion(ours, theirs)):
        return _equal_in(left, right, units)
    # The same arithmetic on the same data, where one side keeps its running result in local memory.
    if any(LOCAL_LOADED in work and work[LOCAL_LOADED] == work.get(LOCAL_STORED) for work in (left, right)):
        ours, theirs = ({unit: work[unit] for unit in work if unit not in _LOCAL} for work in (left, right))
        if (units := _in_proportion(ours, theirs)) and {LOADED, FLOP} <= set(units):
            return _equal_in(left, right, units)
    return None


def contradicted(left: Work, right: Work, factor: float) -> list[str]:
    """Returns the units in which the right does not do `factor` times the work of the left."""
    slack = _FLOP_SLACK * max(factor, 1) + _FLOPS_AROUND * (right.get(TEXEL, 0) + right.get(MATH, 0))
    return [
        unit
        for unit in UNITS
        if unit not in _NEVER_CONTRADICT
        and not isclose(
            left.get(unit, 0) * factor,
            right.get(unit, 0),
            rel_tol=_FLOP_TOLERANCE if unit == FLOP else 1e-9,
            abs_tol=slack if unit == FLOP else 0,
        )
    ]


def amounts(left: Work, right: Work, units: Iterable[str]) -> Amounts:
    return {unit: (left.get(unit, 0), right.get(unit, 0)) for unit in units}


def _agrees(left: Work, right: Work, unit: str, factor: float) -> bool:
    return unit in left and unit in right and isclose(left[unit] * factor, right[unit])


def _in_proportion(left: Work, right: Work) -> list[str] | None:
    """Returns the units that agree exactly on the best supported factor that no unit contradicts."""
    factors = [right[unit] / left[unit] for unit in UNITS if unit in left and unit in right]
    votes = [(factor, [unit for unit in UNITS if _agrees(left, right, unit, factor)]) for factor in factors]
    for factor, units in sorted(votes, key=lambda vote: -len(vote[1])):
        if _is_plausible(left, right, factor, units) and not contradicted(left, right, factor):
            return units
    return None


def _is_plausible(left: Work, right: Work, factor: float, units: list[str]) -> bool:
    """Any two amounts of one unit have some ratio. Unrolling gives a whole number; a tile size need not."""
    if {MAD, FLOP} <= set(units) or MATRIX in units:
        return True
    if units == [BARRIER] or (FLOP in left) != (FLOP in right):
        return False
    times = max(factor, 1 / factor)
    stands_alone = len(units) == 1 and FLOP in left and units != [FLOP]
    return times == 1 if stands_alone else isclose(times, round(times))


def _equal_in(left: Work, right: Work, units: list[str]) -> EqualWork:
    shown = [unit for unit in units if unit != FLOP or MAD not in units]
    rest = [unit for unit in UNITS if (unit in left or unit in right) and unit not in (*units, MAD)]
    unit = units[0]
    return EqualWork(unit, left[unit], right[unit], amounts(left, right, shown), amounts(left, right, rest))


def lane_share(program: Program, instruction: Instruction) -> float:
    """Returns how many operations an instruction is for each work-item.

    A wide thread splits an operation in halves. One done once on behalf of all lanes counts in full.
    """
    if instruction.width == 1 or not program.simd_width:
        return 1
    if instruction.all_lanes and all(each.broadcast or not each.footprint for each in instruction.sources):
        return 1
    return instruction.width / program.simd_width


def is_read_per_lane(program: Program, dependences: Dependences, load: int) -> bool:
    """True if a block is read as a vector, so that each lane gets a part of it and not the whole."""
    loaded = program.instructions[load].writes
    return any(
        not source.broadcast and overlaps(source.footprint, loaded)
        for reader in map(program.instructions.__getitem__, dependences.consumers[load])
        if reader.width > 1 and not reader.all_lanes
        for source in reader.sources
    )


def _add_arithmetic(work: Work, instruction: Instruction, share: float) -> None:
    if instruction.kind is Kind.MATRIX and instruction.destination:
        written = sum(mask.bit_count() for _, mask in instruction.destination.footprint)
        work[MATRIX] += written / instruction.width * share
    elif instruction.sources and instruction.sources[0].type.startswith(("f", "bf")):
        if instruction.kind is Kind.MAD:
            work[MAD] += share
            work[FLOP] += 2 * share
        else:
            work[MATH if instruction.kind is Kind.MATH else FLOP] += share


def _message_work(
    program: Program, dependences: Dependences, index: int, message: Message, in_loop: bool
) -> tuple[str, float] | None:
    if message.access is Access.BARRIER:
        return BARRIER, 1
    if message.access not in (Access.LOAD, Access.STORE, Access.ATOMIC):
        return None
    # Outside a loop, a block of constants is the thread's arguments, which each driver passes its own way.
    if message.space is Space.CONSTANT and message.block and not in_loop:
        return None
    send = program.instructions[index]
    lanes = message.lanes or send.width
    threads_lanes = program.simd_width or lanes
    share = 1 if lanes == 1 or send.all_lanes else lanes / threads_lanes
    if message.access is Access.ATOMIC:
        return ATOMIC, share
    if message.space in (Space.IMAGE, Space.SAMPLER):
        return TEXEL, share
    size: float = message.bytes_per_address or 0
    local = message.space is Space.LOCAL
    if message.access is Access.STORE:
        spread = message.block and size >= 2 * threads_lanes
        return LOCAL_STORED if local else STORED, size / threads_lanes if spread else size * share
    if message.block:
        size = _bytes_read(program, dependences, index, int(size), only_broadcast=False)
        share = 1 / threads_lanes if is_read_per_lane(program, dependences, index) else 1
    elif send.all_lanes:
        # A narrow gather can stand in for a block load, each of its lanes fetching one element.
        size = max(size, _bytes_read(program, dependences, index, int(size) * lanes, only_broadcast=True))
    return LOCAL_LOADED if local else LOADED, size * share


def _bytes_read(
    program: Program, dependences: Dependences, load: int, size: int, *, only_broadcast: bool
) -> int:
    """A block is rounded up to a size that the hardware has, so only the bytes that are read count."""
    read: dict[int, int] = defaultdict(int)
    for reader in map(program.instructions.__getitem__, dependences.consumers[load]):
        # What a message takes after its address and data describes a buffer, and is not the kernel's data.
        for source in reader.sources[:2] if reader.message else reader.sources:
            for register, mask in source.footprint if source.broadcast or not only_broadcast else ():
                read[register] |= mask
    used = place = 0
    for register, mask in program.instructions[load].writes:
        used |= (mask & read[register]) << place
        place += mask.bit_length()
    return (used & ((1 << size) - 1)).bit_count()
