"""The words of findings on how data moves."""

from isatool.base.wording import counted
from isatool.isa.machines.nvidia import MOST_REGISTERS
from isatool.report.prose.findings.terms import Terms, terms_of
from isatool.report.prose.findings.words import USE_FEWER_REGISTERS, Words
from isatool.report.prose.phrases import amount_of, listed
from isatool.results.evidence.memory import (
    AtomicContention,
    LocalBankConflicts,
    MemoryEvidence,
    NarrowAccess,
    PrivateArray,
    RedundantAccess,
    Spills,
    UncoalescedAccess,
)
from isatool.results.program import ProgramResult

EXPECTED = {
    "spills": "The values stay in registers.",
    "uncoalesced-access": "A message touches no more cache lines than the source's addresses need.",
    "local-bank-conflicts": "A message has no more bank conflicts than the source's addresses cause.",
    "narrow-access": "Adjacent accesses are merged into wide messages.",
    "redundant-access": "A value that the loop does not change stays in a register.",
    "private-array": "The array stays in registers.",
    "atomic-contention": "The atomics of a subgroup are combined before they are sent.",
}

_LONG_STRIDE = "this assumes that the stride between lanes, which is set at run time, is a line or more"
_ROWS = "this assumes that the workgroup is at least as wide in x as the SIMD width"


_WORD = 4
_REGISTER_LIMITS = {
    "opencl": "`-cl-nv-maxrregcount` and no `reqd_work_group_size`",
    "cuda": "`--maxrregcount` or the launch bounds",
}


def words_for(found: MemoryEvidence, program: ProgramResult) -> Words:
    terms = terms_of(program)
    match found:
        case Spills():
            return _spills(found, program)
        case UncoalescedAccess():
            return _uncoalesced_access(found, terms)
        case LocalBankConflicts():
            return _local_bank_conflicts(found, program, terms)
        case NarrowAccess():
            return _narrow_access(found, terms)
        case RedundantAccess():
            return _redundant_access(found, terms)
        case PrivateArray():
            return _private_array(found, program, terms)
        case AtomicContention():
            return _atomic_contention(found, terms)


def _spills(found: Spills, program: ProgramResult) -> Words:
    fact = "the compiler reports spills, but none can be picked out in the listing"
    if found.spills + found.fills:
        fact = f"{counted(found.spills, 'spill')} and {counted(found.fills, 'fill')} use scratch memory"
        fact += _in_hot_loop(found.in_hot_loop, program)
    advice = f"Keep fewer values live: {USE_FEWER_REGISTERS}."
    option, used = _REGISTER_LIMITS.get(program.api or ""), program.reported.registers
    if program.dialect == "sass" and option and used and used < MOST_REGISTERS:
        advice = f"Allow more than {used} registers, with {option}. Or {advice.lower()}"
    return Words("Registers are spilled", [fact], advice)


def _uncoalesced_access(found: UncoalescedAccess, terms: Terms) -> Words:
    fact = (
        f"{_each_of(found.messages, found.access)} touches {amount_of(found.lines, 'cache line')}"
        f"{_mean(found.lines)}, where {found.fewest_lines:,g} would do"
    )
    return Words(
        "Lanes access memory far apart",
        [
            fact,
            *_stride(found.lane_stride),
            *[_LONG_STRIDE] * found.assumes_stride,
            *[_ROWS] * found.assumes_rows,
        ],
        "Give neighbouring lanes neighbouring addresses."
        f" Swap the indices, change the data's layout, or transpose a tile in {terms.local_memory}.",
    )


def _local_bank_conflicts(found: LocalBankConflicts, program: ProgramResult, terms: Terms) -> Words:
    fact = (
        f"{_each_of(found.messages, found.access)} takes {amount_of(found.passes, 'pass')} through the banks"
        f"{_mean(found.passes)}, where {found.fewest_passes:,g} would do"
    )
    return Words(
        f"Bank conflicts in {terms.local_memory}",
        [
            fact,
            *(f"{each}, and there are {found.banks} banks of 4 bytes" for each in _stride(found.lane_stride)),
            *[_ROWS] * found.assumes_rows,
        ],
        _padding(found, program),
    )


