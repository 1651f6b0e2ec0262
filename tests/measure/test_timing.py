import math

import msgspec
import pytest

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.measure.plan import Plan, Reading, Work
from isatool.measure.ratio import FEWEST_ROUNDS
from isatool.measure.sampling import MOST_ROUNDS
from isatool.measure.timing import time_sides
from isatool.results.timing import Timing
from tests.measure.made_up_device import LAUNCH, MadeUpDevice, normal, quiet, two_modes

MS = 1e-3


def timed(left=MS, right=MS, noise=quiet, seed=0, **options):
    return MadeUpDevice(noise, seed).time(left, right, **options)


def warned(timing, words):
    return any(words in warning for warning in timing.warnings)


def test_the_figures_agree_with_the_device_and_with_each_other():
    timing = timed(MS, 3 * MS, work=(Work(flops=2e9, bytes=1e8), Work(flops=2e9)))
    assert (timing.verdict, timing.stopped_by, timing.steady) == ("slower", "precision", True)
    assert timing.ratio == pytest.approx(3, rel=1e-3)
    assert timing.ratio == pytest.approx(timing.right.seconds / timing.left.seconds)
    assert timing.left.gflops == pytest.approx(2000, rel=1e-3)
    assert timing.left.gbytes_per_second == pytest.approx(100, rel=1e-3)
    assert timing.right.gbytes_per_second is None
    assert timing.left.launch_overhead == pytest.approx(LAUNCH)
    assert timing.left.noise == pytest.approx(0.001, rel=0.5)


def test_every_sample_is_kept_and_survives_json():
    device = MadeUpDevice(quiet, 0)
    timing = device.time(MS, MS)
    samples = timing.right.samples
    assert len(samples.seconds) == device.calls.count(("right", 1)) == samples.warm_up + timing.rounds
    assert samples.at == sorted(samples.at)
    assert timing.sampling_seconds == device.now
    assert msgspec.json.decode(msgspec.json.encode(timing), type=Timing) == timing


def test_the_order_is_random_and_follows_the_seed():
    def order(seed):
        timing = timed(seed=seed)
        return [
            left < right for left, right in zip(timing.left.samples.at, timing.right.samples.at, strict=True)
        ]

    assert order(1) == order(1) != order(2)
    assert 0.25 < sum(order(1)) / len(order(1)) < 0.75


@pytest.mark.parametrize("side", ["left", "right"])
def test_one_side_alone(side):
    timing = timed(**{"left": None, "right": None, side: MS}, work=(Work(flops=1e9), Work(flops=2e9)))
    assert (timing.ratio, timing.ratio_ci, timing.verdict, timing.same_device) == (None,) * 4
    assert getattr(timing, side).gflops == pytest.approx(1000 if side == "left" else 2000, rel=1e-3)
    assert timing.stopped_by == "precision"


def test_a_cpu_gets_a_ratio_but_no_verdict_and_no_extra_time():
    timing = timed(0.3, 0.6, device_kind="cpu")
    assert timing.ratio == pytest.approx(2, rel=0.01)
    assert timing.verdict is None
    assert timing.sampling_seconds < 3
    assert warned(timing, "CPU")


def test_short_kernels_share_one_batch_size():
    timing = timed(5e-6, 15e-6)
    assert timing.left.batch == timing.right.batch == 128
    assert set(timing.left.samples.dispatches[timing.left.samples.warm_up :]) == {128}
    assert timing.left.seconds == pytest.approx(5e-6, rel=1e-3)
    assert timing.warnings == []


def test_across_apis_a_gap_as_small_as_a_dispatch_s_fixed_cost_gets_no_verdict():
    small = timed(40e-6, 42e-6, across_apis=True)
    assert small.verdict == "inconclusive"
    assert len(small.warnings) == 1
    assert warned(small, " 2 us apart")
    assert timed(40e-6, 40e-6, across_apis=True).verdict == "same"
    for decided in (timed(400e-6, 420e-6, across_apis=True), timed(40e-6, 42e-6)):
        assert decided.verdict == "slower"
        assert not warned(decided, "apart")


def test_a_gap_that_the_placement_of_buffers_could_turn_round_gets_no_verdict():
    verdicts = [
        timed(MS, ratio * MS, placement_spread=spread).verdict
        for ratio, spread in [(1.05, 0.25), (1 / 1.05, 0.25), (1.2, 0.25), (1.02, 0.05), (1, 0.25)]
    ]
    assert verdicts == ["inconclusive", "inconclusive", "slower", "slower", "same"]
    assert len(timed(MS, 1.05 * MS, placement_spread=0.25).warnings) == 1


