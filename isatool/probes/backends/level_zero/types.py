"""Constants and structs of ze_api.h, version 1.4. Each class's docstring is its C name, for the tests."""

from collections.abc import Sequence
from ctypes import Structure, c_char, c_char_p, c_int32, c_int64, c_size_t, c_uint8, c_void_p
from ctypes import c_uint32 as u32
from ctypes import c_uint64 as u64
from enum import IntEnum
from typing import Any, ClassVar

ZE_DEVICE_TYPE_GPU = 1
ZE_DEVICE_TYPE_CPU = 2
ZE_DEVICE_PROPERTY_FLAG_INTEGRATED = 1
ZE_DEVICE_MODULE_FLAG_FP16 = 1
ZE_DEVICE_MODULE_FLAG_FP64 = 2
ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE = 1
ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY = 2
ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS = 2
ZE_MEMORY_ACCESS_CAP_FLAG_RW = 1
ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_CACHED = 1
ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_UNCACHED = 2
ZE_HOST_MEM_ALLOC_FLAG_BIAS_WRITE_COMBINED = 4
ZE_IMAGE_FLAG_KERNEL_WRITE = 1
ZE_IMAGE_TYPE_2D = 2
ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8 = 4
ZE_IMAGE_FORMAT_TYPE_UINT = 0
ZE_IMAGE_FORMAT_SWIZZLE_R = 0
ZE_IMAGE_FORMAT_SWIZZLE_G = 1
ZE_IMAGE_FORMAT_SWIZZLE_B = 2
ZE_IMAGE_FORMAT_SWIZZLE_A = 3
ZE_EVENT_POOL_FLAG_HOST_VISIBLE = 1
ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP = 4
ZE_EVENT_SCOPE_FLAG_HOST = 4
ZE_MODULE_FORMAT_IL_SPIRV = 0


class ZeResult(IntEnum):
    """ze_result_t"""

    DEVICE_LOST = 0x70000001
    OUT_OF_HOST_MEMORY = 0x70000002
    OUT_OF_DEVICE_MEMORY = 0x70000003
    MODULE_BUILD_FAILURE = 0x70000004
    DEVICE_REQUIRES_RESET = 0x70000006
    INSUFFICIENT_PERMISSIONS = 0x70010000
    DEPENDENCY_UNAVAILABLE = 0x70020000
    UNINITIALIZED = 0x78000001
    UNSUPPORTED_VERSION = 0x78000002
    UNSUPPORTED_FEATURE = 0x78000003
    INVALID_ARGUMENT = 0x78000004
    INVALID_NULL_HANDLE = 0x78000005
    INVALID_NULL_POINTER = 0x78000007
    INVALID_SIZE = 0x78000008
    UNSUPPORTED_SIZE = 0x78000009
    INVALID_ENUMERATION = 0x7800000C
    UNSUPPORTED_IMAGE_FORMAT = 0x7800000E
    INVALID_KERNEL_NAME = 0x78000011
    INVALID_GROUP_SIZE_DIMENSION = 0x78000013
    UNKNOWN = 0x7FFFFFFE


class Tagged(Structure):
    """The header of every struct that has an `stype`."""

    STYPE: ClassVar[int]
    _fields_: ClassVar[Sequence[Any]] = (("stype", u32), ("pNext", c_void_p))

    def __init__(self, **fields: Any) -> None:
        super().__init__(**{"stype": self.STYPE, **fields})


def _words(names: str) -> list[tuple[str, Any]]:
    return [(name, u32) for name in names.split()]


class DriverProperties(Tagged):
    """ze_driver_properties_t"""

    STYPE = 0x1
    _fields_ = (("uuid", c_uint8 * 16), ("driverVersion", u32))


class DeviceProperties(Tagged):
    """ze_device_properties_t"""

    STYPE = 0x3
    STYPE_1_2 = 0x20006
    _fields_ = (
        *_words("type vendorId deviceId flags subdeviceId coreClockRate"),
        ("maxMemAllocSize", u64),
        *_words("maxHardwareContexts maxCommandQueuePriority numThreadsPerEU physicalEUSimdWidth"),
        *_words("numEUsPerSubslice numSubslicesPerSlice numSlices"),
        ("timerResolution", u64),
        *_words("timestampValidBits kernelTimestampValidBits"),
        ("uuid", c_uint8 * 16),
        ("name", c_char * 256),
    )


