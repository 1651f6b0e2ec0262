"""The CUDA devices that this process can see, and calls of the driver that raise when they fail."""

import ctypes
from typing import Any

from cuda.bindings import driver as cu

from isatool.base.errors import EnvironmentFailure
from isatool.languages.cuda.nvrtc import version
from isatool.results.device import Device

_NVIDIA = 0x10DE


def call(function: str, *arguments: object) -> Any:
    """Returns the function's one result, if it has one."""
    status, *results = getattr(cu, function)(*arguments)
    if status != cu.CUresult.CUDA_SUCCESS:
        raise EnvironmentFailure(
            f"{function} failed: {cu.cuGetErrorString(status)[1].decode()} ({status.name})."
        )
    return results[0] if results else None


def cuda_devices() -> list[Any]:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return []
    # A toolkit's stub answers where there is no driver.
    if cu.cuInit(0)[0] in (cu.CUresult.CUDA_ERROR_NO_DEVICE, cu.CUresult.CUDA_ERROR_STUB_LIBRARY):
        return []
    call("cuInit", 0)
    return [call("cuDeviceGet", index) for index in range(call("cuDeviceGetCount"))]


def attribute(device: Any, name: str) -> int:
    return int(
        call("cuDeviceGetAttribute", getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}"), device)
    )


def describe(device: Any) -> Device:
    driver = call("cuDriverGetVersion")
    major, minor = (attribute(device, f"COMPUTE_CAPABILITY_{part}") for part in ("MAJOR", "MINOR"))
    return Device(
        api="cuda",
        name=_text(call("cuDeviceGetName", 256, device)),
        kind="gpu",
        driver="NVIDIA CUDA",
        driver_version=f"{driver // 1000}.{driver % 1000 // 10} with NVRTC {version()}",
        vendor_id=_NVIDIA,
        uuid=bytes(call("cuDeviceGetUuid", device).bytes).hex(),
        pci_address=_text(call("cuDeviceGetPCIBusId", 32, device)).lower()[-12:],
        memory_bytes=call("cuDeviceTotalMem", device),
        subgroup_sizes=(attribute(device, "WARP_SIZE"),),
        architecture=f"sm_{major}{minor}",
    )


def _text(padded: bytes) -> str:
    return padded.partition(b"\0")[0].decode().strip()
