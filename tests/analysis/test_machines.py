"""What differs between vendors' machines."""

import random
from dataclasses import replace

import pytest

from isatool.analysis.model.bounds import occupancy
from isatool.isa.machines import MACHINES
from isatool.results.program import KnownLaunch
from tests.analysis.snippets import findings, launched, program
from tests.isa.listings import IGA

LANE_ID = "S2R R0, SR_TID.X"
BASE = ("MOV R2, c[0x0][0x210]", "MOV R3, c[0x0][0x214]")
LOAD = "LDG.E.128 R4, desc[UR4][R2.64]"


def sass(*body, padding=0, lanes=None):
    texts = [*body, "EXIT", f"BRA {16 * (len(body) + 1):#x}", *["NOP"] * padding]
    lines = [f"/*{16 * number:04x}*/ {text} ;" for number, text in enumerate(texts)]
    made = program("\n".join(["Function : main", ".target sm_90", "// Used 32 registers", *lines]))
    return launched(made, lanes)


@pytest.mark.parametrize(
    ("address", "uniform"),
    [
        (BASE, True),
        ((*BASE, "IADD3 R2, P0, R2, 0x40, RZ", "IADD3.X R3, RZ, R3, RZ, P0, !PT"), True),
        ((*BASE, "MOV R1, 0x8", "IMAD.WIDE R2, R1, 0x4, R2"), True),
        ((*BASE, LANE_ID, "IMAD.WIDE R2, R0, 0x4, R2"), None),
        ((*BASE, LANE_ID, "MOV R3, R0"), None),
    ],
)
def test_an_address_in_a_pair_of_registers_is_uniform_if_both_are(address, uniform):
    assert sass(*address, LOAD).loads[0].uniform is uniform


def test_no_block_load_is_advised_where_there_is_none():
    analysis = sass(*BASE, LOAD, "FADD R4, R4, R5")
    assert analysis.loads[0].uniform
    assert [each.id for each in analysis.result.estimated.hot_loop.what_if] == ["rescheduled"]


def test_no_narrower_width_is_advised_where_it_frees_nothing():
    assert findings(sass("STL [R1], R4", "LDL R4, [R1]"))["spills"].narrower_width is None


def test_a_core_holds_only_so_many_small_workgroups():
    # 32 workgroups of one warp, over 4 partitions.
    assert [sass(*BASE, lanes=lanes).cost.threads for lanes in (32, 256)] == [8, 16]


@pytest.mark.parametrize(("used", "limit"), [(0, 32), (32, 32), (33, 40), (100, 128), (129, 168), (255, 256)])
def test_registers_that_cost_no_thread(used, limit):
    assert MACHINES["sm_90"].registers_at_same_occupancy(used, 128) == limit


def test_the_padding_at_the_end_costs_nothing():
    plain, padded = (sass(*BASE, *["FADD R4, R4, R5"] * 8, padding=count).cost for count in (0, 12))
    assert plain.cycles_per_lane == padded.cycles_per_lane


def threads(generation, lanes, width, local_bytes=0, registers=24):
    machine = MACHINES[generation]
    shape = replace(
        program(IGA),
        simd_width=width,
        register_bytes=4 * width if generation.startswith("gfx") else machine.step_bytes,
        register_limit=registers,
    )
    return occupancy(
        shape, KnownLaunch(workgroup_size=lanes and (lanes, 1, 1), local_memory_bytes=local_bytes), machine
    )


@pytest.mark.parametrize(
    ("generation", "lanes", "width", "local_bytes", "fitting", "one_byte_more"),
    [
        ("gen12", 256, 16, 16 << 10, 7, 4),
        ("xe-hpg", 256, 16, 16 << 10, 8, 4),
        ("xe2", 128, 16, 16 << 10, 8, 5),
        ("xe2", 128, 16, 24 << 10, 5, 4),
        ("xe3", 128, 16, 16 << 10, 10, 8),
        ("sm_86", 256, 32, 19 << 10, 10, 8),
        ("sm_75", 128, 32, 16 << 10, 4, 3),
        ("gfx1030", 128, 32, 10 << 10, 12, 11),
        ("gfx906", 256, 64, 10752, 6, 5),
    ],
)
def test_local_memory_is_allocated_in_steps(generation, lanes, width, local_bytes, fitting, one_byte_more):
    found = [threads(generation, lanes, width, size) for size in (local_bytes, local_bytes + 1)]
    assert found == [fitting, one_byte_more]


@pytest.mark.parametrize(
    ("generation", "lanes", "width", "registers", "expected"),
    [
        ("gen12", 1024, 16, 128, 4),
        ("gen12", 1024, 32, 128, 6),
        ("sm_89", 1024, 32, 32, 8),
        ("sm_89", 512, 32, 32, 12),
        ("sm_90", 512, 32, 72, 4),
        ("gfx906", 128, 64, 24, 8),
        ("gfx906", 64, 64, 24, 10),
        ("gfx1010", 64, 32, 24, 16),
        ("gfx1010", 32, 32, 24, 20),
        ("gfx908", 256, 64, 24, 10),
        ("gfx90a", 256, 64, 24, 8),
        ("gfx1100", 32, 32, 240, 6),
        ("gfx1100", 32, 32, 256, 5),
    ],
)
def test_a_core_takes_whole_workgroups(generation, lanes, width, registers, expected):
    assert threads(generation, lanes, width, registers=registers) == expected


@pytest.mark.parametrize("generation", MACHINES)
def test_asking_for_more_never_gives_more_threads(generation):
    chance, most = random.Random(generation), MACHINES[generation].threads
    for _ in range(10):
        lanes, local_bytes, registers = (chance.randint(1, top) for top in (1024, 100_000, 200))
        asked = threads(generation, lanes, 32, local_bytes, registers)
        more = threads(generation, lanes, 32, local_bytes + chance.randrange(9000), registers + 30)
        assert 1 <= more <= asked <= threads(generation, None, 32, local_bytes, registers) <= most
