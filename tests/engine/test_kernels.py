"""What real kernels use, on PoCL and lavapipe. Vulkan's validation layer must stay silent."""

import pytest

from isatool.apis.remote import open_remote
from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.case.model import Array
from isatool.engine.devices.discovery import devices_in
from isatool.engine.run import allocation
from isatool.engine.run.bench import open_bench
from isatool.languages.spirv.front_end import to_spirv
from isatool.measure.plan import Plan
from isatool.toolchain import components
from isatool.worker.pool import borrow
from isatool.worker.process import Worker
from tests.engine import descriptor_arrays
from tests.engine.recorded import address_case, shader_case
from tests.engine.running import execute

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def driver_output(monkeypatch):
    layer = components.validation_layer().with_variables(
        VK_LAYER_ENABLES="VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"
    )
    validated = components.cpu_driver("vulkan") + layer
    monkeypatch.setattr(components, "system_vulkan_loader", lambda: validated)
    printed, call = [], Worker.call

    def recording(worker, *arguments):
        result = call(worker, *arguments)
        printed.append(worker.output())
        return result

    monkeypatch.setattr(Worker, "call", recording)
    yield printed
    assert [text for text in printed if "Validation" in text] == []


def passes(result):
    result.raise_if_failed()
    return result.verified and result.timing is not None


def test_the_validation_layer_is_listening(driver_output):
    (access,) = devices_in("vulkan", components.system_vulkan_loader(), 60, private=True)
    with borrow(access.environment, "lavapipe") as worker:
        runtime = open_remote(worker, "vulkan", 0, [])
        addressed = frozenset({"pointer"})
        runtime.allocate("x", Array(type="int8", shape=(4,), fill=None), addressed)
        worker.close()
    assert "bufferDeviceAddress" in "".join(driver_output)
    driver_output.clear()


@pytest.mark.parametrize("case_in", [shader_case, address_case])
def test_views_addresses_and_unbound_descriptors_are_valid(tmp_path, case_in):
    assert passes(execute(load_case(case_in(tmp_path)), device="cpu", plan=Plan(max_seconds=0.02)))


