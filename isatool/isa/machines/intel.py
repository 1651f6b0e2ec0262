"""Intel GPUs, Gen9 to Xe3. Nothing here was measured by this project.

Arithmetic timings for one thread are those that Mesa's performance analysis gives. Peak rates, thread
counts and local-memory sizes follow Intel's oneAPI GPU optimisation guide for Gen12, and are scaled
by core width for the others. The steps in which local memory is allocated, and its size on Xe2 and Xe3,
are Mesa's. Global latencies run from the cache hit to the miss that Mesa's scheduler notes for older
parts. Local ones are half to twice what its performance analysis charges.
Bank layouts are those that Mesa (Gen9) and IGC (Gen12 on) count conflicts by.
A chip's cores, caches and bandwidth are the nominal figures of the part that it names, at its highest clock.
"""

from dataclasses import replace
from math import inf

from isatool.isa.machines.machine import USABLE_PER_MIB, BankRule, Cache, Chip, Machine, MessageCost, PipeCost
from isatool.isa.model import Access, Kind, RegisterFile, Space

_Messages = dict[tuple[Access | None, Space | None], MessageCost]

_LOCAL_SIZES = [kib << 10 for kib in (0, 1, 2, 4, 8, 16, 32, 64)]
_XE2_LOCAL_SIZES = sorted([*_LOCAL_SIZES, *(kib << 10 for kib in (24, 48, 96, 128, 192))])
XE3_REGISTER_SIZES = (32, 64, 96, 128, 160, 192, 256)
"""What a thread can be given. Before Xe3 it has 128, unless the compiler asks for 256."""

_LOCAL_LATENCY = (50, 100, 200)
_GLOBAL_LATENCY = (140, 200, 460)
_SAMPLER_LATENCY = (200, 400, 750)
_BARRIER = MessageCost("gateway", (0, 0, 0), issue=90)
_NO_REPLY = MessageCost("gateway", (0, 0, 0))

# Mesa charges local and global memory alike, by the number of lanes and not by the data moved.
_MESA_MESSAGES: _Messages = {
    (None, None): MessageCost("data", (100, 100, 100), busy_per_step=20),
    (None, Space.CONSTANT): MessageCost("constant", (100, 100, 100), busy_per_step=16),
    (None, Space.SAMPLER): MessageCost("sampler", (750, 750, 750), hold=8, busy_per_step=16),
    (Access.ATOMIC, None): MessageCost(
        "data", (100, 100, 100), busy=30, busy_per_step=400, latency_per_register=400
    ),
    (Access.FENCE, None): MessageCost("data", (100, 100, 100), busy=30),
    (Access.BARRIER, None): _BARRIER,
    (Access.END_OF_THREAD, None): _NO_REPLY,
}
_MESA_BANKS = BankRule(mask=0x41, slots=(1, 2), reuses_last_read=False)

_INTEGER_DIVISION = PipeCost("math", 28, 0, 13, 13, issue=2)
_OPCODES = {
    "math.pow": PipeCost("math", 24, 4, 8, 8, issue=-2),
    **dict.fromkeys(("math.intdiv", "math.intmod", "math.intdivmod"), _INTEGER_DIVISION),
}


def _pipes(latency: int) -> dict[Kind, PipeCost]:
    arithmetic = PipeCost("arithmetic", latency, 2, 2, 1)
    return {
        Kind.MAD: arithmetic,
        Kind.ARITHMETIC: arithmetic,
        Kind.MOVE: arithmetic,
        Kind.MATH: PipeCost("math", 16, 4, 4, 4, issue=-2),
        Kind.MATRIX: PipeCost("matrix", 32, 2, 2, 1),
        Kind.BRANCH: PipeCost("branch", 0, 0, 0, 0, issue=8),
        Kind.WAIT: PipeCost("arithmetic", 0, 0, 2, 0),
    }


def _messages(bytes_per_cycle: int) -> _Messages:
    memory = MessageCost(
        "data port", _GLOBAL_LATENCY, bytes_per_cycle, busy=4, busy_per_register=2, latency_per_register=2
    )
    local = memory._replace(latency=_LOCAL_LATENCY)
    return {
        (None, None): memory,
        (None, Space.LOCAL): local,
        (None, Space.SAMPLER): memory._replace(unit="sampler", latency=_SAMPLER_LATENCY),
        (Access.ATOMIC, None): memory._replace(bytes_per_cycle=bytes_per_cycle / 4),
        (Access.ATOMIC, Space.LOCAL): local._replace(bytes_per_cycle=bytes_per_cycle / 2),
        (Access.FENCE, None): memory._replace(bytes_per_cycle=None),
        (Access.FENCE, Space.LOCAL): local._replace(bytes_per_cycle=None),
        (Access.BARRIER, None): _BARRIER,
        (Access.END_OF_THREAD, None): _NO_REPLY,
    }


