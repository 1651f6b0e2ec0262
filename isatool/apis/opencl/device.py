"""The OpenCL devices that this process can see."""

import ctypes
import struct
from contextlib import suppress

import pyopencl as cl

from isatool.apis.pci import address_in_any_domain, pci_address
from isatool.results.device import Device

_DEVICE_UUID_KHR = 0x106A
_DEVICE_TOPOLOGY_AMD = 0x4037
_DEVICE_SUB_GROUP_SIZES_INTEL = 0x4108
_DEVICE_PCI_BUS_INFO_KHR = 0x410F
_DEVICE_ID_INTEL = 0x4251
_TOPOLOGY_PCIE = 1
_INTEL_IN_UUID = b"\x86\x80"


def opencl_devices() -> list[cl.Device]:
    devices = []
    # The loader reports no platform as an error, and a driver whose hardware is absent may do so too.
    with suppress(cl.Error):
        for platform in cl.get_platforms():
            with suppress(cl.Error):
                devices += platform.get_devices()
    # A driver that is registered twice shows each device twice.
    return [device for device in dict.fromkeys(devices) if device.available and device.compiler_available]


def describe(device: cl.Device) -> Device:
    uuid = _extension_info(device, "cl_khr_device_uuid", _DEVICE_UUID_KHR)
    model = _extension_info(device, "cl_intel_device_attribute_query", _DEVICE_ID_INTEL)
    sizes = _extension_info(device, "cl_intel_required_subgroup_size", _DEVICE_SUB_GROUP_SIZES_INTEL)
    # rusticl has no query for the model, but Intel's drivers all begin a UUID with the vendor and the model.
    if model is None and uuid and uuid.startswith(_INTEL_IN_UUID):
        model = uuid[2:4]
    return Device(
        api="opencl",
        name=device.name.strip(),
        # A simulator such as Oclgrind claims every type at once.
        kind="cpu" if device.type & cl.device_type.CPU else "gpu",
        driver=device.platform.name.strip(),
        driver_version=device.driver_version.strip(),
        vendor_id=device.vendor_id,
        pci_id=None if model is None else int.from_bytes(model, "little"),
        uuid=None if uuid is None else uuid.hex(),
        pci_address=_pci_address(device),
        memory_bytes=device.global_mem_size,
        subgroup_sizes=tuple(sorted(size for (size,) in struct.iter_unpack("N", sizes or b""))),
    )


def _pci_address(device: cl.Device) -> str | None:
    if bus := _extension_info(device, "cl_khr_pci_bus_info", _DEVICE_PCI_BUS_INFO_KHR):
        return pci_address(*struct.unpack("4I", bus))
    if topology := _extension_info(device, "cl_amd_device_attribute_query", _DEVICE_TOPOLOGY_AMD):
        kind, *place = struct.unpack("I17x3B", topology)
        return address_in_any_domain(device.vendor_id, *place) if kind == _TOPOLOGY_PCIE else None
    return None


def _extension_info(device: cl.Device, extension: str, query: int) -> bytes | None:
    """pyopencl lacks these queries, so this calls the ICD loader that it links."""
    if extension not in device.extensions.split():
        return None
    answer, size = ctypes.create_string_buffer(1024), ctypes.c_size_t()
    status = ctypes.CDLL(cl._cl.__file__).clGetDeviceInfo(
        ctypes.c_void_p(device.int_ptr), query, ctypes.c_size_t(len(answer)), answer, ctypes.byref(size)
    )
    return answer.raw[: size.value] if status == 0 else None
