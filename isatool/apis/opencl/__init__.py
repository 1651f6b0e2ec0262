"""OpenCL, through pyopencl. Only a worker imports the bindings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from isatool.apis.opencl.pocl_cache import pocl_folder
from isatool.results.device import Device
from isatool.toolchain.environment import Environment

if TYPE_CHECKING:
    from isatool.apis.protocol import Runtime

IF_MISSING = "`isatool doctor` says what is missing."
PICKS_GROUP_SIZE = True


def system_environment() -> Environment:
    """pyopencl brings a loader of its own."""
    return Environment()


def worker_environment() -> Environment:
    # pyopencl would otherwise keep a database of generated code in the user's home.
    return Environment().with_variables(PYOPENCL_NO_CACHE="1", POCL_CACHE_DIR=pocl_folder())


def devices() -> list[Device]:
    from isatool.apis.opencl import runtime

    return runtime.devices()


def open_runtime(position: int, codes: Sequence[Any], for_variants: bool = False) -> "Runtime":
    from isatool.apis.opencl.runtime import OpenClRuntime

    return OpenClRuntime(position, codes)
