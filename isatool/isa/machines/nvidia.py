"""NVIDIA GPUs, sm_70 to sm_121. A thread is a warp, and an EU one of an SM's four partitions.

Workgroups and shared memory for each SM, and the steps of allocation, are those of CUDA 13's
cuda_occupancy.h. From sm_80 on, the driver takes 1 KiB more for each workgroup. Arithmetic latencies
and rates follow the stall counts that ptxas writes, and NVIDIA's lane counts for each SM. Memory
latencies are the same for all generations. The middle one, a hit in L2, is fitted to one kernel's time
with one warp on each SM of an H100. That kernel came nowhere near L1's 30 cycles even on 2 KB of data,
so the low end is higher. Memory bandwidth is the nominal figure of a large part, over its partitions
and its clock. Bank conflicts, coalescing and tensor cores' real rates are not modelled.
"""

from dataclasses import replace
from math import inf

from isatool.isa.machines.machine import Cache, Chip, Machine, MessageCost, PipeCost
from isatool.isa.model import Access, Kind, RegisterFile, Space

MOST_REGISTERS = 255

# L1 and shared memory are one unit, which gives an SM 128 bytes a cycle.
_MEMORY = MessageCost("load-store", (120, 260, 480), 32, issue=1, hold=8, busy_per_register=4)
_SHARED = _MEMORY._replace(latency=(20, 30, 60))
_TEXTURE = _MEMORY._replace(unit="texture", latency=(100, 250, 500), bytes_per_cycle=16)
_MESSAGES: dict[tuple[Access | None, Space | None], MessageCost] = {
    (None, None): _MEMORY,
    (None, Space.LOCAL): _SHARED,
    (None, Space.CONSTANT): _SHARED._replace(unit="constant"),
    (None, Space.SAMPLER): _TEXTURE,
    (None, Space.IMAGE): _TEXTURE,
    (Access.ATOMIC, None): _MEMORY._replace(latency=(200, 300, 500), bytes_per_cycle=8),
    (Access.ATOMIC, Space.LOCAL): _SHARED._replace(bytes_per_cycle=16),
    (Access.BARRIER, None): MessageCost("barrier", (0, 0, 0), issue=20),
}


def _pipe(name: str, lanes: float, latency: int = 4) -> PipeCost:
    """`lanes` is how many of a warp's 32 the partition takes in a cycle."""
    cycles = 32 / lanes
    return PipeCost(name, latency, 0, int(cycles), cycles, issue=1)


def _machine(
    float_lanes: int, double_lanes: float, warps: int, groups: int, shared_kib: int, memory: float
) -> Machine:
    integer, floats, special = _pipe("integer", 16), _pipe("float", float_lanes), _pipe("special", 4, 18)
    # Where there are two float pipes, only one of them multiplies integers or takes halves.
    multiplier = floats if float_lanes == 16 else _pipe("multiplier", 16)
    by_pipe = {
        floats: "fadd fmul",
        multiplier: "imad imad.mov imad.iadd imad.shl imul idp idp4a hfma2 hfma2.mov hadd2 hadd2.f32 hmul2",
        # A double takes two steps.
        _pipe("double", 2 * double_lanes, 8): "dfma dadd dmul dsetp",
        special: "f2f f2i i2f frnd flo brev popc",
        _pipe("exchange", 8, 24): "shfl match redux",
        _pipe("constant", 16, 20): "ldc ldcu s2r s2ur",
    }
    return Machine(
        step_bytes=128,
        pipes={
            Kind.MAD: floats,
            Kind.ARITHMETIC: integer,
            Kind.MOVE: integer,
            Kind.MATH: special,
            Kind.MATRIX: _pipe("tensor", 8, 32),
            Kind.BRANCH: PipeCost("branch", 0, 0, 0, 0, issue=5),
            Kind.WAIT: PipeCost("wait", 0, 0, 0, 0, issue=1),
        },
        opcodes={opcode: pipe for pipe, opcodes in by_pipe.items() for opcode in opcodes.split()},
        issue_width=1,
        integer_pipe=None,
        # A predicate guards an instruction only 13 cycles after it is set.
        result_latency={RegisterFile.FLAG: 12},
        messages=_MESSAGES,
        banks=None,
        tokens=None,
        threads=warps // 4,
        eu_registers=512,
        register_step=8,
        core_eus=4,
        core_local_bytes=shared_kib << 10,
        local_sizes=range(0, shared_kib << 10, 128),
        reserved_local_bytes=1024,
        scalar_pipe=_pipe("uniform", 16),
        chip=Chip(
            "", 132, Cache(256 << 10, 33, 64), Cache(32 << 20, 270, 2800), Cache(inf, 600, memory * 528)
        ),
        line_bytes=128,
        sector_bytes=32,
        local_banks=32,
        l1_holds_local=True,
        core_groups=groups,
        block_spaces=frozenset(),
        narrower_frees_registers=False,
        register_regions=False,
        spill_address=(1,),
        barrier_orders_global=True,
        shuffles=frozenset({"shfl"}),
        reduces_floats=False,
    )


def _before_ampere(machine: Machine) -> Machine:
    sizes = range(0, machine.core_local_bytes, 256)
    return replace(machine, local_sizes=sizes, reserved_local_bytes=0, shuffles=frozenset())


_VOLTA = _before_ampere(_machine(16, 8, warps=64, groups=32, shared_kib=96, memory=1.8))

MACHINES = {
    **dict.fromkeys(("sm_70", "sm_72"), _VOLTA),
    "sm_75": _before_ampere(_machine(16, 0.5, warps=32, groups=16, shared_kib=64, memory=1.3)),
    "sm_80": _machine(16, 8, warps=64, groups=32, shared_kib=164, memory=2.6),
    **dict.fromkeys(("sm_86", "sm_88"), _machine(32, 0.5, warps=48, groups=16, shared_kib=100, memory=1.7)),
    "sm_87": _machine(32, 0.5, warps=48, groups=16, shared_kib=164, memory=2.5),
    "sm_89": _machine(32, 0.5, warps=48, groups=24, shared_kib=100, memory=0.8),
    "sm_90": _machine(32, 16, warps=64, groups=32, shared_kib=228, memory=3.2),
    "sm_100": _machine(32, 16, warps=64, groups=32, shared_kib=228, memory=7),
    "sm_103": _machine(32, 0.5, warps=64, groups=32, shared_kib=228, memory=7),
    **dict.fromkeys(("sm_101", "sm_110"), _machine(32, 0.5, warps=48, groups=24, shared_kib=228, memory=2.2)),
    **dict.fromkeys(("sm_120", "sm_121"), _machine(32, 0.5, warps=48, groups=24, shared_kib=100, memory=1.1)),
}
