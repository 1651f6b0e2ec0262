"""Single tests on the real CPU drivers, and what becomes of those that misbehave."""

from functools import partial

import pytest

from isatool.base.errors import DeadlineExceeded
from isatool.engine.devices.discovery import devices_in
from isatool.probes.naming import name_of
from isatool.probes.session import ProbeSession
from isatool.probes.tests import model, plan_probe
from isatool.results.probe import ProbedDevice
from isatool.results.probe_setup import Setup
from isatool.toolchain.components import cpu_driver, validation_layer
from tests.probes import sabotage

pytestmark = pytest.mark.slow


OWN_PROBES = ("transfer", "memory", "compute", "latency")


def planned(kind="cpu", max_buffer=1 << 20, thorough=False):
    scope = model.Scope(ProbedDevice(label="cpu", kind=kind), max_buffer, thorough, {})
    return {name_of(test.setup): test for name in OWN_PROBES for test in plan_probe(name, scope)}


def session_on(api, deadline=60, environment=None):
    environment = cpu_driver(api) + environment if environment else cpu_driver(api)
    return ProbeSession(devices_in(api, environment, 60, private=True)[0], "cpu", deadline)


@pytest.fixture(scope="module")
def opencl():
    with session_on("opencl") as session:
        yield session


@pytest.mark.parametrize(
    "name",
    [
        "copy to-device pageable 1 MiB aligned 16",
        "copy to-host pageable 1 MiB aligned 1",
        "copy to-host pinned 1 MiB non-blocking",
        "copy on-device 1 MiB zeros",
        "rectangle to-host pinned 1 MiB in rows of 4 KiB",
        "rectangle on-device 1 MiB in rows of 4 KiB",
        "image to-device pinned 1 MiB",
        "image on-device 1 MiB",
        "fill on-device 1 MiB",
        "migrate to-device shared 1 MiB",
        "migrate to-host shared 1 MiB",
        "stream read x4 1 MiB",
        "stream read x4 1 MiB zeros",
        "stream write x4 1 MiB",
        "stream copy x4 1 MiB",
        "stream triad x4 1 MiB",
        "first-use after-transfer 1 MiB",
        "reuse 4 KiB",
        "reuse local 16 KiB",
        "chase 64 KiB",
        "chase local 4 KiB",
        "mad fp32 x*x+c x4",
        "mad int32 x*x+c x4",
        "launch",
        "round-trip to-host pinned 4 B",
    ],
)
def test_work_left_undone_is_wrong_and_has_no_value(opencl, name):
    test = planned()[name]
    assert opencl.measure("any", test, 0.002).verified
    row = opencl.measure("any", test._replace(run=partial(sabotage.short_changed, test)), 0.002)
    assert (row.status, row.value, row.verified) == ("wrong", None, False)


def test_a_hang_and_a_crash_each_cost_one_row():
    hanging = model.ProbeTest(Setup(operation="copy", direction="to-host"), sabotage.hang)
    crashing = model.ProbeTest(Setup(operation="fill"), sabotage.crash)
    sound = planned()["copy on-device 1 MiB"]
    with session_on("opencl", deadline=2) as session:
        rows = [session.measure("any", test, 0.002) for test in (hanging, crashing, hanging, hanging, sound)]
    assert [row.status for row in rows] == ["timeout", "failed", "timeout", "skipped", "ok"]
    assert "Segmentation fault" in rows[1].reason
    assert [row.value for row in rows[:4]] == [None] * 4


def test_a_type_or_width_that_the_api_lacks_gives_its_reason(opencl):
    tests = planned(thorough=True)
    row = opencl.measure("compute", tests["mad fp16 x*x+c x4"], 0.002)
    assert (row.status, "cl_khr_fp16" in row.reason, "error" in row.reason) == ("unsupported", True, False)
    with session_on("vulkan") as vulkan:
        row = vulkan.measure("compute", tests["mad fp32 x*x+c x8"], 0.002)
    assert (row.status, "GLSL" in row.reason, "error" in row.reason) == ("unsupported", True, False)


def test_the_validation_layer_finds_nothing():
    kinds = {
        (test.setup.operation, test.setup.direction, test.setup.type): test for test in planned().values()
    }
    chosen = [*kinds.values(), planned()["copy to-host pinned 1 MiB aligned 1"], planned()["chase 4 KiB"]]
    with session_on("vulkan", environment=validation_layer()) as session:
        for test in chosen:
            assert session.measure("any", test, 0.002).status in ("ok", "unsupported")
            assert "Validation" not in session._worker.output()


@pytest.mark.parametrize("thorough", [False, True])
@pytest.mark.parametrize("max_buffer", [1 << 20, 1 << 26, 1 << 32])
def test_sizes_fit_the_largest_buffer_and_a_name_means_one_setup(max_buffer, thorough):
    scope = model.Scope(ProbedDevice(label="gpu", kind="gpu"), max_buffer, thorough, {})
    tests = [test for name in OWN_PROBES for test in plan_probe(name, scope)]
    assert max(test.setup.size or 0 for test in tests) == min(max_buffer, 2 << 30)
    assert len({test.setup for test in tests}) == len({name_of(test.setup) for test in tests})
    assert all((test.counts is not None) == (test.unit == "GB/s") for test in tests)
    alignments = {test.setup.alignment for test in tests}
    assert {1, 16, 64, 4096} <= alignments


def test_copies_on_the_transfer_queue_arrive_and_leave_nothing_behind():
    scope = model.Scope(ProbedDevice(label="cpu", kind="cpu", api="vulkan"), 1 << 20, False, {})
    tests = [test for test in plan_probe("transfer", scope) if test.setup.variant]
    assert [test.setup.direction for test in tests] == ["to-device", "to-host", "on-device"]
    with session_on("vulkan", environment=validation_layer()) as session:
        assert session.measure("any", tests[0], 0.002).status == "unsupported"
        for test in tests:
            row = session.measure("any", test._replace(run=partial(sabotage.on_the_only_queue, test)), 0.002)
            assert (row.status, row.verified) == ("ok", True), row.reason
            assert "Validation" not in session._worker.output()
        assert session.measure("any", planned()["copy on-device 1 MiB"], 0.002).verified


def test_a_compile_that_overruns_is_a_time_out_row(opencl, monkeypatch):
    def overrun(*_):
        raise DeadlineExceeded("ocloc did not finish.")

    monkeypatch.setattr("isatool.probes.session.code_of", overrun)
    row = opencl.measure("any", planned()["mad fp64 x*x+c x4"], 0.002)
    assert (row.status, row.reason) == ("timeout", "ocloc did not finish.")
