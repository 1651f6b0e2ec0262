"""A ratio is given for equal work, and for nothing else."""

import pytest

from isatool.analysis.analyse import analyse_as_stated
from isatool.analysis.diff import diff_programs
from isatool.analysis.model.work import (
    BARRIER,
    FLOP,
    LOADED,
    LOCAL_LOADED,
    LOCAL_STORED,
    MAD,
    MATH,
    STORED,
    equal_work,
)
from isatool.isa.read import read_programs
from isatool.results.reason import Reason
from tests.analysis.diff.kernels import counted_loop, diffed, results, staging, steps
from tests.analysis.snippets import (
    GLOBAL,
    LANE_IDS,
    LOCAL,
    analysed,
    line,
    listing,
    load,
    mad,
    program,
    store,
)


def mads(count):
    return [mad(60 + 2 * (turn % 8), 10, 118) for turn in range(count)]


def xors(count):
    return [line("xor(16) g60<1>UD g60<8,8,1>UD g62<8,8,1>UD")] * count


@pytest.mark.parametrize(
    ("left", "right", "factor"),
    [
        ({LOADED: 4, FLOP: 1}, {LOADED: 16, FLOP: 4}, 4),
        ({MAD: 128, FLOP: 330, MATH: 2, LOADED: 512}, {MAD: 125, FLOP: 326, MATH: 2, LOADED: 512}, 1),
        ({MAD: 4, FLOP: 8, LOADED: 16}, {FLOP: 8, LOADED: 16}, 1),
        ({MAD: 128, FLOP: 256, LOADED: 192}, {MAD: 112, FLOP: 224, LOADED: 176}, 7 / 8),
        ({LOADED: 4, BARRIER: 1}, {LOADED: 4}, 1),
        ({LOADED: 8, MATH: 8, FLOP: 32}, {LOADED: 8, MATH: 8, FLOP: 16}, 1),
        ({LOADED: 8, MATH: 8, FLOP: 64}, {LOADED: 8, MATH: 8, FLOP: 16}, None),
        ({LOADED: 28, FLOP: 4}, {LOADED: 20, FLOP: 4}, None),
        ({LOADED: 4, FLOP: 1}, {LOADED: 4, FLOP: 3, MATH: 1}, None),
        ({LOADED: 4, STORED: 4}, {LOADED: 8, STORED: 4}, None),
        ({MAD: 32, FLOP: 64}, {MAD: 128, FLOP: 256, LOADED: 192}, None),
        ({LOADED: 20, FLOP: 4}, {LOADED: 4, FLOP: 1}, None),
        ({LOADED: 4}, {LOADED: 4, FLOP: 1}, None),
        ({LOADED: 4, FLOP: 1}, {LOADED: 4, FLOP: 1, LOCAL_LOADED: 4, LOCAL_STORED: 4}, 1),
        ({LOADED: 4, FLOP: 1}, {LOADED: 4, FLOP: 1, LOCAL_STORED: 4}, None),
        ({LOADED: 4}, {LOADED: 4, LOCAL_LOADED: 4, LOCAL_STORED: 4}, None),
        ({FLOP: 4}, {FLOP: 16}, 4),
        ({BARRIER: 1}, {BARRIER: 1}, None),
        ({}, {}, None),
    ],
)
def test_one_factor_must_fit_every_unit(left, right, factor):
    forth, back = equal_work(left, right), equal_work(right, left)
    assert (forth and forth.factor) == pytest.approx(factor)
    assert (back and 1 / back.factor) == pytest.approx(factor)


def test_unrolling_is_no_gap():
    diff = diffed([*counted_loop(*mads(64)), *results()], [*counted_loop(*mads(256), by=4), *results()])
    assert (diff.gap.left_work, diff.gap.right_work, diff.gap.slower) == (64, 256, None)
    assert diff.gap.ratio == pytest.approx((1, 1), abs=0.05)
    assert diff.loops[0].work_ratio == 4


def test_half_the_width_is_not_twice_as_good():
    wide = listing(*counted_loop(*mads(64)))
    narrow = wide.replace("SIMD16 shader", "SIMD8 shader").replace("(16)", "(8)").replace("1H", "1Q")
    diff = diff_programs(analyse_as_stated(program(wide)), analyse_as_stated(program(narrow)))
    assert diff.right.estimated.hot_loop.timeline.cycles < diff.left.estimated.hot_loop.timeline.cycles
    assert (diff.gap.left_work, diff.gap.right_work) == (64, 64)
    assert diff.gap.ratio[0] >= 1


