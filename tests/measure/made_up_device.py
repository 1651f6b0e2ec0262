"""A device with a clock of its own, whose noise the test chooses."""

import math
import random

from isatool.measure.plan import Plan, Reading
from isatool.measure.timing import time_sides

MESSAGING = 0.2e-3
LAUNCH = 10e-6


class MadeUpDevice:
    """`noise(device)` gives the logarithm of the factor by which the next batch is slowed."""

    def __init__(self, noise, seed):
        self.noise = noise
        self.seed = seed
        self.random = random.Random(f"noise {seed}")
        self.now = 0.0
        self.state = 0.0
        self.calls = []

    @property
    def switched(self):
        return len(self.calls) > 1 and self.calls[-1][0] != self.calls[-2][0]

    @property
    def side(self):
        return self.calls[-1][0]

    def sampler(self, side, seconds):
        def run(dispatches):
            self.calls.append((side, dispatches))
            took = seconds * dispatches * math.exp(self.noise(self))
            self.now += took + LAUNCH + MESSAGING
            return Reading(took, took + LAUNCH)

        return run if seconds else None

    def time(self, left, right, plan=None, **options):
        return time_sides(
            self.sampler("left", left),
            self.sampler("right", right),
            plan=Plan(seed=self.seed, **plan or {}),
            clock=lambda: self.now,
            **{"device": "made up", "device_kind": "gpu", "same_device": True, **options},
        )


def quiet(device):
    return device.random.gauss(0, 0.001)


def normal(device):
    return device.random.gauss(0, 0.004)


def heavy_tails(device):
    """Delays with no finite variance."""
    return math.log1p(0.002 * (device.random.paretovariate(1.1) - 1)) + quiet(device)


def drift(device):
    """A slope of 30% a second, with a wave on it."""
    return 0.3 * device.now + 0.01 * math.sin(device.now * 60) + quiet(device)


def correlated(device):
    device.state = 0.98 * device.state + device.random.gauss(0, 0.003)
    return device.state


def two_modes(device):
    """Each batch is 10% slower with a chance of one in five."""
    return 0.1 * (device.random.random() < 0.2) + quiet(device)


def slow_spells(device):
    """Two clock rates, each held for about 20 batches."""
    if device.random.random() < 0.05:
        device.state = 0.25 - device.state
    return device.state + quiet(device)


def every_other_batch(device):
    """Strict alternation would charge all of this to one side."""
    return 0.006 * (len(device.calls) % 2) + quiet(device)


def context_switch(device):
    return 0.01 * device.switched + quiet(device)


NOISES = [normal, heavy_tails, drift, correlated, two_modes, slow_spells, every_other_batch, context_switch]
