import pytest

from isatool.probes.compare import compare_runs
from isatool.probes.logs.read import read_log
from tests.probes.logs.printed import FORMATS, clpeak, row


def compared(left, right):
    return compare_runs(read_log(left, "left"), read_log(right, "right"))


def changes(comparison):
    return {
        test.test: test.change
        for pair in comparison.devices
        for test in pair.tests
        if test.change != "similar"
    }


def test_rates_are_better_high_and_times_low():
    comparison = compared(clpeak(read=2), clpeak().replace("8.50", "20.00"))
    assert changes(comparison) == {"enqueueReadBuffer": "better", "Kernel launch latency: dispatch": "worse"}


@pytest.mark.parametrize(
    ("left", "right", "state"),
    [
        (clpeak(read=2), clpeak(), "gone"),
        (clpeak(), clpeak(read=2), "new"),
        (clpeak(read=2), clpeak(read=3), "both"),
        (clpeak(read=2), clpeak().partition("Transfer")[0], "not-comparable"),
        (clpeak(read=2), clpeak().replace("11.75", "^C"), "not-comparable"),
    ],
    ids=range(5),
)
def test_a_finding_is_gone_only_if_its_tests_ran_again(left, right, state):
    assert [(each.finding.id, each.state) for each in compared(left, right).changes] == [
        ("slow-readback", state)
    ]


def test_text_pairs_with_a_file():
    (pair,) = compared(clpeak(), FORMATS["xml"]).devices
    assert ([test.ratio for test in pair.tests], pair.only_left, pair.only_right) == ([1] * 6, [], [])


def test_devices_pair_by_name_in_any_order():
    one, other = clpeak(name="One"), clpeak(read=9, name="Other")
    comparison = compared(one + other + clpeak(name="Third"), other + one)
    assert (len(comparison.devices), changes(comparison)) == (2, {})
    (note,) = comparison.notes
    assert comparison.left.devices[2].label in note


def test_one_name_for_two_kinds_of_memory_is_not_paired():
    (pair,) = compared(clpeak(), FORMATS["ze_peak"]).devices
    assert [test.test for test in pair.tests] == [
        "Global memory bandwidth: float",
        "Kernel launch latency: dispatch",
    ]


def test_a_test_that_fails_now_is_broken():
    test = "UsmFill(api=l0 size=1MB)"
    assert changes(compared(row(test, 5), f"{test}  ERROR\n")) == {test: "broken"}


@pytest.mark.parametrize(("interval", "change"), [((8, 12), "inconclusive"), ((8.9, 9.1), "worse")])
def test_overlapping_intervals_decide_nothing(interval, change):
    left, right = read_log(clpeak(), "left"), read_log(clpeak(read=9), "right")
    right.measurements[4].interval = interval
    assert changes(compare_runs(left, right)) == {"enqueueReadBuffer": change}
