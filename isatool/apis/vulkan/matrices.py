"""Rejects cooperative matrices of a shape that the device lacks.

Drivers do not check. ANV compiles a 16 x 16 x 16 product to one dpas, which does only a part of it.
"""

from typing import Any

import vulkan as vk

from isatool.apis.vulkan.instance import instance_function
from isatool.apis.vulkan.physical import PhysicalDevice
from isatool.base.errors import Unsupported
from isatool.case.interface import Matrix
from isatool.languages.spirv.shader import Shader

# The keys are VkComponentTypeKHR. An integer's sign is left out, since SPIR-V states it on the product.
_ELEMENTS = dict(enumerate(["float16", "float32", "float64", *["int8", "int16", "int32", "int64"] * 2]))
_ELEMENTS[1000141000] = "bfloat16"


def check_matrices(physical: PhysicalDevice, shader: Shader) -> None:
    """The device must have the extension."""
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
