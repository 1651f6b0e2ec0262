"""AMD GPUs, gfx8 to gfx12. A thread is a wave, and an EU a SIMD. Nothing here was measured by this project.

Arithmetic timings and the limits on occupancy are those that Mesa's ACO assumes, and LLVM for the Instinct
chips. From gfx10 on a core is a WGP, since both compilers run compute kernels in that mode. Memory latencies
are ranges around its single figures, 20 cycles for local memory and 320 for the rest. Doubles have
the rate of consumer chips. It is not modelled that gfx11 can run some instructions for 64 lanes in one cycle.
A chip's cores, caches and bandwidth are the nominal figures of the part that it names, at its boost clock.
"""

from dataclasses import replace
from math import inf

from isatool.isa.machines.machine import USABLE_PER_MIB, Cache, Chip, Machine, MessageCost, PipeCost
from isatool.isa.model import Access, Kind, Space

MOST_REGISTERS = 256

_LATENCY = (100, 320, 600)


def _chip(name: str, cores: int, l1_kib: int, l2_mib: float, gigabytes: float, gigahertz: float) -> Chip:
    """The Infinity Cache counts as the last cache. Each compute unit fetches 64 bytes a cycle at most."""
    hit, far, miss = _LATENCY
    return Chip(
        name,
        cores,
        l1=Cache(l1_kib << 10, hit, 128 if l1_kib > 16 else 64),
        l2=Cache(l2_mib * USABLE_PER_MIB, far, 32 * cores),
        memory=Cache(inf, miss, gigabytes / gigahertz),
        has_matrix_units=False,
    )


_CHIPS = {
    "803": _chip("RX 580", 36, 16, 2, 256, 1.34),
    "900": _chip("Vega 64", 64, 16, 4, 484, 1.55),
    "908": _chip("MI100", 120, 16, 8, 1229, 1.5),
    "1010": _chip("RX 5700 XT", 20, 32, 4, 448, 1.9),
    "1030": _chip("RX 6900 XT", 40, 32, 128, 512, 2.25),
    "1031": _chip("RX 6700 XT", 20, 32, 96, 384, 2.58),
    "1032": _chip("RX 6600", 14, 32, 32, 224, 2.49),
    "1033": _chip("Steam Deck", 4, 32, 1, 88, 1.6),
    "1034": _chip("RX 6500 XT", 8, 32, 16, 144, 2.82),
    "1035": _chip("Radeon 680M", 6, 32, 2, 102, 2.2),
    "1100": _chip("RX 7900 XTX", 48, 64, 96, 960, 2.5),
    "1101": _chip("RX 7800 XT", 30, 64, 64, 624, 2.43),
    "1102": _chip("RX 7600", 16, 64, 32, 288, 2.66),
    "1103": _chip("Radeon 780M", 6, 64, 2, 120, 2.7),
    "1150": _chip("Radeon 890M", 8, 64, 2, 120, 2.9),
    "1151": _chip("Radeon 8060S", 20, 64, 32, 256, 2.9),
    "1200": _chip("RX 9060 XT", 16, 64, 32, 320, 3.13),
    "1201": _chip("RX 9070 XT", 32, 64, 64, 640, 2.97),
}
"""By processor. Any other has the chip of its machine."""


