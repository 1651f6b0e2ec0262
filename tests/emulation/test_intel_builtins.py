"""The languages' built-in functions, as the real compilers lower them, against their values in Python."""

import math

import numpy as np
import pytest

from tests.emulation import test_intel_launches as launches

ITEMS = 64


def signed(value):
    return (value + 2**31) % 2**32 - 2**31


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def bits(value):
    return int(np.float32(value).view("u4"))


def rounded_down(value):
    nearest = np.float32(value)
    return nearest if int(nearest) <= value else np.nextafter(nearest, np.float32(0))


def steps(value):
    count = 0
    while value != 1 and count < 20:
        value, count = 3 * value + 1 if value & 1 else value // 2, count + 1
    return count


# The OpenCL expression, the GLSL one, and the value. `a` and `b` are unsigned, and `x` and `y` are floats.
INTEGERS = [
    ("a / b", "a / b", lambda a, b, x, y: a // b),
    ("a % b", "a % b", lambda a, b, x, y: a % b),
    ("(int)~a / (int)b", "int(~a) / int(b)", lambda a, b, x, y: quotient(signed(~a), signed(b))),
    ("a / 7", "a / 7", lambda a, b, x, y: a // 7),
    (
        "mul_hi((int)a, (int)b)",
        "int(int64_t(int(a)) * int(b) >> 32)",
        lambda a, b, x, y: signed(a) * signed(b) >> 32,
    ),
    ("((ulong)a << 29) / b", "(uint64_t(a) << 29) / b", lambda a, b, x, y: (a << 29) // b),
    (
        "((long)(int)a - b) >> (b & 63)",
        "(int64_t(int(a)) - int64_t(b)) >> (b & 63)",
        lambda a, b, x, y: signed(a) - b >> (b & 63),
    ),
    ("add_sat(a, b)", "a + min(b, ~a)", lambda a, b, x, y: min(a + b, 2**32 - 1)),
    ("sub_sat(a, b)", "max(a, b) - b", lambda a, b, x, y: max(a - b, 0)),
    ("abs((int)a >> 1)", "abs(int(a) >> 1)", lambda a, b, x, y: abs(signed(a) >> 1)),
    (
        "31 - clz(b) + popcount(a)",
        "findMSB(b) + bitCount(a)",
        lambda a, b, x, y: b.bit_length() - 1 + a.bit_count(),
    ),
    (
        "a & ~0xF80 | (b & 31) << 7",
        "bitfieldInsert(a, b, 7, 5)",
        lambda a, b, x, y: a & ~0xF80 | (b & 31) << 7,
    ),
    (
        "(char)a * (short)b",
        "int(int8_t(a)) * int16_t(b)",
        lambda a, b, x, y: (signed(a << 24) >> 24) * (signed(b << 16) >> 16),
    ),
    (
        "(ushort)((ushort)a >> (ushort)(b & 7))",
        "uint16_t(a) >> uint16_t(b & 7)",
        lambda a, b, x, y: (a & 0xFFFF) >> (b & 7),
    ),
    ("(int)(x * 64)", "int(x * 64)", lambda a, b, x, y: int(x * 64)),
    ("convert_int_rte(x)", "int(roundEven(x))", lambda a, b, x, y: round(x)),
    (
        "as_uint(convert_float_rtn(a))",
        "floatBitsToUint(float(a >> max(findMSB(a) - 23, 0) << max(findMSB(a) - 23, 0)))",
        lambda a, b, x, y: bits(rounded_down(a)),
    ),
    (
        "as_ushort((half)x * (half)y * (half)4)",
        "float16BitsToUint16(float16_t(x) * float16_t(y) * 4.hf)",
        lambda a, b, x, y: int((np.float16(x) * np.float16(y) * 4).view("u2")),
    ),
    ("steps(a % 99 + 1)", "steps(a % 99 + 1)", lambda a, b, x, y: steps(a % 99 + 1)),
    ("picked(a, b)", "picked(a, b)", lambda a, b, x, y: a >> (b & 7) if b & 7 != a & 7 else 5),
    (
        "sub_group_reduce_add(3) / get_sub_group_size()",
        "subgroupAdd(3) / gl_SubgroupSize",
        lambda a, b, x, y: 3,
    ),
    (
        "intel_sub_group_shuffle(a + get_sub_group_local_id(), b & 7) - intel_sub_group_shuffle(a, b & 7)",
        "subgroupShuffle(a + gl_SubgroupInvocationID, b & 7) - subgroupShuffle(a, b & 7)",
        lambda a, b, x, y: b & 7,
    ),
    (
        "sub_group_scan_inclusive_add(a) - sub_group_scan_exclusive_add(a)",
        "subgroupInclusiveAdd(a) - subgroupExclusiveAdd(a)",
        lambda a, b, x, y: a,
    ),
    (
        "sub_group_any(b > 0) && !sub_group_all(a < b)",
        "(a & 1) == 0 || subgroupAll(subgroupBroadcastFirst(a) % 2 == 1)",
        lambda a, b, x, y: 1,
    ),
]
FLOATS = [
    ("x / y", "x / y", lambda a, b, x, y: x / y),
    ("sqrt(y) + rsqrt(y)", "sqrt(y) + inversesqrt(y)", lambda a, b, x, y: y**0.5 + y**-0.5),
    ("sin(x) + tanh(x)", "sin(x) + tanh(x)", lambda a, b, x, y: math.sin(x) + math.tanh(x)),
    ("pow(y, x) + log(y)", "pow(y, x) + log(y)", lambda a, b, x, y: y**x + math.log(y)),
    ("x - floor(x) + ceil(y)", "fract(x) + ceil(y)", lambda a, b, x, y: x % 1 + math.ceil(y)),
    ("clamp(x, 0.f, 1.f) * sign(x)", "clamp(x, 0, 1) * sign(x)", lambda a, b, x, y: min(max(x, 0), 1)),
    ("(long)(int)a * b", "int64_t(int(a)) * int64_t(b)", lambda a, b, x, y: signed(a) * b),
]

SHARED = """
uint steps(uint value) {
    uint count = 0;
    for (; count < 20; count++) {
        if (value == 1) break;
        if ((value & 1) == 0) { value /= 2; continue; }
        value = 3 * value + 1;
    }
    return count;
}
uint picked(uint a, uint b) {
    uint few[8];
    for (int i = 0; i < 8; i++) few[i] = a >> i;
    few[a & 7] = 5;
    return few[b & 7];
}
"""
OPENCL = f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
{SHARED}
__attribute__((reqd_work_group_size(32, 1, 1)))
kernel void builtins(global const uint2 *words, global const float2 *reals,
                     global uint *whole, global float *real) {{
    uint id = get_global_id(0);
"""
GLSL = f"""#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Words {{ uvec2 words[]; }};
layout(binding = 1) readonly buffer Reals {{ vec2 reals[]; }};
layout(binding = 2) writeonly buffer Whole {{ uint whole[]; }};
layout(binding = 3) writeonly buffer Real {{ float real[]; }};
{SHARED}
void main() {{
    uint id = gl_GlobalInvocationID.x;
"""
CASE = f"""format = 1
left.source = "builtins.cl"
right.source = "builtins.comp"
launch.items = [{ITEMS}]
[arguments]
words = {{ type = "uint32", shape = [{ITEMS}, 2], fill = "words.npy" }}
reals = {{ type = "float32", shape = [{ITEMS}, 2], fill = "reals.npy" }}
whole = {{ type = "uint32", shape = [%d, {ITEMS}], expect = "whole.npy" }}
real = {{ type = "float32", shape = [%d, {ITEMS}], expect = "real.npy"%s }}
"""


def write_case(folder, integers=INTEGERS, floats=FLOATS, tolerance=", rtol = 1e-5, atol = 1e-5"):
    random = np.random.default_rng(0)
    words = random.integers(0, 2**32, (ITEMS, 2), "u4") >> random.choice([0, 0, 9, 27], (ITEMS, 2)).astype(
        "u4"
    )
    words[:, 1] |= words[:, 1] == 0
    reals = random.uniform((-4, 0.5), 4, (ITEMS, 2)).astype("f4")
    inputs = [(*first, *second) for first, second in zip(words.tolist(), reals.tolist(), strict=True)]
    whole = np.array([[row[2](*each) % 2**32 for each in inputs] for row in integers], "u4")
    real = np.array([[row[2](*each) for each in inputs] for row in floats], "f4")
    for name, array in {"words": words, "reals": reals, "whole": whole, "real": real}.items():
        np.save(folder / name, array)
    for column, (suffix, head, cast) in enumerate([("cl", OPENCL, "({})({})"), ("comp", GLSL, "{}({})")]):
        stores = [
            f"{name}[{ITEMS * index} + id] = {cast.format(type_name, row[column])};"
            for name, type_name, table in (("whole", "uint", integers), ("real", "float", floats))
            for index, row in enumerate(table)
        ]
        loads = "uint a = words[id].x, b = words[id].y; float x = reals[id].x, y = reals[id].y;"
        (folder / f"builtins.{suffix}").write_text("\n".join([head, loads, *stores, "}"]))
    (folder / "builtins.toml").write_text(CASE % (len(integers), len(floats), tolerance))
    return folder / "builtins.toml"


def emulated(path, toolchain, target):
    return launches.emulated(*launches.built(path, target, toolchain))


@pytest.mark.parametrize(
    ("toolchain", "target"),
    [
        ("mesa-22.3", "tgl"),
        ("mesa-25.0", "dg2"),
        ("mesa-latest", "ptl"),
        pytest.param("igc-1.0", "tgl", marks=pytest.mark.slow),
        pytest.param("igc-latest", "bmg", marks=pytest.mark.slow),
    ],
)
def test_built_in_functions_have_their_values(tmp_path, toolchain, target):
    result = emulated(write_case(tmp_path), toolchain, target)
    assert (result.verified, result.reason, list(result.faults)) == (True, None, [])


@pytest.mark.parametrize(("toolchain", "is_right"), [("mesa-22.3", False), ("mesa-latest", True)])
def test_a_real_miscompile_is_found(tmp_path, toolchain, is_right):
    """Mesa 22.3 drops the mask of a 16-bit shift, though the hardware reads five bits of the count."""
    shift = ("0", "uint16_t(a) >> uint16_t(b & 15)", lambda a, b, x, y: (a & 0xFFFF) >> (b & 15))
    assert emulated(write_case(tmp_path, [shift], FLOATS[:1]), toolchain, "tgl").verified is is_right


@pytest.mark.parametrize(
    ("product", "is_right"),
    [
        ("float16_t(x) * float16_t(y)", True),
        ("x * y * 1.001", False),
        ("float(float16_t(x) * float16_t(y)) * 1.008", False),
    ],
)
def test_a_kernel_that_computes_in_half_is_allowed_only_its_rounding(tmp_path, product, is_right):
    path = write_case(tmp_path, INTEGERS[:1], [("0", product, lambda a, b, x, y: x * y)], tolerance="")
    assert emulated(path, "mesa-latest", "bmg").verified is is_right


def test_half_arithmetic_excuses_no_output_that_it_does_not_reach(tmp_path):
    in_half = ("0", "uint(float16_t(x) * float16_t(y) > 9999.0)", lambda a, b, x, y: 0 * a)
    path = write_case(
        tmp_path, [INTEGERS[0], in_half], [("0", "x * y * 1.001", lambda a, b, x, y: x * y)], ""
    )
    assert emulated(path, "mesa-latest", "bmg").verified is False
