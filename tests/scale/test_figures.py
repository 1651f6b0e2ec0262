"""The table of figures, equal work, limits and statistics, on made-up rows."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import inspect

from isatool import Limits
from isatool.measure.stats import critical_t, mean_interval
from isatool.report.view.sheets.builds import build_notes, table_of_builds
from isatool.results.metrics import METRICS, ROW_METRICS
from isatool.results.program import ProgramResult
from isatool.results.row import Row
from isatool.workflows.corpus.changes import compared, scheduler_transitions
from isatool.workflows.corpus.measures import measure, measures_of
from isatool.workflows.limits import Reference, breaches, validated

SENDS = METRICS["sends"]


def has_path(struct, path):
    info = inspect.type_info(struct)
    for name in path.split("."):
        struct_info = next(each for each in getattr(info, "types", [info]) if hasattr(each, "fields"))
        if (info := {each.name: each.type for each in struct_info.fields}.get(name)) is None:
            return False
    return True


@pytest.mark.parametrize("key", METRICS)
def test_every_figure_names_a_field_of_the_schema(key):
    assert has_path(Row if key in ROW_METRICS else ProgramResult, METRICS[key].path)


def test_a_limited_figure_gets_a_column_that_is_never_hidden(made_up_row):
    def columns(*limited):
        table = table_of_builds("", [made_up_row(fills=3)], {}, reference=None, limited=limited)
        return {column.title: column.key for column in table.columns}

    fills = METRICS["fills"].heading
    assert (fills in columns(), columns("fills")[fills]) == (False, True)


def test_a_rise_helps_a_figure_of_which_more_is_better():
    found = measure(METRICS["gflops"], [(100, 110), (100, 111), (100, 112), (100, 113)])
    assert (found.helped, found.hurt, found.verdict) == (4, 0, "helped")


def test_a_rise_in_spills_breaks_its_limit_at_any_width(made_up_row):
    before, after = made_up_row(spills=2), made_up_row(spills=4, width=8)
    found = breaches(
        after, Limits(most={"spills": "+5%", "instructions": "+5%"}), Reference.of(before, after)
    )
    assert [(each.limit, each.certain) for each in found] == [("spills", True), ("instructions", False)]


def test_unrolling_changes_neither_the_cost_nor_the_static_totals(made_up_row):
    before, after = made_up_row(), made_up_row((40, 48, 64), mads=128, instructions=400)
    assert compared(before, after).cost_ratio == (1, 1)
    measures = {each.name: each for each in measures_of([compared(before, after)])}
    assert (measures["cost"].hurt, "instructions" in measures) == (0, False)
    (breach,) = breaches(after, Limits(most={"instructions": "+5%"}), Reference.of(before, after))
    assert not breach.certain


def test_other_work_gives_no_ratio_and_passes_no_limit(made_up_row):
    before, after = made_up_row(), made_up_row((1, 1, 1))
    after.estimated.parts[1].work = {"atomic": 1}
    assert (compared(before, after).cost_ratio, compared(before, after).change) == (None, "changed")
    assert [
        each.certain for each in breaches(after, Limits(most={"cost": "+5%"}), Reference.of(before, after))
    ] == [False]


@pytest.mark.parametrize(
    ("cycles", "change", "breaks"),
    [((12, 15, 20), "hurt", True), ((10, 15, 32), "changed", False), ((5, 6, 8), "helped", False)],
)
def test_a_change_must_hold_at_both_ends_of_the_latency_range(made_up_row, cycles, change, breaks):
    before, after = made_up_row(), made_up_row(cycles)
    assert compared(before, after).change == change
    assert bool(breaches(after, Limits(most={"cost": "+5%"}), Reference.of(before, after))) == breaks


@pytest.mark.parametrize(
    ("limit", "breaks"), [("110", False), ("109", True), ("+10%", False), ("9.9%", True)]
)
def test_a_limit_may_be_reached(made_up_row, limit, breaks):
    row = made_up_row(instructions=110)
    found = breaches(row, Limits(most={"instructions": limit}), Reference.of(made_up_row(), row))
    assert bool(found) == breaks


@pytest.mark.parametrize(("freedom", "t"), [(1, 12.706), (2, 4.303), (3, 3.182), (10, 2.228), (5001, 1.960)])
def test_students_t_is_that_of_the_tables(freedom, t):
    assert critical_t(freedom, 0.95) == pytest.approx(t, abs=6e-4)


def test_the_interval_covers_the_mean_as_often_as_it_says():
    source = random.Random(1)
    intervals = [mean_interval([source.gauss(3, 1) for _ in range(4)], 0.95) for _ in range(1500)]
    assert sum(low < 3 < high for low, high in intervals) / len(intervals) == pytest.approx(0.95, abs=0.015)


def test_a_measure_worked_by_hand():
    found = measure(SENDS, [(100, 90), (200, 188), (100, 89), (100, 91), (50, 50), (None, 7)])
    assert (found.shared, found.total, found.affected) == (5, (550, 508), (500, 458))
    assert (found.helped, found.hurt, found.hurt_by, found.verdict) == (4, 0, None, "helped")
    assert found.mean_ci == pytest.approx((-12.554, -8.446), abs=1e-3)
    assert found.helped_by.relative.min == pytest.approx(0.06)
    assert measure(SENDS, [(100, 90)] * 3).verdict is None
    assert measure(SENDS, [(100, 90), (100, 109)] * 3).verdict == "inconclusive"


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 10**6)), max_size=12))
def test_swapping_the_sides_swaps_helped_and_hurt(pairs):
    one, other = (measure(SENDS, each) for each in (pairs, [pair[::-1] for pair in pairs]))
    assert (one.helped, one.hurt, one.total) == (other.hurt, other.helped, other.total[::-1])
    assert one.total[1] - one.total[0] == one.affected[1] - one.affected[0]


@pytest.mark.parametrize(("factors", "total"), [((1.08, 1.08, 1.08), 1.08), ((0.99, 1.08, 1.2), 1)])
def test_a_small_rise_in_every_program_shows_in_the_total_cost(made_up_row, factors, total):
    before = made_up_row()
    after = made_up_row(tuple(a * b for a, b in zip(before.estimated.cycles_per_lane, factors, strict=True)))
    rows = [compared(before, after)] * 4
    cost = measures_of(rows)[0]
    assert (rows[0].change != "hurt", cost.total[1] / cost.total[0]) == (True, pytest.approx(total))


def test_python_may_give_a_lone_name_and_a_number():
    written = Limits(schedulers="lifo", most={"sends": 10})
    assert validated(written) == Limits(schedulers=("lifo",), most={"sends": "10"})


def test_a_new_scheduler_mode_is_neither_better_nor_worse(made_up_row):
    lifo = made_up_row(scheduler="lifo", schedulers_passed_over=["top-down", "non-lifo", "none"])
    new = made_up_row(scheduler="my-mode")
    moves = scheduler_transitions([compared(lifo, new), compared(new, lifo)])
    assert [move.direction for move in moves] == ["other", "other"]


def test_a_note_says_that_an_own_build_may_order_its_modes_differently(made_up_row):
    row = made_up_row(scheduler="non-lifo", schedulers_passed_over=["top-down"])
    row.toolchain = "mesa-25.0"
    assert build_notes([row]) == []
    row.toolchain = "/src/mesa/build"
    assert len(build_notes([row])) == 1
