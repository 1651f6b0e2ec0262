"""Kernels as applications write them, which ask more of `new` and of the CPU drivers."""

import tomllib

import pytest

from isatool.base.errors import CompileError
from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.compilers.offline import compile_offline
from isatool.measure.plan import Plan
from isatool.workflows.new import new
from isatool.workflows.time import time

pytestmark = pytest.mark.slow


HALVES = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global half *x) { x[get_global_id(0)] *= x[0]; }
"""
MATRIX_PRODUCT = """
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(constant_id = 0) const uint K = 1;
layout(binding = 0) buffer A { float16_t a[]; };
layout(binding = 1) buffer B { float16_t b[]; };
layout(binding = 2) buffer C { float c[]; };
void main() {
  coopmat<float16_t, gl_ScopeSubgroup, 8, K, gl_MatrixUseA> left;
  coopmat<float16_t, gl_ScopeSubgroup, K, 8, gl_MatrixUseB> right;
  coopMatLoad(left, a, 0, K, 0);
  coopMatLoad(right, b, 0, 8, 0);
  coopMatStore(coopMatMulAdd(left, right, coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(0)),
               c, 0, 8, 0);
}
"""
MATRIX_CASE = """
[launch]
groups = 1
[arguments]
a = { type = "float16", shape = [8, 8] }
b = { type = "float16", shape = [8, 8] }
c = { type = "float32", shape = [8, 8], expect = "a @ b", rtol = 0.01 }
"""


@pytest.fixture
def written(tmp_path):
    """The path and the tables of the case that `new` writes for these sources, by file name."""

    def write(sources, **options):
        for name, text in sources.items():
            (tmp_path / name).write_text(text)
        case = new(*(tmp_path / name for name in sources), folder=tmp_path, options=BuildOptions(**options))
        return case.path, tomllib.loads((tmp_path / case.path).read_text())

    return write


def test_new_sees_through_typedefs_and_ignores_other_kernels(written):
    source = """
typedef float2 number;
typedef ushort count;
typedef struct { int a; float b; } pair;
kernel void other(global float *x) { x[get_global_id(1)] = 0;
}
kernel void scale(number by, global number *x, int x_offset, int x_inc, global count *n, global pair *p) {
  x[get_global_id(0) * x_inc + x_offset] *= by;
}"""
    path, case = written({"k.cl": source}, entry="scale")
    arguments = case["arguments"]
    assert (arguments["by"]["type"], len(arguments["by"]["value"])) == ("float32", 2)
    assert (arguments["x"]["shape"][-1], arguments["n"]["type"]) == (2, "uint16")
    assert case["launch"]["items"] == ["N"]
    time(path, device="cpu", plan=Plan(max_seconds=0.02)).raise_if_failed()


def test_new_takes_the_shaders_type_for_bytes_and_sets_its_workgroup(written):
    opencl = "kernel void k(global char *x) { ((global float *)x)[get_global_id(0)] *= 2; }"
    glsl = """#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 0) const uint BLOCK = 32;
layout(binding = 0) buffer X { float x[]; };
void main() { x[gl_WorkGroupID.x * BLOCK + gl_LocalInvocationID.x + gl_WorkGroupID.z] *= 2; }"""
    path, case = written({"k.cl": opencl, "k.comp": glsl})
    assert (case["arguments"]["x"]["type"], case["right"]["spec"]) == ("float32", {"BLOCK": 32})
    assert time(path, device="cpu", plan=Plan(max_seconds=0.02)).verified


def test_a_kernel_that_no_cpu_driver_builds_gets_a_case_and_is_not_verified(written):
    path, case = written({"k.cl": HALVES})
    assert case["arguments"]["x"]["type"] == "float16"
    result = time(path, device="cpu")
    result.raise_if_failed()
    assert (result.verified, result.timing) == (None, None)
    assert "cl_khr_fp16" in result.verification.reason


def test_subgroups_run_on_the_newer_cpu_driver(run):
    result = run(
        '[launch]\nitems = 64\ngroup_size = 8\n[arguments]\nx = { type = "int32", shape = 64, expect = "1" }',
        opencl="kernel void k(global int *x) "
        "{ x[get_global_id(0)] = sub_group_reduce_add(1) == get_sub_group_size(); }",
    )
    assert result.verified


def test_an_ordinary_error_is_not_blamed_on_the_driver(run):
    with pytest.raises(CompileError, match="missing"):
        run("[launch]\nitems = 8", opencl="kernel void k() { missing(); }")


def test_cooperative_matrices_run_from_a_case(run):
    assert run(MATRIX_CASE, glsl=MATRIX_PRODUCT, right="spec = { K = 8 }\nsimd = 8").verified


def test_a_cases_matrix_shape_and_subgroup_size_reach_the_compiler(write_case):
    side = load_case(write_case(MATRIX_CASE, glsl=MATRIX_PRODUCT, right="spec = { K = 16 }\nsimd = 16")).right
    text = compile_offline(side.source, side.options, None, "dg2").text
    assert "SIMD16 shader" in text
    assert "dpas" in text
