"""Level Zero allocations, images and kernels."""

import struct
from collections.abc import Sequence
from ctypes import byref, c_size_t, c_uint32, c_void_p, create_string_buffer, sizeof

from isatool.probes.backends.level_zero import types
from isatool.probes.backends.level_zero.device import ZeDevice
from isatool.probes.backends.level_zero.loader import Handle, LevelZeroError, call, create

TEXEL_BYTES = 4
_PAGE = 4096


def allocate_on_device(device: ZeDevice, nbytes: int, cached: bool) -> int:
    bias = (
        types.ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_CACHED if cached else types.ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_UNCACHED
    )
    description = types.DeviceAllocDesc(flags=bias)
    return create("zeMemAllocDevice", device.driver.context, description, nbytes, _PAGE, device.handle)


def allocate_on_host(device: ZeDevice, nbytes: int, write_combined: bool) -> int:
    description = types.HostAllocDesc(flags=types.ZE_HOST_MEM_ALLOC_FLAG_BIAS_WRITE_COMBINED * write_combined)
    return create("zeMemAllocHost", device.driver.context, description, nbytes, _PAGE)


def allocate_shared(device: ZeDevice, nbytes: int) -> int:
    descriptions = types.DeviceAllocDesc(), types.HostAllocDesc()
    return create("zeMemAllocShared", device.driver.context, *descriptions, nbytes, _PAGE, device.handle)


def free(device: ZeDevice, address: int) -> None:
    call("zeMemFree", device.driver.context, address)


def create_image(device: ZeDevice, width: int, height: int) -> Handle:
    texel = types.ZeImageFormat(
        types.ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8,
        types.ZE_IMAGE_FORMAT_TYPE_UINT,
        types.ZE_IMAGE_FORMAT_SWIZZLE_R,
        types.ZE_IMAGE_FORMAT_SWIZZLE_G,
        types.ZE_IMAGE_FORMAT_SWIZZLE_B,
        types.ZE_IMAGE_FORMAT_SWIZZLE_A,
    )
    description = types.ImageDesc(
        flags=types.ZE_IMAGE_FLAG_KERNEL_WRITE,
        type=types.ZE_IMAGE_TYPE_2D,
        format=texel,
        width=width,
        height=height,
        depth=1,
    )
    return create("zeImageCreate", device.driver.context, device.handle, description)


def destroy_image(image: Handle) -> None:
    call("zeImageDestroy", image)


_OP_CAPABILITY = 2 << 16 | 17
_TYPES = {9: ("fp16", types.ZE_DEVICE_MODULE_FLAG_FP16), 10: ("fp64", types.ZE_DEVICE_MODULE_FLAG_FP64)}
"""The keys are SPIR-V capabilities."""


def unsupported_type(device: ZeDevice, spirv: bytes) -> str | None:
    """Returns a type that the module declares and the device lacks. Capabilities follow the header."""
    for start in range(20, len(spirv), 8):
        opcode, capability = struct.unpack_from("2I", spirv, start)
        if opcode != _OP_CAPABILITY:
            break
        if capability in _TYPES and not device.module_flags & _TYPES[capability][1]:
            return _TYPES[capability][0]
    return None


def build_kernel(device: ZeDevice, spirv: bytes, entry: str, group_size: int) -> Handle:
    description = types.ModuleDesc(
        format=types.ZE_MODULE_FORMAT_IL_SPIRV, inputSize=len(spirv), pInputModule=spirv, pBuildFlags=b""
    )
    module, log = c_void_p(), c_void_p()
    try:
        call("zeModuleCreate", device.driver.context, device.handle, description, module, log)
    except LevelZeroError as error:
        raise LevelZeroError(error.function, error.status, _text_of(log) if log else "") from None
    finally:
        if log:
            call("zeModuleBuildLogDestroy", log)
    kernel = create("zeKernelCreate", module, types.KernelDesc(pKernelName=entry.encode()))
    call("zeKernelSetGroupSize", kernel, group_size, 1, 1)
    return kernel


def set_arguments(kernel: Handle, addresses: Sequence[int], words: Sequence[int]) -> None:
    values: list[c_void_p | c_uint32] = [*map(c_void_p, addresses), *map(c_uint32, words)]
    for index, value in enumerate(values):
        call("zeKernelSetArgumentValue", kernel, index, sizeof(value), byref(value))


def _text_of(log: c_void_p) -> str:
    size = c_size_t()
    call("zeModuleBuildLogGetString", log, size, None)
    text = create_string_buffer(size.value + 1)
    call("zeModuleBuildLogGetString", log, size, text)
    return text.value.decode(errors="replace")
