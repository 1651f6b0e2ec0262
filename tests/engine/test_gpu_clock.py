"""The fake is an H100's governor, as it was measured: one step up after each 0.2 s of work."""

from types import SimpleNamespace

from isatool.compilers.targets import NVIDIA
from isatool.engine.run import gpu_clock
from isatool.engine.run.gpu_clock import GpuClock, climb

STEPS = [345, 600, 900, 1275, 1590, 1845, 1980]


def climbed(steps):
    spent = [0.0]

    def work():
        spent[0] += 0.01

    reached = climb(work, lambda: steps[min(int(spent[0] / 0.2), len(steps) - 1)], 1980, lambda: spent[0])
    return reached, round(spent[0], 1)


def test_it_works_through_every_plateau_and_no_longer():
    assert climbed(STEPS) == (1980, 1.2)
    assert climbed([1845, *STEPS]) == (1980, 1.4)
    assert climbed([1980]) == (1980, 0)


def test_a_clock_that_is_held_lower_is_given_up_on():
    assert climbed(STEPS[:3]) == (900, 0.9)
    assert climbed(range(300, 1000))[1] == 4


def timed_at(monkeypatch, clocks, busy):
    """Each timing runs at the next of `clocks`, and work brings the GPU to `busy`."""
    monkeypatch.setattr(gpu_clock, "_SETTLED_SECONDS", 0.001)
    gpu, upcoming = SimpleNamespace(now=busy), iter(clocks)

    def time_once():
        gpu.now = next(upcoming)
        return SimpleNamespace(megahertz=gpu.now, warnings=[])

    runner = SimpleNamespace(
        device=SimpleNamespace(vendor_id=NVIDIA, uuid="0"),
        worker=SimpleNamespace(call=lambda *_: (gpu.now, 1980)),
        sampler=lambda cold: lambda runs: setattr(gpu, "now", busy),
        run_seconds=1e-3,
    )
    timing = GpuClock(runner).timed(time_once)
    return timing.megahertz, timing.warnings


def test_a_timing_in_which_the_clock_fell_is_repeated(monkeypatch):
    assert timed_at(monkeypatch, [990, 1980], busy=1980) == (1980, [])
    assert timed_at(monkeypatch, [1700], busy=1700) == (1700, [])


def test_a_clock_that_stays_low_is_named(monkeypatch):
    note = "The GPU ran at 900 MHz, where it can reach 1,980."
    assert timed_at(monkeypatch, [900, 900], busy=900) == (900, [note])