def _chip(name: str, cores: int, l1_kib: int, l2_mib: float, gigabytes: float, gigahertz: float) -> Chip:
    """The guide gives a core 64 bytes a cycle from the last cache, which Intel calls L3 or L2."""
    hit, far, miss = _GLOBAL_LATENCY
    return Chip(
        name,
        cores,
        l1=Cache(l1_kib << 10, hit, 64),
        l2=Cache(l2_mib * USABLE_PER_MIB, far, 64 * cores),
        memory=Cache(inf, miss, gigabytes / gigahertz),
        has_matrix_units=name.startswith(("Arc", "Max", "Panther")),
    )


CHIPS = {
    "skl": _chip("HD 530", 3, 0, 0.75, 34, 1.15),
    "apl": _chip("HD 505", 3, 0, 0.375, 38, 0.8),
    "icl": _chip("Iris Plus G7", 8, 0, 3, 60, 1.1),
    "ehl": _chip("UHD with 32 EUs", 4, 0, 1.25, 47, 0.9),
    "tgl": _chip("Iris Xe with 96 EUs", 6, 0, 3.75, 68, 1.3),
    "dg1": _chip("Iris Xe Max", 6, 0, 16, 68, 1.65),
    "dg2": _chip("Arc A770", 32, 192, 16, 560, 2.1),
    "mtl": _chip("Meteor Lake with 8 cores", 8, 192, 4, 120, 2.25),
    "mtl-u": _chip("Meteor Lake with 4 cores", 4, 192, 2, 120, 2),
    "arl": _chip("Arc 140T", 8, 192, 8, 134, 2.35),
    "pvc": _chip("Max 1550", 128, 512, 408, 3277, 1.6),
    "lnl": _chip("Arc 140V", 8, 192, 8, 137, 2),
    "bmg": _chip("Arc B580", 20, 256, 18, 456, 2.67),
    "ptl": _chip("Panther Lake with 12 cores", 12, 256, 16, 154, 2.5),
}
"""By target. Before Xe-HPG, no cache in the core serves loads from global memory."""


def _with_reference(machine: Machine) -> Machine:
    # Mesa counts in 32-byte steps even where registers are 64 bytes wide.
    reference = replace(machine, step_bytes=32, messages=_MESA_MESSAGES, banks=_MESA_BANKS)
    return replace(machine, reference=reference)


_GEN9 = Machine(
    step_bytes=32,
    pipes=_pipes(latency=8),
    opcodes=_OPCODES,
    issue_width=1,
    integer_pipe=None,
    result_latency={RegisterFile.ACCUMULATOR: 4, RegisterFile.FLAG: 12},
    messages=_messages(8),
    banks=_MESA_BANKS,
    tokens=None,
    threads=7,
    eu_registers=7 * 128,
    core_eus=8,
    core_local_bytes=64 << 10,
    local_sizes=_LOCAL_SIZES,
    chip=CHIPS["skl"],
    spills_whole_registers=True,
)
_GEN11 = replace(
    _GEN9,
    pipes=_pipes(latency=10),
    result_latency={RegisterFile.ACCUMULATOR: 6, RegisterFile.FLAG: 14},
    chip=CHIPS["icl"],
)
_GEN12 = replace(
    _GEN11,
    banks=BankRule(mask=0x0F, slots=(0, 1, 2), reuses_last_read=True),
    tokens=16,
    core_eus=16,
    core_local_bytes=128 << 10,
    chip=CHIPS["tgl"],
)
_XE_HPG = replace(
    _GEN12,
    issue_width=2,
    integer_pipe="integer",
    messages=_messages(16),
    banks=BankRule(mask=0x3E, slots=(0, 1, 2), reuses_last_read=True),
    threads=8,
    l1_holds_local=True,
    eu_registers=8 * 128,
    chip=CHIPS["dg2"],
)
_XE2 = replace(
    _XE_HPG,
    step_bytes=64,
    messages=_messages(32),
    # IGC knows several layouts for these parts. Only what conflicts in all of them is counted.
    banks=BankRule(mask=0x3F, slots=(0, 1, 2), reuses_last_read=True),
    core_eus=8,
    local_sizes=_XE2_LOCAL_SIZES,
    chip=CHIPS["bmg"],
)
_XE_HPC = replace(_XE2, chip=CHIPS["pvc"])
_XE3 = replace(
    _XE2,
    tokens=32,
    threads=10,
    core_local_bytes=192 << 10,
    chip=CHIPS["ptl"],
)

MACHINES = {
    "gen9": _with_reference(_GEN9),
    "gen11": _with_reference(_GEN11),
    "gen12": _with_reference(_GEN12),
    "xe-hpg": _with_reference(_XE_HPG),
    "xe-hpc": _with_reference(_XE_HPC),
    "xe2": _with_reference(_XE2),
    "xe3": _with_reference(_XE3),
}
