"""A present Intel GPU, played by the stand-in device under the real ANV. It compiles, but runs nothing."""

import re

import pytest
from msgspec.structs import replace

from isatool.apis import opencl
from isatool.base.errors import EnvironmentFailure
from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case, mirrored
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.engine.analysis import program_of
from isatool.engine.devices import discovery, placement
from isatool.engine.run.bench import open_bench
from isatool.engine.run.runner import Runner
from isatool.toolchain import components
from isatool.toolchain.resolve import resolve
from isatool.worker.process import Worker
from isatool.workflows.compare.run import compare
from tests.compilers.test_rusticl import rusticl
from tests.engine.running import execute

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def tiger_lake(monkeypatch):
    gpu = stand_in(find_target("tgl"))
    system = resolve("mesa-25.0", "mesa").environment + gpu
    monkeypatch.setattr(components, "system_vulkan_loader", lambda: system)
    monkeypatch.setattr(placement, "driver_environment", lambda toolchain: toolchain.environment + gpu)


def test_each_side_is_listed_by_the_driver_that_it_runs_on():
    case = mirrored(load_case("matmul", BuildOptions(defines={"N": "64"})), "right")
    result = execute(case, toolchains={"left": "mesa-22.3"}, listings=True)
    left, right = result.listings["left"], result.listings["right"]
    assert (result.devices["left"].kind, result.devices["left"].private) == ("gpu", True)
    assert result.proof is not None
    assert not result.verified
    assert (left.build.toolchain, right.build.toolchain) == ("mesa-22.3", "system")
    assert "25.0" in right.build.version
    assert "Intel" in left.build.device
    assert [program_of(each).reported.scheduler == "lifo" for each in (left, right)] == [True, False]


@pytest.fixture
def opencl_driver(monkeypatch):
    def use(environment):
        system = discovery._system_devices

        def devices(api, deadline):
            own = api == "opencl"
            return (
                discovery.devices_in(api, environment, deadline, private=False)
                if own
                else system(api, deadline)
            )

        monkeypatch.setattr(discovery, "_system_devices", devices)

    return use


@pytest.mark.parametrize("toolchain", ["igc-1.0", "igc-latest"])
def test_intels_runtime_takes_the_key_that_ends_direct_submission(toolchain, opencl_driver):
    opencl_driver(resolve(toolchain, "igc").environment + stand_in(find_target("tgl")))
    access = placement.place(load_case("matmul"), None, {}, 60).accesses["left"]
    with Worker(access.environment.with_variables(PrintDebugSettings="1"), toolchain) as worker:
        assert worker.call(opencl.devices) == [access.device]
        assert "EnableDirectSubmission = 0" in worker.output()


def test_anv_sets_up_the_pipeline_before_the_first_timestamp(monkeypatch):
    monkeypatch.setenv("INTEL_DEBUG", "bat")
    with open_bench(replace(load_case("matmul", BuildOptions(defines={"N": "64"})), left=None)) as bench:
        # The stand-in never writes the timestamps.
        with pytest.raises(EnvironmentFailure):
            bench.verify()
        batch = bench.runners["right"].worker.output()
    first_span = batch.split("(Write Timestamp)")[1]
    assert "GPGPU_WALKER" in first_span
    assert not re.search("PIPELINE_SELECT|MEDIA_VFE_STATE|MI_LOAD_REGISTER_IMM", first_span)


@pytest.mark.parametrize(("lanes", "width"), [(8, 8), (64, 16)])
def test_rusticls_listing_has_the_width_that_it_launches(lanes, width, opencl_driver, tmp_path, monkeypatch):
    def load(*_):
        raise EnvironmentFailure("rusticl would wait for ever for the stand-in.")

    monkeypatch.setattr(Runner, "load", load)
    opencl_driver(rusticl("tgl", tmp_path))
    (tmp_path / "k.cl").write_text("kernel void k(global float *x) { x[get_global_id(0)] = 2; }")
    (tmp_path / "k.comp").write_text(
        f"#version 450\nlayout(local_size_x = {lanes}) in; layout(binding = 0) buffer X {{ float x[]; }};"
        "void main() { x[gl_GlobalInvocationID.x] = 2; }"
    )
    (tmp_path / "k.toml").write_text(
        'format = 1\nleft = { source = "k.cl" }\nright = { source = "k.comp" }\nlaunch = { items = 256 }\n'
        'arguments.x = { type = "float32", shape = 256, output = true }'
    )
    run = compare(tmp_path / "k.toml", out=tmp_path / "run", options=BuildOptions(simd=32))
    left, right = (side.build for side in run.sides.values())
    assert run.execution.proof == "uuid"
    assert (run.left.dialect, run.left.simd_width, left.device is None) == ("mesa", width, False)
    assert (left.simd, right.simd) == (None, 32)