class ModuleProperties(Tagged):
    """ze_device_module_properties_t"""

    STYPE = 0x5
    _fields_ = (
        *_words(
            "spirvVersionSupported flags fp16flags fp32flags fp64flags maxArgumentsSize printfBufferSize"
        ),
        ("nativeKernelSupported", c_uint8 * 16),
    )


class QueueGroupProperties(Tagged):
    """ze_command_queue_group_properties_t"""

    STYPE = 0x6
    _fields_ = (("flags", u32), ("maxMemoryFillPatternSize", c_size_t), ("numQueues", u32))


class MemoryProperties(Tagged):
    """ze_device_memory_properties_t"""

    STYPE = 0x7
    _fields_ = (*_words("flags maxClockRate maxBusWidth"), ("totalSize", u64), ("name", c_char * 256))


class MemoryAccessProperties(Tagged):
    """ze_device_memory_access_properties_t"""

    STYPE = 0x8
    _fields_ = (
        *_words("hostAllocCapabilities deviceAllocCapabilities sharedSingleDeviceAllocCapabilities"),
        *_words("sharedCrossDeviceAllocCapabilities sharedSystemAllocCapabilities"),
    )


class ImageProperties(Tagged):
    """ze_device_image_properties_t"""

    STYPE = 0xA
    _fields_ = (
        *_words("maxImageDims1D maxImageDims2D maxImageDims3D"),
        ("maxImageBufferSize", u64),
        *_words("maxImageArraySlices maxSamplers maxReadImageArgs maxWriteImageArgs"),
    )


class PciAddress(Structure):
    """ze_pci_address_ext_t"""

    _fields_ = _words("domain bus device function")


class PciSpeed(Structure):
    """ze_pci_speed_ext_t"""

    _fields_ = (("genVersion", c_int32), ("width", c_int32), ("maxBandwidth", c_int64))


class PciProperties(Tagged):
    """ze_pci_ext_properties_t"""

    STYPE = 0x10008
    _fields_ = (("address", PciAddress), ("maxSpeed", PciSpeed))


class ContextDesc(Tagged):
    """ze_context_desc_t"""

    STYPE = 0xD
    _fields_ = _words("flags")


class QueueDesc(Tagged):
    """ze_command_queue_desc_t"""

    STYPE = 0xE
    _fields_ = _words("ordinal index flags mode priority")


class EventPoolDesc(Tagged):
    """ze_event_pool_desc_t"""

    STYPE = 0x10
    _fields_ = _words("flags count")


class EventDesc(Tagged):
    """ze_event_desc_t"""

    STYPE = 0x11
    _fields_ = _words("index signal wait")


class Timestamps(Structure):
    """ze_kernel_timestamp_data_t"""

    _fields_ = (("kernelStart", u64), ("kernelEnd", u64))


class TimestampResult(Structure):
    """ze_kernel_timestamp_result_t"""

    _fields_ = (("global", Timestamps), ("context", Timestamps))


class ZeImageFormat(Structure):
    """ze_image_format_t"""

    _fields_ = _words("layout type x y z w")


class ImageDesc(Tagged):
    """ze_image_desc_t"""

    STYPE = 0x13
    _fields_ = (
        *_words("flags type"),
        ("format", ZeImageFormat),
        ("width", u64),
        *_words("height depth arraylevels miplevels"),
    )


class DeviceAllocDesc(Tagged):
    """ze_device_mem_alloc_desc_t"""

    STYPE = 0x15
    _fields_ = _words("flags ordinal")


class HostAllocDesc(Tagged):
    """ze_host_mem_alloc_desc_t"""

    STYPE = 0x16
    _fields_ = _words("flags")


class CopyRegion(Structure):
    """ze_copy_region_t"""

    _fields_ = _words("originX originY originZ width height depth")


class ModuleDesc(Tagged):
    """ze_module_desc_t"""

    STYPE = 0x1B
    _fields_ = (
        ("format", u32),
        ("inputSize", c_size_t),
        ("pInputModule", c_char_p),
        ("pBuildFlags", c_char_p),
        ("pConstants", c_void_p),
    )


class KernelDesc(Tagged):
    """ze_kernel_desc_t"""

    STYPE = 0x1D
    _fields_ = (("flags", u32), ("pKernelName", c_char_p))


class GroupCount(Structure):
    """ze_group_count_t"""

    _fields_ = _words("groupCountX groupCountY groupCountZ")