def _machine(turn: int, step_bytes: int, latency: int, memory_bytes: int, local_bytes: int) -> Machine:
    """A wave can issue once in `turn` cycles. The bytes are one SIMD's share for each cycle."""
    vector = PipeCost("vector", latency - turn, turn, 0, turn)
    slow = PipeCost("vector", latency + 3 * turn, 4 * turn, 0, 4 * turn)
    # A double takes two steps, and so does a pair of instructions.
    double = PipeCost("vector", 6, 8 * turn, 0, 8 * turn)
    dual = PipeCost("vector", latency - turn, 0, 0, turn / 2, issue=turn)
    memory = MessageCost("vector memory", _LATENCY, memory_bytes, issue=turn, busy_per_register=2)
    local = MessageCost("local memory", (20, 60, 120), local_bytes, issue=turn, busy_per_register=1)
    return Machine(
        step_bytes=step_bytes,
        pipes={
            Kind.MAD: vector,
            Kind.ARITHMETIC: vector,
            Kind.MOVE: vector,
            Kind.MATH: slow if turn > 1 else PipeCost("transcendental", 9, 1, 3, 4),
            Kind.MATRIX: PipeCost("vector", latency, 4, 0, 4),
            Kind.BRANCH: PipeCost("branch", 0, 0, 0, 0, issue=4),
            Kind.WAIT: PipeCost("wait", 0, 0, 0, 0),
        },
        opcodes={
            **dict.fromkeys(("v_mul_lo", "v_mul_hi"), slow),
            **dict.fromkeys(("v_fma.f64", "v_add.f64", "v_mul.f64", "v_rcp.f64", "v_rsq.f64"), double),
            **dict.fromkeys(("v_dual_fma", "v_dual_add", "v_dual_mul"), dual),
            **dict.fromkeys(
                ("ds_swizzle", "ds_permute", "ds_bpermute"), PipeCost("exchange", 40, turn, 0, 2)
            ),
        },
        issue_width=2,
        integer_pipe=None,
        scalar_pipe=PipeCost("scalar", max(2 - turn, 0), turn, 0, turn),
        result_latency={},
        messages={
            (None, None): memory,
            (None, Space.LOCAL): local,
            (None, Space.CONSTANT): MessageCost("scalar memory", (30, 60, 200), issue=turn, hold=0),
            (Access.ATOMIC, None): memory._replace(bytes_per_cycle=memory_bytes / 4),
            (Access.ATOMIC, Space.LOCAL): local._replace(bytes_per_cycle=local_bytes / 2),
            (Access.BARRIER, None): MessageCost("barrier", (0, 0, 0), issue=20),
        },
        banks=None,
        tokens=None,
        threads=10,
        eu_registers=256,
        register_step=4,
        core_eus=4,
        core_local_bytes=64 << 10,
        local_sizes=range(0, 64 << 10, 512),
        core_barriers=16,
        chip=_CHIPS["900"],
        local_banks=32,
        # Scalar loads cannot reach local memory.
        block_spaces=frozenset({Space.GLOBAL}),
        narrower_frees_registers=False,
        register_regions=False,
        shuffles=frozenset({"ds_bpermute"}),
    )


_GCN = _machine(turn=4, step_bytes=256, latency=4, memory_bytes=16, local_bytes=32)
_RDNA = replace(
    _machine(turn=1, step_bytes=128, latency=5, memory_bytes=64, local_bytes=64),
    threads=20,
    eu_registers=1024,
    register_step=8,
    core_local_bytes=128 << 10,
    core_barriers=32,
    chip=_CHIPS["1100"],
    line_bytes=128,
)
_RDNA2 = replace(_RDNA, threads=16, register_step=16, local_sizes=range(0, 64 << 10, 1024))
_CDNA = replace(_GCN, chip=_CHIPS["908"])
_CDNA2 = replace(_CDNA, threads=8, eu_registers=512, register_step=8)
_PROCESSORS = (
    (replace(_GCN, threads=8, packs_halves=False), "803"),
    (_GCN, "900 902 904 906 909 90c"),
    (_CDNA, "908"),
    (_CDNA2, "90a 940 941 942"),
    (replace(_CDNA2, core_local_bytes=160 << 10, local_sizes=range(0, 160 << 10, 1280)), "950"),
    (_RDNA, "1010 1011 1012 1013"),
    (_RDNA2, "1030 1031 1032 1033 1034 1035 1036 1102 1103 1150 1152 1153"),
    (replace(_RDNA2, eu_registers=1536, register_step=24), "1100 1101 1151 1200 1201"),
)
_WITH_MATRIX_UNITS = ("908", "90a", "94", "95", "11", "12")

MACHINES = {
    f"gfx{name}": replace(
        machine,
        chip=_CHIPS.get(name, machine.chip)._replace(has_matrix_units=name.startswith(_WITH_MATRIX_UNITS)),
    )
    for machine, names in _PROCESSORS
    for name in names.split()
}


def is_gcn(processor: str) -> bool:
    """True before gfx10, where a wave always has 64 lanes and one counter serves loads and stores."""
    return not processor.startswith("gfx1")
