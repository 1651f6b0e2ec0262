"""The listings of a present GPU, with Intel's real Vulkan and OpenCL drivers on the stand-in."""

import pytest

from isatool.apis.remote import open_remote
from isatool.case.build_options import BuildOptions
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.live import live_build
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import find_target
from isatool.engine.analysis import code_of, program_of
from isatool.engine.devices.discovery import devices_in
from isatool.languages.opencl_c.front_end import load_program
from isatool.languages.spirv.front_end import load_shader
from isatool.toolchain.resolve import resolve
from isatool.worker.process import Worker
from tests.engine.test_pairing import device

pytestmark = pytest.mark.slow


PLAIN = BuildOptions()


def built(environment, source, options=PLAIN):
    """The driver's only device, and what it builds."""
    api, load = ("vulkan", load_shader) if source.suffix == ".comp" else ("opencl", load_program)
    (access,) = devices_in(api, environment, 60, private=True)
    build = live_build(access.device)
    with Worker(environment + build.environment, source.name) as worker:
        runtime = open_remote(worker, api, 0, [load(source, options)])
        build.read(worker, runtime.build(0))
    return access.device, build


def code(listing):
    return code_of(program_of(listing))


@pytest.mark.parametrize(
    ("toolchain", "target", "name"),
    [
        ("mesa-22.3", "tgl", "shaders/matmul.comp"),
        ("mesa-25.0", "bmg", "shaders/matmul.comp"),
        ("mesa-latest", "dg2", "shaders/matmul.comp"),
        ("igc-1.0", "skl", "cl_kernels/matmul.cl"),
        ("igc-1.0", "dg2", "cl_kernels/matmul.cl"),
        ("igc-1.0", "0x5696", "cl_kernels/matmul.cl"),
        ("igc-1.0", "0x56a5", "cl_kernels/matmul.cl"),
        ("igc-1.0", "apl", "cl_kernels/matmul.cl"),
        ("igc-1.0", "ehl", "cl_kernels/matmul.cl"),
        # IGC builds this one twice, and keeps the second.
        ("igc-1.0", "tgl", "cl_kernels/attention.cl"),
        *[
            ("igc-latest", target, "cl_kernels/matmul.cl")
            for target in ("tgl", "dg2", "mtl", "bmg", "ptl", "wcl", "nvl", "nvl-p")
        ],
    ],
)
def test_the_drivers_own_build_is_what_compiles_offline(root, toolchain, target, name):
    source, model = root / name, find_target(target)
    gpu, build = built(resolve(toolchain, toolchain.split("-")[0]).environment + stand_in(model), source)
    live = build.listing(source, PLAIN)
    assert (live.build.device, live.build.version) == (gpu.name, gpu.driver_version)
    assert (live.build.target, live.build.generation) == (target, model.generation)
    assert gpu.implementation == ("anv" if source.suffix == ".comp" else "neo")
    assert gpu.subgroup_sizes == model.widths
    assert code(live) == code(compile_offline(source, PLAIN, toolchain, target))


def test_a_vendor_with_no_hooks_has_no_dump():
    assert live_build(device("vulkan", "Mali", vendor=0x13B5)) is None
