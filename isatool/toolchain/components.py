"""The parts that isatool needs beside a compiler. Each call installs what is missing."""

from pathlib import Path

from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.environment import Environment
from isatool.toolchain.installation import Installation, find_installation
from isatool.toolchain.request import Request, parse_request

CPU_DRIVERS = {"opencl": "pocl", "vulkan": "lavapipe"}


def ensure(*names: str) -> list[Installation]:
    """Installs all that are missing in one go, with one statement of the sizes."""
    cache, requests = ToolchainCache.locate(), [parse_request(name) for name in names]
    found = [_usable(cache, request) for request in requests]
    if all(found):
        return [installation for installation in found if installation]
    from isatool.toolchain.installer import install

    return install(cache, requests)


def installed(name: str) -> Installation | None:
    """Never installs."""
    return _usable(ToolchainCache.locate(), parse_request(name))


def shaderc() -> tuple[Environment, Path]:
    """With the path of libshaderc."""
    (installation,) = ensure("shaderc")
    return installation.environment(), installation.main_file


def iga64(version: str = "latest") -> tuple[Environment, Path]:
    """With the path of the program."""
    (installation,) = ensure(f"iga-{version}")
    return installation.environment(), installation.main_file


def vulkan_loader() -> Environment:
    """A loader that sees the machine's own drivers."""
    return sum((each.environment() for each in ensure("vulkan-loader", "glvnd")), Environment())


def cpu_driver(api: str) -> Environment:
    """PoCL for `opencl` or lavapipe for `vulkan`, as the only driver, with its loader."""
    return ensure(CPU_DRIVERS[api])[0].environment()


def validation_layer() -> Environment:
    """Switches the layer on. It reports on standard output."""
    environment = ensure("validation-layer")[0].environment()
    return environment.with_variables(VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation")


def _usable(cache: ToolchainCache, request: Request) -> Installation | None:
    installation = find_installation(cache, request)
    return installation if installation and installation.is_intact() else None
