"""`compare` after a GPU was timed. The CPU drivers do the timing, and pass for a GPU that is not here."""

import json
from contextlib import suppress

import pytest
from msgspec.structs import replace

import isatool
from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.cli.app import app
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import AMD, INTEL, NVIDIA
from isatool.engine import listings
from isatool.engine.run import execute
from isatool.results.comparison import Aborted
from isatool.workflows.compare import saving
from tests.engine.test_pairing import device

FILES = {
    "k.cl": "kernel void k(global const float *x, global float *y, local float *spare) "
    "{ y[get_global_id(0)] = 2 * x[get_global_id(0)]; }",
    "k.comp": """#version 450
layout(local_size_x = 1024) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
void main() { y[gl_GlobalInvocationID.x] = 2 * x[gl_GlobalInvocationID.x]; }""",
    "k.toml": """
format = 1
left = { source = "k.cl", toolchain = "igc-1.0" }
right = { source = "k.comp", toolchain = "mesa-22.3" }
launch = { items = 4096 }
[arguments]
x = { type = "float32", shape = 4096 }
y = { type = "float32", shape = 4096, output = true }
spare = { local = 512 }
""",
}
ROCM = "AMD Accelerated Parallel Processing"


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("case")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder / "k.toml"


@pytest.fixture(scope="module")
def on_cpu(case):
    return execute.measure(load_case(case), device="cpu", plan=isatool.Plan(max_seconds=0.05)).execution


@pytest.fixture
def timed_on(case, on_cpu, monkeypatch):
    def play(vendor, opencl, vulkan, built_for=None, driver="", pci_id=None):
        """Only Vulkan's driver gives a listing, and only if `built_for` says whose code it is."""
        live = {}
        if built_for:
            listing = compile_offline(case.with_suffix(".comp"), BuildOptions(), None, built_for)
            build = replace(listing.build, device=vulkan, target=None)
            live["right"] = replace(listing, build=build)
        devices = {
            "left": device("opencl", opencl, vendor=vendor, driver=driver),
            "right": device("vulkan", vulkan, vendor=vendor, pci_id=pci_id),
        }
        timing = replace(on_cpu.timing, device_kind="gpu")
        result = replace(on_cpu, devices=devices, listings=live, timing=timing)
        monkeypatch.setattr(execute, "measure", lambda *_, **__: execute.CaseMeasurement(result))

    return play


def saved(folder):
    return json.loads((folder / "run.json").read_text())


@pytest.mark.parametrize(
    ("gpu", "target", "dialect"),
    [
        ((AMD, "gfx1031", "RX 6700 XT (RADV NAVI22)", "navi22", ROCM), "navi22", "amdgcn"),
        ((AMD, "gfx1151", "Radeon 8060S (RADV GFX1151)", None, ROCM), "strix_halo", "amdgcn"),
        ((INTEL, "Arc B580", "Arc B580", "bmg", "Intel(R) OpenCL Graphics", 0xE20B), "bmg", "iga"),
    ],
)
def test_a_missing_listing_is_compiled_for_the_gpu_that_was_timed(
    gpu, target, dialect, case, timed_on, tmp_path
):
    timed_on(*gpu)
    run = isatool.compare(case, out=tmp_path)
    assert (run.sides["left"].build.target, run.left.dialect) == (target, dialect)
    assert run.left.generation == run.right.generation
    assert (run.sides["right"].build.device is not None) == (gpu[3] is not None)
    assert run.timing.matches_listing is False


@pytest.mark.parametrize(
    ("gpu", "kept"),
    [
        ((AMD, "gfx1399", "Radeon (RADV GFX1399)", "navi48", ROCM), ["right"]),
        ((INTEL, "Arc A770", "Arc A770", "dg2", "rusticl", 0x56A0), ["right"]),
        ((NVIDIA, "H100", "H100"), []),
        ((0x13B5, "Mali", "Mali"), []),
    ],
)
def test_no_other_compilers_code_stands_in_for_a_missing_listing(gpu, kept, case, timed_on, tmp_path):
    timed_on(*gpu)
    run = isatool.compare(case, out=tmp_path)
    run.raise_if_failed()
    assert (type(run), run.verified, list(run.sides)) == (Aborted, True, kept)
    assert [file.stem for file in tmp_path.glob("listings/*")] == kept
    assert saved(tmp_path)["timing"]["ratio"] == run.timing.ratio


def test_another_vendors_compilers_are_used_when_they_are_named(case, timed_on, tmp_path):
    timed_on(NVIDIA, "H100", "H100")
    run = isatool.compare(case, left="igc-1.0", out=tmp_path)
    assert ([side.build.target for side in run.sides.values()], run.timing.matches_listing) == (
        ["tgl"] * 2,
        False,
    )


@pytest.mark.parametrize("error", [InputError("no"), ZeroDivisionError(), KeyboardInterrupt()])
@pytest.mark.parametrize(
    ("module", "step"), [(listings, "_chosen"), (saving, "paint_html"), (saving, "export_case")]
)
def test_the_times_are_saved_and_shown_whatever_fails(
    error, module, step, case, on_cpu, monkeypatch, tmp_path, capsys
):
    def fail(*_, **__):
        # A second Ctrl-C would rightly stop the saving too.
        monkeypatch.setattr(module, step, working if isinstance(error, KeyboardInterrupt) else fail)
        raise error

    working = getattr(module, step)
    monkeypatch.setattr(execute, "measure", lambda *_, **__: execute.CaseMeasurement(on_cpu))
    monkeypatch.setattr(module, step, fail)
    with suppress(type(error)):
        assert app(["compare", str(case), "--json", "--out", str(tmp_path)], standalone_mode=False) == 130
    shown = json.loads(capsys.readouterr().out)
    assert shown["timing"]["ratio"] == saved(tmp_path)["timing"]["ratio"] == on_cpu.timing.ratio


def test_a_kernel_is_costed_with_the_workgroup_and_local_memory_of_its_launch(case, tmp_path):
    run = isatool.compare(case, run=False, out=tmp_path)
    left, right = (side.build for side in run.sides.values())
    assert (left.workgroup_size, left.local_memory_bytes) == (right.workgroup_size, 512)