def test_sets_uniform_blocks_constants_local_memory_and_includes(run, tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers" / "twice.h").write_text("#define TWICE(x) (2 * (x))\n")
    result = run(
        """
        [parameters]
        GROUP = 16
        [launch]
        items = 64
        [arguments]
        x = { type = "float32", shape = [4, "GROUP"] }
        table = { type = "float32", shape = 4, fill = [1, 2, 3, 4] }
        y = { type = "float32", shape = 64, expect = "2 * flip(x, 1) * 0.5 + 3 + 7 + table[2] + 10" }
        tile = { local = "4 * GROUP" }
        scale = [9, 0.5, 9]
        offset = 3
        bias = { type = "int32", value = 7 }
        """,
        opencl="""
        #include "twice.h"
        typedef int bias_t;
        kernel void other(global int *z) { z[0] = 1; }
        kernel void k(global float *y, global const float *x, constant float *table, local float *tile,
                      float3 scale, uchar offset, bias_t bias) {
          int lane = get_local_id(0), i = get_global_id(0);
          tile[lane] = x[i];
          barrier(CLK_LOCAL_MEM_FENCE);
          y[i] = TWICE(tile[GROUP - 1 - lane]) * scale.y + offset + bias + table[2] + EXTRA;
        }""",
        glsl="""
        #extension GL_GOOGLE_include_directive : require
        #include "twice.h"
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const float EXTRA = 0;
        layout(set = 2, binding = 5) writeonly buffer Y { float y[]; };
        layout(set = 0, binding = 1) readonly buffer X { float x[]; };
        layout(set = 0, binding = 3) uniform U { uint offset; vec3 scale; };
        layout(set = 2, binding = 0) uniform T { vec4 table[1]; };
        layout(push_constant) uniform P { layout(offset = 8) int bias; };
        shared float tile[GROUP];
        void main() {
          uint lane = gl_LocalInvocationID.x, i = gl_GlobalInvocationID.x;
          tile[lane] = x[i];
          barrier();
          y[i] = TWICE(tile[GROUP - 1 - lane]) * scale.y + offset + bias + table[0].z + EXTRA;
        }""",
        left='entry = "k"\ninclude_dirs = ["headers"]\ndefines.EXTRA = 10',
        right='include_dirs = ["headers"]\nspec = { 0 = "GROUP", EXTRA = 10 }',
    )
    assert passes(result)
    assert result.unfair == []


def test_arrays_and_matrices_by_value_follow_their_blocks_layout(run):
    assert passes(
        run(
            """
            [launch]
            items = 1
            [arguments]
            y = { type = "float32", shape = 4, expect = "[3, 6, 9, 1]" }
            taps = [1, 2, 3]
            turn = [4, 5, 6, 7]
            steps = [8, 9]
            on = true
            """,
            glsl="""
            layout(constant_id = 0) const bool WANTED = false;
            layout(binding = 0) buffer Y { vec4 y; };
            layout(binding = 1) uniform U { float taps[3]; mat2 turn; };
            layout(push_constant) uniform P { bool on; int steps[2]; };
            void main() { y = vec4(taps[2], turn[1].x, steps[1], on && WANTED); }""",
            right="spec.WANTED = true",
        )
    )


def test_narrow_and_wide_types(run):
    assert passes(
        run(
            """
            [launch]
            items = 8
            [arguments]
            h = { type = "float16", shape = 8 }
            b = { type = "int8", shape = 8, low = -128, high = 128 }
            d = { type = "float64", shape = 8, expect = "h / 3" }
            wide = { type = "int64", shape = 8, expect = "b + 2**60" }
            narrow = { type = "uint8", shape = 8, expect = "arange(8) + 0xA0" }
            big = "2**60"
            """,
            opencl="""
            kernel void k(global const half *h, global const char *b, global double *d, global long *wide,
                          global uchar *narrow, long big) {
              int i = get_global_id(0);
              d[i] = vload_half(i, h) / 3.0; wide[i] = b[i] + big; narrow[i] = i + 0xA0;
            }""",
            glsl="""
            #extension GL_EXT_shader_explicit_arithmetic_types : require
            layout(local_size_x = 8) in;
            layout(binding = 0) readonly buffer H { float16_t h[]; };
            layout(binding = 1) readonly buffer B { int8_t b[]; };
            layout(binding = 2) buffer D { double d[]; };
            layout(binding = 3) buffer W { int64_t wide[]; };
            layout(binding = 4) buffer Narrow { uint8_t narrow[]; };
            layout(push_constant) uniform P { int64_t big; };
            void main() {
              uint i = gl_GlobalInvocationID.x;
              d[i] = double(h[i]) / 3.0; wide[i] = b[i] + big; narrow[i] = uint8_t(i + 0xA0);
            }""",
        )
    )


def test_images_and_samplers(run):
    assert passes(
        run(
            """
            [launch]
            items = [8, 4]
            [arguments]
            photo = { image = "rgba8", shape = [4, 8], high = 256 }
            shade = { sampler = "nearest", address = "repeat" }
            red = { image = "r32f", shape = [4, 8], expect = "roll(photo[..., 1], -1, 1) / 255" }
            counts = { image = "rgba32i", shape = [4, 8], fill = "range", expect = "counts + 1" }
            """,
            opencl="""
            kernel void k(read_only image2d_t photo, sampler_t shade, write_only image2d_t red,
                          write_only image2d_t counts) {
              int2 p = (int2)(get_global_id(0), get_global_id(1));
              float2 uv = (convert_float2(p) + (float2)(1.5f, 0.5f)) / (float2)(8, 4);
              write_imagef(red, p, (float4)(read_imagef(photo, shade, uv).y));
              write_imagei(counts, p, 4 * (8 * p.y + p.x) + (int4)(1, 2, 3, 4));
            }""",
            glsl="""
            layout(local_size_x = 4, local_size_y = 4) in;
            layout(binding = 0) uniform sampler2D photo;
            layout(binding = 1, r32f) writeonly uniform image2D red;
            layout(binding = 2, rgba32i) uniform iimage2D counts;
            void main() {
              ivec2 p = ivec2(gl_GlobalInvocationID.xy);
              imageStore(red, p, textureLod(photo, (p + vec2(1.5, 0.5)) / vec2(8, 4), 0).yyyy);
              imageStore(counts, p, imageLoad(counts, p) + 1);
            }""",
        )
    )


def test_declarations_that_share_a_binding(run):
    result = run(
        """
        [launch]
        items = 4
        [arguments]
        ramp = { image = "r32f", shape = [1, 4], fill = "range" }
        smooth = { sampler = "linear", normalized = false }
        y = { type = "float32", shape = [2, 4], expect = "[[0, 0.5, 1.5, 2.5], [7, 7, 7, 7]]" }
        """,
        glsl="""
        layout(local_size_x = 4) in;
        layout(binding = 0) uniform texture2D ramp;
        layout(binding = 0) uniform sampler shade;
        layout(binding = 1) buffer Wide { vec4 wide[]; };
        layout(binding = 1) buffer Y { float y[]; };
        void main() {
          uint i = gl_GlobalInvocationID.x;
          y[i] = textureLod(sampler2D(ramp, shade), vec2(i, 0.5), 0).x;
          if (i == 0) wide[1] = vec4(7);
        }""",
    )
    assert passes(result)
    assert any("shade = smooth" in note for note in result.notes)


def test_a_sequence_with_a_cold_cache(run):
    result = run(
        """
        [[launch]]
        items = 16
        entry = "square"
        defines.SQUARE = 1
        arguments = { source = "x", result = "squares" }
        [[launch]]
        items = 4
        entry = "add"
        arguments = { source = "squares", result = "sums" }
        [arguments]
        x = { type = "int32", shape = [4, 4] }
        squares = { type = "int32", shape = 16, scratch = true }
        sums = { type = "int32", shape = 4, expect = "sum(x * x, axis=0)" }
        """,
        opencl="""
        #define I get_global_id(0)
        kernel void square(global const int *source, global int *result) {
          result[I] = source[I] * source[I];
        }
        kernel void add(global const int *source, global int *result) {
          result[I] = source[I] + source[I + 4] + source[I + 8] + source[I + 12];
        }""",
        glsl="""
        #define I gl_GlobalInvocationID.x
        layout(local_size_x = 4) in;
        layout(binding = 0) readonly buffer S { int source[]; };
        layout(binding = 1) writeonly buffer R { int result[]; };
        void main() {
        #ifdef SQUARE
          result[I] = source[I] * source[I];
        #else
          result[I] = source[I] + source[I + 4] + source[I + 8] + source[I + 12];
        #endif
        }""",
        cache="cold",
    )
    assert passes(result)
    assert (result.timing.cache, result.timing.left.batch) == ("cold", 1)


def test_inputs_come_back_before_every_timed_run(write_case):
    path = write_case(
        """
        [launch]
        items = 8
        [arguments]
        total = { type = "int32", shape = 1, fill = 5, expect = "5 + 8" }
        used_up = { type = "int32", shape = 8, fill = 1, expect = 0 }
        """,
        opencl="""
        kernel void k(global int *total, global int *used_up) {
          atomic_add(total, used_up[get_global_id(0)]--);
        }""",
        glsl="""
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer T { int total; };
        layout(binding = 1) buffer U { int used_up[]; };
        void main() { atomicAdd(total, used_up[gl_GlobalInvocationID.x]--); }""",
    )
    with open_bench(load_case(path), device="cpu") as bench:
        assert bench.verify().passed
        for runner in bench.runners.values():
            assert runner.sampler(cold=False, lead_in=True)(8).device_seconds > 0
            assert runner.read("total").view("int32").tolist() == [13]


def test_buffers_keep_their_contents_while_they_are_moved_for_timing(write_case, monkeypatch):
    path = write_case(
        """
        [launch]
        items = 8
        [arguments]
        x = { type = "int32", shape = "2**20", fill = "range" }
        y = { type = "int32", shape = 8, fill = 5, expect = "5 + x[:8]" }
        """,
        opencl="""
        kernel void k(global const int *x, global int *y) { int i = get_global_id(0); y[i] += x[i]; }""",
        glsl="""
        layout(local_size_x = 4) in;
        layout(binding = 0) readonly buffer X { int x[]; };
        layout(binding = 1) buffer Y { int y[]; };
        void main() { uint i = gl_GlobalInvocationID.x; y[i] += x[i]; }""",
    )
    monkeypatch.setattr(allocation, "_MOST_PAGES", 1)
    with open_bench(load_case(path), device="cpu") as bench:
        assert bench.verify().passed
        for runner in bench.runners.values():
            runner.run_seconds = 1e-3
            assert allocation.place_buffers(runner, cold=False) > 0
            runner.sampler(cold=False)(2)
            assert runner.read("y").view("int32").tolist() == list(range(5, 13))
            assert runner.runtime.overrun("x") is None


def test_spirv_with_subgroups_and_a_buffer_address_against_its_source(write_case, tmp_path):
    path = write_case(
        """
        [left]
        source = "k.spv"
        [launch]
        items = 32
        [arguments]
        x = { type = "uint32", shape = 32 }
        total = { type = "uint32", shape = 1, fill = 0, expect = "sum(x)" }
        """,
        glsl="""
        #extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_EXT_buffer_reference : require
        layout(local_size_x = 32) in;
        layout(buffer_reference) readonly buffer Numbers { uint at[]; };
        layout(push_constant) uniform P { Numbers x; };
        layout(binding = 0) buffer T { uint total; };
        void main() {
          uint part = subgroupAdd(x.at[gl_GlobalInvocationID.x]);
          if (subgroupElect()) atomicAdd(total, part);
        }""",
    )
    (tmp_path / "k.spv").write_bytes(to_spirv(tmp_path / "k.comp", BuildOptions()))
    with open_bench(load_case(path), device="cpu") as bench:
        assert bench.verify().passed
        assert bench.placement.proof == "one-driver"


def test_arrays_of_descriptors(run):
    assert passes(run(descriptor_arrays.CASE, descriptor_arrays.OPENCL, descriptor_arrays.GLSL))
    swapped = run(descriptor_arrays.CASE.replace('"s", "t"', '"t", "s"'), glsl=descriptor_arrays.GLSL)
    assert [check.output for check in swapped.verification.failures] == ["gap"]
