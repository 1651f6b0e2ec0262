"""Kernels as applications keep them, with types, sizes and shapes left to the host program."""

import struct

import pytest

from isatool.base.errors import CompileError, InputError, Unsupported
from isatool.case.build_options import BuildOptions
from isatool.languages.spirv.front_end import load_shader
from isatool.workflows.dump import dump

MATRICES = "KHR_cooperative_matrix KHR_memory_scope_semantics EXT_shader_explicit_arithmetic_types"
PRODUCT = """
    coopmat<ELEMENT, gl_ScopeSubgroup, M, 16, gl_MatrixUseA> a;
    coopmat<ELEMENT, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
    coopmat<float, gl_ScopeSubgroup, M, 16, gl_MatrixUseAccumulator> c;
    coopMatLoad(a, x, 0, 16, 0); coopMatLoad(b, x, 256, 16, 0); coopMatLoad(c, x, 512, 16, 0);
    coopMatStore(coopMatMulAdd(a, b, c), x, 0, 16, 0);
"""
OP_FMUL = 133


def product(shader, element, rows, extensions=""):
    source = shader(
        PRODUCT, "layout(constant_id = 0) const uint M = 16;", extensions=f"{MATRICES} {extensions}"
    )
    return dump(source, target="bmg", options=BuildOptions(defines={"ELEMENT": element}, spec={"M": rows}))


def test_a_matrix_that_the_device_has_compiles_to_dpas(shader):
    assert product(shader, "float16_t", "8").text.count("dpas") == 1


@pytest.mark.parametrize(("element", "rows"), [("float16_t", "16"), ("float", "8")])
def test_a_matrix_that_the_device_lacks_is_refused_with_the_choices(shader, element, rows):
    with pytest.raises(Unsupported, match=rf"has a {rows} x 16 .*with Mesa.* 8 x 16 x 16 float16 to float32"):
        product(shader, element, rows)


def test_a_new_extension_goes_to_the_newer_shaderc(shader):
    listing = product(shader, "bfloat16_t", "8", "EXT_bfloat16")
    assert ":bf" in listing.text
    assert "for GL_EXT_bfloat16" in listing.warnings


@pytest.mark.parametrize(
    ("size", "head", "spec", "advice"),
    [
        ("local_size_x_id = 0", "layout(constant_id = 0) const uint B = 32;", {}, "--spec 0=32."),
        ("local_size_x_id = 0, local_size_y = 4", "layout(constant_id = 0) const uint B = 32;", {}, "0=32."),
        ("local_size_x_id = 3", "", {}, "--spec 3=N."),
        ("local_size_x_id = 3", "", {"3": "1"}, None),
        ("local_size_x_id = 3, local_size_y_id = 4", "", {"3": "64"}, None),
        ("local_size_x = 64, local_size_x_id = 3", "", {}, None),
        ("local_size_x = 1", "layout(constant_id = 0) const uint B = 32;", {}, None),
    ],
)
def test_a_workgroup_size_that_was_left_unset_is_warned_of(shader, size, head, spec, advice):
    warnings = load_shader(shader(head=head, size=size), BuildOptions(spec=spec)).warnings
    assert warnings.endswith(advice) if advice else warnings == ""


def test_a_syntax_error_quotes_its_line_even_in_an_include(shader, write):
    write("types.glsl", "// Set by the host.\nELEMENT twice(ELEMENT v) { return 2 * v; }\n")
    with pytest.raises(CompileError, match=r"types.glsl:2: .*\n +ELEMENT twice.*\n.*-D NAME=VALUE"):
        dump(shader(head='#include "types.glsl"'))


def test_no_line_is_quoted_once_lines_are_renumbered(shader):
    with pytest.raises(CompileError) as raised:
        dump(shader(head="\n#line 1\nELEMENT v;"))
    assert "#version" not in str(raised.value)


@pytest.mark.parametrize("opening", ['R"(', "MY_STRINGIFY("])
def test_a_cpp_string_is_named(kernel, opening):
    with pytest.raises(InputError, match=r"is a C\+\+ string"):
        dump(kernel(head=f"// Notice.\n/* More\n of it. */\n{opening}"))


def test_errors_come_before_warnings(kernel):
    with pytest.raises(CompileError) as raised:
        dump(kernel("x[i] = missing;", "#pragma OPENCL EXTENSION cl_made_up : enable"))
    lines = str(raised.value).splitlines()
    assert "'missing'" in lines[0]
    assert any("cl_made_up" in line for line in lines)


def test_no_break_spaces_are_spaces(shader):
    assert load_shader(shader("x[i]\N{NO-BREAK SPACE}*= 2;"), BuildOptions()).warnings == ""


def test_invalid_code_in_a_module_gets_the_validators_reason(shader, tmp_path):
    spirv = load_shader(shader(), BuildOptions()).spirv
    module = tmp_path / "k.spv"
    module.write_bytes(spirv)
    assert dump(module).warnings == ""

    words = list(struct.unpack(f"<{len(spirv) // 4}I", spirv))
    at = words.index(5 << 16 | OP_FMUL)
    words[at + 3] = words[at + 1]
    module.write_bytes(struct.pack(f"<{len(words)}I", *words))
    with pytest.raises(CompileError, match=r"(?s)spirv-val rejects it.*OpFMul"):
        dump(module)
