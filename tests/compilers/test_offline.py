import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from isatool.base.errors import DeadlineExceeded, EnvironmentFailure, InputError
from isatool.case.build_options import BuildOptions
from isatool.case.variant import read_variant
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.offline import OfflineCompiler, OtherWidths, compile_offline, compiles_api
from isatool.compilers.targets import TARGETS, find_target
from isatool.engine.analysis import program_of
from isatool.languages.spirv.front_end import to_spirv
from isatool.toolchain.resolve import resolve
from isatool.worker.pool import borrow

pytestmark = pytest.mark.slow


PLAIN = BuildOptions()
TOOLCHAINS = ["mesa-22.3", "mesa-25.0", "mesa-latest", "igc-1.0", "igc-latest"]
# More live values than SIMD16 has registers for.
HEAVY = "float v[60]; for (int k = 0; k < 30; k++) { v[k] = x[i + 64 * k]; v[k + 30] = x[i * k]; }" + (
    "for (int n = 0; n < x[0]; n++) { " + "".join(f"v[{k}] *= v[{(k + 7) % 60}];" for k in range(60)) + "}"
    "x[i] = " + "+".join(f"v[{k}]" for k in range(60)) + ";"
)


@pytest.fixture
def source_for(shader, kernel):
    return lambda toolchain, *body: (shader if toolchain.startswith("mesa") else kernel)(*body)


def other_widths(source, listing):
    with OtherWidths(
        OfflineCompiler(read_variant(source, PLAIN), listing.build.toolchain, "tgl", 60)
    ) as widths:
        return sorted(map(width_of, widths.besides(listing)))


def width_of(listing):
    return program_of(listing).simd_width


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_the_table_says_which_toolchains_know_a_target(source_for, toolchain, target):
    source = source_for(toolchain)
    if toolchain in TARGETS[target].toolchains:
        listing = compile_offline(source, PLAIN, toolchain, target)
        assert listing.text.count("EOT") == 1
        assert width_of(listing) in TARGETS[target].widths
    else:
        with pytest.raises(InputError, match=f"target {target}.*: {toolchain[:3]}"):
            compile_offline(source, PLAIN, toolchain, target)


def test_the_founding_bug_is_reproduced(root):
    listing = compile_offline(root / "shaders/matmul.comp", PLAIN, "mesa-22.3", "tgl")
    assert listing.text.startswith("Native code for")
    assert program_of(listing).reported.scheduler == "lifo"
    assert "0x048050fe" in listing.text
    assert listing.text.rstrip().endswith("END B8")
    assert (listing.build.workgroup_size, listing.build.local_memory_bytes) == ((16, 1, 1), 2048)


@pytest.mark.parametrize("toolchain", ["igc-1.0", "igc-latest"])
def test_igc_reports_the_workgroup_and_its_memory(root, toolchain):
    listing = compile_offline(root / "cl_kernels/matmul.cl", PLAIN, toolchain, "tgl")
    assert (listing.build.entry, listing.build.workgroup_size) == ("matmul", (16, 1, 1))
    assert listing.build.local_memory_bytes == 2048
    assert "define spir_kernel void @matmul" in listing.intermediates["optimized.ll"]


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_each_width_can_be_required(source_for, toolchain):
    source = source_for(toolchain)
    widths = [width_of(compile_offline(source, BuildOptions(simd=n), toolchain, "tgl")) for n in (8, 16, 32)]
    assert widths == [8, 16, 32]


def test_widths_that_cannot_be_had(shader, kernel):
    with pytest.raises(InputError, match=r"bmg.*SIMD8.*16, 32"):
        compile_offline(kernel(), BuildOptions(simd=8), None, "bmg")
    with pytest.raises(InputError, match=r"1,024 invocations.*SIMD8.* 512"):
        compile_offline(shader(size="local_size_x = 1024"), BuildOptions(simd=8), None, "tgl")


def test_a_combined_image_counts_against_the_limit_on_samplers(shader):
    head = "layout(binding = 1) uniform sampler s[40000]; layout(binding = 2) uniform sampler2D t[40000];"
    with pytest.raises(InputError, match=r"80,000 sampler.* 65,535"):
        compile_offline(shader(head=head), BuildOptions(), "mesa-22.3", "tgl")


