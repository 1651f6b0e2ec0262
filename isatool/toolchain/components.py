"""The parts that isatool needs beside a compiler. Each call installs what is missing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from isatool.base.errors import EnvironmentFailure
from isatool.toolchain import host
from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.environment import Environment
from isatool.toolchain.host import system_manifests
from isatool.toolchain.installation import Installation, find_installation
from isatool.toolchain.request import parse_request

CPU_DRIVERS = {"opencl": "pocl", "vulkan": "lavapipe"}
NO_DRIVER_FILTERS = Environment().with_variables(
    VK_LOADER_DRIVERS_SELECT=None, VK_LOADER_DRIVERS_DISABLE=None, OCL_ICD_FILENAMES=None
)
"""Drops the user's settings that would hide the driver asked for, or put another beside it."""

# The first loader that reads VK_DRIVER_FILES, as its file name spells it.
_LOADER_WITH_DRIVER_FILES = (1, 3, 207)
# Containers often have NVIDIA's driver and not these. Kubernetes mounts it where no loader looks.
_NEEDED_BY_NVIDIA = ("libEGL.so.1", "libGLdispatch.so.0", "libXext.so.6")
_MOUNTED_NVIDIA = Path("/usr/local/nvidia/share")
_MOUNTED_NVIDIA_MANIFEST = _MOUNTED_NVIDIA / "vulkan/icd.d/nvidia_icd.json"


NO_INSTALLS = "ISATOOL_NO_INSTALLS"
"""The variable that carries `installing_nothing` into workers."""


class NotInstalled(EnvironmentFailure):
    def __init__(self, names: list[str]) -> None:
        super().__init__(
            f"Not installed: {', '.join(names)}. Run `isatool toolchain install {' '.join(names)}`."
        )
        self.names = names


def ensure(*names: str) -> list[Installation]:
    """Installs all that are missing in one go, with one statement of the sizes."""
    found = [installed(name) for name in names]
    if all(found):
        return [installation for installation in found if installation]
    if os.environ.get(NO_INSTALLS):
        raise NotInstalled([name for name, each in zip(names, found, strict=True) if not each])
    from isatool.toolchain.installer import install

    return install(ToolchainCache.locate(), [parse_request(name) for name in names])


@contextmanager
def installing_nothing() -> Iterator[None]:
    """Makes `ensure` raise NotInstalled, in every thread and in the workers that start meanwhile."""
    before, os.environ[NO_INSTALLS] = os.environ.get(NO_INSTALLS), "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ[NO_INSTALLS]


def installed(name: str) -> Installation | None:
    """Returns the installation if it is present and undamaged. Never installs."""
    installation = recorded(name)
    return installation if installation and installation.is_intact() else None


def recorded(name: str) -> Installation | None:
    """Returns the installation even if it is damaged. Never installs."""
    return find_installation(ToolchainCache.locate(), parse_request(name))


def build_id(name: str) -> str:
    """Names the packages in use, for a cache's key. Damage does not change that, so it is not looked for."""
    installation = recorded(name) or ensure(name)[0]
    return installation.record.prefix


def shaderc() -> tuple[Environment, Path]:
    """Returns the environment and the path of libshaderc."""
    (installation,) = ensure("shaderc")
    return installation.environment(), installation.main_file


def iga64(version: str = "latest") -> tuple[Environment, Path]:
    """Returns the environment and the path of the program."""
    (installation,) = ensure(f"iga-{version}")
    return installation.environment(), installation.main_file


def vulkan_loader() -> Environment:
    """Uses the host's loader if it is new enough, and else installs one."""
    if host.library_version("libvulkan.so.1") >= _LOADER_WITH_DRIVER_FILES:
        return Environment()
    return ensure("vulkan-loader")[0].environment()


def system_vulkan_loader() -> Environment | None:
    """Returns the environment for the machine's Vulkan drivers, or None if it has none."""
    drivers = system_manifests()
    if _MOUNTED_NVIDIA_MANIFEST.exists() and not any("nvidia" in each.name for each in drivers):
        drivers.append(_MOUNTED_NVIDIA_MANIFEST)
    if not drivers:
        return None
    environment = vulkan_loader()
    for manifest in (each for each in drivers if "nvidia" in each.name):
        if not all(map(host.library_version, _NEEDED_BY_NVIDIA)):
            environment += ensure("glvnd")[0].environment()
        if manifest == _MOUNTED_NVIDIA_MANIFEST:
            environment = environment.with_variables(
                VK_ADD_DRIVER_FILES=str(manifest),
                __EGL_VENDOR_LIBRARY_DIRS=f"{_MOUNTED_NVIDIA}/glvnd/egl_vendor.d",
            )
    return environment


def cpu_driver_name(api: str, newer: bool = False) -> str:
    return f"newer-{CPU_DRIVERS[api]}" if newer else CPU_DRIVERS[api]


def cpu_driver(api: str, newer: bool = False) -> Environment:
    """Returns an environment whose only driver is the API's CPU driver."""
    return ensure(cpu_driver_name(api, newer))[0].environment() + NO_DRIVER_FILTERS


def validation_layer() -> Environment:
    """Switches the layer on. It reports on standard output."""
    environment = ensure("validation-layer")[0].environment()
    return environment.with_variables(VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation")
