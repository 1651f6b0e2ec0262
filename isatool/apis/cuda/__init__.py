"""CUDA's driver API, through cuda-bindings. Only a worker imports the bindings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from isatool.results.device import Device
from isatool.toolchain.environment import Environment
from isatool.toolchain.own import nvrtc

if TYPE_CHECKING:
    from isatool.apis.protocol import Runtime

IF_MISSING = "CUDA runs only on an NVIDIA GPU, and needs isatool's extra: isatool[cuda]."
PICKS_GROUP_SIZE = False


def system_environment() -> Environment | None:
    from importlib.metadata import distributions

    has_bindings = any(distributions(name="cuda-bindings"))
    return nvrtc.from_system().environment if has_bindings and nvrtc.find_on_system() else None


def worker_environment() -> Environment:
    """NVRTC shares the driver's cache, and a build that comes from there has no report of its registers."""
    return Environment().with_variables(CUDA_CACHE_DISABLE="1")


def devices() -> list[Device]:
    from isatool.apis.cuda.device import cuda_devices, describe

    return list(map(describe, cuda_devices()))


def open_runtime(position: int, codes: Sequence[Any], for_variants: bool = False) -> "Runtime":
    from isatool.apis.cuda.runtime import CudaRuntime

    return CudaRuntime(position, codes)
