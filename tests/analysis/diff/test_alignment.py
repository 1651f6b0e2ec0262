from isatool.analysis.analyse import analyse_as_stated
from isatool.analysis.diff import diff_programs
from tests.analysis.diff.kernels import assert_well_formed, counted_loop, diffed, kinds, results, step, steps
from tests.analysis.snippets import GLOBAL, LANE_IDS, add, constant, line, load, mad, store
from tests.isa.listings import SAME_PROGRAM, program_of


def test_one_program_in_three_dialects_is_the_same():
    classic, *others = (analyse_as_stated(program_of(text, "gen12")) for text in SAME_PROGRAM.values())
    for other in others:
        assert set(diff_programs(classic, other).alignment.left_kind) == {"same"}


def test_swapped_factors_are_only_renamed():
    start = [load(10, LANE_IDS, GLOBAL)]
    diff = diffed([*start, mad(60, 10, 12)], [*start, mad(60, 12, 10)])
    assert kinds(diff, "left") == ["same", "renamed"]


def test_a_factor_that_becomes_the_addend_is_changed():
    start = [load(10, LANE_IDS, GLOBAL)]
    diff = diffed([*start, mad(10, 12, 14, target=60)], [*start, mad(12, 10, 14, target=60)])
    assert kinds(diff, "left") == ["same", "changed"]


def test_reading_another_value_is_changed_and_not_renamed():
    start = [constant(20, 1), constant(22, 2), store(LANE_IDS, 20), store(LANE_IDS, 22)]
    diff = diffed([*start, add(30, 20)], [*start, add(30, 22)])
    assert kinds(diff, "left") == ["same"] * 4 + ["changed"]


def test_another_immediate_or_opcode_is_changed():
    shift = line("shl(16) g32<1>D g30<8,8,1>D 4D")
    diff = diffed(
        [add(30, LANE_IDS, "4D"), store(30, 60), add(32, 30), store(32, 60)],
        [add(30, LANE_IDS, "8D"), store(30, 60), shift, store(32, 60)],
    )
    assert kinds(diff, "left") == ["changed", "same", "changed", "same"]


def test_an_inserted_copy_is_all_that_is_added():
    start, copy = load(10, LANE_IDS, GLOBAL), line("mov(16) g40<1>F g10<8,8,1>F")
    diff = diffed([start, mad(60, 10, 12)], [start, copy, mad(60, 40, 12)])
    assert kinds(diff, "right") == ["same", "added", "renamed"]


def test_a_load_issued_early_is_moved_with_its_address():
    first, second = step(0), step(1)
    diff = diffed([*first, *second], [*first[:2], *second[:2], *first[2:], *second[2:]])
    assert kinds(diff, "right") == ["same"] * 2 + ["moved"] * 2 + ["same"] * 8


def test_code_hoisted_out_of_a_loop_is_moved():
    address, *rest = step()
    diff = diffed([*counted_loop(address, *rest), *results()], [address, *counted_loop(*rest), *results()])
    assert_well_formed(diff)
    assert kinds(diff, "right").count("moved") == 1
    assert set(kinds(diff, "right")) == {"same", "moved"}


def test_a_transposed_block_of_mads_needs_no_blank_rows():
    loads = [load(10, LANE_IDS, GLOBAL), load(18, 44, GLOBAL)]
    grid = [[mad(60 + 2 * column, 10 + 2 * row, 18 + 2 * column) for column in range(4)] for row in range(4)]
    by_rows = [each for row in grid for each in row]
    by_columns = [each for column in zip(*grid, strict=True) for each in column]
    diff = diffed([*loads, *by_rows], [*loads, *by_columns])
    assert set(kinds(diff, "left")) == {"same", "moved"}
    assert None not in diff.alignment.left + diff.alignment.right


def test_a_loop_stands_beside_the_first_copy_of_its_unrolled_self():
    diff = diffed(counted_loop(*steps(2)), counted_loop(*steps(8)))
    assert set(kinds(diff, "left")) == {"same"}
    assert kinds(diff, "right") == ["same"] * 13 + ["added"] * 36 + ["same"] * 3


def test_loops_start_on_one_row_whatever_leads_up_to_them():
    extra = [constant(100, each) for each in range(5)]
    diff = diffed([*extra, *counted_loop(*steps(1))], counted_loop(constant(102), *steps(1)))
    assert len(diff.loops) == 1
    assert_well_formed(diff)
