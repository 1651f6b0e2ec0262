"""Rejects a shader that exceeds a device's limits. Drivers do not check: they crash or give wrong code."""

import math
from typing import Any

import vulkan as vk

from isatool.apis.vulkan.needs import bindings_of
from isatool.apis.vulkan.physical import PhysicalDevice, instance_function
from isatool.base.errors import InputError, Unsupported
from isatool.case.interface import Matrix
from isatool.languages.spirv.shader import Shader

# The newest SPIR-V that each Vulkan version takes.
_SPIRV_VERSIONS = {(1, 2): (1, 5), (1, 3): (1, 6)}
# Each of Vulkan's maxPerStageDescriptor limits, with what it counts.
_DESCRIPTOR_LIMITS = {
    "StorageBuffers": ("storage buffer", {"buffer"}),
    "UniformBuffers": ("uniform buffer", {"uniform_buffer"}),
    "StorageImages": ("storage image", {"storage_image", "storage_texel_buffer"}),
    "SampledImages": ("sampled image", {"sampled_image", "combined_image", "uniform_texel_buffer"}),
    "Samplers": ("sampler", {"sampler", "combined_image"}),
}


def check_limits(physical: PhysicalDevice, shader: Shader) -> None:
    interface, limits = shader.interface, physical.limits
    size = interface.workgroup_size or (1, 1, 1)
    invocations = math.prod(size)
    sets = 1 + max((parameter.set or 0 for parameter in interface.parameters), default=0)
    demands = [
        (invocations, limits.maxComputeWorkGroupInvocations, "invocations in a workgroup"),
        *((size[i], limits.maxComputeWorkGroupSize[i], f"invocations along {'xyz'[i]}") for i in range(3)),
        (interface.local_memory_bytes or 0, limits.maxComputeSharedMemorySize, "bytes of shared memory"),
        (interface.push_constant_bytes, limits.maxPushConstantsSize, "bytes of push constants"),
        (sets, limits.maxBoundDescriptorSets, "descriptor sets"),
    ]
    for name, (what, kinds) in _DESCRIPTOR_LIMITS.items():
        demand = sum(count for kind, count in bindings_of(interface).values() if kind in kinds)
        demands.append((demand, getattr(limits, f"maxPerStageDescriptor{name}"), f"{what} descriptors"))
    if shader.simd:
        if shader.simd not in physical.subgroup_sizes:
            sizes = ", ".join(map(str, physical.subgroup_sizes))
            choice = f"Its widths are {sizes}." if sizes else "Its driver lets no width be required."
            raise InputError(f"{physical.name} cannot run SIMD{shader.simd}. {choice}")
        if "full-subgroups" in shader.features and size[0] % shader.simd:
            raise Unsupported(
                f"{shader.name} requires full subgroups, but its {size[0]} invocations along x are no "
                f"multiple of SIMD{shader.simd}."
            )
        most = shader.simd * physical.max_subgroups
        demands.append((invocations, most, f"invocations in a workgroup at SIMD{shader.simd}"))
    for demand, limit, what in demands:
        if demand > limit:
            raise Unsupported(
                f"{shader.name} needs {demand:,} {what}, and {physical.title} allows {limit:,}."
            )
    version = (shader.spirv[6], shader.spirv[5])
    if version > (newest := _SPIRV_VERSIONS[physical.api_version]):
        raise InputError(
            f"{shader.name} is SPIR-V {version[0]}.{version[1]}, and {physical.title} takes up to "
            f"{newest[0]}.{newest[1]}. Compile it for an older Vulkan, and give the .spv file."
        )


# The keys are VkComponentTypeKHR. An integer's sign is left out, since SPIR-V states it on the product.
_ELEMENTS = dict(enumerate(["float16", "float32", "float64", *["int8", "int16", "int32", "int64"] * 2]))
_ELEMENTS[1000141000] = "bfloat16"


def check_matrices(physical: PhysicalDevice, shader: Shader) -> None:
    """Rejects cooperative matrices of a shape that the device lacks. The device must have the extension.

    ANV would compile a 16 x 16 x 16 product to one dpas, which does only a part of it.
    """
    products = _products(physical) if shader.interface.matrices else []
    offered = [matrix for product in products for matrix in _matrices_of(product)]
    for matrix in shader.interface.matrices:
        if not any(matrix in (each, each._replace(element=None)) for each in offered):
            choices = "; ".join(dict.fromkeys(map(_describe, products)))
            kind = " ".join(filter(None, [matrix.element, matrix.use]))
            raise Unsupported(
                f"{shader.name} has a {matrix.rows} x {matrix.columns} {kind} matrix, which {physical.title} "
                f"lacks. Set the shape with --spec or -D. As M x N x K, the device has: {choices}."
            )


def _products(physical: PhysicalDevice) -> Any:
    query = instance_function("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")
    count = vk.ffi.new("uint32_t *")
    query(physical.handle, count, vk.ffi.NULL)
    blank = {"sType": vk.VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR}
    products = vk.ffi.new("VkCooperativeMatrixPropertiesKHR[]", [blank] * count[0])
    query(physical.handle, count, products)
    return products


def _matrices_of(product: Any) -> list[Matrix]:
    m, n, k = product.MSize, product.NSize, product.KSize
    return [
        Matrix("A", m, k, _ELEMENTS.get(product.AType)),
        Matrix("B", k, n, _ELEMENTS.get(product.BType)),
        Matrix("accumulator", m, n, _ELEMENTS.get(product.CType)),
        Matrix("accumulator", m, n, _ELEMENTS.get(product.ResultType)),
    ]


def _describe(product: Any) -> str:
    a, _, _, result = _matrices_of(product)
    types = " to ".join(matrix.element or "another type" for matrix in (a, result))
    return f"{a.rows} x {result.columns} x {a.columns} {types}"
