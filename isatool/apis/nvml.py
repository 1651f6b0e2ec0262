"""NVIDIA's management library, for the facts that its OpenCL and Vulkan drivers do not tell."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

import pynvml


def compute_capability(uuid: str) -> tuple[int, int] | None:
    """Returns None if the library is missing, or knows no GPU with this UUID."""
    major, minor = _query(uuid, pynvml.nvmlDeviceGetCudaComputeCapability) or (0, 0)
    return (major, minor) if major else None


def bus_facts(uuid: str) -> tuple[int, int, float | None]:
    """Returns the highest PCIe generation and the lanes in use (0 if unknown), and the memory's GB/s."""
    generation = _query(uuid, pynvml.nvmlDeviceGetMaxPcieLinkGeneration)
    lanes = _query(uuid, pynvml.nvmlDeviceGetCurrPcieLinkWidth)
    megahertz = _query(uuid, pynvml.nvmlDeviceGetMaxClockInfo, pynvml.NVML_CLOCK_MEM)
    bits = _query(uuid, pynvml.nvmlDeviceGetMemoryBusWidth)
    # The clock is stated so that there are two transfers to a cycle, whatever the kind of memory.
    return generation, lanes, 2 * megahertz * bits / 8 / 1000 or None


def core_megahertz(uuid: str) -> tuple[int, int]:
    """Returns the present clock and the highest. Each is 0 if unknown."""
    now = _query(uuid, pynvml.nvmlDeviceGetClockInfo, pynvml.NVML_CLOCK_SM)
    return now, now and _query(uuid, pynvml.nvmlDeviceGetMaxClockInfo, pynvml.NVML_CLOCK_SM)


def _query(uuid: str, function: Callable[..., Any], *arguments: int) -> Any:
    """Returns 0 where NVML has no answer. It starts only once, and stays loaded until the worker ends."""
    try:
        pynvml.nvmlInit()
        return function(pynvml.nvmlDeviceGetHandleByUUID(f"GPU-{UUID(uuid)}"), *arguments)
    except pynvml.NVMLError:
        return 0
