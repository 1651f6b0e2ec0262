"""A profile replaces the guessed trip counts, and takes out the code that never ran."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from isatool.analysis.analyse import analyse
from isatool.analysis.diff import diff_programs
from isatool.analysis.model.launch import launch_cost
from isatool.analysis.model.work import MAD
from isatool.engine.cost import compare_costs
from isatool.engine.rows import row_of_analysis
from isatool.report.prose.diff import worded_diff
from isatool.results.emulation import Emulated
from isatool.results.profile import Traffic
from tests.analysis.diff.kernels import (
    assert_mirrored,
    assert_well_formed,
    counted_loop,
    results,
    staging,
    steps,
)
from tests.analysis.snippets import (
    GLOBAL,
    LANE_IDS,
    add,
    analysed,
    branch,
    emulation,
    findings,
    index_of,
    load,
    mad,
    profiled,
    spill_and_fill,
)
from tests.analysis.test_any_program import bodies


def two_loops(extra=0):
    """The first loop shows its 128 passes, and the second runs to an argument."""
    second = [*steps(1), *[add(100, 100, "7D")] * extra]
    return analysed(*counted_loop(*steps(4), passes=128), *counted_loop(*second, label=2), *results())


def arm_of(analysis):
    return range(index_of(analysis, "(+f0.0) if") + 1, index_of(analysis, "endif"))


def test_the_hot_loop_is_the_one_that_takes_the_time():
    static = two_loops()
    first, second = static.flow.loops
    assert static.hot == first
    assert static.result.estimated.hot_loop.guesses
    assert profiled(static, [128, 10]).hot == first
    ran = profiled(static, [128, 4096])
    assert ran.hot == second
    assert not ran.result.estimated.hot_loop.guesses
    assert not ran.result.estimated.hot_loop.matches_other_side
    assert ran.result.executed.hot_loop_iterations == 4096


def test_with_no_loop_that_ran_the_program_stands_in():
    static = two_loops()
    ran = profiled(static, [0, 0])
    assert ran.result.scope == "program"
    assert ran.result.estimated.hot_loop.mix.mads == 0
    assert ran.result.counted == static.result.counted


def test_an_arm_that_never_ran_has_no_cost_and_no_findings():
    static = analysed(*counted_loop(*branch(LANE_IDS, [*spill_and_fill(60), *steps(4)]), *steps(1)), spills=1)
    without = analysed(*counted_loop(*branch(LANE_IDS, []), *steps(1)))
    ran = profiled(static, [50], never=arm_of(static))
    assert "spills" in findings(static)
    assert "spills" in findings(profiled(static, [50]))
    assert row(ran).spills
    assert row(ran).counted == row(static).counted
    assert findings(ran).keys() == findings(without).keys()
    assert ran.cost.cycles_per_lane == without.cost.cycles_per_lane
    assert ran.result.schedule == without.result.schedule
    assert not set(static.lines(arm_of(static))) & {at for each in ran.result.findings for at in each.lines}


def test_code_that_never_ran_hides_no_latency():
    body = load(10, LANE_IDS, GLOBAL), *branch(LANE_IDS, [add(100, 100)] * 20), mad(60, 10, 112)
    static = analysed(*counted_loop(*body), *results())
    assert static.loads[0].distance - profiled(static, [9], never=arm_of(static)).loads[0].distance == 20


def test_without_a_profile_the_static_analysis_stands_in():
    static, stopped = two_loops(), Emulated(verified=None, reason="An unknown instruction.", line=9)
    result = analyse(static.program, static.launch, emulated=stopped).result
    assert result == replace(static.result, emulated=stopped)


def test_the_totals_are_those_of_the_profile():
    static = analysed(*staging())
    counts = emulation(static)
    read = index_of(static, staging()[0])
    masked = [at for at, each in enumerate(static.program.instructions) if not each.all_lanes]
    for index in masked:
        counts.active_lanes[index] //= 4
    counts.traffic = [
        Traffic(instruction=read, space="global", requests=10, lines=40),
        Traffic(instruction=read + 1, space="local", requests=10, passes=80, fewest_passes=10),
    ]
    executed = analyse(static.program, static.launch, emulated=counts).result.executed
    assert executed.instructions == 10_000 * static.result.counted.instructions
    assert (executed.lane_use, executed.cache_lines, executed.bank_conflicts) == (0.25, 40, 70)


@given(st.integers(1, 1000), st.integers(0, 1000))
def test_a_launch_costs_an_arm_by_how_often_it_ran(passes, taken):
    static = analysed(*counted_loop(*branch(LANE_IDS, steps(2)), *steps(1)), *results())
    taken = min(taken, passes)

    def cost(times):
        counts = emulation(static, [passes], threads=1)
        for index in arm_of(static):
            counts.executions[index], counts.active_lanes[index] = times, 16 * times
        return launch_cost(analyse(static.program, static.launch, emulated=counts))

    never, some, always = cost(0), cost(taken), cost(passes)
    assert some.work[MAD] == 16 * (4 * passes + 8 * taken)
    for least, cycles, most in zip(never.cycles, some.cycles, always.cycles, strict=True):
        assert cycles == pytest.approx(least + (most - least) * taken / passes, rel=0.15)


def test_a_diff_finds_the_edit_in_the_loop_that_really_is_hot():
    left, right = two_loops(), two_loops(extra=200)
    guessed = diff_programs(left, right)
    diff = diff_programs(profiled(left, [128, 4096]), profiled(right, [128, 4096]), same_job=True)
    assert_well_formed(diff)
    assert guessed.gap.core_ratio[1] < 4 < 6 < diff.gap.core_ratio[0]
    assert diff.gap.right_lines == right.line_span(right.flow.loops[1])
    assert diff.gap.emulated
    assert worded_diff(diff).gap.assumption is None


def test_one_job_has_a_ratio_though_its_loops_do_not_match():
    left = profiled(analysed(*counted_loop(*steps(1)), *results()), [1000])
    right = profiled(analysed(*counted_loop(*staging()), *results()), [10])
    assert diff_programs(left, right).gap is None
    diff, mirrored = (diff_programs(*pair, same_job=True) for pair in ((left, right), (right, left)))
    assert (diff.gap.slower, mirrored.gap.slower) == ("left", "right")
    assert diff.gap.core_ratio[0] == pytest.approx(1 / mirrored.gap.core_ratio[1], rel=0.1)
    assert [(each.kind, each.side) for each in diff.conclusion.excesses] == [
        ("executed-instructions", "left")
    ]


def test_a_larger_problem_is_scaled_but_more_iterations_are_not():
    left, right = two_loops(), two_loops(extra=1)
    small = profiled(left, [128, 4096])
    larger = diff_programs(small, profiled(right, [128, 4096], threads=40_000))
    assert larger.gap.core_ratio == pytest.approx((1, 1), rel=0.05)
    longer = diff_programs(small, profiled(right, [128, 4 * 4096]))
    assert longer.gap is None
    assert longer.unequal_ratio[0] > 3


def test_one_profile_alone_leaves_the_ratio_static():
    static = analysed(*counted_loop(*branch(LANE_IDS, steps(4)), *steps(1)), *results())
    diff = diff_programs(profiled(static, [50], never=arm_of(static)), static, same_job=True)
    assert (diff.gap.ratio, diff.gap.emulated) == ((1, 1), False)
    assert diff.left.executed


@st.composite
def emulated_programs(draw):
    """The first block runs, and any other may not."""
    static = analysed(*draw(bodies()))
    never = [
        at for each in static.flow.blocks[1:] if draw(st.booleans()) for at in range(each.start, each.stop)
    ]
    return profiled(static, [draw(st.sampled_from([0, 1, 50])) for _ in static.flow.loops], never=never)


@given(emulated_programs(), emulated_programs())
def test_any_two_launches_of_one_job_have_a_ratio_of_code_that_ran(left, right):
    diff = diff_programs(left, right, same_job=True)
    assert_well_formed(diff)
    assert_mirrored(diff, diff_programs(right, left, same_job=True))
    assert diff.gap or diff.conclusion.kind == "same-code"
    assert diff_programs(left, left).gap.ratio == (1, 1)
    for analysis, result in ((left, diff.left), (right, diff.right)):
        cited = {at for each in result.findings for at in each.lines}
        assert result.estimated.hot_loop.timeline.lines
        assert cited.union(result.estimated.hot_loop.timeline.lines).isdisjoint(
            analysis.lines(analysis.skipped)
        )


def row(analysis, problem=1):
    made = row_of_analysis("kernel", analysis)
    if made.estimated.launch:
        made.estimated.launch.problem = problem
    return made


def test_rows_are_compared_by_their_launches():
    before, after = (row(profiled(two_loops(extra), [128, 4096])) for extra in (0, 200))
    ratio = compare_costs(before, after, edited=True)
    assert max(compare_costs(row(two_loops()), after, edited=True).core) < 4 < 6 < min(ratio.core)
    assert not ratio.assumptions


def test_unchanged_code_costs_the_same_as_in_a_row_with_another_profile_or_none():
    static = two_loops()
    after = row(profiled(static, [128, 4096]))
    assert after.estimated.parts == row(static).estimated.parts
    for before in (row(static), row(profiled(static, [128, 5]))):
        assert compare_costs(before, after, edited=True).range == (1, 1)


def test_a_row_is_not_blamed_for_another_problem():
    before = row(profiled(two_loops(), [128, 100]))
    after = profiled(two_loops(extra=1), [128, 4096])
    assert min(compare_costs(before, row(after), edited=True).core) > 3
    assert max(compare_costs(before, row(after, problem=2), edited=True).core) < 1.05


def test_costs_from_another_revision_of_the_model_pass_only_unchanged_code():
    before = row(two_loops())
    before.estimated.model -= 1
    for part in before.estimated.parts:
        part.cycles_per_lane = (1, 1, 1)
    assert compare_costs(before, row(two_loops()), edited=True).range == (1, 1)
    assert compare_costs(before, row(two_loops(extra=1)), edited=True).kind == "baseline-of-other-model"
