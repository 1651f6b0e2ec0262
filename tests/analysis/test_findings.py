"""Each finding, and beside it the near misses in which it must stay silent."""

import pytest

from isatool.analysis.analyse import analyse, analyse_as_stated, reanalyse
from isatool.isa.model import Space
from isatool.results.evidence.memory import PrivateArray, Spills
from tests.analysis.snippets import (
    COUNTER,
    GLOBAL,
    LANE_IDS,
    LOCAL,
    add,
    analysed,
    constant,
    excerpt,
    findings,
    index_of,
    keep_alive,
    listing,
    load,
    loop,
    mad,
    phases,
    program,
    shapes,
    spill_and_fill,
    store,
    use,
    walk,
)


def in_turn(times=8, address=LANE_IDS, between=(), destinations=1, surface=LOCAL):
    """Load, wait, 16 mads, so many times over."""
    targets = [20 + 16 * (turn % destinations) for turn in range(times)]
    return [step for each in targets for step in (load(each, address, surface), *use(each) * 4, *between)]


def ahead(times=8, surface=LOCAL):
    """The same, with each load issued two turns before its use."""
    targets = [20, 36, 84, 100] * (times // 4)
    return [
        step
        for n, each in enumerate(targets)
        for step in (load(targets[n - 2], LANE_IDS, surface), *use(each) * 4)
    ]


def crowded(body):
    """With every register that the body leaves alone taken by some value."""
    before, after = keep_alive([*range(8, 20, 2), *range(28, 60, 2), *range(68, 116, 2)])
    return [*before, *loop(*body), *after]


class TestExposedLoadLatency:
    ID = "exposed-load-latency"

    def test_with_free_registers_the_scheduler_is_to_blame(self):
        analysis = analysed(*loop(*in_turn()))
        finding = findings(analysis)[self.ID]
        assert shapes(finding.evidence.loads) == [(8, "local", False, 8)]
        assert finding.evidence.blame == "scheduler"
        assert set(finding.lines) == {
            n for each in analysis.result.loads for n in (each.line, each.first_use)
        }
        assert 0 < finding.cost[0] < finding.cost[1] < 1

    def test_without_them_register_pressure_is(self):
        assert findings(analysed(*crowded(in_turn())))[self.ID].evidence.blame == "register pressure"

    def test_so_it_is_where_the_loop_spills_though_few_registers_are_live(self):
        inside, outside = (
            findings(analysed(*body, spills=1))[self.ID].evidence
            for body in (loop(*in_turn(), *spill_and_fill(12)), [*spill_and_fill(12), *loop(*in_turn())])
        )
        assert (inside.blame, inside.loop_spills) == ("register pressure", True)
        assert (outside.blame, outside.loop_spills) == ("scheduler", False)

    def test_a_thread_that_mostly_waits_has_it_though_the_data_port_binds(self):
        at_once = analysed(*loop(*[load(20, LANE_IDS), *use(20)] * 4))
        loads = [load(20 + 8 * turn, LANE_IDS) for turn in range(4)]
        hoisted = analysed(*loop(*loads, *use(20), *use(28), *use(36), *use(44)))
        assert at_once.cost.binding == "send_traffic"
        assert self.ID in findings(at_once)
        assert self.ID not in findings(hoisted)

    def test_a_short_loop_has_no_independent_work(self):
        finding = findings(analysed(*loop(load(20, COUNTER, GLOBAL, 1), mad(60, 20, 72))))[self.ID]
        assert finding.evidence.blame == "dependences"

    def test_it_costs_no_more_than_the_best_order_wins(self):
        analysis = analysed(*in_turn(2), store(LANE_IDS, 60))
        assert findings(analysis)[self.ID].cost[1] <= analysis.result.estimated.hot_loop.what_if[0].win[1]

    def test_a_fragment_has_it_without_a_cost(self):
        finding = findings(excerpt(load(20, 10), *use(20)))[self.ID]
        assert (finding.lines, finding.cost) == ([1, 3], None)

    @pytest.mark.parametrize(
        "body",
        [
            loop(*ahead()),
            [load(20, LANE_IDS, GLOBAL), *use(20), store(LANE_IDS, 60)],
            loop(*in_turn(1), *use(36) * 100),
            [load(20, LANE_IDS), *use(20), *loop(*use(36) * 8)],
            loop(load(20, 20, components=1)),
            walk(load(20, LANE_IDS, GLOBAL, 1), mad(60, 20, 72)),
        ],
        ids=[
            "issued early",
            "unavoidable and not in a loop",
            "hidden by other threads",
            "outside the hot loop",
            "a pointer chase",
            "a stream that memory holds up anyway",
        ],
    )
    def test_silent(self, body):
        assert self.ID not in findings(analysed(*body))

    @pytest.mark.parametrize("between", [["..."], use(36) * 4], ids=["gap", "work"])
    def test_silent_in_a_fragment(self, between):
        assert self.ID not in findings(excerpt(load(20, 10), *between, *use(20)))


class TestPerLaneUniformLoad:
    ID = "per-lane-uniform-load"

    def test_proven_by_data_flow(self):
        finding = findings(analysed(*loop(*in_turn(address=COUNTER))))[self.ID]
        assert finding.evidence.proven_by_data_flow == finding.evidence.block_registers == 8
        assert shapes(finding.evidence.loads) == [(8, "local", False, 8)]

    def test_proven_by_the_other_side_and_silent_until_then(self):
        analysis = analysed(*loop(*in_turn()))
        assert self.ID not in findings(analysis)
        proven = reanalyse(analysis, uniform_loads=[each.index for each in analysis.loads])
        assert findings(proven)[self.ID].evidence.proven_by_data_flow == 0
        assert proven.wins[self.ID][0] > 0

    def test_silent_outside_the_hot_loop(self):
        assert self.ID not in findings(analysed(constant(10), load(20, 10), *loop(*use(20))))

    def test_silent_where_it_costs_next_to_nothing(self):
        assert self.ID not in findings(analysed(*loop(load(20, COUNTER), *use(36) * 50, *use(20))))


class TestFallbackScheduler:
    ID = "fallback-scheduler"

    def test_points_at_the_peak_of_the_pressure(self):
        analysis = analysed(*crowded(in_turn()), mode="lifo")
        live = dict(zip(analysis.result.lines, analysis.result.live_registers, strict=True))
        assert [live[line] for line in findings(analysis)[self.ID].lines] == [max(live.values())]

    def test_says_when_no_mode_fitted(self):
        spilling, fitting = (
            findings(analysed(*loop(*body), mode="none", spills=count))[self.ID].evidence
            for body, count in ((spill_and_fill(12), 1), (use(20), 0))
        )
        assert spilling.still_spills
        assert not fitting.still_spills

    def test_says_when_arithmetic_waits_on_itself(self):
        chained, apart = (analysed(*loop(*mads), mode="lifo") for mads in (use(20)[:1] * 32, use(20) * 8))
        assert findings(chained)[self.ID].evidence.arithmetic_stall_cycles > 0
        assert findings(apart)[self.ID].evidence.arithmetic_stall_cycles is None

    def test_silent_for_the_first_mode_however_bad_the_schedule(self):
        assert self.ID not in findings(analysed(*crowded(in_turn()), mode="top-down"))


class TestSpills:
    def through_scratch(self, *body, spills):
        made = program(listing(*body, spills=spills))
        for each in made.instructions:
            if each.message and each.message.space is Space.GLOBAL:
                each.message = each.message._replace(space=Space.SCRATCH)
        return findings(analyse_as_stated(made))

    TRIP = (store(LANE_IDS, 20), load(20, LANE_IDS, GLOBAL, 1))

    def test_in_the_hot_loop_they_cost_and_are_not_called_loads(self):
        found = findings(analysed(*loop(*spill_and_fill(20), *use(20)), spills=1))
        assert list(found) == ["spills"]
        assert found["spills"].evidence == Spills(spills=1, fills=1, in_hot_loop=2)
        assert found["spills"].cost[0] > 0.2
        assert found["spills"].narrower_width == 8

    def test_outside_it_they_cost_little(self):
        assert findings(analysed(*spill_and_fill(20), *loop(*use(20)), spills=1))["spills"].cost[1] < 0.05

    def test_a_private_array_that_is_counted_as_spills_is_called_one(self):
        found = self.through_scratch(*loop(*self.TRIP, *use(20)), spills=1)
        assert "spills" not in found
        assert found["private-array"].evidence == PrivateArray(loads=1, stores=1, in_hot_loop=2)

    def test_each_has_its_own_accesses_where_there_are_both(self):
        found = self.through_scratch(*loop(*self.TRIP, *spill_and_fill(22), *use(20)), spills=2)
        assert (len(found["spills"].lines), len(found["private-array"].lines)) == (2, 2)

    def test_their_addresses_are_part_of_their_cost(self):
        bare, prepared = (
            analysed(*loop(*[add(12, 12)] * steps, *spill_and_fill(20, header=12), *use(20)), spills=1)
            for steps in (0, 20)
        )
        mix = prepared.result.estimated.hot_loop.mix
        assert (mix.spills, mix.spill_setup, mix.address_arithmetic) == (2, 20, 0)
        assert list(findings(prepared)) == ["spills"]
        assert prepared.wins["spills"][0] > bare.wins["spills"][0]

    def test_silent_for_a_private_array(self):
        assert "spills" not in self.through_scratch(*loop(*self.TRIP, *use(20)), spills=0)


class TestSerialisedLoads:
    ID = "serialised-loads"

    def test_loads_into_one_register(self):
        analysis = analysed(*loop(*in_turn()))
        assert findings(analysis)[self.ID].lines == [each.line for each in analysis.result.loads]

    @pytest.mark.parametrize(
        "body",
        [
            loop(*in_turn(2)),
            loop(*in_turn(4, destinations=2)),
            loop(*in_turn(address=20)),
            loop(*in_turn(between=[store(LANE_IDS, 60, LOCAL)])),
            loop(*ahead(12)),
            crowded(in_turn()),
        ],
        ids=["only two", "two each", "dependent", "stores between", "in flight together", "no room"],
    )
    def test_silent(self, body):
        assert self.ID not in findings(analysed(*body))


class TestAddressArithmetic:
    ID = "address-arithmetic"

    def body(self, steps, into=10):
        chain = [add(into, LANE_IDS, COUNTER), *[add(into, into)] * (steps - 1)]
        return [*chain, load(20, 10, components=1), mad(60, 20, 72), store(LANE_IDS, 12)]

    def test_a_long_way_to_each_address(self):
        assert len(findings(analysed(*loop(*self.body(20))))[self.ID].lines) == 20

    def test_silent(self):
        usual, of_data = loop(*self.body(3) * 8), loop(*self.body(20, into=12))
        dwarfed = loop(*self.body(20), *use(20) * 50)
        looked_up = loop(load(10, LANE_IDS, components=1), *self.body(20)[1:])
        for body in (usual, of_data, dwarfed, looked_up, self.body(20)):
            assert self.ID not in findings(analysed(*body))


class TestBankConflicts:
    ID = "bank-conflicts"

    def mads(self, apart):
        return [mad(60 + 2 * n, 16 + 2 * n, 16 + 2 * n + apart) for n in range(4)] * 16

    def test_operands_in_one_bundle(self):
        assert len(findings(analysed(*loop(*self.mads(16))))[self.ID].lines) == 64

    def test_silent(self):
        few = [*self.mads(16)[:4], *self.mads(18) * 2]
        for body in (self.mads(18), self.mads(0), few):
            assert self.ID not in findings(analysed(*loop(*body)))


def simd_choice(chosen, others):
    return findings(analyse(chosen.program, chosen.launch, others, tried_every_width=True)).get("simd-choice")


class TestSimdChoice:
    def narrow(self, body, loop=loop):
        """The same lanes' work in half-width instructions."""
        made = program(listing(*loop(*body)))
        made.simd_width = 8
        for each in made.instructions:
            each.width = min(each.width, 8)
            if each.message and each.message.lanes == 16:
                each.message, each.writes = each.message._replace(lanes=8), each.writes[::2]
        return analyse_as_stated(made)

    def test_names_the_better_width(self):
        chosen = analysed(*loop(*in_turn(address=COUNTER, surface=GLOBAL)), mode="lifo")
        finding = simd_choice(chosen, [self.narrow(ahead(surface=GLOBAL))])
        assert (finding.evidence.simd_width, finding.evidence.lone_thread_win) == (8, None)
        assert finding.cost == pytest.approx([1 - end for end in finding.evidence.ratio[::-1]])

    def test_a_width_that_only_escapes_the_fallback_may_be_better(self):
        chained, apart = [*use(20)[:1] * 24, *use(20) * 2], use(20) * 8
        fallen, first_mode = (analysed(*loop(*chained), mode=mode) for mode in ("lifo", "top-down"))
        finding = simd_choice(fallen, [self.narrow(apart)])
        assert finding.evidence.lone_thread_win[0] > 0
        assert finding.cost == pytest.approx((0, finding.evidence.lone_thread_win[1]), abs=0.01)
        assert simd_choice(first_mode, [self.narrow(apart)]) is None
        assert simd_choice(fallen, [self.narrow(chained)]) is None

    def test_silent_when_the_width_that_escapes_the_fallback_costs_more(self):
        fallen = analysed(*loop(*use(20)[:1] * 12, *use(20) * 5), mode="lifo")
        assert simd_choice(fallen, [self.narrow(use(20) * 8)]) is None

    def test_silent_when_memory_may_hold_up_both(self):
        chosen = analysed(*walk(*in_turn(surface=GLOBAL)))
        assert simd_choice(chosen, [self.narrow(ahead(surface=GLOBAL), walk)]) is None

    def test_silent_when_half_the_lanes_take_half_the_time(self):
        assert simd_choice(analysed(*loop(*ahead())), [self.narrow(ahead())]) is None

    def test_silent_when_the_other_is_only_unrolled_less(self):
        assert simd_choice(analysed(*loop(*ahead(16))), [self.narrow(ahead(4))]) is None


def test_findings_are_ranked_by_cost():
    costs = [
        sum(each.cost) for each in analysed(*loop(*in_turn(address=COUNTER)), mode="lifo").result.findings
    ]
    assert len(costs) >= 4
    assert costs == sorted(costs, reverse=True)


def test_another_loop_can_be_made_the_hot_one():
    analysis = analysed(*loop(*in_turn(4), label=2), *loop(*use(36) * 100))
    assert not analysis.result.findings
    moved = reanalyse(analysis, hot=analysis.flow.loops[0])
    assert index_of(moved, load(20, LANE_IDS)) in moved.hot.indices
    assert "exposed-load-latency" in findings(moved)


LOAD_AND_USE = [("load", 1), ("wait", 1), ("mad", 4)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ([load(20, 10), *use(20)] * 8, [(LOAD_AND_USE, 8)]),
        ([*[load(20 + 8 * n, 10) for n in range(4)], *use(20) * 32], [([("load", 4), ("mad", 128)], 1)]),
        ([*[load(20, 10), *use(20)] * 2, store(10, 60)], [(LOAD_AND_USE, 2), ([("store", 1)], 1)]),
        ([add(10, 10)], []),
    ],
)
def test_schedule(body, expected):
    assert phases(analysed(*loop(*body))) == expected


def test_an_irregular_schedule_is_given_by_its_totals():
    analysis = analysed(*loop(*(step for n in range(1, 6) for step in (load(20, 10), *use(20) * n))))
    assert phases(analysis) == [([("load", 5), ("mad", 60)], 1)]
    assert (analysis.result.schedule.interleaved, analysis.result.schedule.loads_used_at_once) == (True, 5)
