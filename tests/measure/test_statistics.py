"""Coverage and power, over whole timings on made-up noise: warm-up, looks and optional stopping included."""

import math
import statistics
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.measure.ratio import FEWEST_ROUNDS, estimate_ratio
from tests.measure.made_up_device import NOISES, MadeUpDevice, normal, quiet

pytestmark = pytest.mark.slow


MS = 1e-3


def hundred_runs(noise, ratio, **options):
    return [MadeUpDevice(noise, seed).time(MS, ratio * MS, **options) for seed in range(100)]


def misses(timings, ratio):
    return sum(not timing.ratio_ci[0] <= ratio <= timing.ratio_ci[1] for timing in timings)


def verdicts(timings):
    return Counter(timing.verdict for timing in timings)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("ratio", "verdict"), [(1, "same"), (1.01, "slower")])
def test_one_percent_is_told_from_nothing_quickly(noise, ratio, verdict):
    timings = hundred_runs(noise, ratio)
    assert verdicts(timings)[verdict] >= 95
    assert set(verdicts(timings)) <= {verdict, "inconclusive"}
    assert misses(timings, ratio) <= 2
    assert statistics.median(timing.sampling_seconds for timing in timings) <= 0.25


@pytest.mark.parametrize(("ratio", "verdict"), [(1.002, "same"), (0.998, "same"), (1 / 1.01, "faster")])
def test_a_small_constant_bias_is_not_a_difference(ratio, verdict):
    assert verdicts(hundred_runs(normal, ratio))[verdict] >= 95


def test_a_ratio_on_the_margin_gets_no_verdict():
    timings = hundred_runs(quiet, 1.005)
    assert verdicts(timings)["inconclusive"] >= 97
    (warning,) = timings[0].warnings
    assert (timings[0].stopped_by, "0.5%" in warning) == ("precision", True)


def test_great_noise_is_inconclusive_and_still_covered():
    timings = hundred_runs(lambda device: device.random.gauss(0, 0.2), 1, plan={"max_seconds": 0.3})
    assert verdicts(timings)["inconclusive"] >= 98
    assert misses(timings, 1) <= 2
    assert {timing.stopped_by for timing in timings} == {"time"}
    assert any("too noisy" in warning for warning in timings[0].warnings)


def test_a_slow_mode_on_one_side_only_is_not_called_the_same():
    def noise(device):
        return quiet(device) + math.log(2) * (device.side == "right" and device.random.random() < 0.2)

    timings = [MadeUpDevice(noise, seed).time(MS, MS, plan={"max_seconds": 0.5}) for seed in range(100)]
    assert verdicts(timings)["same"] <= 3
    assert timings[0].ratio_ci[0] < 1.005
    assert timings[0].ratio_ci[1] > 1.1
    assert any("outliers" in warning for warning in timings[0].warnings)


def test_the_interval_survives_a_look_after_every_round():
    """A sampler that stops the moment that it sees a difference, which breaks a fixed-size interval."""
    random = np.random.default_rng(1)
    fooled = fooled_by_z_test = 0
    for _ in range(100):
        differences = random.normal(0, 0.01, 60)
        looks = [differences[:count] for count in range(FEWEST_ROUNDS, 61, 3)]
        intervals = [estimate_ratio(np.zeros(len(seen)), seen, 0.005).interval for seen in looks]
        fooled += any(not low <= 0 <= high for low, high in intervals)
        fooled_by_z_test += any(abs(seen.mean()) > 2.576 * seen.std() / len(seen) ** 0.5 for seen in looks)
    assert fooled <= 1 < fooled_by_z_test


def test_the_interval_is_not_needlessly_wide():
    differences = np.random.default_rng(2).normal(0, 0.01, 200)
    low, high = estimate_ratio(np.zeros(200), differences, 0.005).interval
    fixed_size_width = 2 * 2.576 * 0.01 / math.sqrt(200)
    assert fixed_size_width < high - low < 1.8 * fixed_size_width


@given(st.lists(st.tuples(st.floats(-14, 3), st.floats(-14, 3)), min_size=FEWEST_ROUNDS, max_size=60))
def test_swapping_the_sides_inverts_the_ratio(rounds):
    left, right = np.array(rounds).T
    forward, backward = estimate_ratio(left, right, 0.005), estimate_ratio(right, left, 0.005)
    assert forward.interval[0] <= forward.centre <= forward.interval[1]
    assert forward.centre == pytest.approx(-backward.centre, abs=1e-9)
    assert forward.interval == pytest.approx((-backward.interval[1], -backward.interval[0]), abs=1e-5)


def test_one_side_s_interval_holds_its_median():
    timings = [MadeUpDevice(normal, seed).time(MS, None) for seed in range(200)]
    assert sum(timing.left.seconds_ci[0] <= MS <= timing.left.seconds_ci[1] for timing in timings) >= 194
