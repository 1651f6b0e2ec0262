"""The C layers that go into a program, and the variables that make its loaders take them."""

import os
from pathlib import Path

from isatool.base.errors import EnvironmentFailure
from isatool.toolchain.environment import Environment

_FOLDER = Path(__file__).parent


def vulkan_layer() -> Environment:
    """The loader ignores VK_ADD_LAYER_PATH where VK_LAYER_PATH is set."""
    search = "VK_LAYER_PATH" if os.environ.get("VK_LAYER_PATH") else "VK_ADD_LAYER_PATH"
    folder = _built("vulkan.so").parent
    return _before_the_users(**{search: str(folder), "VK_INSTANCE_LAYERS": "VK_LAYER_ISATOOL_record"})


def opencl_layer() -> Environment:
    return _before_the_users(OPENCL_LAYERS=str(_built("opencl.so")))


def _before_the_users(**ours: str) -> Environment:
    """A validation layer of the user's then also checks what isatool's layer does."""
    joined = {name: ":".join(filter(None, [value, os.environ.get(name)])) for name, value in ours.items()}
    return Environment().with_variables(**joined)


def _built(name: str) -> Path:
    if not (library := _FOLDER / name).is_file():
        raise EnvironmentFailure(
            f"{library} was not built. In a checkout, run `uv sync --reinstall-package isatool`."
        )
    return library
