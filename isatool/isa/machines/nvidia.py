"""NVIDIA GPUs, sm_70 to sm_121. A thread is a warp, and an EU one of an SM's four partitions.

`h100.json` has what benchmarks/microbenchmarks measured on an H100. The other GPUs are given its latencies,
and its rates for each SM, except where NVIDIA's documents differ: the lanes of the float, double and tensor
pipes, and the named part's SMs, caches and memory. Workgroups and shared memory for each SM, and the steps
of allocation, are those of CUDA 13's cuda_occupancy.h. From sm_80 on, the driver takes 1 KiB more for each
workgroup.
"""

from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

from msgspec import json

from isatool.isa.machines.machine import USABLE_PER_MIB, Cache, Chip, Machine, MessageCost, PipeCost
from isatool.isa.model import Access, Kind, RegisterFile, Space

MOST_REGISTERS = 255

_MEASURED = json.decode(Path(__file__).with_name("h100.json").read_bytes())
_PARTITIONS = 4
_L1, _L2, _MEMORY = _MEASURED["latencies"]


def _fixed(name: str) -> tuple[int, int, int]:
    return (_MEASURED[f"{name}_latency"],) * 3


# L1 and shared memory are one unit. A listing does not show which cache serves a load.
_GLOBAL = MessageCost(
    "load-store",
    (_L1, _L2, _MEMORY),
    _MEASURED["l1_bytes_per_cycle"] / _PARTITIONS,
    issue=1,
    hold=8,
    busy_per_register=4,
    lines_per_turn=_MEASURED["l1_lines_per_cycle"],
    latency_per_turn=_MEASURED["latency_per_pass"],
    turns_per_collision=0,
)
_SHARED = _GLOBAL._replace(latency=_fixed("shared"), broadcasts=True)
_TEXTURE = _GLOBAL._replace(unit="texture", latency=(100, _L2, _MEMORY), bytes_per_cycle=16)
_CONSTANT_RATE = 128 / _PARTITIONS / _MEASURED["constant_cycles"]
_MESSAGES: dict[tuple[Access | None, Space | None], MessageCost] = {
    (None, None): _GLOBAL,
    (None, Space.LOCAL): _SHARED,
    (None, Space.CONSTANT): MessageCost("constant", _fixed("constant"), _CONSTANT_RATE, issue=1),
    (None, Space.SAMPLER): _TEXTURE,
    (None, Space.IMAGE): _TEXTURE,
    (Access.ATOMIC, None): _GLOBAL._replace(latency=_fixed("atomic")),
    (Access.ATOMIC, Space.LOCAL): _SHARED,
    (Access.BARRIER, None): MessageCost(
        "barrier", (0, 0, 0), issue=_MEASURED["barrier_latency"], cycles=_MEASURED["barrier_cycles"]
    ),
    (Access.FENCE, None): MessageCost("load-store", (0, 0, 0), issue=_MEASURED["device_fence_latency"]),
    (Access.FENCE, Space.LOCAL): MessageCost(
        "load-store",
        (0, 0, 0),
        issue=_MEASURED["group_fence_latency"],
        cycles=_MEASURED["group_fence_cycles"],
    ),
}


def _measured_chip(found: dict[str, Any]) -> Chip:
    def cache(name: str, size: float, level: int) -> Cache:
        (nbytes, lines), (written, written_lines) = found[f"{name}_reads"], found[f"{name}_writes"]
        return Cache(size, found["latencies"][level], nbytes, lines, (written, written_lines))

    overflow = found["l2_overflow_bytes"] / found["l2_bytes"]
    return Chip(
        l1=cache("core", 256 << 10, 0),
        l2=cache("l2", found["l2_bytes"], 1)._replace(overflow=overflow),
        memory=cache("memory", inf, 2),
        **{name: found[name] for name in Chip._fields if name in found},
    )


H100 = _measured_chip(_MEASURED)


def _chip(name: str, cores: int, l1_kib: int, l2_mib: float, gigabytes: float, gigahertz: float) -> Chip:
    return H100._replace(
        name=name,
        cores=cores,
        l1=H100.l1._replace(size=l1_kib << 10),
        l2=Cache(
            l2_mib * USABLE_PER_MIB, _L2, *(each * cores / H100.cores for each in _MEASURED["l2_reads"])
        ),
        memory=Cache(inf, _MEMORY, gigabytes / gigahertz),
        hertz=None,
        launch_seconds={},
    )


def _pipe(name: str, operation: str, slower: float = 1, steps: int = 1) -> PipeCost:
    """`slower` is against the H100's rate for the operation."""
    cycles = _MEASURED["pipe_cycles"][operation] * slower / steps
    return PipeCost(name, _MEASURED["pipe_latency"][operation], 0, int(cycles), cycles, issue=1)


