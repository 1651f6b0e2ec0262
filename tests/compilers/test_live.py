"""The hooks of a present GPU, with Intel's real Vulkan and OpenCL drivers on the stand-in."""

import pytest

from isatool.case.build_options import BuildOptions
from isatool.compilers.live import live_dump
from isatool.compilers.offline import compile_offline
from isatool.compilers.opencl_source import load_program
from isatool.compilers.program import program_of
from isatool.compilers.shaderc import load_shader
from isatool.compilers.stand_in import stand_in
from isatool.compilers.targets import INTEL, TARGETS
from isatool.runtime.jobs import call_runtime, open_runtime
from isatool.toolchain.resolve import resolve
from isatool.worker.process import Worker

PLAIN = BuildOptions()


def code(listing):
    """Without the moves that hold a hash of the options, or the comments."""
    return [
        each.text.partition("//")[0]
        for each in program_of(listing).instructions
        if "null<1>:ud" not in each.text
    ]


@pytest.mark.parametrize(
    ("toolchain", "target", "name"),
    [
        ("mesa-22.3", "tgl", "shaders/matmul.comp"),
        ("mesa-25.0", "bmg", "shaders/matmul.comp"),
        ("mesa-latest", "dg2", "shaders/matmul.comp"),
        ("igc-1.0", "skl", "cl_kernels/matmul.cl"),
        ("igc-1.0", "dg2", "cl_kernels/matmul.cl"),
        # IGC builds this one twice, and keeps the second.
        ("igc-1.0", "tgl", "cl_kernels/attention.cl"),
        *[("igc-latest", target, "cl_kernels/matmul.cl") for target in ("tgl", "dg2", "mtl", "bmg", "ptl")],
    ],
)
def test_the_drivers_own_build_is_what_compiles_offline(root, toolchain, target, name):
    source, model = root / name, TARGETS[target]
    api, load = ("vulkan", load_shader) if source.suffix == ".comp" else ("opencl", load_program)
    dump = live_dump(api, INTEL, model.pci_id)
    environment = resolve(toolchain, toolchain.split("-")[0]).environment + stand_in(model) + dump.environment
    with Worker(environment, toolchain) as worker:
        worker.call(open_runtime, api, 0, [load(source, PLAIN)])
        interface = worker.call(call_runtime, "build", 0)
        live = dump.listing(worker, source, PLAIN, interface, "Some GPU", "1.2")
    assert (live.build.device, live.build.version, live.build.generation) == (
        "Some GPU",
        "1.2",
        model.generation,
    )
    assert code(live) == code(compile_offline(source, PLAIN, toolchain, target))


def test_a_vendor_with_no_hooks_has_no_dump():
    assert live_dump("vulkan", 0x10005) is None
