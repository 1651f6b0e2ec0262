"""Devices and pipelines on real drivers, under the validation layer."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from isatool.apis.vulkan.compile_job import compile_shader
from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import TARGETS
from isatool.languages.spirv import capabilities
from isatool.languages.spirv.front_end import load_shader
from isatool.toolchain.components import cpu_driver, validation_layer
from isatool.toolchain.resolve import resolve
from isatool.worker.process import Worker

TYPES = "EXT_shader_explicit_arithmetic_types"
MATRIX = "coopmat<{}, gl_ScopeSubgroup, 8, 16, gl_MatrixUseAccumulator>".format("float")
# By the capability that each needs: the body, the declarations and the GLSL extensions.
USES = {
    "Float64": ("x[i] = float(sqrt(double(x[i])));", "", ""),
    "Int64Atomics": (
        "atomicAdd(n, int64_t(i));",
        "layout(binding = 1) buffer N { int64_t n; };",
        f"{TYPES} EXT_shader_atomic_int64",
    ),
    "AtomicFloat32AddEXT": ("atomicAdd(x[0], 1.0);", "", "EXT_shader_atomic_float"),
    "AtomicFloat32MinMaxEXT": ("atomicMax(x[0], float(i));", "", "EXT_shader_atomic_float2"),
    "GroupNonUniformArithmetic": (
        "x[i] = subgroupAdd(float16_t(x[i]));",
        "",
        f"{TYPES} KHR_shader_subgroup_arithmetic EXT_shader_subgroup_extended_types_float16",
    ),
    "GroupNonUniformRotateKHR": ("x[i] = subgroupRotate(x[i], 1);", "", "KHR_shader_subgroup_rotate"),
    "VulkanMemoryModel": (
        "controlBarrier(gl_ScopeWorkgroup, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);",
        "#pragma use_vulkan_memory_model",
        "KHR_memory_scope_semantics",
    ),
    "CooperativeMatrixKHR": (
        f"{MATRIX} m; coopMatLoad(m, x, 0, 16, 0); coopMatStore(m + m, x, 0, 16, 0);",
        "",
        "KHR_cooperative_matrix KHR_memory_scope_semantics",
    ),
    "DotProduct": (
        "x[i] = dot4(i, i, 0);",
        'spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, 6018], '
        "id = 4451) uint dot4(uint a, uint b, spirv_literal int format);",
        "EXT_spirv_intrinsics",
    ),
    "ShaderClockKHR": ("x[i] = clock2x32ARB().x;", "", "ARB_shader_clock"),
    "WorkgroupMemoryExplicitLayoutKHR": (
        "a[i] = 1; barrier(); x[i] = b[i];",
        "shared A { uint a[64]; }; shared B { float b[64]; };",
        "EXT_shared_memory_block",
    ),
}


@pytest.fixture(scope="module")
def anv():
    environment = resolve("mesa-25.0", "mesa").environment + stand_in(TARGETS["bmg"]) + validation_layer()
    with Worker(environment.with_variables(MESA_SHADER_CACHE_DISABLE="true"), "ANV") as worker:
        yield worker


@pytest.fixture(scope="module")
def lavapipe():
    with Worker(cpu_driver("vulkan") + validation_layer(), "lavapipe") as worker:
        yield worker


def complaints(worker, shader):
    worker.call(compile_shader, shader)
    return [line for line in worker.output().splitlines() if "Validation" in line]


def using(shader, capability):
    body, head, extensions = USES[capability]
    return shader(body, head, extensions=extensions)


@pytest.mark.parametrize("capability", USES)
def test_features_follow_from_capabilities(anv, shader, capability):
    loaded = load_shader(using(shader, capability), BuildOptions())
    assert capability in loaded.interface.capabilities
    found = complaints(anv, loaded)
    if any("unknown VkStructureType" in line for line in found):
        pytest.skip("The pipeline was made, but the validation layer is older than the feature.")
    assert found == []


def test_the_layer_notices_a_feature_that_is_left_off(anv, shader):
    loaded = load_shader(using(shader, "Float64"), BuildOptions())
    assert complaints(anv, replace(loaded, interface=replace(loaded.interface, capabilities=())))


@pytest.mark.parametrize(("driver", "simd"), [("anv", 32), ("lavapipe", None)])
def test_every_kind_of_resource_is_clean(request, driver, simd):
    options = BuildOptions(spec={"0": "16", "GAIN": "2", "NEGATE": "1"}, simd=simd, robust=True)
    if driver == "lavapipe":
        options = replace(options, defines={"NO_DESCRIPTOR_INDEXING": "1"})
    loaded = load_shader(Path(__file__).with_name("resources.comp"), options)
    assert complaints(request.getfixturevalue(driver), loaded) == []


def test_a_shader_with_no_resources_is_clean(lavapipe, write):
    loaded = load_shader(write("k.comp", "#version 450\nvoid main() {}\n"), BuildOptions())
    assert complaints(lavapipe, loaded) == []


def test_every_feature_in_the_table_is_one_of_its_struct(anv):
    needs = [capability.need for capability in capabilities.CAPABILITIES.values() if capability.need]
    needs += [*capabilities.UNDECLARED, *capabilities.EXTENSIONS.values()]
    needs += [need for implied in capabilities.IMPLIED.values() for need in implied]
    features = frozenset((group, name) for group, names in needs for name in names)
    # The worker has Vulkan, and this process must not load it.
    code = "len(__import__('isatool.apis.vulkan.features', fromlist=['*']).feature_chain(features))"
    assert anv.call(eval, code, {"features": features}) == len({group for group, _ in features})


@pytest.mark.parametrize(
    ("capability", "toolchain", "feature"),
    [
        ("Float64", "mesa-25.0", "shaderFloat64"),
        ("CooperativeMatrixKHR", "mesa-22.3", "cooperativeMatrix of VK_KHR_cooperative_matrix"),
    ],
)
def test_a_missing_feature_is_named(shader, capability, toolchain, feature):
    with pytest.raises(InputError, match=rf"lacks: {feature} \(for {capability}\)"):
        compile_offline(using(shader, capability), BuildOptions(), toolchain, "tgl")


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("shared float t[20000];", "80,000 bytes of shared memory"),
        ("layout(push_constant) uniform P { float t[1000]; };", "4,000 bytes of push constants"),
        ("layout(set = 40, binding = 0) buffer T { float t[]; };", "41 descriptor sets"),
    ],
)
def test_a_limit_that_is_passed_is_named(shader, head, message):
    with pytest.raises(InputError, match=message):
        compile_offline(shader("x[i] = t[i];", head), BuildOptions(), None, "tgl")