@pytest.mark.parametrize("toolchain", ["igc-1.0", "igc-latest"])
def test_a_width_in_the_source_is_not_overridden(kernel, toolchain):
    source = kernel(head="__attribute__((intel_reqd_sub_group_size(8)))")
    listing = compile_offline(source, PLAIN, toolchain, "tgl")
    assert (width_of(listing), other_widths(source, listing)) == (8, [])
    with pytest.raises(InputError, match="intel_reqd_sub_group_size"):
        compile_offline(source, BuildOptions(simd=16), toolchain, "tgl")


def test_other_widths_are_those_that_compile(shader):
    source = shader(size="local_size_x = 1024")
    listing = compile_offline(source, PLAIN, "mesa-25.0", "tgl")
    assert (width_of(listing), other_widths(source, listing)) == (16, [32])


@pytest.mark.parametrize("toolchain", ["mesa-22.3", "mesa-latest"])
def test_topology_lets_dg2_run_a_large_workgroup_at_a_width_that_tgl_cannot(shader, toolchain):
    listing = compile_offline(shader(size="local_size_x = 1024"), BuildOptions(simd=8), toolchain, "dg2")
    assert width_of(listing) == 8


@pytest.mark.parametrize("toolchain", ["mesa-22.3", "mesa-25.0", "mesa-latest"])
def test_the_nir_is_that_of_the_chosen_width(shader, toolchain):
    def nir(body, simd):
        source = shader(body + "x[i + 1] = gl_SubgroupSize;", extensions="KHR_shader_subgroup_basic")
        listing = compile_offline(source, BuildOptions(simd=simd), toolchain, "tgl")
        return width_of(listing), listing.intermediates["final.nir"]

    for body, expected in ((HEAVY, 8), ("", 16)):
        width, text = nir(body, None)
        assert width == expected
        assert text.startswith("NIR (final form)")
        # The width as a float, or the intrinsic that Mesa 25.0 leaves to the back end.
        assert re.search(rf"\b{width}\.0+\b|load_subgroup_size|simd_width", text)
        assert text.endswith("\n}\n")


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_a_reused_worker_gives_the_same_listing_and_leaves_no_files(
    source_for, toolchain, tmp_path, monkeypatch
):
    source = source_for(toolchain)
    monkeypatch.chdir(tmp_path)
    assert compile_offline(source, PLAIN, toolchain, "tgl") == compile_offline(
        source, PLAIN, toolchain, "tgl"
    )
    assert list(tmp_path.iterdir()) == [source]


def test_threads_get_their_own_listings(shader):
    source = shader("x[i] = N;")
    with ThreadPoolExecutor(3) as threads:
        jobs = {
            n: BuildOptions(defines={"N": f"uintBitsToFloat({n:#x})"}) for n in range(0x4A000001, 0x4A000007)
        }
        texts = threads.map(lambda options: compile_offline(source, options, None, "tgl").text, jobs.values())
    assert all(f"{n:#x}" in text.lower() for n, text in zip(jobs, texts, strict=True))


@pytest.mark.parametrize("toolchain", ["igc-1.0", "igc-latest"])
def test_several_kernels_in_a_file(kernel, write, toolchain):
    source = kernel(head="kernel void k_simd8_2(global int *n) { atomic_inc(n); }")
    with pytest.raises(InputError, match="several kernels"):
        compile_offline(source, PLAIN, toolchain, "tgl")
    for name in ("k", "k_simd8_2"):
        assert compile_offline(source, BuildOptions(entry=name), toolchain, "tgl").text.split()[1] == name
    with pytest.raises(InputError, match="has no kernel"):
        compile_offline(write("none.cl", "float f(float x) { return x; }"), PLAIN, toolchain, "tgl")


def test_robust_and_spec_change_the_code(shader):
    head = "layout(constant_id = 3) const uint STEP = 1; layout(binding = 1) buffer U { float u[]; } a[4];"
    source = shader(
        "x[i] = a[nonuniformEXT(i % 4)].u[i * STEP];", head, extensions="EXT_nonuniform_qualifier"
    )
    options = [PLAIN, BuildOptions(robust=True), BuildOptions(spec={"STEP": "5"})]
    listings = [compile_offline(source, each, "mesa-25.0", "tgl") for each in options]
    assert len({listing.text.split("\n", 1)[1] for listing in listings}) == 3
    assert [listing.build.spec_defaults for listing in listings] == [{"STEP": "1"}, {"STEP": "1"}, {}]


