"""The timeline, the bounds and the what-ifs."""

import pytest

from isatool.analysis.analyse import analyse_as_stated
from isatool.analysis.model import what_if
from tests.analysis.snippets import (
    COUNTER,
    GLOBAL,
    LANE_IDS,
    add,
    analysed,
    constant,
    excerpt,
    index_of,
    launched,
    listing,
    load,
    loop,
    mad,
    program,
    use,
)

MADS = [step for _ in range(16) for step in use(20)]
CHASE = loop(load(10, 10, GLOBAL, 1), load(10, 10, GLOBAL, 1))


def hot_loop(*body):
    return analysed(*body).result.estimated.hot_loop


def test_a_stall_names_the_load_that_it_waits_for():
    analysis = analysed(load(20, LANE_IDS), mad(30, 20, 32))
    timeline, (loaded,) = analysis.result.estimated.hot_loop.timeline, analysis.result.loads
    send, user = timeline.lines.index(loaded.line), timeline.lines.index(loaded.first_use)
    assert timeline.stalled_on[user] == loaded.line
    assert timeline.issue[user] == timeline.done[send]
    assert loaded.stall[0] < timeline.stall[user] < loaded.stall[1]


def test_work_between_load_and_use_hides_the_latency():
    assert analysed(load(40, LANE_IDS), *MADS, mad(30, 40, 32)).result.loads[0].stall == (0, 0)


def test_a_wait_for_a_token_stalls_without_any_register_in_common():
    send = load(20, LANE_IDS).replace("@1", "@1 $3")
    waited = analysed(send, add(10, 10).replace("@1", "$3.dst")).result.loads[0].stall
    assert waited[0] > 0
    assert analysed(send, add(10, 10).replace("@1", "$4.dst")).result.loads[0].stall == (0, 0)


def test_a_load_at_the_bottom_of_a_loop_stalls_its_top():
    assert analysed(*loop(mad(30, 20, 32), load(20, LANE_IDS, GLOBAL))).result.loads[0].stall[0] > 0


def test_local_memory_is_nearer_than_global():
    local, far = (analysed(load(20, LANE_IDS, each), *use(20)).result.loads[0] for each in (254, GLOBAL))
    assert local.stall[0] < far.stall[0]
    assert local.stall[1] < far.stall[1]


@pytest.mark.parametrize(
    ("body", "binding"),
    [
        (loop(*MADS), "issue"),
        (loop(*[load(20 + 8 * each, LANE_IDS) for each in range(8)]), "send_traffic"),
        ([constant(10), *CHASE], "latency"),
    ],
)
def test_the_bound_that_binds(body, binding):
    hot = hot_loop(*body)
    assert (hot.binding, hot.binding_holds) == (binding, True)
    for end in (0, 1):
        bound = hot.bounds[binding][end]
        assert bound <= hot.cycles_per_lane_range[end] <= 1.3 * bound


def test_the_most_loads_in_flight():
    first, second = load(20, LANE_IDS), load(40, LANE_IDS)
    assert hot_loop(*loop(first, *use(20), second, *use(40))).loads_in_flight == 1
    assert hot_loop(*loop(first, second, *use(20), *use(40))).loads_in_flight == 2
    assert hot_loop(*loop(first, *use(20), *use(40), second)).loads_in_flight == 2
    assert hot_loop(*loop(*MADS)).loads_in_flight == 0


def test_mads_run_at_the_peak_rate():
    # Gen12 does 8 single-precision lanes a cycle.
    assert hot_loop(*loop(*MADS * 8)).cycles_per_lane == pytest.approx(8 * len(MADS) / 8, rel=0.02)


def test_registers_and_local_memory_limit_the_threads_that_hide_latency():
    def hot(lanes=None, local_bytes=0, registers=128):
        made = program(listing(*CHASE))
        made.register_limit = registers
        return launched(made, lanes, local_bytes).result.estimated.hot_loop

    full, crowded = hot(), hot(lanes=16, local_bytes=4096)
    assert (full.threads, crowded.threads, hot(registers=256).threads) == (7, 2, 3)
    assert (full.knows_workgroup, crowded.knows_workgroup) == (False, True)
    assert crowded.bounds["latency"][0] == pytest.approx(full.bounds["latency"][0] * 7 / 2, rel=0.01)


def test_each_loop_level_counts_ten_times():
    def cycles_of_the_mads(wrap):
        more, fewer = (analysed(*wrap(MADS * times)).result.estimated.cycles for times in (2, 1))
        return more - fewer

    once = cycles_of_the_mads(list)
    assert cycles_of_the_mads(lambda body: loop(*body)) == 10 * once
    assert cycles_of_the_mads(lambda body: loop(*loop(*body, label=2))) == 100 * once


def test_the_estimate_ignores_the_reported_cycles():
    assert analysed(*CHASE, cycles=5).result.estimated == analysed(*CHASE, cycles=500_000).result.estimated


def test_a_fragment_gets_a_pattern_and_no_figures():
    result = excerpt(load(20, 10), *use(20)).result
    assert result.schedule.phases[0].events == [("load", 1), ("wait", 1), ("mad", 4)]
    estimated = result.estimated
    assert estimated.cycles is estimated.hot_loop is estimated.max_live_registers is None


def test_a_line_that_is_not_understood_withholds_what_it_touches():
    def estimated(garbled):
        made = program(listing(add(30, 30), *loop(add(32, 32), add(34, 34))))
        made.instructions[index_of(analyse_as_stated(made), garbled)].after_gap = True
        return analyse_as_stated(made).result.estimated

    before, inside = estimated(add(30, 30)), estimated(add(34, 34))
    assert before.cycles is inside.cycles is inside.hot_loop is None
    assert before.hot_loop is not None


def waits_in_turn(times):
    return loop(*[step for _ in range(times) for step in (add(10, COUNTER), load(20, 10), *use(20))])


def test_what_ifs_win_and_stay_within_the_limit():
    hot = hot_loop(*waits_in_turn(8))
    rescheduled, blocks, both = hot.what_if
    assert [each.id for each in hot.what_if] == ["rescheduled", "block-loads", "rescheduled+block-loads"]
    assert rescheduled.timeline.cycles < hot.timeline.cycles / 2
    assert blocks.max_live_registers < hot.max_live_registers < rescheduled.max_live_registers <= 128
    assert both.win[0] > max(rescheduled.win[0], blocks.win[0]) > 0


def test_nothing_is_won_where_each_load_needs_the_last():
    hot = hot_loop(*CHASE)
    assert hot.what_if[0].win[1] < 0.1
    assert hot.blame == "dependences"


def test_a_stretch_stands_in_for_a_very_long_loop(monkeypatch):
    whole = hot_loop(*waits_in_turn(100)).what_if[0]
    monkeypatch.setattr(what_if, "LONGEST_TRIED", 300)
    sampled = hot_loop(*waits_in_turn(100)).what_if[0]
    assert (whole.tried_lines, bool(sampled.tried_lines)) == (None, True)
    assert sampled.cycles_per_lane == pytest.approx(whole.cycles_per_lane, rel=0.05)
