"""NVIDIA's management library, for the facts that its OpenCL and Vulkan drivers do not tell."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import UUID

_MEMORY_CLOCK = 2

_Query = Callable[..., list[int]]


def compute_capability(uuid: str) -> tuple[int, int] | None:
    """Of the GPU with this device UUID. None if the library is missing, or does not know it."""
    with _queries(uuid) as query:
        major, minor = query("CudaComputeCapability", answers=2)
    return (major, minor) if major else None


def bus_facts(uuid: str) -> tuple[int, int, float | None]:
    """The PCIe generation that GPU and host can reach and the lanes in use, or 0; and the memory's GB/s."""
    with _queries(uuid) as query:
        (generation,), (lanes,) = query("MaxPcieLinkGeneration"), query("CurrPcieLinkWidth")
        (megahertz,), (bits,) = query("MaxClockInfo", _MEMORY_CLOCK), query("MemoryBusWidth")
    # The clock is stated so that there are two transfers to a cycle, whatever the kind of memory.
    return generation, lanes, 2 * megahertz * bits / 8 / 1000 or None


@contextmanager
def _queries(uuid: str) -> Iterator[_Query]:
    """What cannot be had is answered with zeros."""
    gpu = ctypes.c_void_p()
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        nvml = None
    if nvml is not None and not nvml.nvmlInit_v2():
        nvml.nvmlDeviceGetHandleByUUID(f"GPU-{UUID(uuid)}".encode(), ctypes.byref(gpu))

    def query(name: str, *arguments: int, answers: int = 1) -> list[int]:
        values = [ctypes.c_int() for _ in range(answers)]
        function = getattr(nvml, f"nvmlDeviceGet{name}", None) if gpu else None
        failed = function is None or function(gpu, *arguments, *map(ctypes.byref, values))
        return [0 if failed else value.value for value in values]

    yield query
    if nvml is not None:
        nvml.nvmlShutdown()
