"""Allocations and images."""

from isatool.probes.bindings.level_zero import types
from isatool.probes.bindings.level_zero.devices import ZeDevice
from isatool.probes.bindings.level_zero.loader import Handle, call, create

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
    texel = types.ImageFormat(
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
