"""The C layers that go into a program, and the variables that make its loaders take them."""

import os
from pathlib import Path

from isatool.toolchain.environment import Environment, own_library

_FOLDER = Path(__file__).parent


def vulkan_layer() -> Environment:
    """The loader ignores VK_ADD_LAYER_PATH where VK_LAYER_PATH is set."""
    search = "VK_LAYER_PATH" if os.environ.get("VK_LAYER_PATH") else "VK_ADD_LAYER_PATH"
    folder = own_library(_FOLDER / "vulkan.so").parent
    return _before_the_users(**{search: str(folder), "VK_INSTANCE_LAYERS": "VK_LAYER_ISATOOL_record"})


def opencl_layer() -> Environment:
    return _before_the_users(OPENCL_LAYERS=str(own_library(_FOLDER / "opencl.so")))


def _before_the_users(**ours: str) -> Environment:
    """A validation layer of the user's then also checks what isatool's layer does."""
    joined = {name: ":".join(filter(None, [value, os.environ.get(name)])) for name, value in ours.items()}
    return Environment().with_variables(**joined)
