"""The issue's own commands, run with a C compiler and the real drivers."""

import re
import shutil
import zipfile

import numpy as np
import pytest

import isatool
from isatool.apis.vulkan.reproducer import structure_type
from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.case.contents import expected_outputs, initial_contents
from isatool.case.load import load_case
from isatool.languages.spirv import capabilities
from isatool.results.saved_run import load_run
from isatool.toolchain.resolve import resolve
from isatool.worker.process import Worker
from isatool.workflows.bug.reproducer import inputs
from isatool.workflows.compare.reproduction import instructions_of
from isatool.workflows.compare.run import compare
from tests.bug.maintainer import Maintainer, development_files
from tests.bug.quick import bug
from tests.engine import descriptor_arrays

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")]

SEQUENCE = {
    "text": """
        [[launch]]
        items = 32
        entry = "scale"
        defines.SCALE = 1
        [[launch]]
        items = 32
        entry = "shift"
        [arguments]
        x = { type = "float16", shape = 32 }
        middle = { type = "float32", shape = 32, scratch = true }
        "y \\"*/" = { type = "int16", shape = 32, expect = "floor(x * 64) - 3" }
        offset = -3
        tile = { local = 128 }
        """,
    "opencl": """
        #include "factor.h"
        #define I get_global_id(0)
        kernel void scale(global const half *x, global float *middle, local float *tile) {
          tile[I] = vload_half(I, x) * FACTOR;
          middle[I] = tile[I];
        }
        kernel void shift(global const float *middle, global short *y, int offset) {
          y[I] = floor(middle[I]) + offset;
        }""",
    "glsl": """
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_buffer_reference : require
        #define I gl_GlobalInvocationID.x
        layout(local_size_x = 32) in;
        layout(constant_id = 3) const float FACTOR = 1;
        layout(buffer_reference) readonly buffer Halves { float16_t at[]; };
        layout(push_constant) uniform P { Halves x; };
        layout(set = 2, binding = 1) buffer M { float middle[]; };
        layout(binding = 0) buffer Y { int16_t y[]; };
        layout(binding = 4) uniform U { int offset; };
        void main() {
        #ifdef SCALE
          middle[I] = float(x.at[I]) * FACTOR;
        #else
          y[I] = int16_t(floor(middle[I]) + offset);
        #endif
        }""",
    "left": 'include_dirs = ["headers"]\nsimd = 8\ncl_options = "-cl-mad-enable"',
    "right": "spec.FACTOR = 64\nsimd = 8\nrobust = true",
}


def sizes(**parameters):
    return BuildOptions(defines={name: str(value) for name, value in parameters.items()})


def follow(run_folder, tmp_path):
    """Checks each program's listing, and gives what they print on a CPU."""
    written = bug(run_folder)
    assert "# runs it" in written.text
    assert not [note for note in written.notes if "does not run" in note]
    maintainer, printed = Maintainer(written, tmp_path / "maintainer"), []
    for name, side in load_run(run_folder).sides.items():
        maintainer.build(name)
        saved = instructions_of((run_folder / side.files.listing).read_text())
        assert len(saved) > 5
        assert instructions_of(maintainer.dump(name, side.build)) == saved
        printed.append(maintainer.run_on_cpu(name, side.build.api))
    return printed


def expected_of(case_file):
    side = load_case(case_file).left
    return {
        name: (0, pytest.approx(values.flat[0], rel=1e-3), pytest.approx(values.sum(dtype=float), rel=1e-3))
        for name, values in expected_outputs(side, initial_contents(side)).items()
    }


def test_matmul_gives_its_listings_and_numpys_result(matmul, tmp_path):
    assert follow(matmul, tmp_path) == [expected_of(matmul / "matmul.toml")] * 2


def test_images_and_samplers(tmp_path):
    compare("downsample", run=False, options=sizes(N=32), out=tmp_path / "run")
    assert follow(tmp_path / "run", tmp_path) == [expected_of(tmp_path / "run/downsample.toml")] * 2


def test_a_sequence_with_every_build_option_and_kind_of_argument(write_case, tmp_path):
    mappings = "arguments.y = 'y \"*/'"
    path = write_case(
        **SEQUENCE | {"text": SEQUENCE["text"].replace("items = 32", f"items = 32\n{mappings}")}
    )
    (path.parent / "headers").mkdir()
    (path.parent / "headers/factor.h").write_text("#define FACTOR 64\n")
    compare(path, run=False, target="dg2", out=tmp_path / "run")
    assert follow(tmp_path / "run", tmp_path) == [expected_of(path)] * 2


def test_arrays_of_descriptors(write_case, tmp_path):
    path = write_case(descriptor_arrays.CASE, opencl=descriptor_arrays.OPENCL, glsl=descriptor_arrays.GLSL)
    compare(path, run=False, out=tmp_path / "run")
    assert follow(tmp_path / "run", tmp_path) == [expected_of(path)] * 2


def test_the_ocloc_line_needs_no_gpu(matmul, tmp_path):
    maintainer = Maintainer(bug(matmul), tmp_path / "maintainer")
    igc = resolve("igc-1.0", "igc")
    program = next(igc.library.parents[2].glob("bin/ocloc*"))
    maintainer.execute(maintainer.command("ocloc compile"), igc.environment, program)
    saved = (matmul / "listings/left.asm").read_text()
    assert instructions_of(maintainer.dumped("left", "matmul")) == instructions_of(saved)


