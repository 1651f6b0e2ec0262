"""The rewritten shaders must be valid SPIR-V, whatever the original looks like."""

import struct
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from isatool.case.build_options import BuildOptions
from isatool.languages.opencl_c.front_end import FRONT_END as OPENCL_C
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.languages.spirv.front_end import load_shader
from isatool.languages.spirv.instrument.built_ins import shader_with_errors
from isatool.languages.spirv.instrument.sanitizer import instrumented_shader
from isatool.languages.spirv.validator import first_fault
from isatool.toolchain.components import shaderc
from isatool.worker.pool import borrow

ROOT = Path(__file__).parent.parent.parent
VARIED = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x_id = 0) in;
struct Body { vec3 at; float mass[2]; };
layout(binding = 0) buffer B { uint count; Body bodies[]; } b[2];
layout(binding = 1) buffer H { f16vec2 h[4]; mat2 m; double d[]; };
shared vec4 grid[gl_WorkGroupSize.x][2];
shared Body last;
shared bool done;
void main() {
  uint i = gl_LocalInvocationIndex + gl_WorkGroupID.x;
  grid[i][1].y = b[nonuniformEXT(i & 1)].bodies[i].mass[i & 1];
  if (i > 9) return;
  barrier();
  mediump float coarse = m[i][0];
  last.mass[i] = tan(coarse) + float(sqrt(d[uint16_t(i)]));
  done = true;
  h[i] = sin(h[i]) + f16vec2(normalize(grid[0][1]).xy);
  atomicAdd(b[0].count, 1);
}"""


def fault_in(shader):
    environment, library = shaderc()
    with borrow(environment, "spirv-val") as worker:
        return worker.call(first_fault, str(library), shader.spirv)


def copies_of(shader):
    buffers = [each for each in shader.interface.parameters if each.kind == "buffer"]
    sizes = {(each.set, each.binding): [4096, 8192][: each.count] for each in buffers}
    return [
        instrumented_shader(shader, sizes).code,
        instrumented_shader(shader, None).code,
        shader_with_errors(shader, 0) or shader,
    ]


def test_the_bundled_shaders_stay_valid():
    sources = [each for each in ROOT.glob("shaders/*.comp") if not each.name.startswith("probe")]
    faults = {
        each.name: list(map(fault_in, copies_of(load_shader(each, BuildOptions())))) for each in sources
    }
    assert len(faults) > 12
    assert {name: found for name, found in faults.items() if any(found)} == {}


def test_varied_types_and_layouts_stay_valid(tmp_path):
    (tmp_path / "varied.comp").write_text(VARIED)
    shader = load_shader(tmp_path / "varied.comp", BuildOptions(spec={"0": "16"}))
    copies = copies_of(shader)
    assert list(map(fault_in, copies)) == ["", "", ""]
    assert all(len(copy.spirv) > len(shader.spirv) for copy in copies)


@pytest.mark.parametrize("minor", [0, 3])
def test_older_versions_stay_valid(minor):
    """An empty entry point, since shaderc writes only what newer versions allow."""
    name = struct.unpack("<2I", b"main\0\0\0\0")
    code = [(17, 1), (14, 0, 1), (15, 5, 3, *name), (16, 3, 17, 1, 1, 1), (19, 1), (33, 2, 1)]
    code += [(54, 1, 3, 0, 2), (248, 4), (253,), (56,)]
    words = [0x07230203, 0x10000 | minor << 8, 0, 5, 0]
    words += [word for op, *operands in code for word in (len(operands) + 1 << 16 | op, *operands)]
    shader = load_shader(ROOT / "shaders/probe_empty.comp", BuildOptions())
    assert (
        fault_in(instrumented_shader(replace(shader, spirv=struct.pack(f"<{len(words)}I", *words)), {}).code)
        == ""
    )


def checked(body):
    program = OpenClProgram("k.cl", f"kernel void k(global int *x) {{ {body} }}", "", None)
    copy = OPENCL_C.instrumented(program, "k", {"x": [64]})
    return set(copy.overruns) if copy else set()


@pytest.mark.parametrize(
    ("body", "accesses"),
    [
        ("x[1] = 2;", {("x", True)}),
        ("int a = x[1] == 2;", {("x", False)}),
        ("x[1].y += 2;", {("x", True)}),
        ("atomic_inc(&x[1]);", {("x", True)}),
        ("int a = 3 & x[1];", {("x", False)}),
        ("global int *end = &x[16];", set()),
        ("s.x[1] = 2; /* x[2] = 3; */", set()),
        ("int a[4], b[2][2] = {{x[0], x[1]}};", {("x", False)}),
        ("int a[4], b[2][2]; f(a[0], b[1][1]); return a[1];", {("a", False), ("b", False)}),
        ("for (int j = 0; j < 4; j++) { int a[4], b[4]; b[j]++; }", {("b", True)}),
    ],
)
def test_which_subscripts_of_opencl_are_checked(body, accesses):
    assert checked(body) == accesses


@given(st.lists(st.sampled_from([*"()[]{};,=&.xak", "int", "++", "//", "\n#"])))
def test_any_text_is_rewritten_without_losing_a_character(tokens):
    text = "void k(int *x) { x[0] = 1; } " + " ".join(tokens)
    rewritten = iter(OPENCL_C.instrumented(OpenClProgram("k.cl", text, "", None), "k", {"x": [4]}).code.text)
    assert all(character in rewritten for character in text)
