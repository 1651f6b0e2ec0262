"""A present Intel GPU, played by the stand-in device under the real ANV. It compiles, but runs nothing."""

import pytest

from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case, mirrored
from isatool.compilers.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.runtime import placement
from isatool.toolchain import components
from isatool.toolchain.resolve import resolve
from isatool.workflows.execute import execute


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
    assert "scheduled with mode lifo" in left.text
    assert "scheduled with mode lifo" not in right.text