def _padding(found: LocalBankConflicts, program: ProgramResult) -> str:
    across, down, _ = (program.launch and program.launch.workgroup_size) or (1, 1, 1)
    width = program.simd_width or 1
    rows = -(-width // across)
    if down == 1 or across >= found.banks or found.passes > rows * found.fewest_passes:
        return "Pad each row of the array by one element, or give neighbouring lanes neighbouring elements."
    return (
        f"A thread spans {rows} rows of the workgroup, which can overlap in the banks. Make the array's rows"
        f" {across} words longer than a multiple of {found.banks}, or the workgroup {width} wide."
    )


def _narrow_access(found: NarrowAccess, terms: Terms) -> Words:
    title = "Adjacent data moves in narrow messages"
    if found.merged is None:
        fact = (
            f"{_each_of(found.messages, found.access)} moves {counted(found.bytes, 'byte')} for each lane,"
            f" where it could move {found.wide_bytes}"
        )
        advice = f"Give each work-item {found.wide_bytes // found.bytes} adjacent elements, and move them as"
        return Words(title, [fact], f"{advice} {terms.wide_type}.")
    place = f" in {terms.local_memory}" * found.is_local
    fact = (
        f"{counted(found.messages, found.access)} of {counted(found.bytes, 'byte')}{place}"
        f" could be {found.merged:,} of {found.wide_bytes}"
    )
    fact += f", and {found.others:,} more could be merged too" * bool(found.others)
    assumed = [f"this assumes that the data starts at a multiple of {found.wide_bytes} bytes"]
    is_one_word = found.wide_bytes <= _WORD and not found.others
    advice = f"Move the data as {'one wider integer' if is_one_word else terms.wide_type}."
    if not found.is_local:
        advice += " A compiler merges accesses only if it knows that they are aligned and do not alias."
    return Words(title, [fact, *assumed * found.assumes_alignment], advice)


def _redundant_access(found: RedundantAccess, terms: Terms) -> Words:
    times = f"up to {found.repeats:,} times" if found.repeats else "in every pass of a loop"
    verb = "repeats" if found.loads + found.stores == 1 else "repeat"
    fact = f"{_loads_and_stores(found.loads, found.stores)} {verb} an address {times}"
    advice = "Keep the value in a variable" + (
        ", and store it once at the end." if found.stores else ", loaded once before the loop."
    )
    if found.may_alias:
        advice += f" If the buffers never overlap, {terms.restrict} lets the compiler do that."
    return Words("The same address is accessed again and again", [fact], advice)


def _private_array(found: PrivateArray, program: ProgramResult, terms: Terms) -> Words:
    advice = (
        f"Index the array only by constants, with {terms.unroll} on the loops over it."
        f" If the index comes from data, move the array to {terms.local_memory}."
    )
    where = _in_hot_loop(found.in_hot_loop, program)
    if found.is_indirect:
        fact = f"it is written by {counted(found.stores, 'indirect move')} between registers{where}"
        return Words("A private array is indexed at run time", [fact], advice)
    fact = f"the array takes {_loads_and_stores(found.loads, found.stores)} in scratch memory{where}"
    counted_as_spills = ["the compiler counts these as spills"] * bool(program.reported.spills)
    return Words("A private array is kept in memory", [fact, *counted_as_spills], advice)


def _atomic_contention(found: AtomicContention, terms: Terms) -> Words:
    clauses = []
    if found.addresses < 0.9 * found.lanes:
        clauses.append(
            f"the {found.lanes:,g} lanes of an atomic meet at {amount_of(found.addresses, 'address')}"
        )
    if found.busiest:
        clauses.append(f"{counted(found.busiest, 'update')} from all workgroups queue at one place in memory")
    if found.tries:
        clauses.append(f"its compare-and-swap is tried {found.tries:,g} times")
    if found.addresses < 1.5 < found.lanes:
        advice = f"If the operation is associative, combine the values first with {terms.reduction},"
        advice += " and let one lane do the atomic."
    elif found.is_local:
        advice = "Keep several copies of the counters, chosen by lane, and add them up at the end."
    else:
        advice = f"Accumulate in {terms.local_memory}, and send one atomic for each address and workgroup."
    return Words("Atomics meet at few addresses", clauses, advice)


def _each_of(count: int, noun: str) -> str:
    return f"each of {counted(count, noun)}" if count > 1 else f"one {noun}"


def _mean(amount: float) -> str:
    return " on average" * (amount != round(amount))


def _stride(stride: int | None) -> list[str]:
    return [f"neighbouring lanes are {counted(stride, 'byte')} apart"] if stride else []


def _loads_and_stores(loads: int, stores: int) -> str:
    return listed([counted(count, noun) for count, noun in ((loads, "load"), (stores, "store")) if count])


def _in_hot_loop(count: int, program: ProgramResult) -> str:
    return f", {count or 'none'} of them in the hot loop" if program.scope == "loop" else ""
