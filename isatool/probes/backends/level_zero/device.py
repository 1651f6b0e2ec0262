"""The Level Zero devices that this process can see."""

from ctypes import c_uint8, c_uint32, c_uint64, c_void_p
from functools import cache, cached_property

from isatool.apis.pci import pci_address
from isatool.base.errors import EnvironmentFailure
from isatool.probes.backends.level_zero import types
from isatool.probes.backends.level_zero.loader import (
    Handle,
    LevelZeroError,
    call,
    create,
    enumerate_all,
    query,
)
from isatool.results.device import Device

_INTEL = 0x8086
_VERSION_1_2 = 1 << 16 | 2


class ZeDriver:
    def __init__(self, handle: Handle) -> None:
        self.handle = handle
        version = c_uint32()
        call("zeDriverGetApiVersion", handle, version)
        self.api_version = version.value

    @cached_property
    def context(self) -> Handle:
        """All of a driver's devices share it, since memory is valid only in the context that allocated it."""
        return create("zeContextCreate", self.handle, types.ContextDesc())


class ZeDevice:
    def __init__(self, driver: ZeDriver, handle: Handle) -> None:
        self.driver, self.handle = driver, handle
        # The older struct gives whole nanoseconds a tick: 52 for 52.083, or 83 for 83.333.
        in_hertz = driver.api_version >= _VERSION_1_2
        stype = types.DeviceProperties.STYPE_1_2 if in_hertz else types.DeviceProperties.STYPE
        self.properties = query("zeDeviceGetProperties", handle, types.DeviceProperties(stype=stype))
        resolution: int = self.properties.timerResolution
        self.nanoseconds_per_tick = 1e9 / resolution if in_hertz and resolution else float(resolution)
        """It is 0 if the driver does not report it."""

    @cached_property
    def module_flags(self) -> int:
        return int(query("zeDeviceGetModuleProperties", self.handle, types.ModuleProperties()).flags)

    @cached_property
    def largest_image_side(self) -> int:
        return int(query("zeDeviceGetImageProperties", self.handle, types.ImageProperties()).maxImageDims2D)

    @cached_property
    def has_shared_memory(self) -> bool:
        access = query("zeDeviceGetMemoryAccessProperties", self.handle, types.MemoryAccessProperties())
        return bool(access.sharedSingleDeviceAllocCapabilities & types.ZE_MEMORY_ACCESS_CAP_FLAG_RW)

    def engine(self, for_transfers: bool) -> int:
        """Returns a queue group's ordinal. Transfers get the first copy engine, as in Intel's OpenCL."""
        groups = enumerate_all(
            "zeDeviceGetCommandQueueGroupProperties", types.QueueGroupProperties, self.handle
        )
        flags = [group.flags for group in groups]
        computing = [
            n for n, each in enumerate(flags) if each & types.ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE
        ]
        copying = [
            n for n, each in enumerate(flags) if each & types.ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY
        ]
        preferred = [n for n in copying if n not in computing] if for_transfers else []
        return next(iter(preferred + computing), 0)

    def can_reach(self, peer: "ZeDevice") -> bool:
        if peer.driver is not self.driver:
            return False
        answer = c_uint8()
        call("zeDeviceCanAccessPeer", self.handle, peer.handle, answer)
        return bool(answer.value)

    def ticks_now(self) -> int:
        host, device = c_uint64(), c_uint64()
        call("zeDeviceGetGlobalTimestamps", self.handle, host, device)
        return device.value

    def describe(self) -> Device:
        properties = self.properties
        version = query("zeDriverGetProperties", self.driver.handle, types.DriverProperties()).driverVersion
        memories = enumerate_all("zeDeviceGetMemoryProperties", types.MemoryProperties, self.handle)
        uuid = bytes(properties.uuid)
        return Device(
            api="level-zero",
            name=properties.name.decode(errors="replace").strip(),
            kind="cpu" if properties.type == types.ZE_DEVICE_TYPE_CPU else "gpu",
            driver="Level Zero",
            driver_version=_version_text(properties.vendorId, version),
            vendor_id=properties.vendorId,
            pci_id=properties.deviceId,
            uuid=uuid.hex() if any(uuid) else None,
            pci_address=self._pci_address(),
            memory_bytes=sum(memory.totalSize for memory in memories) or properties.maxMemAllocSize,
        )

    def _pci_address(self) -> str | None:
        try:
            at = query("zeDevicePciGetPropertiesExt", self.handle, types.PciProperties()).address
        except LevelZeroError:  # An extension, which drivers refuse with various codes.
            return None
        return pci_address(at.domain, at.bus, at.device, at.function)


@cache
def ze_devices() -> list[ZeDevice]:
    """Returns the GPUs and CPUs. An NPU is a Level Zero device too, but runs only compiled graphs."""
    try:
        call("zeInit", 0)
    except LevelZeroError as error:
        if error.status != types.ZeResult.UNINITIALIZED:
            raise
        raise EnvironmentFailure(
            "the loader is installed, but no driver found a device. Intel's is libze-intel-gpu1."
        ) from None
    drivers = map(ZeDriver, enumerate_all("zeDriverGet", c_void_p))
    found = [
        ZeDevice(each, handle)
        for each in drivers
        for handle in enumerate_all("zeDeviceGet", c_void_p, each.handle)
    ]
    return [
        each for each in found if each.properties.type in (types.ZE_DEVICE_TYPE_GPU, types.ZE_DEVICE_TYPE_CPU)
    ]


def _version_text(vendor_id: int, version: int) -> str:
    """The specification promises only a number that grows. Intel packs three into it."""
    return (
        f"{version >> 24}.{version >> 16 & 0xFF}.{version & 0xFFFF}" if vendor_id == _INTEL else str(version)
    )
