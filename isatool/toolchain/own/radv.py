"""RADV from the machine's packages, or from the user's build."""

from pathlib import Path

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.toolchain.model import Toolchain
from isatool.toolchain.own import files, mesa

_RADV = "libvulkan_radeon.so"


def is_in(path: Path) -> bool:
    return _find(path) is not None


def from_path(path: Path) -> Toolchain:
    library = _find(path)
    if library is None:
        raise InputError(
            f"There is no x86-64 {_RADV} at {path}. Give a Mesa build folder or install prefix "
            "(built with -Dvulkan-drivers=amd -Dtools=drm-shim), or the library."
        )
    return mesa.toolchain_of(str(path), library, "radv")


def from_system() -> Toolchain:
    library = files.find_on_host(_RADV)
    if library is None:
        raise EnvironmentFailure("This machine has no Mesa RADV driver. Use radv-latest.")
    return mesa.toolchain_of("system", library, "radv")


def _find(path: Path) -> Path | None:
    if path.is_dir():
        return files.find_under(path, _RADV, ("src/amd/vulkan",))
    return path if path.name == _RADV and files.is_x86_64_library(path) else None