def test_a_far_slower_side_limits_the_batch():
    timing = timed(5e-6, 4 * MS)
    assert timing.left.batch == 4
    assert timing.verdict == "slower"
    assert warned(timing, "left side")
    assert warned(timing, " 20 us")


@pytest.mark.parametrize(
    ("plan", "batch"), [({"cache": "cold"}, 1), ({"max_batch": 1}, 1), ({"max_batch": 5}, 4)]
)
def test_the_plan_limits_the_batch(plan, batch):
    device = MadeUpDevice(quiet, 0)
    assert device.time(5e-6, 5e-6, plan=plan).cache == plan.get("cache", "warm")
    assert max(dispatches for _, dispatches in device.calls) == batch


@pytest.mark.parametrize("ramp_seconds", [0.005, 0.03, 0.1])
def test_the_warm_up_outlasts_a_clock_ramp(ramp_seconds):
    timing = timed(noise=lambda device: quiet(device) + math.exp(-device.now / ramp_seconds))
    assert timing.left.seconds == pytest.approx(MS, rel=0.005)
    assert not timing.left.throttled


def test_a_device_that_never_settles_is_reported_and_the_ratio_holds():
    timing = timed(MS, 1.01 * MS, noise=lambda device: quiet(device) - 0.6 * device.now)
    assert timing.steady is False
    assert timing.left.drift < -0.02
    assert timing.verdict == "slower"
    assert warned(timing, "still moving")
    assert warned(timing, "drifted by -")


def test_throttling_is_reported():
    timing = timed(noise=lambda device: quiet(device) + 0.2 * (device.now > 0.08))
    assert timing.left.throttled
    assert timing.right.throttled
    assert warned(timing, "throttled")


def test_two_modes_are_reported():
    timing = timed(noise=two_modes, plan={"margin": 0.0005})
    assert timing.left.second_mode.share == pytest.approx(0.2, abs=0.1)
    assert timing.left.second_mode.seconds == pytest.approx(MS * math.exp(0.1), rel=0.01)
    assert warned(timing, "two speeds")
    assert not timing.left.throttled


def test_a_healthy_device_gets_no_warning():
    assert [warning for seed in range(50) for warning in timed(noise=normal, seed=seed).warnings] == []


def test_a_slow_kernel_overruns_to_get_a_verdict():
    timing = timed(0.2, 0.6)
    assert (timing.verdict, timing.rounds, timing.steady) == ("slower", FEWEST_ROUNDS, None)


def test_a_very_slow_kernel_says_how_much_time_would_do():
    timing = timed(2, 6)
    assert (timing.verdict, timing.ratio_ci, timing.rounds) == ("inconclusive", None, 1)
    assert timing.ratio == pytest.approx(3, rel=0.01)
    assert (timing.left.noise, timing.left.drift, timing.left.seconds_ci) == (None, None, None)
    seconds = float(timing.warnings[0].split("allow ")[1].split()[0])
    assert timed(2, 6, plan={"max_seconds": seconds}).verdict == "slower"


def test_the_number_of_samples_is_bounded():
    timing = timed(right=None, noise=normal, plan={"max_seconds": 600, "margin": 1e-6})
    assert (timing.stopped_by, timing.rounds) == ("samples", MOST_ROUNDS)


def test_a_coarse_clock_with_no_noise_gives_a_verdict():
    assert timed(noise=lambda device: 0.0).verdict == "same"


def constant(reading):
    return time_sides(None, lambda _: reading, device="broken", device_kind="gpu", same_device=None)


@pytest.mark.parametrize(
    "reading",
    [Reading(0.0), Reading(-MS), Reading(math.nan), Reading(math.inf), Reading(60), Reading(2 * MS, MS)],
)
def test_impossible_timestamps_are_refused(reading):
    with pytest.raises(EnvironmentFailure, match="right side's timestamps"):
        constant(reading)


def test_timestamps_that_miss_the_work_are_doubted():
    assert warned(constant(Reading(MS, 50 * MS)), "timestamps miss")


@pytest.mark.parametrize(
    "plan",
    [
        {"max_seconds": 0},
        {"max_seconds": math.nan},
        {"max_seconds": 1e9},
        {"margin": 0},
        {"margin": 1},
        {"max_batch": 0},
    ],
)
def test_a_bad_plan_is_refused(plan):
    with pytest.raises(InputError):
        Plan(**plan)