def test_spirv_gives_what_its_source_gives(shader, tmp_path):
    (tmp_path / "k.spv").write_bytes(to_spirv(shader(), PLAIN))
    assert (
        compile_offline(tmp_path / "k.spv", PLAIN, None, "tgl").text
        == compile_offline(shader(), PLAIN, None, "tgl").text
    )


def test_the_compilers_own_variables_apply_and_are_recorded(shader, monkeypatch):
    monkeypatch.setenv("INTEL_SIMD_DEBUG", "cs8")
    listing = compile_offline(shader(), PLAIN, "mesa-25.0", "tgl")
    assert (width_of(listing), listing.build.variables) == (8, {"INTEL_SIMD_DEBUG": "cs8"})


@pytest.mark.parametrize("text", ["TGL", "9a49", "0x9A49", "8086:9a49"])
def test_spellings_of_a_target(text):
    assert find_target(text) is TARGETS["tgl"]


@pytest.mark.parametrize("toolchain", ["mesa-latest", "igc-latest"])
def test_pci_ids(source_for, toolchain):
    source = source_for(toolchain)
    build = compile_offline(source, PLAIN, toolchain, "56a5").build
    assert (build.target, build.generation) == ("0x56a5", "xe-hpg")
    with pytest.raises(InputError, match="PCI id 0x9aff"):
        compile_offline(source, PLAIN, toolchain, "9aff")
    with pytest.raises(InputError, match=r"1234.*skl"):
        compile_offline(source, PLAIN, toolchain, "1234")


def test_the_stand_in_has_the_number_of_a_render_node():
    """Mesa 22.3 asserts it, unless it is a release build."""
    with borrow(stand_in(find_target("tgl")), "The stand-in") as worker:
        assert worker.call(os.stat, "/dev/dri/renderD128").st_rdev == os.makedev(226, 128)


def test_an_old_libdrm_can_read_the_stand_ins_version():
    """An own build of a newer Mesa asks for it, through the machine's libdrm."""
    script = (
        "import ctypes, os; node = os.open('/dev/dri/renderD128', os.O_RDWR); "
        "assert ctypes.CDLL('libdrm.so.2').drmGetVersion(node)"
    )
    environment = resolve("mesa-22.3", "mesa").environment + stand_in(find_target("tgl"))
    with borrow(environment, "libdrm") as worker:
        worker.call(exec, script, {})


def test_an_own_build_that_does_not_load_names_what_it_lacks(shader, tmp_path):
    library = tmp_path / "build" / "libvulkan_intel.so"
    library.parent.mkdir()
    built = resolve("mesa-22.3", "mesa").library.read_bytes()
    library.write_bytes(built.replace(b"libdrm.so.2\0", b"libnot.so.2\0"))
    with pytest.raises(EnvironmentFailure, match=r"does not load: libnot\.so\.2"):
        compile_offline(shader(), PLAIN, str(library), "tgl")


def test_which_toolchains_serve_an_api():
    assert [compiles_api(name, "vulkan") for name in ("mesa-25.0", "igc-1.0", "system")] == [
        True,
        False,
        True,
    ]


def test_a_compile_past_its_deadline_is_stopped_and_the_next_one_works(kernel):
    with pytest.raises(DeadlineExceeded):
        compile_offline(kernel(HEAVY), PLAIN, None, "tgl", deadline=0.001)
    assert "EOT" in compile_offline(kernel(), PLAIN, None, "tgl").text


def test_the_dump_command(cli, shader):
    source = shader(head="layout(constant_id = 0) const int ROWS = 4;")
    plain, as_json = cli("dump", source, "--simd", 8), cli("dump", source, "--simd", 8, "--json")
    result = json.loads(as_json.stdout)
    assert (result["schema"], result["text"], result["build"]["target"]) == (1, plain.stdout, "tgl")
    assert "ROWS=4" in plain.stderr
    for arguments, message in (
        ([source, "--cl-options=-w"], "no effect"),
        (["gone.cl"], "Cannot read gone.cl"),
    ):
        failed = cli("dump", *arguments)
        assert (failed.returncode, failed.stdout) == (2, "")
        assert message in failed.stderr
