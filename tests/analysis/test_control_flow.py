import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.analysis.analyse import analyse_as_stated
from isatool.analysis.flow.control_flow import control_flow
from isatool.base.errors import InputError
from isatool.isa.read import read_programs
from isatool.results.encoding import to_json
from isatool.results.inspection import Inspection
from tests.analysis.snippets import (
    add,
    analysed,
    listing,
    program,
)


def with_jumps(length, jumps):
    """Adds, some of which are turned into jumps: (from, to, is conditional)."""
    made = program(listing(*[add(10, 10)] * length))
    for source, target, conditional in jumps:
        made.instructions[source].targets = (target,)
        made.instructions[source].falls_through = conditional
    return made


def spans(made):
    return [tuple(each) for each in control_flow(made.instructions).loops]


def test_nested_loops_have_their_depths():
    loops = spans(with_jumps(20, [(10, 6, True), (15, 4, True), (20, 18, True)]))
    assert loops == [(4, 16, 1, False), (6, 11, 2, True), (18, 21, 1, True)]


def test_a_block_placed_out_of_line_is_no_loop():
    assert spans(with_jumps(20, [(4, 15, True), (14, 20, False), (19, 5, False)])) == []


def test_loops_that_overlap_count_as_one():
    assert spans(with_jumps(20, [(10, 4, True), (15, 8, True)])) == [(4, 16, 1, True)]


def test_two_jumps_to_one_head_close_one_loop():
    assert spans(with_jumps(20, [(10, 4, True), (15, 4, True)])) == [(4, 16, 1, True)]


def test_nesting_past_the_limit_is_refused():
    def nest(depth):
        return with_jumps(40, [(40 - level, level, True) for level in range(depth)])

    assert to_json(Inspection(programs=[analyse_as_stated(nest(16)).result]))
    with pytest.raises(InputError, match="nested over 16"):
        analyse_as_stated(nest(17))


def test_a_program_without_loops_stands_in_whole():
    hot = analysed(add(10, 10)).result.estimated.hot_loop
    assert not hot.is_loop
    assert len(hot.timeline.lines) == 6


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 34), st.booleans()), max_size=12))
def test_any_tangle_of_jumps_gives_blocks_that_tile_and_loops_that_nest(jumps):
    analysis = analyse_as_stated(with_jumps(30, jumps))
    blocks, loops = analysis.flow.blocks, analysis.flow.loops
    assert [index for block in blocks for index in range(block.start, block.stop)] == list(range(35))
    for position, outer in enumerate(loops):
        assert all(inner.stop <= outer.stop or inner.start >= outer.stop for inner in loops[position:])
    for block in blocks:
        assert block.depth == sum(block.start in each.indices for each in loops)


def test_a_rotated_inner_loop_lies_inside_the_loop_that_its_latch_jumps_to():
    text = """; Processor: amdhsa gfx1032
k:
	s_branch .LBB0_2
.LBB0_1:
	v_add_nc_u32_e32 v1, 1, v1
	s_cbranch_execz .LBB0_5
.LBB0_2:
	s_cbranch_execz .LBB0_1
	s_branch .LBB0_4
.LBB0_3:
	v_add_nc_u32_e32 v2, 1, v2
	s_cbranch_execz .LBB0_1
.LBB0_4:
	ds_write_b32 v2, v3
	s_branch .LBB0_3
.LBB0_5:
	s_endpgm
"""
    loops = control_flow(read_programs(text)[0].instructions).loops
    assert [(each.start, each.stop, each.depth) for each in loops] == [(1, 9, 1), (5, 9, 2)]
