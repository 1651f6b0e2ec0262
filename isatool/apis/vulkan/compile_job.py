"""Worker jobs that compile a shader so that the driver dumps its code. They import Vulkan lazily."""

import ctypes
from functools import cache
from typing import TYPE_CHECKING

from isatool.base.errors import EnvironmentFailure
from isatool.languages.spirv.shader import Shader

if TYPE_CHECKING:
    from isatool.apis.vulkan.device import LogicalDevice
    from isatool.apis.vulkan.features import Selection

_open: dict["Selection", "LogicalDevice"] = {}
_MAX_OPEN_DEVICES = 4
_IOLBF, _LINE_BYTES = 1, 4096


def find_device(library: str) -> bool:
    """Returns True if the driver has a device. Its file, `library`, is opened to explain a failure."""
    from isatool.apis.vulkan.physical import physical_devices

    try:
        return bool(physical_devices())
    except EnvironmentFailure:
        # The loader does not say why it skipped a driver.
        try:
            ctypes.CDLL(library)
        except OSError as error:
            raise EnvironmentFailure(f"{library} does not load: {error}.") from None
        raise


def compile_shader(shader: Shader) -> None:
    from isatool.apis.vulkan.device import create_device, requirements
    from isatool.apis.vulkan.physical import physical_devices
    from isatool.apis.vulkan.pipeline import create_pipeline

    _write_whole_lines()
    physical = physical_devices()[0]
    selection = requirements(physical, [shader])
    if selection not in _open:
        if len(_open) == _MAX_OPEN_DEVICES:
            _open.pop(next(iter(_open))).close()
        _open[selection] = create_device(physical, selection)
    create_pipeline(_open[selection], shader).destroy()


@cache
def _write_whole_lines() -> None:
    """Mesa prints a dump word by word to standard error, and a system call for each outweighs the compile."""
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    # With no buffer of ours, glibc would keep the single byte that an unbuffered stream has.
    buffer, size = ctypes.c_void_p(libc.malloc(_LINE_BYTES)), ctypes.c_size_t(_LINE_BYTES)
    libc.setvbuf(ctypes.c_void_p.in_dll(libc, "stderr"), buffer, _IOLBF, size)
