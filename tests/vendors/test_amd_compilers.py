import json
import shlex
from pathlib import Path

import pytest

from benchmarks.amd_counts import ONE_OF_EACH_GENERATION, faults
from isatool.base.errors import CompileError, InputError
from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.compilers.offline import compile_offline, for_target
from isatool.compilers.targets import AMD_TARGETS, find_target
from isatool.engine.analysis import program_of
from isatool.toolchain.environment import Environment
from isatool.toolchain.resolve import resolve
from tests.compilers.test_live import built

pytestmark = pytest.mark.slow


DATA = Path(__file__).with_name("data")
PLAIN = BuildOptions()
MATMUL = load_case("matmul")
SOURCES = {"radv": MATMUL.right.source, "clang": MATMUL.left.source}
SIZES = MATMUL.left.options


def matmul(toolchain, target, **options):
    source = SOURCES["clang" if "clang" in toolchain else "radv"]
    return compile_offline(source, BuildOptions(defines=SIZES.defines, **options), toolchain, target)


@pytest.mark.parametrize("target", ONE_OF_EACH_GENERATION)
@pytest.mark.parametrize("source", ["variety.cl", "variety.comp"])
def test_every_line_is_read_and_agrees_with_the_compiler(source, target):
    assert list(faults(compile_offline(DATA / source, PLAIN, None, target))) == []


@pytest.mark.parametrize("target", ["navi31", "strix1", "navi48"])
@pytest.mark.parametrize("toolchain", AMD_TARGETS["navi21"].toolchains)
def test_a_toolchain_compiles_for_a_target_or_names_those_that_do(toolchain, target):
    if toolchain in AMD_TARGETS[target].toolchains:
        assert program_of(matmul(toolchain, target)).generation == AMD_TARGETS[target].generation
    else:
        with pytest.raises(InputError, match=f"target {target}.*-latest"):
            matmul(toolchain, target)


@pytest.mark.parametrize("toolchain", ["radv-22.3", "radv-latest", "clang-latest"])
@pytest.mark.parametrize("lanes", [32, 64])
def test_wave_size(toolchain, lanes):
    assert program_of(matmul(toolchain, "gfx1030", simd=lanes)).simd_width == lanes


def test_gfx9_has_one_wave_size():
    with pytest.raises(InputError, match="Its widths are 64"):
        matmul("radv-latest", "vega20", simd=32)


def test_a_mesa_version_means_its_amd_driver():
    assert matmul("mesa-25.0", "navi21").build.toolchain == "radv-25.0"


def test_an_own_radv(monkeypatch):
    """A packaged one, given by its path, with the libraries that it needs where the user has them."""
    packaged = resolve("radv-22.3", "radv")
    monkeypatch.setenv("LD_LIBRARY_PATH", packaged.environment.applied_to({})["LD_LIBRARY_PATH"])
    own = matmul(str(packaged.library), "navi21")
    assert (own.build.version, own.text) == (packaged.version, matmul("radv-22.3", "navi21").text)


def test_an_own_clang(tmp_path):
    packaged, program = resolve("clang-latest", "clang"), tmp_path / "bin/clang"
    variables = [f"{name}={value}" for name, value in packaged.environment.applied_to({}).items()]
    command = shlex.join(["env", *variables, *packaged.environment.command(str(packaged.library))])
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o755)
    own = matmul(str(tmp_path), "navi21")
    assert (own.build.version, own.text) == (packaged.version, matmul("clang-latest", "navi21").text)


@pytest.mark.parametrize("target", ["polaris10", "navi22", "gfx1151"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_the_default_toolchain_is_the_newest_that_knows_the_chip(target, side):
    program = program_of(compile_offline(MATMUL.sides[side].source, MATMUL.sides[side].options, None, target))
    assert (program.generation, program.fragment) == (find_target(target).generation, False)


def test_a_present_gpus_build_is_what_compiles_offline():
    """Mesa's stand-in for the kernel driver plays the GPU."""
    radv, side = resolve("radv-latest", "radv"), MATMUL.right
    shim = Environment(preload=(radv.library.with_name("libamdgpu_noop_drm_shim.so"),))
    _, build = built(
        radv.environment + shim.with_variables(AMDGPU_GPU_ID="navi31"), side.source, side.options
    )
    live = build.listing(side.source, side.options)
    assert (live.build.target, live.text) == ("navi31", matmul("radv-latest", "navi31").text)


def test_only_another_vendors_toolchain_is_dropped_from_a_case():
    assert [
        for_target(name, "opencl", "navi21") for name in ("igc-1.0", "clang-15.0", "system", "mesa-22.3")
    ] == [
        None,
        "clang-15.0",
        "system",
        "mesa-22.3",
    ]
    assert for_target("igc-1.0", "opencl", "tgl") == "igc-1.0"


def test_the_chosen_kernel_and_errors_with_their_place(tmp_path):
    source = tmp_path / "two.cl"
    source.write_text(
        "kernel void fill(global int *a) { *a = 1; }\n"
        "__attribute__((reqd_work_group_size(8, 2, 1))) kernel void fill2(global int *a) { *a = a[1]; }\n"
    )
    listing = compile_offline(source, BuildOptions(entry="fill2"), None, "navi21")
    assert (listing.build.workgroup_size, listing.text.count("s_endpgm")) == ((8, 2, 1), 1)
    assert compile_offline(source, BuildOptions(entry="fill"), None, "navi21").build.workgroup_size is None
    source.write_text("\nkernel void broken() { missing(); }")
    with pytest.raises(CompileError, match=f"{source}:2:"):
        compile_offline(source, PLAIN, None, "navi21")


def test_compare_with_a_case_that_names_intels_toolchains(cli):
    done = cli("compare", "matmul", "--target", "navi21", "--no-run", "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    for side in (result["left"], result["right"]):
        assert (side["dialect"], side["unparsed_lines"]) == ("amdgcn", [])
        assert side["estimated"]["hot_loop"]["cycles_per_lane"] > 0


def test_compare_refuses_a_target_that_radv_does_not_know(cli):
    done = cli("compare", "softmax", "--target", "gfx1153", "--no-run")
    assert (done.returncode, "target gfx1153" in done.stderr) == (2, True)