def test_a_compilers_variable_is_in_the_commands(tmp_path, monkeypatch):
    with monkeypatch.context() as reporter:
        reporter.setenv("INTEL_SIMD_DEBUG", "cs8")
        run = compare("matmul", right="mesa-25.0", run=False, options=sizes(N=64), out=tmp_path / "run")
    written = bug(tmp_path / "run")
    maintainer = Maintainer(written, tmp_path / "maintainer")
    maintainer.build("right")
    assert "SIMD8 shader" in maintainer.dump("right", run.sides["right"].build)
    again = compare(written.archive, out=tmp_path / "again").reproduction
    assert not again.sides["right"].same
    assert any("INTEL_SIMD_DEBUG=cs8" in each for each in again.sides["right"].differences)


def test_results_that_differ_are_shown_where_they_first_do(write_case, tmp_path):
    path = write_case(
        """
        [parameters]
        N = 4096
        [cpu_parameters]
        N = 8
        [launch]
        items = "N"
        [arguments]
        y = { type = "int32", shape = "N", expect = "arange(N) + N" }
        """,
        opencl="kernel void k(global int *y) { y[get_global_id(0)] = get_global_id(0) + N; }",
        glsl="""layout(local_size_x = 8) in; layout(binding = 0) buffer Y { uint y[]; };
        void main() { uint i = gl_GlobalInvocationID.x; y[i] = i == 5 ? 0 : i + N; }""",
    )
    compare(path, device="cpu", out=tmp_path / "run")
    assert follow(tmp_path / "run", tmp_path) == [{"y": (5, 13, 92)}, {"y": (5, 0, 79)}]


def test_bare_sources_give_programs_that_only_build(write_case, tmp_path):
    folder = write_case(
        opencl="kernel void k(global int *y) { y[0] = y[1] * y[2]; }",
        glsl="""#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) buffer Y { int y[]; } all[]; void main() { all[all[0].y[0]].y[1] = 2; }""",
    ).parent
    run = compare(folder / "k.cl", folder / "k.comp", out=tmp_path / "run")
    written = bug(tmp_path / "run")
    assert "# runs it" not in written.text
    maintainer = Maintainer(written, tmp_path / "maintainer")
    for name, side in run.sides.items():
        maintainer.build(name)
        saved = (tmp_path / "run" / side.files.listing).read_text()
        assert instructions_of(maintainer.dump(name, side.build)) == instructions_of(saved)


def test_only_large_independent_random_inputs_are_shortened(write_case):
    arguments = """
        [arguments]
        noise = { type = "int8", shape = 100000 }
        keys = { type = "int8", shape = 100000 }
        twice = { type = "int8", shape = 100000, fill = "keys * 2" }
        ones = { type = "int8", shape = 100000, fill = 1 }
        """
    side = load_case(write_case(arguments, opencl="", glsl="")).left
    for prefer_exact, noise in ((False, inputs.PERIOD), (True, 100_000)):
        made = inputs.inputs_of(side, prefer_exact)
        files = {name: np.frombuffer(made.files[path], np.int8) for name, path in made.paths.items()}
        assert [len(each) for each in files.values()] == [noise, 100_000, 100_000, 1]
        assert all((each == initial_contents(side)[name][: len(each)]).all() for name, each in files.items())
        assert made.exact is prefer_exact


def test_inputs_are_measured_before_they_are_made(write_case):
    def inputs_of(*arrays):
        lines = (f'a{index} = {{ type = "float64", {each} }}' for index, each in enumerate(arrays))
        side = load_case(write_case("[arguments]\n" + "\n".join(lines), opencl="", glsl="")).left
        return [len(content) // 8 for content in inputs.inputs_of(side, prefer_exact=True).files.values()]

    huge = 'shape = "2**29"'
    assert inputs_of(huge, f'{huge}, fill = "pi / 2"', f"{huge}, output = true") == [inputs.PERIOD, 1, 1]
    assert inputs_of('shape = [2048, 4096], fill = "arange(4096)"') == [2**23]
    with pytest.raises(InputError, match=r"64 MiB$"):
        inputs_of('shape = [2049, 4096], fill = "arange(4096)"')
    with pytest.raises(InputError, match="16 MiB"):
        inputs_of('shape = 2_300_000, fill = "sin(arange(2_300_000))"')


def test_inputs_too_large_to_attach_leave_a_program_that_builds(matmul, monkeypatch):
    monkeypatch.setattr(inputs, "MOST_PACKED_BYTES", 1000)
    written = bug(matmul)
    assert "# runs it" not in written.text
    assert any("reproduce/right.c" in note and "does not run" in note for note in written.notes)


def test_structure_types_are_spelt_as_in_the_header():
    header = (development_files() / "vulkan/vulkan_core.h").read_text()
    groups = [each for each in vars(capabilities).values() if isinstance(each, capabilities.FeatureGroup)]
    known = [each for each in groups if re.search(rf"\bVkPhysicalDevice{each.struct}\b", header)]
    assert len(known) > 15
    for group in set(known) - {capabilities.BASIC}:
        assert re.search(rf"VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_{structure_type(group)}\b", header), group


def test_a_run_s_own_interfaces_spare_every_compiler_and_driver(tmp_path, monkeypatch):
    run = isatool.compare(
        "transpose", device="cpu", plan=isatool.Plan(max_seconds=0.02), out=tmp_path / "run"
    )
    monkeypatch.setattr(Worker, "call", lambda *_: pytest.fail("a worker was used"))
    archive = zipfile.ZipFile(isatool.bug(run, side="right", out=tmp_path / "bug", quick=True).archive)
    programs = [archive.read(name) for name in archive.namelist() if name.endswith(("left.c", "right.c"))]
    assert [b"run();" in program for program in programs] == [True, True]
