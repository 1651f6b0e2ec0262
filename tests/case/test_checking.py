from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from isatool.case.build_options import BuildOptions
from isatool.case.checking import SideResult, verify
from isatool.case.contents import jittered
from isatool.case.model import Array, Side

NAN, INF = np.nan, np.inf
NOISE = np.random.default_rng(1).uniform(-1, 1, 20_000)


def outcome(values, element="float32", filled=None, expected=None, **tolerances):
    values = np.array(values, element)
    array = Array(type=element, shape=values.shape, fill=None, output=True, **tolerances)
    side = Side(source=Path("k.cl"), api="opencl", options=BuildOptions(), arguments={"y": array})
    inputs, expected = ({} if each is None else {"y": np.array(each, element)} for each in (filled, expected))
    return SideResult(side, inputs, {"y": values}, {}, expected)


def compared(left, right, **options):
    return verify({"left": outcome(left, **options), "right": outcome(right, **options)})


def causes(verification):
    return {doubt.cause for doubt in verification.doubts}


@pytest.mark.parametrize(
    ("left", "right", "options", "agree"),
    [
        ([1, NAN, INF, -INF, 0.0], [1, NAN, INF, -INF, -0.0], {}, True),
        ([1, NAN], [1, 2], {}, False),
        ([1, 2], [1, NAN], {}, False),
        ([1, INF], [1, -INF], {}, False),
        ([1, INF], [1, 3e38], {"rtol": 10}, False),
        ([1, 1], [1, 1.00005], {}, True),
        ([*[1e-36] * 20, *[1] * 80], [*[0] * 20, *[1] * 80], {}, True),
        ([*[1e-26] * 20, *[1] * 80], [*[0] * 20, *[1] * 80], {}, False),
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
    assert (not compared(left, right, **options).failures) is agree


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
    assert causes(compared([1, 2], [1, 2], filled=[1, 2], expected=[1, 2])) == {"unchanged"}


def test_sides_that_agree_can_both_be_wrong():
    failures = compared([1, 2], [1, 2], expected=[1, 3]).failures
    assert [(check.side, check.against) for check in failures] == [("left", "numpy"), ("right", "numpy")]


def test_one_side_with_no_reference_is_not_verified():
    assert verify({"left": outcome([1])}).passed is None


@given(arrays.arrays(np.float32, 20))
def test_any_values_agree_with_themselves(values):
    assert compared(values, values, expected=values).passed


@pytest.mark.parametrize(
    ("values", "filled", "cause"),
    [
        (np.zeros(64), None, "constant"),
        ([0], None, "constant"),
        (np.r_[5, np.zeros(4095)], None, "constant"),
        (np.r_[np.ones(32), NOISE[32:64]], NOISE[:64], "constant"),
        (np.r_[1, np.full(99, NAN)], None, "not-finite"),
        (np.r_[NOISE[:30], np.full(70, NAN)], None, "not-finite"),
        (np.r_[1, 2, np.full(98, INF)], None, "not-finite"),
        (np.r_[np.full(32, NAN), NOISE[32:200]], NOISE[:200], "not-finite"),
        (np.tile([0, 0, 0, 1], 64), None, "constant"),
        (np.where(np.arange(640) % 64 < 48, 1, NOISE[:640]), NOISE[:640], "constant"),
        ([3.5], None, None),
        (np.r_[3.5, np.zeros(4095)], np.zeros(4096), None),
        (np.maximum(NOISE, 0), NOISE, None),
        (NOISE > 0.99, None, None),
        (np.where(NOISE > 0, NOISE, NAN), None, None),
        (np.where(NOISE > 0.4, NOISE, -INF), None, None),
    ],
)
def test_an_output_that_proves_nothing_needs_an_expect(values, filled, cause):
    alone = compared(values, values, filled=filled)
    assert (alone.passed, causes(alone)) == ((None, {cause}) if cause else (True, set()))
    assert compared(values, values, filled=filled, expected=values).passed


@given(
    share=st.floats(0.01, 0.999),
    size=st.sampled_from([-100.0, -1e4, -1e9, 3e38]),
    kind=st.sampled_from(["replaced", "added", "scaled"]),
    seed=st.integers(0, 99),
)
def test_no_mask_hides_a_fault_in_the_other_values(share, size, kind, seed):
    masked = np.random.default_rng(seed).random(NOISE.size) < share
    mask = {"replaced": size, "added": size + NOISE, "scaled": size * (0.75 + NOISE / 4)}[kind]
    right = np.where(masked, mask, NOISE)
    assert compared(right, np.where(masked, mask, NOISE + 1e-3)).passed is False
    assert compared(right, np.where(masked, mask, NOISE + 1e-6)).passed


def test_a_mask_of_zeros_and_one_large_value_hides_nothing():
    mask = np.where(NOISE > 0, 0, -1e9)
    assert compared(mask, np.where(NOISE > 0, 1, -1e9)).passed is False


def test_small_values_in_a_wide_range_are_checked():
    values = np.exp(20 * NOISE)
    assert compared(values, np.where(values < 1e-6, 2 * values, values)).passed is False


def test_what_rounding_leaves_of_a_zero_is_not_a_fault():
    turn = np.arange(4096) * 2 * np.pi / 1024
    assert compared(np.sin(turn), np.sin(turn.astype(np.float32))).passed


@pytest.mark.parametrize(
    ("errors", "has_floats", "options", "passed"),
    [
        ([1], True, {}, None),
        ([1], False, {}, False),
        ([2], True, {}, False),
        ([1] * 9, True, {}, False),
        ([1], True, {"atol": 0}, False),
    ],
)
def test_a_rare_integer_that_is_off_by_one_may_be_a_rounded_float(errors, has_floats, options, passed):
    left = np.arange(4096)
    right = left + np.pad(errors, (0, left.size - len(errors)))
    sides = {"left": left, "right": right}
    outcomes = {
        side: replace(outcome(each, "int32", **options), has_floats=has_floats)
        for side, each in sides.items()
    }
    assert verify(outcomes).passed is passed


class TestMeasuredAllowances:
    """Each side is a function of the inputs, which stands in for a kernel on a device."""

    def verified(self, left, right, inputs=NOISE, **options):
        kernels, self.runs = {"left": left, "right": right}, 0

        def rerun(side, kind, seed):
            if kind == "built-ins":
                return None
            self.runs += 1
            return {
                "y": kernels[side](jittered(inputs, 1e-4, np.random.default_rng(seed))).astype(np.float32)
            }

        return verify(
            {side: outcome(kernel(inputs), **options) for side, kernel in kernels.items()}, (), rerun
        )

    def test_rounding_that_cancellation_magnifies_is_allowed(self):
        exact, rounded = (lambda x: (x * 3 - 1) ** 3), (lambda x: (x * 3.00001 - 1) ** 3)
        (check,) = self.verified(exact, rounded).checks
        assert (check.status, check.allowed > 0) == ("agrees", True)
        assert self.verified(exact, rounded, atol=0).passed is False

    def test_inputs_that_lie_on_a_threshold_excuse_nothing(self):
        steps = np.arange(1.0, 65) % 8 + 1
        assert self.verified(lambda x: x * (x > 4), lambda x: x * (x >= 4), steps).passed is False
        assert self.runs == 0

    def test_results_within_the_tolerance_are_not_run_again(self):
        assert self.verified(lambda x: x, lambda x: x + 1e-6).passed
        assert self.runs == 0