def test_the_main_loop_is_compared_and_not_its_remainder():
    main, again = counted_loop(*steps(4), by=4), counted_loop(*steps(1), label=1)
    resumed = again[1:]
    diff = diffed(counted_loop(*steps(1)), [*main, *resumed])
    assert (diff.gap.left_work, diff.gap.right_work) == (4, 16)
    assert diffed(counted_loop(*steps(1)), [*main, *again]).gap is None


def test_a_peeled_pass_hardly_shows_in_the_ratio():
    diff = diffed(counted_loop(*steps(1)), [*steps(1), *counted_loop(*steps(1))])
    assert diff.gap.ratio == pytest.approx((1, 1), abs=0.01)


def test_an_unrolled_outer_loop_leaves_copies_of_the_hot_one():
    nested = counted_loop(*counted_loop(*steps(2), counter=8, label=1), passes=2)
    diff = diffed(nested, [*counted_loop(*steps(2)), *counted_loop(*steps(2), label=1)])
    assert diff.gap.ratio == pytest.approx((1, 1), abs=0.01)


@pytest.mark.parametrize("passes", [4, None])
def test_a_loop_unrolled_on_one_side_is_charged_for_all_its_passes(passes):
    inner = counted_loop(*steps(1, surface=LOCAL), passes=passes, counter=8, label=1)
    diff = diffed(counted_loop(*staging(), *inner), counted_loop(*staging(), *steps(4, surface=LOCAL)))
    assert (diff.gap.left_work, diff.gap.right_work) == (16, 16)
    assert diff.gap.work.unrolled_iterations == {"left": [4]}
    # All that unrolling saves is the counting.
    assert 0.85 < diff.gap.ratio[0] <= diff.gap.ratio[1] < 1


def test_a_loop_is_compared_with_the_straight_code_that_it_became():
    diff = diffed([*counted_loop(*steps(1), passes=3), *results()], [*steps(3), *results()])
    assert (diff.gap.left_work, diff.gap.right_work) == (12, 12)


def test_the_hot_loops_are_made_to_correspond():
    def copying(count):
        return counted_loop(*[load(10, LANE_IDS, GLOBAL), store(LANE_IDS, 10)] * count, by=count, label=1)

    left, right = (
        analysed(*counted_loop(*mads(64), by=4), *copying(1)),
        analysed(*counted_loop(*mads(16)), *copying(4)),
    )
    assert (left.hot, right.hot) == (left.flow.loops[0], right.flow.loops[1])
    diff = diff_programs(left, right)
    hot = [
        (side.estimated.hot_loop.first_line, side.estimated.hot_loop.last_line)
        for side in (diff.left, diff.right)
    ]
    assert hot in [[pair.left_lines, pair.right_lines] for pair in diff.loops]
    assert hot == [diff.gap.left_lines, diff.gap.right_lines]


def test_integer_loops_go_by_their_counters():
    rolled = [*counted_loop(*xors(8)), *results()]
    diff = diffed(rolled, [*counted_loop(*xors(32), by=4), *results()])
    assert (diff.gap.work_unit, diff.gap.left_work, diff.gap.right_work) == ("counter step", 1, 4)
    assert diffed(rolled, [*counted_loop(*xors(8), by=4), *results()]).gap is None


def test_different_jobs_get_no_ratio():
    diff = diffed(counted_loop(*mads(32)), counted_loop(*staging(), *steps(2)))
    assert diff.gap is None
    assert diff.conclusion.kind == "no-ratio"


def test_the_units_that_disagree_are_named():
    traffic = [*staging(), *steps(1), *results()]
    diff = diffed(traffic, [*traffic, *[line("add(16) g60<1>F g60<8,8,1>F g62<8,8,1>F")] * 8, *results()[:1]])
    assert diff.gap is None
    assert diff.conclusion.no_ratio.work == {MAD: (4, 4), STORED: (16, 20), FLOP: (8, 16)}


def test_different_generations_get_no_ratio():
    text = listing(*counted_loop(*mads(32)))
    diff = diff_programs(*(analyse_as_stated(read_programs(text, each)[0]) for each in ("gen12", "xe-hpg")))
    assert diff.gap is None
    assert diff.conclusion.no_ratio == Reason("different-gpus", generations=("gen12", "xe-hpg"))


def test_a_line_that_is_not_understood_in_the_loop_withholds_the_ratio():
    whole = listing(*counted_loop(*mads(32)))
    garbled = whole.replace("g62<1>F", "g62<<1F", 1)
    diff = diff_programs(analyse_as_stated(program(whole)), analyse_as_stated(read_programs(garbled)[0]))
    assert diff.right.unparsed_lines
    assert diff.gap is None
