"""Launches of SASS with no GPU: CUDA that NVRTC builds here, and what an H100 with driver 580 saved.

`h100.tar.xz` has runs of bundled cases and of the probes of `benchmarks/sass_layout.py`, without their
reports, and a part of what `benchmarks/sass_counts.py` records.
"""

import tarfile
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import isatool
from benchmarks import sass_counts, sass_layout
from isatool.case.load import load_case
from isatool.engine.emulation.case import emulate_case

pytestmark = pytest.mark.slow

KERNEL = """__global__ void k(const unsigned *x, unsigned *y) {{
  __shared__ unsigned tile[64];
  unsigned t = threadIdx.x, i = blockIdx.x * 64 + t;
  {body}
}}
"""
CASE = """format = 1
left = { source = "k.cu" }
launch = { items = 256, group_size = 64 }
[arguments]
x = { type = "uint32", shape = 256, fill = "range" }
y = { type = "uint32", shape = 256, expect = "x ^ 63" }
"""
EXCHANGE = "tile[t] = x[i]; __syncthreads(); y[i] = tile[63 - t];"


@pytest.fixture(scope="module")
def h100(tmp_path_factory):
    folder = tmp_path_factory.mktemp("h100")
    with tarfile.open(Path(__file__).with_name("h100.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def emulated(folder, body, change=lambda listing: listing):
    (folder / "k.cu").write_text(KERNEL.format(body=body))
    (folder / "k.toml").write_text(CASE)
    listing = change(isatool.dump(folder / "k.cu", target="sm_90"))
    return emulate_case(load_case(folder / "k.toml"), {"left": listing})["left"], listing.text.split("\n")


@pytest.mark.parametrize(
    "name",
    [
        *("histogram", "histogram_cuda", "scan", "kernels", "builtins", "push_constants", "memories"),
        *("arrays", "uniforms", "odd_sets", "random_1", "random_3"),
    ],
)
def test_a_saved_run_is_verified_from_its_listings(h100, name):
    compared = isatool.diff(h100 / name)
    for side in (compared.left.emulated, compared.right.emulated):
        assert (side.status, side.faults) == ("verified", [])


def test_several_large_descriptor_sets_are_not_guessed_at(h100):
    assert isatool.diff(h100 / "far_sets").left.emulated.status == "not emulated"


@pytest.mark.parametrize(
    "name", ["gather", "wide_shared", "cases", "tree", "warp", "shared_atomics", "matrices"]
)
def test_counts_and_results_are_those_of_the_gpu(h100, name):
    counts, output = sass_counts.emulated(h100 / "counts", name, None)
    measured = sass_counts.counted(sass_counts.measured(h100 / "counts")[name], counts)
    assert {key: counts[key].tolist() for key in measured} == {
        key: each.tolist() for key, each in measured.items()
    }
    recorded = np.load(h100 / "counts" / "outputs.npz")[name]
    assert (output[: len(recorded)] == recorded).all()


@pytest.mark.parametrize("target", ["sm_75", "sm_89", "sm_90", "sm_103", "sm_121"])
def test_cuda_finds_its_launch_on_each_architecture(tmp_path, target):
    case = load_case(sass_layout.write_case(sass_layout.kernels(), tmp_path))
    listing = isatool.dump(tmp_path / "probe.cu", target=target)
    assert emulate_case(case, {"right": listing})["right"].status == "verified"


def test_a_bundled_case_is_emulated_with_no_gpu():
    (kernel,) = isatool.inspect("nbody_cuda", target="sm_90").programs
    assert kernel.emulated.status == "verified"


def test_an_instruction_counts_only_the_warps_and_lanes_that_reach_it(tmp_path):
    loop = '_Pragma("unroll 1") for (int k = 0; k < x[i] % 4; k++) atomicAdd(tile + t, k);'
    result, _ = emulated(tmp_path, f"tile[t] = 0; if (t < 32) {loop} __syncthreads(); {EXCHANGE}")
    (atomic,) = (
        each.instruction for each in result.traffic if each.space == "local" and each.requests == 4 * 3
    )
    assert result.status == "verified"
    assert (result.executions[0], result.active_lanes[0]) == (8, 256)
    assert (result.executions[atomic], result.active_lanes[atomic]) == (4 * 3, 4 * (24 + 16 + 8))


@pytest.mark.parametrize(
    ("body", "kind", "opcode"),
    [
        (EXCHANGE.replace("y[i]", "y[i + 1]"), "out-of-bounds", "STG"),
        (EXCHANGE.replace("__syncthreads()", "__syncwarp()"), "local-race", "LDS"),
    ],
)
def test_a_fault_is_named_at_its_line(tmp_path, body, kind, opcode):
    result, lines = emulated(tmp_path, body)
    assert any(fault.kind == kind and opcode in lines[fault.line - 1] for fault in result.faults)


@pytest.mark.parametrize(
    ("body", "opcode"),
    [
        (f"if (x[i] == 70) __trap(); {EXCHANGE}", "BPT"),
        (EXCHANGE.replace("tile[t] =", "if (t) tile[t] ="), "STG"),
        ("y[i] = clock();", "SR_CLOCK"),
        ('asm volatile("bar.sync 1, 32;"); y[i] = 0;', "BAR"),
    ],
)
def test_what_cannot_be_emulated_stops_at_its_line(tmp_path, body, opcode):
    result, lines = emulated(tmp_path, body)
    assert (result.status, result.executions) == ("not emulated", [])
    assert opcode in lines[result.line - 1]


@pytest.mark.parametrize(
    "change",
    [
        lambda listing: replace(listing, text=listing.text.replace("LDS ", "LDS.NEW ")),
        lambda listing: replace(listing, text=listing.text.replace("c[0x0][0x210]", "c[0x0][0x100]")),
        lambda listing: replace(listing, build=replace(listing.build, api="opencl", version="999.1")),
    ],
    ids=["modifier", "constant", "driver"],
)
def test_nothing_unknown_is_guessed(tmp_path, change):
    assert emulated(tmp_path, EXCHANGE)[0].status == "verified"
    assert emulated(tmp_path, EXCHANGE, change)[0].status == "not emulated"


@pytest.mark.parametrize(
    ("items", "width"), [(7, 7), (1000, 250), (640, 160), (1007, 53), (1279, 1), (1299, None), (257, None)]
)
def test_with_no_local_size_the_workgroup_is_the_one_that_an_h100_chose(tmp_path, items, width):
    (tmp_path / "k.cu").write_text(KERNEL.format(body="y[blockIdx.x * blockDim.x + t] = blockDim.x;"))
    (tmp_path / "k.toml").write_text(
        CASE.replace(", group_size = 64", "").replace("256", str(items)).replace("x ^ 63", str(width or 0))
    )
    listing = isatool.dump(tmp_path / "k.cu", target="sm_90")
    found = emulate_case(load_case(tmp_path / "k.toml"), {"left": listing})["left"]
    assert (found.verified, found.chosen_size) == ((True, (width, 1, 1)) if width else (None, None))
