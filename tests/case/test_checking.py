from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from isatool.case.build_options import BuildOptions
from isatool.case.checking import Outcome, verify
from isatool.case.model import Array, Side

NAN, INF = np.nan, np.inf


def outcome(values, element="float32", filled=None, expected=None, **tolerances):
    values = np.array(values, element)
    array = Array(type=element, shape=values.shape, fill=None, output=True, **tolerances)
    side = Side(source=Path("k.cl"), api="opencl", options=BuildOptions(), arguments={"y": array})
    inputs, expected = ({} if each is None else {"y": np.array(each, element)} for each in (filled, expected))
    return Outcome(side, inputs, {"y": values}, {}, expected)


def compared(left, right, **options):
    return verify({"left": outcome(left, **options), "right": outcome(right, **options)})


@pytest.mark.parametrize(
    ("left", "right", "options", "agree"),
    [
        ([1, NAN, INF, -INF, 0.0], [1, NAN, INF, -INF, -0.0], {}, True),
        ([1, NAN], [1, 2], {}, False),
        ([1, 2], [1, NAN], {}, False),
        ([1, INF], [1, -INF], {}, False),
        ([1, INF], [1, 3e38], {"rtol": 10}, False),
        ([1, 1], [1, 1.00005], {}, True),
        ([1, 1], [1, 1.001], {}, False),
        ([1, 1], [1, 1.001], {"element": "float16"}, True),
        ([1, 1], [1, 1 + 1e-8], {"element": "float64"}, False),
        ([100, -100, 0], [100, -100, 0.001], {}, True),
        ([1e-9, 2e-9, 3e-9], [1e-9, 2e-9, 4e-9], {}, False),
        ([1e9, 1, 1], [1e9, 1, 2], {}, False),
        ([1, 2], [1, 2.4], {"atol": 0.5}, True),
        ([2**62], [2**62 + 1], {"element": "int64"}, False),
        ([-128], [127], {"element": "int8", "atol": 1}, False),
        ([5], [4], {"element": "uint8", "atol": 1}, True),
    ],
)
def test_tolerances(left, right, options, agree):
    assert compared(left, right, **options).passed is agree


def test_the_first_difference_is_named_past_the_first_chunk():
    left = np.ones((300, 300))
    right = left.copy()
    right[250, 7], right[299, 0] = 3, 9
    (check,) = compared(left, right).failures
    assert (check.first.index, check.first.value, check.first.reference) == ([250, 7], "3.0", "1.0")
    assert (check.failing, check.max_error) == (2, 8)


@pytest.mark.parametrize("filled", [None, [1, 2]])
def test_a_fill_is_advised_against_nans_only_where_there_is_none(filled):
    check, _ = compared([NAN, INF], [NAN, INF], filled=filled).checks
    assert ("give it a `fill`" in check.message) == (filled is None)
    assert "stays finite" in check.message


def test_agreeing_on_nothing_does_not_pass():
    assert {check.status for check in compared([NAN, INF], [NAN, INF]).checks} == {"not-finite"}
    assert {check.status for check in compared([1, 2], [1, 2], filled=[1, 2]).checks} == {"unchanged"}
    assert compared([1, 2], [1, 2], filled=[1, 2], expected=[1, 2]).passed


def test_sides_that_agree_can_both_be_wrong():
    failures = compared([1, 2], [1, 2], expected=[1, 3]).failures
    assert [(check.side, check.against) for check in failures] == [("left", "numpy"), ("right", "numpy")]


def test_one_side_with_no_reference_is_not_verified():
    assert verify({"left": outcome([1])}).passed is None


@given(arrays.arrays(np.float32, 20))
def test_any_values_agree_with_themselves(values):
    assert compared(values, values, expected=values).passed
