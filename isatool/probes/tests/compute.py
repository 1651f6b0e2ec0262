"""Peak multiply-add rates, over types, vector widths and shapes of the chain. A mad counts as two."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isatool.probes.backends.protocol import GROUP_SIZE, MAX_GROUPS, LaunchCommand, ProbeKernel
from isatool.probes.tests.harness import Harness, ProbeValue, WrongData
from isatool.probes.tests.model import ProbeTest, Scope
from isatool.results.probe_setup import Setup

_TYPES = {"fp32": 32, "fp16": 16, "fp64": 64, "int32": 32}
_SERIAL = "serial x*x+c"
_SHAPES = {"x*x+c": 0, "x*a+b": 1, "x*y+z": 2, _SERIAL: 0}
_WIDTHS = (1, 2, 4, 8, 16)
_MADS_PER_TRIP = 512
_TRIPS = 16


def tests(scope: Scope) -> Iterator[ProbeTest]:
    """Plans every width of one shape, and every shape at one width. A CPU gets fewer: each takes a second."""
    for name in _TYPES:
        # Two halves share a lane on most GPUs.
        usual = 4 if scope.on_cpu else 2 if name == "fp16" else 1
        for shape in _SHAPES:
            for width in _WIDTHS:
                is_sampled = width == usual or shape == "x*x+c"
                if scope.on_cpu:
                    is_sampled = width == usual and (shape == "x*x+c" or name == "fp32")
                if scope.thorough or is_sampled:
                    setup = Setup(operation="mad", type=name, pattern=shape, width=width, clock="device")
                    unit = "GIOP/s" if name == "int32" else "GFLOP/s"
                    yield ProbeTest(setup, _peak, unit, None, (_kernel(setup),), comparable=width <= 4)


def _chains(setup: Setup) -> int:
    assert setup.width
    return 1 if setup.pattern == _SERIAL else max(2, 8 // setup.width)


def _constants(setup: Setup) -> tuple[int, int]:
    """Returns the multiplier and the addend. For floats, their unit is -1/1024.

    With -0.999 and -0.75 a chain converges slowly, so its result shows how many steps it took.
    Rounding errors decay just as slowly, which is too much for fp16.
    """
    return (512, 512) if setup.type == "fp16" else (1023, 768)


def _kernel(setup: Setup) -> ProbeKernel:
    assert setup.type
    assert setup.pattern
    assert setup.width
    defines = {
        "SHAPE": _SHAPES[setup.pattern],
        "BITS": _TYPES[setup.type],
        "INTEGER": int(setup.type == "int32"),
        "WIDTH": setup.width,
        "CHAINS": _chains(setup),
    }
    return ProbeKernel("probe_mad", tuple(defines.items()))


def _peak(harness: Harness, setup: Setup) -> ProbeValue:
    most = 256 if harness.on_cpu else min(MAX_GROUPS, harness.prober.largest_buffer // (GROUP_SIZE * 4))
    result = harness.memory("device", most * GROUP_SIZE * 4, "result")
    trips = 2 if harness.on_cpu else _TRIPS

    def launch_of(groups: int, trips: int = trips) -> LaunchCommand:
        return LaunchCommand(_kernel(setup), groups, (result,), (trips, *_constants(setup), 0))

    harness.poison(result, GROUP_SIZE * 4)
    harness.run(launch_of(1, trips=2))
    found, expected = harness.read(result, GROUP_SIZE * 4).view(np.float32), _expected(setup, trips=2)
    tolerance = {"fp16": 0.02, "int32": 0}.get(setup.type or "", 1e-3)
    if not np.allclose(found, expected, rtol=tolerance, atol=0):
        lane = int(np.argmin(np.isclose(found, expected, rtol=tolerance, atol=0)))
        raise WrongData(f"Work-item {lane} computed {found[lane]:g}, and not {expected[lane]:g}.")
    groups = harness.scaled(launch_of, 4 if harness.on_cpu else 64, most)
    return harness.rate(launch_of(groups), 2 * groups * GROUP_SIZE * trips * _MADS_PER_TRIP, setup.clock)


def _expected(setup: Setup, trips: int) -> NDArray[Any]:
    assert setup.width
    assert setup.pattern
    scalars, is_integer = _chains(setup) * setup.width, setup.type == "int32"
    scale: Any = np.uint32(1) if is_integer else np.float64(-1 / 1024)
    x = 2 * (np.arange(GROUP_SIZE, dtype=np.uint32)[:, None] + np.arange(scalars, dtype=np.uint32)) * scale
    gain, offset = (constant * scale for constant in _constants(setup))
    for _ in range(trips * _MADS_PER_TRIP // scalars):
        x = x * (gain if _SHAPES[setup.pattern] else x) + offset
    return np.asarray(x.sum(1, np.uint32) >> 8 if is_integer else x.sum(1))