def _machine(
    float_lanes: int, double_lanes: float, warps: int, groups: int, shared_kib: int, chip: Chip
) -> Machine:
    integer, special = _pipe("integer", "shf"), _pipe("special", "mufu")
    floats = _pipe("float", "ffma", 32 / float_lanes)
    # Where there are two float pipes, only one of them multiplies integers or takes halves.
    multiplier = _pipe("float" if float_lanes == 16 else "multiplier", "imad")
    by_pipe = {
        "fadd fmul": floats,
        "imad imad.mov imad.iadd imad.shl imul idp idp4a hfma2 hfma2.mov hadd2 hadd2.f32 hmul2": multiplier,
        "imad.wide imad.hi": _pipe(multiplier.pipe, "imad_wide"),
        # The tensor pipe can take every other operation on halves.
        "hfma2.mma hfma2.mov.mma": _pipe("tensor", "hfma2", 2),
        "dfma dadd dmul dsetp": _pipe("double", "dfma", 16 / double_lanes, steps=2),
        "f2f f2i i2f frnd flo brev popc": special,
        "f2f.f64 f2i.f64 i2f.f64 frnd.f64": _pipe("special", "f2f_64", max(4 / double_lanes, 1), steps=2),
        "shfl match": _pipe(_GLOBAL.unit, "shfl"),
        "redux": _pipe("reduction", "redux"),
        "hmma.f16": _pipe("tensor", "hmma", steps=2),
        "ldc ldcu s2r s2ur": integer._replace(pipe="indexed", latency=_MEASURED["constant_latency"]),
    }
    return Machine(
        step_bytes=128,
        pipes={
            Kind.MAD: floats,
            Kind.ARITHMETIC: integer,
            Kind.MOVE: integer,
            Kind.MATH: special,
            Kind.MATRIX: _pipe("tensor", "hmma", steps=4),
            Kind.BRANCH: PipeCost("branch", 0, 0, 0, 0, issue=5),
            Kind.WAIT: PipeCost("wait", 0, 0, 0, 0, issue=1),
        },
        opcodes={opcode: pipe for opcodes, pipe in by_pipe.items() for opcode in opcodes.split()},
        taken_branch=_MEASURED["taken_branch_cycles"] - 4,
        issue_width=1,
        integer_pipe=None,
        # A predicate guards an instruction only 13 cycles after it is set.
        result_latency={RegisterFile.FLAG: 12},
        messages=_MESSAGES,
        banks=None,
        tokens=None,
        threads=warps // _PARTITIONS,
        eu_registers=512,
        register_step=8,
        core_eus=_PARTITIONS,
        core_local_bytes=shared_kib << 10,
        local_sizes=range(0, shared_kib << 10, 128),
        reserved_local_bytes=1024,
        scalar_pipe=_pipe("uniform", "shf"),
        chip=chip,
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


def _with_vulkans_share(machine: Machine) -> Machine:
    """The Vulkan driver lets the workgroups of an SM have only a part of its shared memory."""
    vulkan = replace(machine, core_local_bytes=_MEASURED["vulkan_local_bytes"], reserved_local_bytes=0)
    return replace(machine, by_api={"vulkan": vulkan})


_GENERATIONS = {
    "70 72": _before_ampere(_machine(16, 8, 64, 32, 96, _chip("V100", 80, 128, 6, 900, 1.53))),
    "75": _before_ampere(_machine(16, 0.5, 32, 16, 64, _chip("RTX 2080 Ti", 68, 96, 5.5, 616, 1.55))),
    "80": _machine(16, 8, 64, 32, 164, _chip("A100", 108, 192, 40, 1555, 1.41)),
    "86 88": _machine(32, 0.5, 48, 16, 100, _chip("RTX 3090", 82, 128, 6, 936, 1.7)),
    "87": _machine(32, 0.5, 48, 16, 164, _chip("AGX Orin", 16, 192, 4, 205, 1.3)),
    "89": _machine(32, 0.5, 48, 24, 100, _chip("RTX 4090", 128, 128, 72, 1008, 2.52)),
    "90": _with_vulkans_share(_machine(32, 16, 64, 32, 228, H100)),
    "100": _machine(32, 16, 64, 32, 228, _chip("B200", 148, 256, 126, 8000, 1.97)),
    "103": _machine(32, 0.5, 64, 32, 228, _chip("B300", 148, 256, 126, 8000, 2.03)),
    "101 110": _machine(32, 0.5, 48, 24, 228, _chip("AGX Thor", 20, 256, 32, 273, 1.57)),
    "120 121": _machine(32, 0.5, 48, 24, 100, _chip("RTX 5090", 170, 128, 96, 1792, 2.41)),
}

MACHINES = {
    f"sm_{number}": machine for numbers, machine in _GENERATIONS.items() for number in numbers.split()
}
