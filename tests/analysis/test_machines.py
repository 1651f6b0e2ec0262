"""What differs between vendors, on small listings for an NVIDIA GPU."""

import pytest

from isatool.analysis.analyse import analyse
from isatool.isa.machines import MACHINES
from tests.analysis.snippets import findings, program

LANE_ID = "S2R R0, SR_TID.X"
BASE = ("MOV R2, c[0x0][0x210]", "MOV R3, c[0x0][0x214]")
LOAD = "LDG.E.128 R4, desc[UR4][R2.64]"


def sass(*body, padding=0, **limits):
    texts = [*body, "EXIT", f"BRA {16 * (len(body) + 1):#x}", *["NOP"] * padding]
    lines = [f"/*{16 * number:04x}*/ {text} ;" for number, text in enumerate(texts)]
    made = program("\n".join(["Function : main", ".target sm_90", "// Used 32 registers", *lines]))
    for name, value in limits.items():
        setattr(made, name, value)
    return analyse(made)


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
    advice = findings(sass("STL [R1], R4", "LDL R4, [R1]"))["spills"].advice
    assert "smaller tile" in advice
    assert "SIMD" not in advice


def test_a_core_holds_only_so_many_small_workgroups():
    # 32 workgroups of one warp, over 4 partitions.
    assert [sass(*BASE, workgroup_lanes=lanes).cost.threads for lanes in (32, 256)] == [8, 16]


@pytest.mark.parametrize(("used", "limit"), [(0, 32), (32, 32), (33, 40), (100, 128), (129, 168), (255, 256)])
def test_registers_that_cost_no_thread(used, limit):
    assert MACHINES["sm_90"].registers_at_same_occupancy(used, 8, 128) == limit


def test_the_padding_at_the_end_costs_nothing():
    plain, padded = (sass(*BASE, *["FADD R4, R4, R5"] * 8, padding=count).cost for count in (0, 12))
    assert plain.cycles_per_lane == padded.cycles_per_lane
