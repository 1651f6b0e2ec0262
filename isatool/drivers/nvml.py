"""NVIDIA's management library, for the one fact that its Vulkan driver does not tell."""

import ctypes
from uuid import UUID


def compute_capability(uuid: str) -> tuple[int, int] | None:
    """Of the GPU with this Vulkan device UUID. None if the library is missing, or does not know it."""
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return None
    if nvml.nvmlInit_v2():
        return None
    gpu, major, minor = ctypes.c_void_p(), ctypes.c_int(), ctypes.c_int()
    status = nvml.nvmlDeviceGetHandleByUUID(f"GPU-{UUID(uuid)}".encode(), ctypes.byref(gpu))
    status = status or nvml.nvmlDeviceGetCudaComputeCapability(gpu, ctypes.byref(major), ctypes.byref(minor))
    nvml.nvmlShutdown()
    return None if status else (major.value, minor.value)
